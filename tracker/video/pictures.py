"""Still pictures, alone or a folder of them."""

import math
import warnings
from collections.abc import Generator
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from barnface.errors import SourceError
from barnface.files import natural_order
from barnface.frame import Frame
from barnface.geometry import Array
from barnface.video.reader import MAX_PIXELS, Gap, Reader

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff")


def read_picture(path: Path) -> Array:
    """HxWx3 uint8 BGR, turned upright as its EXIF data says."""
    try:
        encoded = path.read_bytes()
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error
    try:
        if _pixels(encoded) > MAX_PIXELS:
            raise SourceError(f"{path} has over {MAX_PIXELS:,} pixels")
        image = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR)
    except (OSError, ValueError, cv2.error):
        image = None
    if image is None:
        raise SourceError(f"{path} is damaged, or is not a picture")
    return image


def _pixels(encoded: bytes) -> float:
    """From the header alone, which OpenCV cannot read without the rest."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(BytesIO(encoded)) as header:
            return header.width * header.height
    except Image.DecompressionBombError:
        return math.inf


class PictureFrame(Frame):
    def __init__(self, path: Path, index: int, rate: float) -> None:
        super().__init__(read_picture(path), index / rate)
        self.path, self.index = path, index


class PictureReader(Reader):
    """Pictures have no clock, so they are given `rate` a second, in the order of their names."""

    def __init__(self, path: Path, rate: float) -> None:
        super().__init__(str(path))
        self._rate, self.usual_step = rate, 1 / rate
        self.paths = sorted(_pictures_in(path), key=natural_order) if path.is_dir() else [path]
        if not self.paths:
            raise SourceError(f"{path} holds no pictures ({', '.join(SUFFIXES)})")
        self.expected_frames = len(self.paths)

    def _read(self) -> Generator[Frame, None, None]:
        for index, path in enumerate(self.paths):
            try:
                yield PictureFrame(path, index, self._rate)
            except SourceError as error:
                self.gaps.append(Gap(index / self._rate, (index + 1) / self._rate, str(error)))
        if len(self.gaps) == len(self.paths):
            raise SourceError(self.gaps[0].reason)


def _pictures_in(folder: Path) -> list[Path]:
    return [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")
    ]
