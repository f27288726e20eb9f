"""Boxes, maps and resampling.

Coordinates are continuous: (0, 0) is the picture's top left corner, and the first pixel's centre is
(0.5, 0.5). A box is (x1, y1, x2, y2). A map, affine or projective, is a 3x3 matrix.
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
    """Apply a map to (..., 2) points."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return moved[..., :2] / moved[..., 2:]


def bounds(points: Array) -> Array:
    """The (..., 4) boxes round (..., N, 2) points."""
    return np.concatenate([points.min(-2), points.max(-2)], -1)


_INDEX_TO_POSITION = scaling(1, 1, 0.5, 0.5)


def resample(image: Array, view: Array, width: int, height: int, fill: int = GREY) -> Array:
    """Cut a picture of `width` x `height` from `image`; `view` maps its pixels to the image's.

    The region is halved until little shrinking is left, because bilinear sampling alone would pass
    a large head's sensor noise and aliasing on to the network.
    """
    (a, b, x), (c, d, y), (g, h, w) = view.tolist()
    corners = [(u, v, g * u + h * v + w) for u in (0, width) for v in (0, height)]
    xs = [(a * u + b * v + x) / depth for u, v, depth in corners]
    ys = [(c * u + d * v + y) / depth for u, v, depth in corners]
    area = abs((xs[3] - xs[0]) * (ys[2] - ys[1]) - (xs[2] - xs[1]) * (ys[3] - ys[0])) / 2
    halvings = max(0, math.ceil(math.log2(math.sqrt(area / (width * height)) / 1.5)))
    step = 2**halvings
    left = top = 0
    if halvings:
        left, right = _span(xs, step, image.shape[1])
        top, bottom = _span(ys, step, image.shape[0])
        if right <= left or bottom <= top:
            return np.full((height, width, *image.shape[2:]), fill, np.uint8)
        image = image[top:bottom, left:right]
        for _ in range(halvings):
            image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    to_index = scaling(1 / step, 1 / step, -left / step - 0.5, -top / step - 0.5)
    indices = to_index @ view @ _INDEX_TO_POSITION
    warp: Any = cv2.warpPerspective if g or h else cv2.warpAffine
    return warp(
        image,
        indices if g or h else indices[:2] / w,
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=(fill,) * 3,
    )


def _span(corners: list[float], step: int, limit: int) -> tuple[int, int]:
    """The pixels that a view covers on one axis, in whole steps so that a moving view is steady."""
    low, high = math.floor(min(corners) / step) - 1, math.ceil(max(corners) / step) + 1
    return max(low, 0) * step, min(high, limit // step) * step
