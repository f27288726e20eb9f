"""How far the lower jaw moves against the rest of the head, from one frame to the next.

The points are too coarse for chewing, so this compares two small crops that follow the head. One
least-squares fit on their gradients explains the difference by three causes together: what is left
of the head's own motion, a change of light, and a shift of the chin alone.
"""

import cv2
import numpy as np

from barnface.face import MuzzleMotion
from barnface.frame import Frame
from barnface.geometry import Array, scaling
from barnface.head import Head

_SIDE = 40  # pixels of a crop
_SPAN = 1.15  # head lengths that it covers
_CHIN = 0.1  # head lengths from the lips, away from the nose, which stays with the skull
_RADII = np.array([0.1, 0.14, 0.24], np.float32)  # of the chin, the muzzle and the skull
_LEAST_CONFIDENCE = 0.3  # of the muzzle's best point
_LEAST_CONTRAST = 0.15  # grey levels a pixel, along the chin's weaker direction
_LONGEST_STEP = 0.3  # seconds

_AXIS = ((np.arange(_SIDE) + 0.5) / _SIDE - 0.5).astype(np.float32) * _SPAN
_X, _Y = (each.ravel() for each in np.meshgrid(_AXIS, _AXIS))
_NARROWING = -0.5 / _RADII[:, None, None] ** 2
_STIFFNESS = 1e-2 * np.eye(8)


class MuzzleMeter:
    """For one track. Places in the picture are complex numbers here."""

    def __init__(self) -> None:
        self._last: tuple[float, Array, float] | None = None  # a time, a crop and its brightness

    def update(
        self, frame: Frame, head: Head, points: Array, box: Array, confidence: Array
    ) -> MuzzleMotion | None:
        """None for a hidden or blank muzzle, and for the first frame in a while."""
        last = self._last
        if not head.complete or max(confidence[head.muzzle].tolist()) < _LEAST_CONFIDENCE:
            return None
        x1, y1, x2, y2 = box.tolist()
        length = max(x2 - x1, y2 - y1, 1.0)
        muzzle, poll, lips, nose = (complex(*each) for each in (head.parts @ points).tolist())
        centre, reach = (muzzle + poll) / 2, _SPAN * length
        view = scaling(
            reach / _SIDE, reach / _SIDE, centre.real - reach / 2, centre.imag - reach / 2
        )
        crop = cv2.GaussianBlur(frame.cut_grey(view, _SIDE, _SIDE).astype(np.float32), (5, 5), 0.8)
        brightness = cv2.mean(crop)[0] + 1
        self._last = frame.time, crop, brightness
        if last is None or frame.time - last[0] > _LONGEST_STEP:
            return None

        axis = (muzzle - centre) / length
        chin = (lips - centre) / length + _CHIN * (lips - nose) / (abs(lips - nose) + 0.02 * length)
        shift = _chin_shift(last[1], crop, [chin, axis, -0.2 * axis])
        if shift is None or not axis:
            return None
        shift *= _SPAN / _SIDE * abs(axis) / axis
        return MuzzleMotion(shift.real, shift.imag, brightness / last[2] - 1)


def _chin_shift(before: Array, now: Array, places: list[complex]) -> complex | None:
    """In pixels. `places` has the chin, muzzle and skull, in head lengths from the middle."""
    middles = np.array([[[each.imag], [each.real]] for each in places], np.float32)
    profiles = np.exp(np.square(_AXIS - middles) * _NARROWING)
    blobs = (profiles[:, 0, :, None] * profiles[:, 1, None]).reshape(3, -1)
    mean = cv2.addWeighted(before, 0.5, now, 0.5, 0)
    terms = np.empty((9, _SIDE * _SIDE), np.float32)
    terms[2] = across = cv2.Sobel(mean, -1, 1, 0, scale=1 / 8).ravel()
    terms[3] = down = cv2.Sobel(mean, -1, 0, 1, scale=1 / 8).ravel()
    terms[:2] = terms[2:4] * blobs[0]
    terms[4], terms[5] = across * _X + down * _Y, down * _X - across * _Y  # growing, and turning
    terms[6], terms[7], terms[8] = mean.ravel() / 128 - 1, 1, (before - now).ravel()
    # Weighted, because the background moves against the crop and must not count.
    products = ((terms * blobs.max(0)) @ terms.T).astype(float)
    (a, b), (_, c) = products[:2, :2].tolist()
    area = 2 * np.pi / 3 * (_RADII[0] * _SIDE / _SPAN) ** 2
    if (a * c - b * b) / (a + c + 1e-9) < _LEAST_CONTRAST**2 * area:
        return None
    fitted = cv2.solve(products[:8, :8] + _STIFFNESS, products[:8, 8:], flags=cv2.DECOMP_LU)[1]
    return complex(fitted[0, 0], fitted[1, 0])
