"""The pyramid of windows through which the finder sees a frame, and the boxes in its maps."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from barnface.geometry import Array, clip_boxes, iou, scaling
from barnface.model.backend import MAX_WINDOW, WINDOW_STEP, FinderOutputs

# The finder knows heads from about 18 to 130 of its own pixels. The finest level shows a 32 px head
# at 24, and each further level takes over well before the last one gives up.
_FINEST_SCALE, _LEVEL_RATIO, _COARSEST_SIDE = 0.75, 2.5, 160
_OVERLAP = 56  # a head too large to be whole in some window is 22 px or more on the next level
_STRIDE = 8
_LEAST_SCORE = 0.1
_MOST_PER_WINDOW = 64


class Proposals(NamedTuple):
    """N possible heads."""

    boxes: Array  # (N, 4) in the frame's pixels
    scores: Array  # (N,)
    species: Array  # (N, S) probabilities

    def take(self, which: Array) -> "Proposals":
        return Proposals(*(field[which] for field in self))


@dataclass(frozen=True)
class Window:
    """`width` x `height` of the finder's pixels, showing the frame from (`x`, `y`) at `scale`."""

    scale: float
    x: float
    y: float
    width: int
    height: int

    @property
    def view(self) -> Array:
        return scaling(1 / self.scale, 1 / self.scale, self.x, self.y)

    @property
    def box(self) -> Array:
        right, bottom = self.x + self.width / self.scale, self.y + self.height / self.scale
        return np.array([self.x, self.y, right, bottom])

    def proposals(self, maps: FinderOutputs, size: tuple[int, int]) -> Proposals:
        """The peaks of this window's maps, in a frame of `size`."""
        logits = maps.centre[0, 0]
        peaks = logits == cv2.dilate(logits, np.ones((3, 3), np.uint8))
        rows, columns = np.nonzero(peaks & (logits > math.log(_LEAST_SCORE / (1 - _LEAST_SCORE))))
        best = np.argsort(-logits[rows, columns])[:_MOST_PER_WINDOW]
        rows, columns = rows[best], columns[best]

        cells = (np.stack([columns, rows] * 2, 1) + 0.5) * _STRIDE
        boxes = cells + maps.distances[0][:, rows, columns].T * (-1, -1, 1, 1)
        # A head that meets an edge inside the frame may be cut off, and is whole somewhere else.
        inner = (self.box - (0, 0, *size)) * (1, 1, -1, -1) > 1
        margins = (boxes - (0, 0, self.width, self.height)) * (1, 1, -1, -1)
        whole = ~(inner & (margins < 3)).any(1)
        boxes = clip_boxes(boxes / self.scale + (self.x, self.y) * 2, *size)
        whole &= (boxes[:, 2:] - boxes[:, :2] > 4).all(1)

        species = np.exp(maps.species[0][:, rows, columns].T)
        scores = 1 / (1 + np.exp(-logits[rows, columns]))
        return Proposals(boxes, scores, species / species.sum(1, keepdims=True)).take(whole)


@lru_cache(maxsize=32)
def pyramid(size: tuple[int, int]) -> tuple[tuple[Window, ...], ...]:
    """The levels that cover a frame of `size` (width, height), finest first."""
    levels, scale = [], _FINEST_SCALE
    while True:
        (width, lefts), (height, tops) = (_tiles(side * scale) for side in size)
        windows = (Window(scale, x / scale, y / scale, width, height) for y in tops for x in lefts)
        levels.append(tuple(windows))
        if max(size) * scale <= _COARSEST_SIDE:
            return tuple(levels)
        scale /= _LEVEL_RATIO


def every_window(size: tuple[int, int]) -> list[Window]:
    return [window for level in pyramid(size) for window in level]


def _tiles(length: float) -> tuple[int, list[float]]:
    """The side and the starts of the fewest equal windows that cover `length` with an overlap."""
    count = max(1, math.ceil((length - _OVERLAP) / (MAX_WINDOW - _OVERLAP)))
    side = WINDOW_STEP * math.ceil((length + (count - 1) * _OVERLAP) / count / WINDOW_STEP)
    return side, np.linspace(0, length - side, count).tolist()


def strongest(boxes: Array, scores: Array, overlap: float) -> Array:
    """Indices, best first, of the boxes that no better one overlaps by more than this IoU."""
    kept: list[int] = []
    for index in np.argsort(-scores, kind="stable"):
        if not kept or iou(boxes[None, index], boxes[kept]).max() <= overlap:
            kept.append(index)
    return np.array(kept, int)
