"""How far the muzzle moves against the rest of the head, from one frame to the next.

The points are too coarse for chewing, so this compares two small crops that follow the head. One
least-squares fit on their gradients explains the difference by three causes together: what is left
of the head's own motion, a change of light, and a shift of the muzzle alone.
"""

import math

import cv2
import numpy as np

from barnface.face import MuzzleMotion
from barnface.frame import Frame
from barnface.geometry import Array, scaling
from barnface.head import Head

_SIDE = 40  # pixels of a crop
_SPAN = 1.15  # head lengths that it covers
_MUZZLE_RADIUS, _HEAD_RADIUS = 0.14, 0.24  # head lengths
_LEAST_CONFIDENCE = 0.3  # of the muzzle's best point
_LEAST_CONTRAST = 0.15  # grey levels a pixel, along the muzzle's weaker direction
_LONGEST_STEP = 0.3  # seconds

_AXIS = ((np.arange(_SIDE) + 0.5) / _SIDE - 0.5).astype(np.float32) * _SPAN
_X, _Y = (each.ravel() for each in np.meshgrid(_AXIS, _AXIS))
_AFFINE = np.stack([np.ones_like(_X), _X, _Y])
_STIFFNESS = 1e-2 * np.eye(10)


class MuzzleMeter:
    """For one track."""

    def __init__(self) -> None:
        self._last: tuple[float, Array] | None = None

    def update(
        self, frame: Frame, head: Head, points: Array, box: Array, confidence: Array
    ) -> MuzzleMotion | None:
        """None for a hidden or blank muzzle, and for the first frame after one."""
        last, self._last = self._last, None
        if not head.complete or confidence[head.muzzle].max() < _LEAST_CONFIDENCE:
            return None
        x1, y1, x2, y2 = box.tolist()
        length = max(x2 - x1, y2 - y1, 1.0)
        muzzle, poll = head.ends @ points
        centre, reach = (muzzle + poll) / 2, _SPAN * length
        view = scaling(reach / _SIDE, reach / _SIDE, *(centre - reach / 2))
        crop = cv2.GaussianBlur(frame.cut_grey(view, _SIDE, _SIDE).astype(np.float32), (5, 5), 0.8)
        self._last = frame.time, crop
        if last is None or frame.time - last[0] > _LONGEST_STEP:
            return None
        x, y = ((muzzle - centre) / length).tolist()
        shift = _muzzle_shift(last[1], crop, x, y)
        if shift is None:
            return None
        scale = _SPAN / _SIDE / max(math.hypot(x, y), 1e-6)
        light = (cv2.mean(crop)[0] + 1) / (cv2.mean(last[1])[0] + 1) - 1
        return MuzzleMotion(
            (shift[0] * x + shift[1] * y) * scale, (shift[1] * x - shift[0] * y) * scale, light
        )


def _muzzle_shift(before: Array, now: Array, x: float, y: float) -> list[float] | None:
    """In a crop's pixels. The muzzle is (x, y) head lengths from the middle, the poll opposite."""
    mean = cv2.addWeighted(before, 0.5, now, 0.5, 0)
    slopes = np.stack([cv2.Sobel(mean, -1, *way, scale=1 / 8).ravel() for way in ((1, 0), (0, 1))])
    muzzle = _blob(x, y, _MUZZLE_RADIUS)
    # The background moves against the crop, so it must not count.
    weights = np.maximum(muzzle, _blob(-0.2 * x, -0.2 * y, _HEAD_RADIUS))
    terms = np.empty((11, _SIDE * _SIDE), np.float32)
    terms[:2] = slopes * muzzle
    terms[2:8] = (slopes[:, None] * _AFFINE).reshape(6, -1)
    terms[8], terms[9], terms[10] = mean.ravel() / 128 - 1, 1, (before - now).ravel()
    products = ((terms * weights) @ terms.T).astype(float)
    (a, b), (_, c) = products[:2, :2].tolist()
    if (a * c - b * b) / (a + c + 1e-9) < _LEAST_CONTRAST**2 * muzzle.sum() / 3:
        return None
    return np.linalg.solve(products[:10, :10] + _STIFFNESS, products[:10, 10])[:2].tolist()


def _blob(x: float, y: float, radius: float) -> Array:
    down, across = np.exp(np.square(_AXIS - np.array([[y], [x]], np.float32)) / (-2 * radius**2))
    return (down[:, None] * across).ravel()
