"""From compressed video of a real face to its measures. benchmarks/behaviour.py has many more."""

from dataclasses import replace

import numpy as np
import pytest
from animation import Script, portraits
from behaviour import STEADY, decoys, measured, sway
from helpers import barnface, rows_of


@pytest.fixture(scope="module")
def faces(data):
    return portraits(data / "farm/val.json", 9)


@pytest.mark.parametrize(("face", "rate", "hz"), [(1, 10, 2.3), (2, None, 0.8), (6, 30, 1.2)])
def test_chewing(model, faces, face, rate, hz):
    seconds = measured(model, faces[face], Script(14, 3, 11, rate, chew=hz))
    chewing = seconds["time"][seconds["chewing"] == 1]
    assert (chewing[0], chewing[-1] + 1) == pytest.approx((3, 11), abs=2)
    assert np.nanmean(seconds["chew_hz"]) == pytest.approx(hz, rel=0.03)


def test_weaving(model, faces):
    seconds = measured(model, faces[6], replace(STEADY, rate=10, weave=0.6))
    assert seconds["weave_hz"][1:-1] == pytest.approx(0.6, rel=0.05)
    assert not (seconds["chewing"] == 1).any()


@pytest.mark.parametrize(("name", "script"), list(decoys(4)))
def test_nothing_comes_of_a_decoy(model, faces, name, script):
    seconds = measured(model, faces[6], script)
    assert np.nansum([seconds["chewing"], seconds["weaving"]]) == 0
    assert (seconds["weaving"] == 0).sum() > 8


def test_the_filter_keeps_a_sway(model, faces):
    assert sway(model, faces[1], Script(5, 0, 5, 15, weave=1, weave_amplitude=0.1), True) > 0.9


def test_a_real_sheep_chews_and_then_stops(tmp_path, data):
    barnface("report", data / "clips/test/sheep_pen_closeup_lying.mp4", "-o", tmp_path)
    (bout,) = [row for row in rows_of(tmp_path / "bouts.csv") if row["behaviour"] == "chewing"]
    assert (float(bout["hz"]), int(bout["end"])) == (
        pytest.approx(1.98, rel=0.03),
        pytest.approx(9, abs=1),
    )
