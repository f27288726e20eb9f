"""What a worker answers, and how it is reached."""

from typing import Any, NamedTuple, Protocol


class Progress(NamedTuple):
    resumed_byte: int
    byte: int
    saved_frames: int
    activity: int  # the same twice means that nothing happened in between


class Skipped(NamedTuple):
    """The file is not a video."""


class Failed(NamedTuple):
    reason: str


class Fatal(NamedTuple):
    """No other video would fare better."""

    reason: str


class WorkerLost(Exception):
    """A worker died, or did not answer."""


class Remote(Protocol):
    """A `Worker` in another process."""

    def call(self, method: str, *arguments: object, timeout: float | None = None) -> Any:
        """Raises `WorkerLost`, or `TimeoutError` after `timeout` seconds."""

    def kill(self) -> None: ...
