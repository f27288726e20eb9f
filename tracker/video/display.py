"""How a player shows a stored picture: turned, mirrored, and with square pixels."""

import struct
from functools import lru_cache
from typing import NamedTuple, Self

import av
import numpy as np

from barnface.geometry import Array, scaling


class Display(NamedTuple):
    """Rows and columns are swapped first, if at all, and then either axis may be reversed."""

    size: tuple[int, int]  # width and height as shown
    swapped: bool
    signs: tuple[int, int]  # -1 where x or y is reversed

    @classmethod
    def of(cls, stored: av.VideoFrame, pixel_aspect: float) -> Self:
        size = max(1, round(stored.width * pixel_aspect)), stored.height
        matrix = stored.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
        swapped = abs(b) > abs(a)
        x, y = (c, b) if swapped else (a, d)
        return cls(
            size[::-1] if swapped else size, swapped, (-1 if x < 0 else 1, -1 if y < 0 else 1)
        )

    def image(self, stored: av.VideoFrame) -> Array:
        """HxWx3 uint8 BGR."""
        width, height = self.size[::-1] if self.swapped else self.size
        image = stored.to_ndarray(width=width, height=height, format="bgr24")
        image = image.swapaxes(0, 1) if self.swapped else image
        return np.ascontiguousarray(image[:: self.signs[1], :: self.signs[0]])


@lru_cache(maxsize=64)
def shown_to_stored(display: Display, width: int, height: int) -> Array:
    """The map from the shown picture's pixels to those of a stored one of this size."""
    (x, y), (shown_width, shown_height) = display.signs, display.size
    to_unit = scaling(x / shown_width, y / shown_height, x < 0, y < 0)
    return scaling(width, height) @ (to_unit[[1, 0, 2]] if display.swapped else to_unit)
