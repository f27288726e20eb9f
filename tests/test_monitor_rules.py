"""Alerts and history, on simulated time."""

import sqlite3
from datetime import UTC

import numpy as np
import pytest
from monitor_history import FIRST_NOON, day_of

from barnface import Frame
from barnface.errors import OutputError
from barnface.monitor.alerts import Alerts
from barnface.monitor.database import SUMMED, Database
from barnface.monitor.history import DAY, History
from barnface.monitor.nights import Night, judge
from barnface.monitor.picture_check import PictureCheck
from barnface.monitor.retention import prune
from barnface.monitor.settings import Rules, Storage
from barnface.monitor.stream_clock import StreamClock
from barnface.monitor.watch import Watch

NAN = np.nan


class Yard:
    def __init__(self, folder, **rules):
        self.database, self.now, self.sent = Database(folder / "history.sqlite"), FIRST_NOON, []
        self.history = History(self.database, "a")
        self.watch = Watch(Rules(**rules), self.history, UTC)
        self.alerts = Alerts(self.database, {"a": self.history.id}, self.sent.append)

    def live(self, minutes, online=True, clear=True, **states):
        """Returns the kinds of the alerts that then go on."""
        for _ in range(int(minutes * 6)):
            values = (
                dict.fromkeys(SUMMED, NAN) | {"in_view": 1 if online and clear else NAN} | states
            )
            table = {name: np.full(10, float(value)) for name, value in values.items()}
            table["time"], self.now = self.now + np.arange(10), self.now + 10
            self.history.add(table)
            self.watch.add(table, self.now)
            for _ in range(10):
                self.alerts.apply("a", self.watch.tick(self.now, online, clear), self.now)
        return {kind for _, kind in self.alerts.open}


def test_a_flapping_camera_is_one_episode(tmp_path):
    yard = Yard(tmp_path)
    for _ in range(10):
        yard.live(1 / 6)
        going = yard.live(1, online=False)
    assert (going, yard.live(1), len(yard.sent)) == ({"offline"}, set(), 2)


def test_a_blind_camera_is_not_a_missing_horse(tmp_path):
    yard = Yard(tmp_path, no_face_minutes=20)
    assert yard.live(30, clear=False) == {"blinded"}
    assert [yard.live(19, in_view=0), yard.live(2, in_view=0), yard.live(1)] == [
        set(),
        {"no_face"},
        set(),
    ]


def test_not_seeing_is_never_not_eating(tmp_path):
    yard = Yard(tmp_path, no_chewing_minutes=30)
    for _ in range(3):
        assert yard.live(20, chewing=0) | yard.live(5, in_view=0) == set()
    assert yard.live(31, chewing=0) == yard.live(40, in_view=0) == {"no_chewing"}
    assert (yard.live(1, chewing=1), len(yard.sent)) == (set(), 2)


def test_a_weaver_that_pauses_gives_one_alert_and_short_bouts_none(tmp_path):
    yard = Yard(tmp_path)
    assert yard.live(8, weaving=1) | yard.live(1, weaving=0) | yard.live(8, weaving=1) == set()
    assert (
        yard.live(3, weaving=1)
        == yard.live(2, weaving=0)
        == yard.live(12, weaving=1)
        == {"weaving"}
    )
    assert (yard.live(6, weaving=0), len(yard.sent)) == (set(), 2)


def test_a_schedule_and_a_snooze_hold_alerts_back(tmp_path):
    yard = Yard(tmp_path, no_face_minutes=10, hours="12:30-14:00")
    assert [yard.live(35, in_view=0), yard.live(10, in_view=0)] == [set(), {"no_face"}]
    yard.watch.snooze(yard.now + 1200)
    assert [yard.live(19, online=False), yard.live(2, online=False)] == [set(), {"offline"}]


@pytest.mark.parametrize(
    ("night", "verdict"),
    [
        (Night(9000, 25_000, 0), False),
        (Night(5000, 25_000, 0), "Chewed for 20%"),
        (Night(1000, 16_000, 0), None),  # it ate out of sight
        (Night(0, 600, 0), None),
        (Night(10_000, 25_000, 4000), "Weaved for 67 min"),
    ],
)
def test_nights(night, verdict):
    before = [Night(10_000 + 300 * n, 25_000, 200) for n in range(-4, 5)]
    chewing, weaving = judge(night, before).values()
    found = weaving or chewing
    assert found.startswith(verdict) if verdict else found is verdict
    assert set(judge(night, before[:6]).values()) == {None}


