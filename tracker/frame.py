"""One picture of a stream, with its time."""

import math
from zlib import crc32

import cv2
import numpy as np

from barnface.geometry import Array, resample


class Frame:
    """`image` is HxWx3 uint8 BGR, as in OpenCV, and `time` is in seconds from any origin."""

    arrived = 0.0  # by `time.monotonic`, for a frame from a live source

    def __init__(self, image: Array, time: float) -> None:
        if not isinstance(image, np.ndarray):
            raise ValueError(f"an image must be an HxWx3 uint8 array, not {type(image).__name__}")
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8 or not image.size:
            raise ValueError(f"an image must be HxWx3 uint8, not {image.shape} {image.dtype}")
        if not math.isfinite(time):
            raise ValueError(f"a frame's time must be a finite number of seconds, not {time}")
        self._image = image
        self.time = float(time)
        self.size = (image.shape[1], image.shape[0])  # width, height

    @property
    def image(self) -> Array:
        return self._image

    def checksum(self) -> int:
        return crc32(np.ascontiguousarray(self.image).data)

    def cut(self, view: Array, width: int, height: int) -> Array:
        """An RGB picture of part of the frame; `view` maps its pixels to the frame's."""
        return cv2.cvtColor(resample(self.image, view, width, height), cv2.COLOR_BGR2RGB)

    def cut_grey(self, view: Array, width: int, height: int) -> Array:
        """As `cut`, but only the brightness."""
        return cv2.cvtColor(resample(self.image, view, width, height), cv2.COLOR_BGR2GRAY)
