"""A damaged video gives every frame that is left, at its true time, and says what is not."""

import av
import numpy as np
import pytest
from helpers import write_video
from hypothesis import given
from hypothesis import strategies as st

from barnface import read_video
from barnface.video.container import ContainerReader
from barnface.video.decoder import Picture
from barnface.video.timeline import Timeline, without_stray_stamps

FAST_START = {"options": {"movflags": "faststart"}}
KINDS = {
    "a.mp4": FAST_START,
    "a.mkv": {},
    "a.ts": {},
    "a.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "fragments.mp4": {"options": {"movflags": "frag_keyframe+empty_moov"}},
}


@pytest.fixture(scope="module")
def noise():
    """Eight seconds whose frames all take about as many bytes."""
    return list(np.random.default_rng(0).integers(0, 255, (200, 64, 64, 3), np.uint8))


def zero(path, first, last):
    content = bytearray(path.read_bytes())
    first, last = int(first * len(content)), int(last * len(content))
    content[first:last] = bytes(last - first)
    path.write_bytes(content)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("share", [0.06, 0.33])
def test_a_gap_covers_the_hole_and_later_times_are_true(tmp_path, noise, name, share):
    path = write_video(tmp_path / name, noise, **KINDS[name])
    zero(path, 0.4, 0.4 + share)
    reader = read_video(path)
    times = [frame.time for frame in reader]
    assert times[-1] == pytest.approx(7.96)
    (gap,) = reader.gaps
    assert gap.end - gap.start == pytest.approx(8 - len(times) / 25, abs=0.4)
    assert gap.start == pytest.approx(3.2, abs=0.4)
    assert len(times) > 200 * (1 - share) - 25


@pytest.mark.parametrize("offset", [-4, 30])
def test_a_broken_fragment_costs_only_itself(tmp_path, noise, offset):
    path = write_video(tmp_path / "a.mp4", noise, **KINDS["fragments.mp4"])
    content = bytearray(path.read_bytes())
    at = content.index(b"moof", len(content) // 2) + offset
    content[at : at + 512] = np.random.default_rng(0).bytes(512)
    path.write_bytes(content)
    reader = read_video(path)
    times = [frame.time for frame in reader]
    assert (len(times), times[-1], len(reader.gaps)) == (
        pytest.approx(190, abs=2),
        pytest.approx(7.96),
        1,
    )


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
@pytest.mark.parametrize("late", [0, 3600])
def test_a_cut_off_end_is_a_gap(tmp_path, noise, name, late):
    times = [late + index / 25 for index in range(200)] if late and name != "a.avi" else None
    path = write_video(tmp_path / name, noise, times, **KINDS[name])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    reader = read_video(path)
    assert 90 < len(list(reader)) < 105
    (gap,) = reader.gaps
    assert (gap.reason, gap.end) == ("the file ends early", pytest.approx(8, abs=0.15))


def test_a_stream_cut_off_at_both_ends_says_so(tmp_path, noise):
    path = write_video(tmp_path / "a.ts", noise)
    with av.open(path) as container:
        starts = [packet.pos for packet in container.demux() if packet.size]
    path.write_bytes(path.read_bytes()[starts[13] : starts[100] + 100])
    reader = read_video(path)
    assert len(list(reader)) == pytest.approx(81, abs=1)
    assert reader.lead == pytest.approx(0.28, abs=0.13)
    assert [gap.reason for gap in reader.gaps] == ["the start cannot be decoded", "damaged data"]


@pytest.mark.parametrize("cut", [True, False])
def test_threads_keep_no_frame_back_at_a_damaged_end(tmp_path, horse, cut):
    images = [np.roll(np.tile(horse, (2, 2, 1)), step, 1) for step in range(30)]
    path = write_video(tmp_path / "a.mp4", images, **FAST_START)
    if cut:
        path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.8)])
    else:
        zero(path, 0.8, 1)
    one, several = ([frame.time for frame in ContainerReader(path, count)] for count in (1, 6))
    assert 15 < len(one) < 30
    assert several == one


@pytest.mark.parametrize("stray", [-500, 10.16, 10.0, 9000])
def test_stray_timestamps_move_no_other(stray):
    stamps, timeline = (
        [stray if index in (5, 6) else 10 + index / 25 for index in range(10)],
        Timeline(0.04),
    )
    first, *rest = without_stray_stamps([Picture(None, each, None, False) for each in stamps], 0.04)
    timeline.begin(first.stamp, None)
    for picture in rest:
        timeline.advance(picture.stamp)
    assert (timeline.index, timeline.time, timeline.gaps) == (9, pytest.approx(0.36), ())


@given(st.lists(st.tuples(st.none() | st.floats(-100, 1e5), st.booleans()), min_size=1))
def test_times_rise_and_gaps_are_in_order_whatever_the_stamps(frames):
    timeline = Timeline(0.04)
    timeline.begin(frames[0][0], 0.0)
    for stamp, damaged in frames[1:]:
        before = timeline.time
        timeline.advance(stamp)
        assert timeline.time > before
        if damaged:
            timeline.note_damage()
    edges = [edge for gap in timeline.gaps for edge in (gap.start, gap.end)]
    assert edges == sorted(edges)
