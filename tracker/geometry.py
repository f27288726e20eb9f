"""Boxes, affine maps and resampling.

Coordinates are continuous: (0, 0) is the picture's top left corner, and the first pixel's centre is
(0.5, 0.5). A box is (x1, y1, x2, y2). An affine map is a 3x3 matrix.
"""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

GREY = 128


def centres(boxes: Array) -> Array:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sizes(boxes: Array) -> Array:
    """(..., 4) boxes to (..., 2) widths and heights."""
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: Array) -> Array:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def clip_boxes(boxes: Array, width: float, height: float) -> Array:
    return np.minimum(np.maximum(boxes, 0), (width, height, width, height))


def intersections(first: Array, second: Array) -> Array:
    """The (N, M) areas that N boxes share with M others."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    high = np.minimum(first[:, None, 2:], second[:, 2:])
    shared = np.maximum(high - low, 0)
    return shared[..., 0] * shared[..., 1]


def iou(first: Array, second: Array) -> Array:
    """(N, M) intersections over unions."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)


def inside(first: Array, second: Array) -> Array:
    """(N, M): the share of each first box that lies in each second one."""
    return intersections(first, second) / np.maximum(areas(first)[:, None], 1e-9)


def scaling(scale_x: float, scale_y: float, x: float = 0.0, y: float = 0.0) -> Array:
    """The map that scales, then moves by (x, y)."""
    return np.array([[scale_x, 0, x], [0, scale_y, y], [0, 0, 1.0]])


def transform(matrix: Array, points: Array) -> Array:
    """Apply an affine map to (..., 2) points."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


_INDEX_TO_POSITION = scaling(1, 1, 0.5, 0.5)


def resample(image: Array, view: Array, width: int, height: int, fill: int = GREY) -> Array:
    """Cut a picture of `width` x `height` from `image`; `view` maps its pixels to the image's.

    The region is halved until little shrinking is left, because bilinear sampling alone would pass
    a large head's sensor noise and aliasing on to the network.
    """
    (a, b, x), (c, d, y) = view[:2].tolist()
    halvings = max(0, math.ceil(math.log2(math.sqrt(abs(a * d - b * c)) / 1.5)))
    step = 2**halvings
    left = top = 0
    if halvings:
        left, right = _span(x, a * width, b * height, step, image.shape[1])
        top, bottom = _span(y, c * width, d * height, step, image.shape[0])
        if right <= left or bottom <= top:
            return np.full((height, width, *image.shape[2:]), fill, np.uint8)
        image = image[top:bottom, left:right]
        for _ in range(halvings):
            image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    to_index = scaling(1 / step, 1 / step, -left / step - 0.5, -top / step - 0.5)
    return cv2.warpAffine(
        image,
        (to_index @ view @ _INDEX_TO_POSITION)[:2],
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=(fill,) * 3,
    )


def _span(start: float, along: float, across: float, step: int, limit: int) -> tuple[int, int]:
    """The pixels that a view covers on one axis, in whole steps so that a moving view is steady."""
    low = math.floor((start + min(along, 0) + min(across, 0)) / step) - 1
    high = math.ceil((start + max(along, 0) + max(across, 0)) / step) + 1
    return max(low, 0) * step, min(high, limit // step) * step
