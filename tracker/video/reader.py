"""What every source of frames offers."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from barnface.frame import Frame
from barnface.video.prefetch import Prefetcher

MAX_PIXELS = 1 << 27  # 134 million: four 8K frames, or a photo from any ordinary camera


@dataclass(frozen=True)
class Gap:
    """Seconds of the source whose pictures are lost or spoilt."""

    start: float
    end: float
    reason: str


class Reader(ABC):
    """Frames in order, each read once. The next few are decoded while you work on this one."""

    def __init__(self, name: str, live: bool = False) -> None:
        self.name = name  # safe to show: it holds no password
        self.live = live
        self.expected_frames: int | None = None  # only a hint: containers get it wrong
        self.usual_step = 0.0  # seconds between frames, where the source says
        self.last_time = 0.0  # of the last frame decoded, even if it was left out
        self.fps: float | None = None  # the most frames a second to give
        self.opened: datetime | None = None  # when a live source sent its first frame
        self.created: str | None = None  # the date in a file's metadata
        self.gaps: list[Gap] = []
        self.warnings: list[str] = []
        self.stopping = False
        self.hurried = False  # set it to skip a live stream on to its next key frame
        self._prefetcher: Prefetcher | None = None

    @abstractmethod
    def _read(self) -> Generator[Frame, None, None]:
        """Decode the source, and release it at the end."""

    @property
    def dropped_frames(self) -> int:
        """A live source skips frames rather than let a slow consumer fall behind."""
        return self._prefetcher.dropped if self._prefetcher else 0

    @property
    def lead(self) -> float:
        """Seconds that were recorded before the first frame, and cannot be decoded."""
        return max(0.0, -self.gaps[0].start) if self.gaps else 0.0

    def __iter__(self) -> Iterator[Frame]:
        if self._prefetcher:
            raise RuntimeError("these frames have been read: call read_video again")
        self._prefetcher = Prefetcher(self._thinned(), drop_oldest=self.live)
        with self:
            yield from self._prefetcher

    def _thinned(self) -> Generator[Frame, None, None]:
        """The first frame in each period of the rate asked for."""
        last = -1
        with closing(self._read()) as frames:
            for frame in frames:
                self.last_time = frame.time
                # A little early, or timestamps rounded to a millisecond would miss their period.
                period = (
                    int((frame.time + self.usual_step / 4) * self.fps) if self.fps else last + 1
                )
                if period > last:
                    last = period
                    yield frame

    def stop(self) -> None:
        """End the frames soon, and without an error. Safe to call from a signal handler."""
        self.stopping = True

    def close(self) -> None:
        self.stop()
        if self._prefetcher:
            self._prefetcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
