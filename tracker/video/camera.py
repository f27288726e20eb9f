"""A camera plugged into this computer. Unlike FFmpeg, OpenCV numbers them on every system."""

import time
from collections.abc import Generator
from datetime import UTC, datetime

import cv2

from barnface.errors import SourceError
from barnface.frame import Frame
from barnface.video.reader import Reader

_MAX_INDEX = 99  # OpenCV reads the hundreds as a choice of driver


class CameraReader(Reader):
    def __init__(self, index: int) -> None:
        super().__init__(f"camera {index}", live=True)
        if not 0 <= index <= _MAX_INDEX:
            raise SourceError(
                f"{index} is neither a file nor a camera's number (0 to {_MAX_INDEX})"
            )
        self._capture = cv2.VideoCapture(index)
        if not self._capture.isOpened():
            raise SourceError(f"cannot open {self.name}: it is absent, in use, or not permitted")

    def _read(self) -> Generator[Frame, None, None]:
        try:
            origin = None
            while (grabbed := self._capture.read())[0]:
                now = time.perf_counter()
                if origin is None:
                    origin, self.opened = now, datetime.now(UTC)
                frame = Frame(grabbed[1], now - origin)
                frame.arrived = time.monotonic()
                yield frame
        finally:
            self._capture.release()
        raise SourceError(f"{self.name} stopped sending")
