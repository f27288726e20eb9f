"""However a video is stored, it gives the points of a clean copy."""

import struct
import zlib
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from helpers import drawn_errors, write_video
from PIL import Image

from barnface import Tracker, read_video
from barnface.errors import SourceError
from barnface.video import drawn_horse
from barnface.video.container import ContainerReader

TIMES = np.arange(12) / 25
QUIET_HEVC = {"preset": "ultrafast", "x265-params": "log-level=none:keyint=5:min-keyint=5"}
KINDS = {
    "hevc 10 bits.MOV": {"codec": "libx265", "pixels": "yuv420p10le", "coding": QUIET_HEVC},
    "raw.h264": {},
    "raw.hevc": {"codec": "libx265", "coding": QUIET_HEVC},
    "late.ts": {"times": list(TIMES + 3600)},
    "late.mkv": {"times": list(TIMES + 3600)},
    "program.mpg": {"codec": "mpeg2video", "qmax": 3, "max_b_frames": 2, "gop_size": 4},
    "mjpeg.avi": {"codec": "mjpeg", "pixels": "yuvj422p", "qmax": 3},
    "grey.mkv": {"codec": "ffv1", "pixels": "gray"},
    "fragments.mp4": {"options": {"movflags": "frag_keyframe+empty_moov"}},
    "fields.ts": {"coding": {"flags": "+ildct+ilme"}},
}


@pytest.fixture(scope="module")
def images():
    return [drawn_horse.picture(drawn_horse.pose(time)) for time in TIMES]


def assert_tracks_the_horse(model, reader):
    tracker, frames = Tracker(model), list(reader)
    assert [frame.time for frame in frames] == pytest.approx(TIMES, abs=1e-3)
    for frame in frames:
        (face,) = tracker.update(frame)
        assert (frame.size, face.track, face.state) == ((640, 480), 1, "measured")
        assert np.median(drawn_errors(model, face, drawn_horse.pose(frame.time))) < 0.04
    assert reader.gaps == []


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_gives_the_drawn_points(tmp_path, model, images, name):
    assert_tracks_the_horse(model, read_video(write_video(tmp_path / name, images, **KINDS[name])))


def test_a_size_change_keeps_the_first_size(tmp_path, model, images):
    first = write_video(tmp_path / "a.ts", images[:6]).read_bytes()
    smaller = [cv2.resize(image, (480, 360), interpolation=cv2.INTER_AREA) for image in images[6:]]
    path = write_video(tmp_path / "b.ts", smaller, list(TIMES[6:] + 1))
    path.write_bytes(first + write_video(path, smaller).read_bytes())
    assert_tracks_the_horse(model, read_video(path))


def test_the_largest_of_several_tracks_is_read_and_that_is_said(tmp_path, model, images):
    parts = [write_video(tmp_path / "a.mkv", [each[::4, ::4] for each in images])]
    parts += [write_video(tmp_path / "b.mkv", images)]
    with (
        av.open(tmp_path / "both.mkv", "w") as both,
        av.open(parts[0]) as a,
        av.open(parts[1]) as b,
    ):
        for source, stream in [
            (each, both.add_stream_from_template(each.streams[0])) for each in (a, b)
        ]:
            for packet in filter(lambda each: each.size, source.demux()):
                packet.stream = stream
                both.mux(packet)
    reader = read_video(tmp_path / "both.mkv")
    assert_tracks_the_horse(model, reader)
    assert "only track 2" in reader.warnings[0]


@pytest.mark.parametrize("top_first", [True, False])
def test_interlaced_motion_is_shown_at_its_first_field(tmp_path, horse, top_first):
    fields = [np.roll(horse, 12 * step, 1) for step in range(12)]
    woven = [each.copy() for each in fields[::2]]
    for frame, later in zip(woven, fields[1::2], strict=True):
        frame[top_first::2] = later[top_first::2]
    order = {"x264-params": "tff=1" if top_first else "bff=1"}
    path = tmp_path / "a.ts"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=25, options={"crf": "12"} | order)
        stream.cctx.height, stream.cctx.width = horse.shape[:2]
        graph = av.filter.Graph()
        graph.link_nodes(
            graph.add_buffer(width=640, height=480, format="bgr24", time_base=Fraction(1, 25)),
            graph.add("setfield", "tff" if top_first else "bff"),
            graph.add("buffersink"),
        ).configure()
        for image in woven:
            graph.vpush(av.VideoFrame.from_ndarray(image, format="bgr24"))
            container.mux(stream.encode(graph.vpull()))
        container.mux(stream.encode())
    for frame, first, combed in zip(read_video(path), fields[::2], woven, strict=True):
        grey = [cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (frame.image, first, combed)]
        assert cv2.norm(grey[0], grey[1]) < cv2.norm(grey[2], grey[1]) * 0.6


def test_a_variable_rate_has_no_gaps(tmp_path, horse):
    steps = [0.04] * 30 + [0.4] * 12 + list(np.random.default_rng(0).uniform(0.01, 0.3, 40))
    times = list(np.cumsum([0, *steps]))
    reader = read_video(write_video(tmp_path / "a.mp4", [horse[:32, :32]] * len(times), times))
    assert [frame.time for frame in reader] == pytest.approx(times, abs=1e-3)
    assert reader.gaps == []


@pytest.mark.parametrize("count", [0, 3, 1 << 30])
def test_a_wrong_frame_count_loses_no_frame(tmp_path, model, images, count):
    path = write_video(tmp_path / "a.avi", images, **KINDS["mjpeg.avi"])
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.index(b"strh") + 40, count)
    path.write_bytes(content)
    assert_tracks_the_horse(model, read_video(path))


@pytest.mark.parametrize("orientation", [2, 3, 6, 8])
def test_a_photo_is_shown_as_its_exif_says(tmp_path, horse, orientation):
    stored = {2: horse[:, ::-1], 3: np.rot90(horse, 2), 6: np.rot90(horse), 8: np.rot90(horse, -1)}
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored[orientation][..., ::-1]).save(tmp_path / "a.JPG", exif=exif, quality=95)
    (frame,) = read_video(tmp_path / "a.JPG")
    assert cv2.absdiff(frame.image, horse).mean() < 3


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("at", [0, 7, 11])
def test_reading_on_from_a_bookmark_gives_the_same_frames(tmp_path, images, name, at):
    path = write_video(
        tmp_path / name, [each[::4, ::4] for each in images * 3], **KINDS[name] | {"times": None}
    )
    frames = list(ContainerReader(path))[2 * at :]
    again = list(ContainerReader(path, start_at=frames[0].bookmark))
    assert [(each.index, each.time, each.checksum()) for each in again] == [
        (each.index, each.time, each.checksum()) for each in frames
    ]


@pytest.mark.parametrize("side", [12_000, 30_000])
def test_a_huge_size_is_refused_from_the_header(tmp_path, side):
    (tmp_path / "a.y4m").write_bytes(f"YUV4MPEG2 W{side} H{side} F25:1\nFRAME\n".encode())
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    chunks = (
        b"\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT\0\0\0\0"
    )
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    with pytest.raises(SourceError, match="over 134,217,728 pixels"):
        list(read_video(tmp_path / "a.png"))
    with pytest.raises(
        SourceError, match="over 134,217,728 pixels" if side < 16_000 else "cannot open"
    ):
        list(read_video(tmp_path / "a.y4m"))
