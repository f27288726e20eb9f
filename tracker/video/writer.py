"""Writes H.264 video that browsers play, with the source's own timing."""

from fractions import Fraction
from pathlib import Path

import av
import cv2

from barnface.errors import OutputError
from barnface.geometry import GREY, Array, resample, scaling

_TICK = Fraction(1, 10_000)  # MP4 holds 2**31 of these between two frames: 59 hours
_SMPTE170M = (
    6  # FFmpeg's number for BT.601. Untagged, a browser would take large frames for BT.709.
)


class VideoWriter:
    """An MP4 file of `size` (width, height). Pictures of another size are fitted into it."""

    def __init__(self, path: Path, size: tuple[int, int]) -> None:
        self._path, self._size = path, size
        self._container = av.open(str(path.absolute()), "w", "mp4", {"movflags": "faststart"})
        # The tuning stops the encoder from holding frames, which at 4K takes hundreds of MB.
        options = {"preset": "veryfast", "tune": "zerolatency", "crf": "23"}
        self._stream = self._container.add_stream("libx264", options=options, time_base=_TICK)
        self._stream.cctx.width, self._stream.cctx.height = (side + side % 2 for side in size)
        self._stream.cctx.pix_fmt = "yuv420p"
        self._stream.cctx.colorspace = _SMPTE170M
        self._stream.cctx.thread_type = "SLICE"
        self._tick = -1
        self._broken = False

    def write(self, image: Array, time: float) -> None:
        """`image` is HxWx3 uint8 BGR, and `time` in seconds."""
        width, height = self._size
        if image.shape[:2] != (height, width):
            shrink = max(image.shape[1] / width, image.shape[0] / height)
            image = resample(image, scaling(shrink, shrink), width, height, GREY // 4)
        if width % 2 or height % 2:
            image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        yuv: Array = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(yuv, format="yuv420p")
        self._tick = max(self._tick + 1, round(time / _TICK))
        frame.pts, frame.time_base = self._tick, _TICK
        try:
            self._container.mux(self._stream.encode(frame))
        except av.FFmpegError as error:
            self._broken = True
            raise OutputError(f"cannot write {self._path}: {error.strerror}") from error

    def close(self) -> None:
        with self._container:
            if not self._broken:  # FFmpeg crashes if it is given more after a failed write
                self._container.mux(self._stream.encode())
