import threading
from fractions import Fraction
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit

import av
import cv2
import numpy as np
import pytest
from helpers import wait_until, write_video
from hypothesis import given
from hypothesis import strategies as st

from barnface import Frame, read_video
from barnface.errors import SourceError
from barnface.geometry import scaling
from barnface.video import drawn_horse, urls
from barnface.video.prefetch import Prefetcher
from barnface.video.reader import Gap
from barnface.video.writer import VideoWriter


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()


def assert_shows(frame, image):
    """Both ways to a decoded frame's pixels agree with the picture that went in."""
    view = scaling(2, 2, 210, 80)
    assert frame.size == image.shape[1::-1]
    assert difference(frame.image, image) < 3
    assert difference(frame.cut(view, 128, 128), Frame(image, 0).cut(view, 128, 128)) < 3


def test_tags_that_are_not_utf8_do_no_harm(tmp_path, horse):
    path = write_video(tmp_path / "a.mp4", [horse])
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4\xff\xfe"))
    assert_shows(*read_video(path), horse)


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
@pytest.mark.parametrize("mirror", [False, True])
def test_rotation_and_mirroring_are_applied(tmp_path, horse, turns, mirror):
    stored = np.rot90(horse[:, ::-1] if mirror else horse, -turns)
    path = write_video(tmp_path / "a.mp4", [stored], rotation=90 * turns, mirror=mirror)
    assert_shows(*read_video(path), horse)


def test_wide_pixels_are_stretched(tmp_path, horse):
    narrow = cv2.resize(horse, (480, 480), interpolation=cv2.INTER_AREA)
    path = write_video(tmp_path / "a.mp4", [narrow], sample_aspect_ratio=Fraction(4, 3))
    assert_shows(*read_video(path), horse)


@pytest.mark.parametrize(
    ("codec", "pixels"),
    [("mjpeg", "yuvj420p"), ("mjpeg", "yuvj422p"), ("ffv1", "yuv420p10le"), ("ffv1", "bgr0")],
)
def test_other_pixel_formats(tmp_path, horse, codec, pixels):
    path = write_video(tmp_path / "a.mkv", [horse], codec=codec, pixels=pixels, qmax=2)
    assert_shows(*read_video(path), horse)


def test_real_files_crop_as_they_show(data):
    paths = [
        *(data / "formats/video").iterdir(),
        data / "clips/train/cattle_walk_holstein_yard.mp4",
    ]
    for path in paths:
        with read_video(path) as reader:
            frames = iter(reader)
            first, second = next(frames), next(frames)
        view = scaling(2, 2)
        assert first.time == 0 < second.time < 0.1, path
        assert (
            difference(first.cut(view, 128, 128), Frame(first.image, 0).cut(view, 128, 128)) < 3
        ), path


def test_times_are_the_containers(tmp_path, horse):
    times = [7.0, 7.04, 7.3, 7.31, 9.0]
    reader = read_video(write_video(tmp_path / "a.mkv", [horse] * 5, times))
    assert [frame.time for frame in reader] == pytest.approx([time - 7 for time in times])
    assert reader.gaps == [Gap(pytest.approx(0.31), pytest.approx(2), "no frames")]


def test_times_go_on_where_there_are_none_or_they_restart(tmp_path, horse):
    raw = write_video(tmp_path / "a.h264", [horse] * 5)
    assert [frame.time for frame in read_video(raw)] == pytest.approx(np.arange(5) / 25)
    joined = write_video(tmp_path / "a.ts", [horse[:96, :96]] * 50)
    joined.write_bytes(joined.read_bytes() * 2)
    assert [frame.time for frame in read_video(joined)] == pytest.approx(np.arange(100) / 25)


def test_avi_with_reordered_frames_has_even_times(tmp_path):
    path = write_video(tmp_path / "a.avi", [frame.image for frame in drawn_horse.clip(0.8)])
    assert [frame.time for frame in read_video(path)] == pytest.approx(np.arange(20) / 25)


@pytest.mark.parametrize(("rate", "fps"), [(30, 10), (30, 30), (30, 100), (25, 10), (25, 0.5)])
def test_thinning_keeps_the_rate_asked_for(tmp_path, horse, rate, fps):
    times = [index / rate for index in range(4 * rate)]
    path = write_video(tmp_path / "a.mkv", [horse[:32, :32]] * len(times), times)
    frames = list(read_video(path, fps=fps))
    assert len(frames) == 4 * min(rate, fps)
    assert [each.time for each in frames] == pytest.approx(
        [times[each.index] for each in frames], abs=1e-3
    )


