"""Every source as a live one."""

import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from barnface.errors import SourceError
from barnface.frame import Frame
from barnface.video import urls
from barnface.video.camera import CameraReader
from barnface.video.container import ContainerReader
from barnface.video.reader import Reader

TIMEOUT = 5.0  # seconds without an answer; short, so that a camera's return is noticed soon


def open_live(address: str) -> Reader:
    if address.isdecimal() or address.startswith("/dev/"):
        number = Path(address).resolve().name.removeprefix("video") if "/" in address else address
        if not number.isdecimal():
            raise SourceError("the device is absent, or is not a camera")
        return CameraReader(int(number))
    source = address if urls.scheme_of(address) else Path(address)
    reader = ContainerReader(source, timeout=TIMEOUT)
    if isinstance(source, str) and reader.is_picture:
        raise SourceError("this address gives one picture: use the camera's video stream")
    return reader if reader.live else _Looped(source, reader)


class _Looped(Reader):
    """A file, again and again, at its own speed."""

    def __init__(self, source: Path | str, first: ContainerReader) -> None:
        super().__init__(first.name, live=True)
        self._source, self._lap, self.usual_step = source, first, first.usual_step

    def stop(self) -> None:
        super().stop()
        self._lap.stop()

    def _read(self) -> Generator[Frame, None, None]:
        began, played = time.monotonic(), 0.0
        while not self.stopping:
            lap_began = played
            with closing(self._lap._read()) as frames:
                for frame in frames:
                    frame.time += lap_began
                    played = frame.time + self.usual_step
                    while (
                        early := began + frame.time - time.monotonic()
                    ) > 0 and not self.stopping:
                        time.sleep(min(early, 0.2))
                    # Where decoding cannot keep up, the file plays slowly and does not pile up.
                    began, frame.arrived = began - min(early + 0.5, 0), time.monotonic()
                    yield frame
            if not self.stopping:
                self._lap = ContainerReader(self._source, timeout=TIMEOUT)
