"""How one camera is doing. Its own thread writes this, and any may read it."""

from bisect import bisect_left
from collections import deque
from statistics import median
from time import monotonic
from typing import Literal

LAG_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5)  # seconds
_STALE = 4.0  # seconds without a frame, after which a camera is no longer online


class Vitals:
    def __init__(self) -> None:
        self.frames = self.dropped = self.failures = 0
        self.error: str | None = None  # since the last frame
        self.lag_counts, self.lag_sum = [0] * (len(LAG_BUCKETS) + 1), 0.0
        self._recent: deque[tuple[float, float]] = deque(maxlen=50)  # when done, and how late

    def note_frame(self, arrived: float) -> None:
        now = monotonic()
        self._recent.append((now, now - arrived))
        self.lag_counts[bisect_left(LAG_BUCKETS, now - arrived)] += 1
        self.frames, self.lag_sum, self.error = self.frames + 1, self.lag_sum + now - arrived, None

    @property
    def state(self) -> Literal["online", "connecting", "offline"]:
        if self.error:
            return "offline"
        return "online" if self._fresh() else "connecting"

    @property
    def fps(self) -> float:
        fresh = self._fresh()
        return (len(fresh) - 1) / max(fresh[-1][0] - fresh[0][0], 0.1) if fresh else 0.0

    @property
    def lag(self) -> float | None:
        """Seconds from a frame's arrival to its keypoints, of late."""
        fresh = self._fresh()
        return median(lag for _, lag in fresh) if fresh else None

    def _fresh(self) -> list[tuple[float, float]]:
        now = monotonic()
        return (
            [] if self.error else [each for each in self._recent.copy() if now - each[0] < _STALE]
        )
