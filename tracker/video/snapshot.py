"""One frame of a file, without decoding all that comes before it."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from barnface.errors import SourceError
from barnface.frame import Frame
from barnface.video.container import ContainerReader

_MOST_FRAMES = 1500  # to decode for one
_NEAR = 0.02  # seconds


def frame_at(path: Path, time: float) -> Frame | None:
    """None if the file is gone, or the frame cannot be reached quickly."""
    with suppress(SourceError, OSError, ValueError):
        if path.is_file():
            with ContainerReader(path) as reader:
                reader.skip_towards = time
                for frame in islice(reader, _MOST_FRAMES):
                    if frame.time > time - _NEAR:
                        return frame if frame.time < time + _NEAR else None
    return None
