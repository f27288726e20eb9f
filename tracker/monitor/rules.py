"""When an episode begins and ends. Each rule is told of every second, and counts them itself.

`verdict` is True while there is cause for an alert, False once there is evidence against it, and
None in between. So neither a restart nor losing sight of the animal ends an episode.
"""

from collections import Counter, deque
from typing import Protocol

_CALM = 30  # seconds of the opposite that end an episode, or the rule's own limit if that is less
_BOUT_PAUSE, _BOUT_OVER = 30, 300  # seconds without a state: that restart its count; that end it
_COVERED = 0.9  # the share of its window in which the jaw must have been seen at rest
_SOME_CHEWING = 20  # seconds


class Rule(Protocol):
    verdict: bool | None

    def second(self, value: float) -> None:
        """1, 0 or NaN."""


class Lasting:
    """Something has been wrong, which is 1, for `limit` seconds with no lasting recovery."""

    def __init__(self, limit: float, calm: float = _CALM) -> None:
        self._limit, self._calm = limit, min(calm, limit)
        self._wrong = self._right = 0
        self.verdict: bool | None = None

    def second(self, value: float) -> None:
        if value == 1:
            self._wrong, self._right = self._wrong + 1, 0
        elif value == 0:
            self._right += 1
        if self._right >= self._calm:
            self._wrong, self.verdict = 0, False
        else:
            self.verdict = True if self._wrong >= self._limit and value == 1 else None


class LongBout:
    def __init__(self, limit: float) -> None:
        self._limit, self._in_it, self._since = limit, 0, 0
        self.verdict: bool | None = None

    def second(self, value: float) -> None:
        self._since = 0 if value == 1 else self._since + 1
        self._in_it = 0 if self._since > _BOUT_PAUSE else self._in_it + (value == 1)
        if self._since > min(_BOUT_OVER, max(self._limit, 5)):
            self._in_it, self.verdict = 0, False
        else:
            self.verdict = True if self._in_it >= self._limit else None


class NoChewing:
    """Time out of sight counts against an alert, never for one: the animal may be eating."""

    def __init__(self, limit: float) -> None:
        self._length = max(1, round(limit))
        self._window: deque[int] = deque()
        self._counts: Counter[int] = Counter()
        self._enough = min(_SOME_CHEWING, 0.1 * limit)
        self.verdict: bool | None = None

    def second(self, value: float) -> None:
        self._window.append(int(value) if value == value else -1)
        self._counts[self._window[-1]] += 1
        if len(self._window) > self._length:
            self._counts[self._window.popleft()] -= 1
        if self._counts[1] >= self._enough:
            self.verdict = False
        else:
            full = len(self._window) == self._length
            self.verdict = True if full and self._counts[0] >= _COVERED * self._length else None
