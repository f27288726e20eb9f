from datetime import datetime
from zoneinfo import ZoneInfo

import av
import pytest
from helpers import barnface, sidecar_of
from hypothesis import given
from hypothesis import strategies as st

from barnface.video.wall_clock import WallClock

BERLIN = WallClock(zone=ZoneInfo("Europe/Berlin"))


def start(name, created=None, clock=BERLIN):
    time = clock.start_of(f"/disk/{name}", created).time
    return time and time.isoformat()


@pytest.mark.parametrize(
    "name",
    [
        "ch01_20240125174049.mp4",
        "NVR_ch1_main_20240125174049_20240125180000.dav",
        "192.168.1.64_01_20240125174049000.mp4",
        "RecM01_20240125_174049_175049_6D28808_1A468F9.mp4",
        "VID_20240125_174049.mp4",
        "PXL_20240125_164049000.mp4",
        "stall 2024-01-25 17.40.49.MKV",
        "2024_01_25_17_40_49.avi",
        "2024-01-25_17h40m49s.avi",
        "2024-01-25 at 5.40.49 PM.mov",
        "20240125-174049-180000.mp4",
        "20240125T174049-180000.mp4",
        "20240125_174049-0200.mp4",
        "2024-01-25T16-40-49Z.mp4",
        "2024-01-25T11:40:49-05:00.mp4",
        "2024-01-25 18.40.49+0200.mp4",
        "25-01-2024 17.40.49.mp4",
        "Barn 1-25-2024, 4.40.49pm GMT.mp4",
        "2024-01-25/001/dav/17/17.40.49-17.45.00[R][0@0][0].dav",
        "2024/01/25/17-40-49.mp4",
        "WhatsApp Video 2024-01-25 at 5.40.49 p. m..mp4",
        "2024-01-25_05-40-49_PM.mp4",
        "1-25-2024, 7.40.49pm GMT+3.mp4",
        "2024-01-25 22_10_49 (UTC+05_30).mp4",
        "2024-01-25T18:40:49.000000+02:00.mp4",
        "2024-01-25T16-40-49-000Z.mp4",
        "20231231_080000 copied/20240125_174049.mp4",
        "40M49S_1706200849.mp4",
    ],
)
def test_recorders_names(name):
    assert start(name, created="2025-05-05T05:05:05Z") == "2024-01-25T17:40:49+01:00"


@pytest.mark.parametrize(
    "name",
    ["GX010042.MP4", "2024-01-25.mp4", "20240125_174049/clip.mp4", "20240231_120000.mp4",
     "stock-1706200849-640.mp4", "00000001234000000.mp4", "2024-01-25/0001.mp4",
     "20240125_0001.mp4", "2024-01-25/cam/000123.mp4", "20240125_1440p.mp4",
     "20240125_1920x1080.mp4", "2024-01-25_2024-01-26.mp4", "2024-01-25_01_21-30-05.mp4"],
)  # fmt: skip
def test_other_numbers_are_no_time(name):
    assert start(name) is None


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2099, 1, 1)), st.sampled_from(["", "-", "_", "."])
)
def test_any_time_comes_back_from_its_name(time, mark):
    name = time.strftime(f"cam2_%Y{mark}%m{mark}%d_%H{mark}%M{mark}%S.mp4")
    assert start(name, clock=WallClock(zone=ZoneInfo("UTC"))) == f"{time:%Y-%m-%dT%H:%M:%S}+00:00"


def test_bare_digits_are_a_time_only_without_metadata():
    for name in ("20240125T0830-0900.mp4", "2024/01/25/083000.mp4"):
        assert start(name) == "2024-01-25T08:30:00+01:00"
        assert start(name, "2024-01-25T10:00:00Z") == "2024-01-25T11:00:00+01:00"


def test_an_ambiguous_date_is_not_guessed():
    name = "02-03-2024 10.00.00.mp4"
    assert "--date-order" in BERLIN.start_of(name, "2025-05-05T05:05:05Z").doubt
    for order, date in (("dmy", "2024-03-02"), ("mdy", "2024-02-03")):
        assert start(name, clock=WallClock(None, BERLIN.zone, order)) == f"{date}T10:00:00+01:00"


def test_the_nights_when_clocks_change():
    assert start("20241027_015959.mp4") == "2024-10-27T01:59:59+02:00"
    assert start("20241027_030000.mp4") == "2024-10-27T03:00:00+01:00"
    assert start("20241027_023000.mp4", "2024-10-27T01:30:01Z") == "2024-10-27T02:30:00+01:00"
    assert "came twice" in BERLIN.start_of("20241027_023000.mp4", None).doubt
    assert "skipped" in BERLIN.start_of("20240331_023000.mp4", None).doubt


@pytest.mark.parametrize("created", ["1970-01-01T00:00:00Z", "0001-01-01", "soon", ""])
def test_a_clock_that_was_never_set_is_unknown(created):
    assert start("a.mp4", created) is None


@pytest.mark.parametrize(
    ("options", "expected", "source"),
    [
        (["--timezone", "america/new york"], "2024-07-01T08:00:00-04:00", "metadata"),
        (
            ["--timezone", "+05:30", "--start", "2026/03/14 21:30"],
            "2026-03-14T21:30:00+05:30",
            "option",
        ),
        (["--start", "2026-03-14T21:30:05-03:00"], "2026-03-14T21:30:05-03:00", "option"),
    ],
)
def test_track_records_the_start(tmp_path, horse, options, expected, source):
    with av.open(tmp_path / "a.mp4", "w") as container:
        container.metadata["creation_time"] = "2024-07-01T12:00:00Z"
        stream = container.add_stream("libx264")
        container.mux(
            stream.encode(av.VideoFrame.from_ndarray(horse, format="bgr24")) + stream.encode()
        )
    assert barnface("track", tmp_path / "a.mp4", "-o", tmp_path / "t.csv", *options).exit_code == 0
    described = sidecar_of(tmp_path / "t.csv")
    assert (described["start"], described["start_from"]) == (expected, source)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--start", "01/02/2024 10:00"], "year first"),
        (["--timezone", "Mars/Olympus"], "neither a zone"),
        (["--start", "2024-10-27 02:30", "--timezone", "Europe/Berlin"], "came twice"),
        (["--fps", "nan"], "not a number"),
    ],
)
def test_bad_options_are_named(tmp_path, clip, options, message):
    result = barnface("track", clip, "-o", tmp_path / "t.csv", *options)
    assert (result.exit_code, message in result.stderr) == (2, True)
