"""Named regions of the picture, such as a feeder."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

HEAD_DOWN = 1 / 3  # the lowest part of the picture, where a head counts as down
MAX_ZONES, _MAX_CORNERS = 16, 100


@dataclass(frozen=True)
class Zone:
    name: str
    corners: tuple[tuple[float, float], ...]  # of a polygon, in pixels

    def __post_init__(self) -> None:
        # A name becomes part of a column's heading, where a spreadsheet might run it.
        if not (self.name[:1].isalnum() and self.name.isprintable() and len(self.name) <= 40):
            raise ValueError(f"{self.name!r} needs a letter or digit first, and 40 at the most")
        if not 3 <= len(self.corners) <= _MAX_CORNERS:
            raise ValueError(f"the zone {self.name} needs 3 to {_MAX_CORNERS} corners")
        xs, ys = zip(*self.corners, strict=True)
        if not all(math.isfinite(each) and abs(each) < 1e6 for each in xs + ys):
            raise ValueError(f"the corners of the zone {self.name} must be pixels")
        if min(max(xs) - min(xs), max(ys) - min(ys)) <= 1:
            raise ValueError(f"the zone {self.name} covers no more than a pixel: give it in pixels")

    @classmethod
    def of(cls, name: str, numbers: Sequence[float]) -> Self:
        """x1, y1, x2, y2 is a rectangle, and more pairs are a polygon's corners."""
        if len(numbers) < 4 or len(numbers) % 2:
            raise ValueError(f"the zone {name} needs x1, y1, x2, y2, or a polygon's corners")
        corners = list(zip(numbers[::2], numbers[1::2], strict=True))
        if len(corners) == 2:
            (x1, y1), (x2, y2) = corners
            corners = [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]
        return cls(name.strip(), tuple(corners))

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, rest = text.rpartition("=")
        try:
            numbers = [float(each) for each in re.split(r"[,;\s]+", rest.strip())]
        except ValueError:
            numbers = []
        if not (name and numbers):
            raise ValueError(f"write {text!r} as NAME=x1,y1,x2,y2 in pixels")
        return cls.of(name, numbers)