def test_a_file_over_http_is_not_live(clip):
    handler = partial(SimpleHTTPRequestHandler, directory=clip.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            reader = read_video(f"http://127.0.0.1:{server.server_port}/{clip.name}")
            assert (reader.live, len(list(reader))) == (False, 50)
        finally:
            server.shutdown()


def test_odd_file_names(tmp_path, clip, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("0", "stall 3 12:30 конь %d.MP4", "concat:a.mp4"):
        (tmp_path / name).write_bytes(clip.read_bytes())
        assert len(list(read_video(name))) == 50


def test_a_folder_is_read_in_natural_order_and_a_bad_picture_is_a_gap(tmp_path, horse):
    for name in ("f10.PNG", "f9.jpg", ".hidden.jpg"):
        cv2.imwrite(str(tmp_path / name), horse)
    (tmp_path / "f9b.jpg").touch()
    (tmp_path / "notes.txt").touch()
    reader = read_video(tmp_path, picture_rate=2)
    assert [(each.path.name, each.time) for each in reader] == [("f9.jpg", 0), ("f10.PNG", 1)]
    assert "f9b.jpg" in reader.gaps[0].reason


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mp4", b"", "cannot open"),
        ("a.mp4", b"not a video", "cannot open"),
        ("a.txt", b"some words\n" * 500, "no video"),
        ("a.jpg", b"not a picture", "not a picture"),
    ],
)
def test_what_is_not_video_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SourceError, match=message):
        list(read_video(tmp_path / name))


def test_leaving_early_ends_the_decoder(clip):
    before = threading.active_count()
    for _ in read_video(clip):
        break
    assert threading.active_count() == before


def test_a_live_source_drops_old_frames_and_counts_them(horse):
    prefetcher = Prefetcher((Frame(horse, time) for time in range(10)), drop_oldest=True)
    wait_until(lambda: prefetcher.dropped == 6)
    assert [frame.time for frame in prefetcher] == [6, 7, 8, 9]


@given(st.text("aZ1@#/:?&= é", max_size=12), st.booleans())
def test_a_password_reaches_the_camera_and_nobody_else(odd, encoded):
    password = f"sec{odd}ret"
    url = f"rtsp://admin:{quote(password, safe='') if encoded else password}@127.0.0.1:554/live"
    sent = urlsplit(urls.for_ffmpeg(url))
    assert (sent.hostname, sent.username, unquote(sent.password)) == (
        "127.0.0.1",
        "admin",
        password,
    )
    assert urls.redacted(url) == "rtsp://***@127.0.0.1:554/live"


@pytest.mark.parametrize(
    ("typed", "sent", "shown"),
    [
        ("cam:81/v?pwd=a@b&channel=1", "cam:81/v?pwd=a@b&channel=1", "cam:81/v?pwd=***&channel=1"),
        ("cam?loginpas=a@b", "cam?loginpas=a@b", "cam?loginpas=***"),
        ("cam/user=a_password=b", "cam/user=a_password=b", "cam/user=***"),
        ("me:2024/Barn@cam/s", "me:2024%2FBarn@cam/s", "***@cam/s"),
        ("me:pw@cam/s?token=a@b", "me:pw@cam/s?token=a@b", "***@cam/s?token=***"),
        ("me:ab%cdef@cam", "me:ab%25cdef@cam", "***@cam"),
        ("me:a%41@#@cam", "me:a%2541%40%23@cam", "***@cam"),
        ("cam:554/user=a_password=b@c", "cam:554/user=a_password=b@c", "cam:554/user=***"),
        ("cam/@farm/a.mp4", "cam/@farm/a.mp4", "cam/@farm/a.mp4"),
    ],
)
def test_secrets_as_cameras_take_them(typed, sent, shown):
    assert urls.for_ffmpeg(f"http://{typed}") == f"http://{sent}"
    assert urls.redacted(f"http://{typed}") == f"http://{shown}"


def test_written_video_suits_a_browser_and_keeps_its_times(tmp_path, horse):
    path, times = tmp_path / "a.mp4", [0, 0.04, 0.5, 8 * 3600]
    writer = VideoWriter(path, (639, 479))
    for time in times:
        writer.write(horse[:479, :639], time)
    writer.close()
    with av.open(str(path)) as container:
        context = container.streams.video[0].cctx
        assert (context.name, context.pix_fmt) == ("h264", "yuv420p")
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    frames = list(read_video(path))
    assert [frame.time for frame in frames] == pytest.approx(times)
    assert difference(frames[0].image, horse) < 4
