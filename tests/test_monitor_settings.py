from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

import pytest
from helpers import barnface
from hypothesis import given
from hypothesis import strategies as st

from barnface.monitor.hours import Hours
from barnface.monitor.settings import load_settings
from barnface.video.urls import for_ffmpeg

CAMERA = '[[camera]]\nname = "a"\nsource = "rtsp://me:s3cret@127.0.0.1/a"\n'


def test_the_smallest_file_is_safe_and_a_camera_may_have_its_own_rules(tmp_path):
    text = (
        CAMERA
        + CAMERA.replace('"a"', "2")
        + "alerts.weaving_minutes = 1\n[Alerts]\nOffline_Minutes = 9"
    )
    (tmp_path / "b.toml").write_text("\ufeff" + text, newline="\r\n")
    settings = load_settings(tmp_path / "b.toml")
    assert (settings.server.host, settings.storage.folder) == (
        "127.0.0.1",
        tmp_path / "barnface-data",
    )
    rules = [settings.rules_of(camera) for camera in settings.camera]
    assert [(each.offline_minutes, each.weaving_minutes) for each in rules] == [(9, 10), (9, 1)]
    assert "s3cret" not in repr(settings)


@pytest.mark.parametrize(
    ("source", "sent"),
    [
        ("rtsp://me@farm:${WORD}@127.0.0.1/", "rtsp://me%40farm:a%26%40%2541@127.0.0.1/"),
        ("http://127.0.0.1/?pwd=${WORD}", "http://127.0.0.1/?pwd=a%26%40%2541"),
        ("http://127.0.0.1/$${WORD}", "http://127.0.0.1/${WORD}"),
    ],
)
def test_a_secret_from_the_environment_arrives_whole(tmp_path, monkeypatch, source, sent):
    monkeypatch.setenv("WORD", "a&@%41")
    (tmp_path / "b.toml").write_text(f'[[camera]]\nname = "a"\nsource = "{source}"')
    assert for_ffmpeg(load_settings(tmp_path / "b.toml").camera[0].address) == sent


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "[[camera]]"),
        (CAMERA.replace("[[camera]]", "[camera]"), "[[camera]]"),
        (CAMERA + CAMERA, "camera[2].name: another"),
        (
            CAMERA.replace("source", "sorce"),
            "camera[1].sorce: there is no such key (is it source?)",
        ),
        (CAMERA.replace("rtsp", "ftp"), "camera[1].source"),
        (CAMERA.replace("://", ":/"), "camera[1].source: no such file"),
        (CAMERA.replace('/a"', "/a"), "line 3"),
        (
            CAMERA.replace("me:", "${NO_SUCH_THING}:"),
            "source: the environment has no NO_SUCH_THING",
        ),
        (CAMERA + "zones.hay = [1, 2, 3]", "camera[1].zones: the zone hay"),
        (CAMERA + "alerts.weave_minutes = 1", "is it weaving_minutes?"),
        (CAMERA + '[server]\nhost = "0.0.0.0"', "server: password is needed"),
        (CAMERA + '[server]\nport = "s3cret"', "server.port"),
        (CAMERA + '[alerts]\nhours = "evening"', "alerts.hours[1]: write hours"),
        (CAMERA + '[mqtt]\nhost = "a"\npasword = "s3cret"', "is it password?"),
        ('timezone = "Mars"\n' + CAMERA, "timezone"),
        ("version = 2\n" + CAMERA, "version"),
        ("a = " + "[" * 5000, "b.toml"),
    ],
)
def test_a_mistake_names_its_key_and_no_secret(tmp_path, text, message):
    (tmp_path / "b.toml").write_text(text)
    result = barnface("monitor", tmp_path / "b.toml", "--check")
    assert (result.exit_code, message in result.stderr, "s3cret" in result.output) == (
        1,
        True,
        False,
    )


@pytest.mark.parametrize(
    "text", ["20:00-06:30", "8pm to 6.30 AM", "2000 - 0630", "20\N{EN DASH}6:30"]
)
def test_hours_as_people_write_them(text):
    assert Hours.parse(text) == Hours(time(20), time(6, 30))


@given(
    st.datetimes(datetime(2026, 1, 1), datetime(2027, 1, 1)),
    st.sampled_from(["20-06", "09-17", "00-24"]),
)
def test_a_moment_is_in_the_hours_if_it_is_in_a_days_span(naive, text):
    hours, zone, moment = (
        Hours.parse(text),
        ZoneInfo("Europe/London"),
        naive.replace(tzinfo=UTC).timestamp(),
    )
    days = [datetime.fromtimestamp(moment + 86_400 * n, UTC).date() for n in (0, 1, 2)]
    spans = [hours.on(day, zone) for day in days]
    assert hours.include(moment, zone) == any(start <= moment < end for start, end in spans)
