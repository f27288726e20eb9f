"""What every source of frames offers."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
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
        self.start: datetime | None = None  # of time 0 by the wall clock, where that is known
        self.gaps: list[Gap] = []
        self.stopping = False
        self._prefetcher: Prefetcher | None = None

    @abstractmethod
    def _read(self) -> Generator[Frame, None, None]:
        """Decode the source, and release it at the end."""

    @property
    def dropped_frames(self) -> int:
        """A live source skips frames rather than let a slow consumer fall behind."""
        return self._prefetcher.dropped if self._prefetcher else 0

    def __iter__(self) -> Iterator[Frame]:
        if self._prefetcher:
            raise RuntimeError("these frames have been read: call read_video again")
        self._prefetcher = Prefetcher(self._read(), drop_oldest=self.live)
        with self:
            yield from self._prefetcher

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
