"""From whatever names a source to its reader."""

import math
from pathlib import Path

from barnface.errors import SourceError
from barnface.video import urls
from barnface.video.camera import CameraReader
from barnface.video.container import ContainerReader
from barnface.video.pictures import SUFFIXES, PictureReader
from barnface.video.reader import Reader


def read_video(
    source: str | Path | int, picture_rate: float = 1.0, fps: float | None = None
) -> Reader:
    """The frames of a video, a picture, a folder of pictures, a camera's number or a URL.

    Times are seconds from the first frame. A folder's pictures come at `picture_rate` a second.
    With `fps`, frames beyond so many a second are left out.
    """
    if not 0 < picture_rate < math.inf:
        raise SourceError(f"pictures need a rate above 0, not {picture_rate}")
    if fps is not None and not 0 < fps < math.inf:
        raise SourceError(f"frames need a rate above 0, not {fps}")
    reader = _reader(source, picture_rate)
    reader.fps = fps
    return reader


def _reader(source: str | Path | int, picture_rate: float) -> Reader:
    if isinstance(source, int):
        return CameraReader(source)
    if isinstance(source, str) and (scheme := urls.scheme_of(source)):
        if scheme not in urls.SCHEMES:
            raise SourceError(f"cannot read {scheme}:// addresses, only {', '.join(urls.SCHEMES)}")
        return ContainerReader(source)

    path = Path(source).expanduser()
    if not source or not path.exists():
        if isinstance(source, str) and source.isdecimal():
            return CameraReader(int(source))
        raise SourceError(f"there is no file or folder named '{urls.redacted(str(source))}'")
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        return PictureReader(path, picture_rate)
    return ContainerReader(path)
