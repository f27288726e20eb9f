"""Measures of motion with analytic answers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated import NAMES, SIZE, head_rows, night, wave

from barnface.behaviour.bouts import BoutFinder, states_of
from barnface.behaviour.meter import Meter, joined
from barnface.behaviour.signals import View
from barnface.zones import Zone

VIEW = View(NAMES, SIZE)


def times(seconds, rate=15):
    if rate:
        return np.arange(0, seconds, 1 / rate)
    varied = np.cumsum(np.random.default_rng(0).uniform(1 / 30, 1 / 8, 30 * seconds))
    return varied[varied < seconds]


def measured(rows, view=VIEW):
    meter = Meter(view)
    meter.add(rows)
    return joined(meter.seconds())


def bouts(seconds, state, view=VIEW):
    finder = BoutFinder(states_of(view))
    found = finder.add(seconds) + finder.finish()
    return [(each.start, each.end) for each in found if each.behaviour == state]


@pytest.mark.parametrize("rate", [10, 15, 30, None])
@pytest.mark.parametrize("length", [50, 300])
def test_measures_depend_on_neither_rate_nor_distance(rate, length):
    time = times(60, rate)
    x = 640 + 0.3 * length * wave(time, 0.5, 30, 50)
    seconds = measured(head_rows(time, x, 180, length, 0.02 * wave(time, 1.3, 5, 20)))
    assert bouts(seconds, "chewing") == [pytest.approx((5, 20), abs=1)]
    assert bouts(seconds, "weaving") == [pytest.approx((30, 50), abs=1)]
    assert bouts(seconds, "still")[0] == pytest.approx((0, 30), abs=1)
    assert seconds["chew_hz"][7:18] == pytest.approx(1.3, rel=0.01)
    assert seconds["weave_hz"][32:48] == pytest.approx(0.5, rel=0.02)
    assert seconds["activity"][32:48] == pytest.approx(4 * 0.3 * 0.5, rel=0.07)
    for state, hz in (("chewing", "chew_hz"), ("weaving", "weave_hz")):
        assert (np.isnan(seconds[hz]) == (seconds[state] != 1)).all()
    pose = {"head_height": 0.75, "head_pitch": 90, "facing": 0, "left_ear_angle": 45}
    for name, expected in (pose | {"ear_asymmetry": 0, "ear_moves_per_min": 0}).items():
        assert seconds[name] == pytest.approx(expected, abs=1e-3)


def test_a_turned_head_keeps_its_ear_angles_and_faces_that_way():
    rows = head_rows(times(3))
    cos, sin = np.cos(np.radians(60)), np.sin(np.radians(60))
    seconds = measured(rows._replace(points=rows.points @ [[cos, sin], [-sin, cos]]))
    found = [seconds[name][1] for name in ("head_pitch", "facing", "right_ear_angle")]
    assert found == pytest.approx([30, -sin, 45], abs=0.01)


@pytest.mark.parametrize("rate", [10, 30])
def test_each_flick_of_an_ear_counts_once(rate):
    time = times(120, rate)
    rows = head_rows(time)
    rows.points[time % 10 < 0.3, NAMES.index("left_ear_tip"), 1] += 20
    assert measured(rows)["ear_moves_per_min"][35:85] == pytest.approx(6, abs=0.01)


@pytest.mark.parametrize(
    ("change", "empty"),
    [
        ("small", {"chewing"}),
        ("5 a second", {"chewing"}),
        ("1 a second", {"chewing", "weaving", "activity", "still", "ear_moves_per_min"}),
        ("muzzle hidden", {"chewing", "head_pitch", "facing", "left_ear_angle", "right_ear_angle",
                           "ear_asymmetry", "ear_moves_per_min"}),
        ("ear hidden", {"left_ear_angle", "ear_asymmetry"}),
    ],
)  # fmt: skip
def test_what_cannot_be_measured_is_empty(change, empty):
    rate = int(change[0]) if change[0].isdigit() else 15
    rows = head_rows(times(30, rate), length=30 if change == "small" else 100)
    if change == "muzzle hidden":
        rows.confidence[:, 2:6], rows.muzzle_motion[:] = 0.1, np.nan
    if change == "ear hidden":
        rows.confidence[:, NAMES.index("left_ear_tip")] = 0.1
    seconds = measured(rows, View(NAMES, SIZE, step=1 / rate))
    assert {name for name, column in seconds.items() if np.isnan(column[15])} == empty | {
        "chew_hz",
        "weave_hz",
    }


def test_a_glimpse_away_does_not_end_a_bout_but_is_not_counted():
    time = times(60)
    rows = head_rows(time, jaw=0.02 * wave(time, 1.2))
    rows.measured[(time >= 10) & (time < 12)] = False
    seconds = measured(rows.take((time < 30) | (time >= 45)))
    finder = BoutFinder(["chewing"])
    found = finder.add(seconds) + finder.finish()
    assert [(each.start, each.end, each.observed) for each in found] == [(0, 30, 28), (45, 60, 15)]
    assert (seconds["in_view"][10], np.isnan(seconds["chewing"][10])) == (0, True)
    assert len(seconds["time"]) == 45


@pytest.mark.parametrize("rate", [10, 30])
def test_chewing_is_found_through_lost_frames(rate):
    time = times(60, rate)
    rows = head_rows(time, jaw=0.02 * wave(time, 1.2))
    rows.measured[::rate], rows.muzzle_motion[1::rate] = False, np.nan
    assert measured(rows)["chew_hz"][1:-1] == pytest.approx(1.2, rel=0.03)


@pytest.mark.parametrize("motion", ["walk", "approach", "pace", "nod", "twice", "wander"])
def test_other_motion_is_not_weaving(motion):
    time = times(40)
    sway = 30 * wave(time, 0.6)
    rows = {
        "walk": head_rows(time, x=40 * time + sway),
        "approach": head_rows(time, x=640 + sway, length=40 * 1.05**time),
        "pace": head_rows(time, x=640 + 300 * wave(time, 0.1)),
        "nod": head_rows(time, x=640 + sway / 1.5, y=300 + sway),
        "twice": head_rows(time, x=640 + 30 * wave(time, 0.6, 10, 13.3)),
        "wander": head_rows(
            time, x=640 + np.random.default_rng(0).normal(0, 5, len(time)).cumsum()
        ),
    }[motion]
    assert not (measured(rows)["weaving"] == 1).any()


@pytest.mark.parametrize("hz", [0.4, 3.0])
def test_a_rhythm_outside_the_band_is_not_chewing(hz):
    time = times(30, 30)
    assert not (measured(head_rows(time, jaw=0.02 * wave(time, hz)))["chewing"] == 1).any()


def test_a_head_at_a_threshold_does_not_flicker():
    time = times(60)
    view = View(NAMES, SIZE, zones=(Zone.parse("feeder=0,470,700,470,700,720,0,720"),))
    y = np.where((time > 10) & (time < 40), 482 + 8 * wave(time, 0.2), 200)
    y[(time > 50) & (time < 52)] = 600
    seconds = measured(head_rows(time, y=y), view)
    assert bouts(seconds, "head_down", view) == bouts(seconds, "in_zone_feeder", view) == [(10, 40)]


@settings(max_examples=8)
@given(st.lists(st.floats(0, 700), max_size=12))
def test_any_portions_give_the_same_seconds(cuts):
    rows = night(0.2, 10, seed=3)
    rows.track[:] = rows.time // 300
    meter, tables = Meter(VIEW), []
    for begin, end in zip([0, *sorted(cuts)], [*sorted(cuts), np.inf], strict=True):
        meter.add(rows.take((rows.time >= begin) & (rows.time < end)))
        tables += meter.seconds(end)
    for name, whole in measured(rows).items():
        assert joined(tables)[name] == pytest.approx(whole, nan_ok=True, rel=1e-3, abs=1e-4), name


@given(st.text("a=,; 1.-e\0", max_size=20))
def test_a_zone_parses_or_says_why_not(text):
    try:
        zone = Zone.parse(text)
    except ValueError as error:
        assert str(error)  # noqa: PT017
    else:
        assert len(zone.corners) >= 3
