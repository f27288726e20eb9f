"""Holds a stream's timestamps against this computer's clock."""

from barnface.frame import Frame

_BEHIND = 1.0  # seconds by which frames may seem late before some are skipped
_CATCHING_UP = 0.5  # seconds in which skipping empties any queue
_LEAP = 10.0  # seconds
_DRIFT = 0.01  # the share by which a sound camera's clock may run slow
_TRUST = 60.0  # seconds; stamps that slip twice so soon only count frames


class StreamClock:
    """Late frames are either queued in the network, which skipping cures, or wrongly stamped."""

    def __init__(self, first: Frame) -> None:
        self.epoch = first.arrived - first.time  # the monotonic time of the stream's time 0
        self._time = first.time - 1e-3
        self._late_since: float | None = None
        self._slipped = -float("inf")
        self._by_arrival = False

    @property
    def behind(self) -> bool:
        return self._late_since is not None

    def leaps(self, frame: Frame) -> bool:
        """Whether the stamps have jumped so far ahead that this clock is of no more use."""
        return not self._by_arrival and frame.arrived - frame.time < self.epoch - _LEAP

    def place(self, frame: Frame) -> None:
        """This changes the frame's time if the stamps have proved false."""
        if self._by_arrival:
            frame.time = max(frame.arrived - self.epoch, self._time + 1e-3)
        epoch = frame.arrived - frame.time
        self.epoch = min(
            epoch, self.epoch + _DRIFT * (frame.time - self._time) * (not self._by_arrival)
        )
        self._time = frame.time
        if epoch - self.epoch <= _BEHIND:
            self._late_since = None
        elif self._late_since is None:
            self._late_since = frame.arrived
        elif frame.arrived - self._late_since > _CATCHING_UP:
            self._by_arrival = frame.arrived - self._slipped < _TRUST
            self.epoch, self._late_since, self._slipped = epoch, None, frame.arrived