@pytest.mark.parametrize("reset", [False, True])
def test_a_halved_night_is_caught_unless_the_baseline_was_reset(tmp_path, reset):
    yard, rng = Yard(tmp_path), np.random.default_rng(0)
    for day in range(10):
        yard.history.add(day_of(rng, FIRST_NOON + day * DAY, 0.4 if day == 9 else 1))
    yard.database.flush()
    if reset:
        yard.watch.reset_baseline(FIRST_NOON + 8 * DAY)
    yard.now += 10 * DAY
    assert yard.live(1) == (set() if reset else {"unusual_night"})


def test_a_full_disk_stops_no_alert_and_loses_no_minute(tmp_path):
    yard = Yard(tmp_path)
    yard.database.now("PRAGMA max_page_count = 1")  # SQLite's own way to be full
    assert yard.live(200, weaving=1) == {"weaving"}
    yard.database.flush()
    assert ("full" in yard.database.problem, len(yard.sent)) == (True, 1)
    yard.database.now("PRAGMA max_page_count = 100000")
    yard.database.flush()
    (whole,) = yard.history.periods(FIRST_NOON, yard.now, DAY)
    assert (yard.database.problem, whole["weaving"], whole["chewing"]) == (None, 12_000, None)
    assert [
        (each["behaviour"], each["observed"]) for each in yard.history.bouts(0, yard.now, 9)
    ] == [("weaving", 12_000)]


def test_a_clock_that_leaps_wipes_nothing_and_old_days_and_clips_go(tmp_path):
    yard, media = Yard(tmp_path, offline_minutes=1), tmp_path / "alerts"
    media.mkdir()
    for number, leap in enumerate([DAY, DAY, 3650 * DAY, -3650 * DAY, DAY], 1):
        yard.live(1.5, online=False)
        yard.live(1)
        yard.now += leap
        (media / f"{number}.mp4").write_bytes(bytes(1_000_000))
    yard.database.flush()

    def kept(**storage):
        prune(yard.database, media, Storage(**storage))
        return len(yard.history.periods(0, 4e9, DAY)), sorted(path.stem for path in media.iterdir())

    assert kept(keep_days=4) == (4, list("12345"))
    assert kept(keep_days=2) == (3, list("2345"))
    assert kept(max_gb=0.0025) == (3, list("45"))


def test_a_newer_or_damaged_history_is_left_alone(tmp_path):
    sqlite3.connect(tmp_path / "new").execute("PRAGMA user_version = 2").connection.close()
    (tmp_path / "bad").write_bytes(b"?" * 5000)
    for name, message in (("new", "upgrade barnface"), ("bad", "not a database")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(OutputError, match=message):
            Database(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_blank_and_frozen_pictures(horse):
    check, states = PictureCheck(), []
    covered = np.full_like(horse, 12)
    covered[:16, :200] = 255  # the camera's clock
    for arrived, image in [
        (0, horse),
        (200, horse),
        (400, horse),
        (401, horse // 6),
        (402, covered),
    ]:
        frame = Frame(image, arrived)
        frame.arrived = arrived
        check.update(frame)
        states.append(check.state)
    assert states == ["clear", "clear", "frozen", "clear", "blank"]


@pytest.mark.parametrize(("sway", "state"), [(0, "frozen"), (2, "clear")])
def test_a_head_that_never_stirs_is_a_frozen_picture_that_is_coded_afresh(
    model, horse, sway, state
):
    check, faces, rng = PictureCheck(), model.find(horse), np.random.default_rng(0)
    for step in range(20):
        frame = Frame(
            np.roll(horse, sway * (step // 5), 1) ^ rng.integers(0, 2, horse.shape, np.uint8), 0
        )
        frame.arrived = 20.0 * step
        check.update(frame, faces)
    assert check.state == state


@pytest.mark.parametrize(
    ("arrival", "most_hurried"),
    [
        (lambda stamp: stamp + 3 * (stamp > 5), 7),  # a hiccup that the stamps do not show
        (lambda stamp: stamp / 0.7, 14),  # 7 frames a second, stamped as 10
        (lambda stamp: stamp * 1.001, 0),
    ],
)
def test_false_timestamps_are_not_taken_for_a_queue_for_long(horse, arrival, most_hurried):
    clock, hurried = None, 0
    for stamp in np.arange(0, 100, 0.1):
        frame = Frame(horse, stamp)
        frame.arrived = 1000 + arrival(stamp)
        clock = clock or StreamClock(frame)
        clock.place(frame)
        hurried += clock.behind
    assert hurried <= most_hurried
    assert clock.epoch + frame.time == pytest.approx(frame.arrived, abs=0.01)
