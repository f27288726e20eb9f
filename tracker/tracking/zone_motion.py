"""Motion in each zone, which needs no face: an eating horse has its muzzle in the hay."""

from collections.abc import Sequence

import cv2
import numpy as np

from barnface.frame import Frame
from barnface.geometry import Array, bounds, clip_boxes, scaling, sizes
from barnface.zones import Zone

_SIDE = 48
_STEP = 0.5  # seconds between two looks, whatever the frame rate
_CHANGED = 8  # grey levels, above what noise and a key frame leave in so small a picture


class ZoneMotion:
    """`shares` has for each zone and second the share of it that moved, or None if not seen."""

    def __init__(self, zones: Sequence[Zone], first: int = 0) -> None:
        self.zones, self.first = zones, first  # the second at which `shares` begin
        self.shares: list[list[float | None]] = [[] for _ in zones]
        self._time = -np.inf
        self._last: list[Array | None] = []

    def update(self, frame: Frame) -> None:
        if not self.zones or frame.time // _STEP == self._time // _STEP:
            return
        looks = [_look(frame, zone) for zone in self.zones]
        if frame.time - self._time < 2.1 * _STEP:
            second = int(frame.time) - self.first
            for shares, before, now in zip(self.shares, self._last, looks, strict=True):
                shares += [None] * (second + 1 - len(shares))
                if before is not None and now is not None and before.shape == now.shape:
                    shares[second] = max(shares[second] or 0.0, _moved(before, now))
        self._time, self._last = frame.time, looks

    def forget(self, before: int) -> None:
        for shares in self.shares:
            del shares[: max(0, before - self.first)]
        self.first = max(self.first, before)


def _look(frame: Frame, zone: Zone) -> Array | None:
    """The zone's grey levels, as a row."""
    corners = np.array(zone.corners)
    box = clip_boxes(bounds(corners), *frame.size)
    if sizes(box).min() < 2:
        return None
    step = sizes(box) / _SIDE
    inside = np.zeros((_SIDE, _SIDE), np.uint8)
    cv2.fillPoly(inside, [((corners - box[:2]) / step - 0.5).round().astype(np.int32)], 1)
    # Blurred by more where the zone has few pixels of its own to average noise away.
    blur = max(1.0, 1.5 / step.min())
    grey = cv2.GaussianBlur(frame.cut_grey(scaling(*step, *box[:2]), _SIDE, _SIDE), (0, 0), blur)
    return grey[inside > 0].astype(np.float32) if inside.any() else None


def _moved(before: Array, now: Array) -> float:
    """What a change of light does not explain."""
    gain = np.median((now + 1) / (before + 1))
    return round(float((np.abs(now + 1 - gain * (before + 1)) > _CHANGED).mean()), 3)
