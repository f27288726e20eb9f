"""Watches a thumbnail of the frame for motion and for cuts."""

from typing import Literal

import cv2
import numpy as np

from barnface.frame import Frame
from barnface.geometry import Array, scaling

_SIDE = 48
_MOVED = 10  # grey levels; averaging over a thumbnail's pixel leaves sensor noise far below this
_QUIET = 3.0  # seconds without motion near a place, after which motion there is news
_ALIKE = 0.5  # correlation of two thumbnails of one scene
_CUT, _JOLT = 0.6, 0.3  # shares of the picture that change: in all, and beyond the last look's
_JOLT_REST = 1.0  # seconds, so that a flickering lamp does not cost a whole search each time
_COLOURED, _GREY = 1.5, 0.75  # mean distances of a pixel's channels from its grey


class Scene:
    def __init__(self, frame: Frame) -> None:
        self.size, self.time = frame.size, frame.time
        self._thumbnail, colour = _thumbnail(frame)
        self._coloured, self._changed, self._jolted = colour > _COLOURED, 1.0, -np.inf
        self._last_moved = np.full((_SIDE, _SIDE), -np.inf)
        self._stirring, self._moving = np.zeros((2, _SIDE, _SIDE), bool)

    def look(self, frame: Frame, alert: bool) -> Literal["same", "jolt", "cut"]:
        """Compare a frame with the last one seen.

        A jolt is a sudden change in what may be the same scene, such as the switch to night mode.
        One soon after another counts only with `alert`, which says that a face is in doubt.
        """
        before, (now, colour) = self._thumbnail, _thumbnail(frame)
        moving = (cv2.absdiff(before, now) > _MOVED).astype(np.uint8)
        # Only motion that starts is news: a swaying hay net must not keep the finder running.
        self._moving = moving > 0
        self._stirring = self._moving & (frame.time - self._last_moved > _QUIET)
        self._last_moved[cv2.dilate(moving, np.ones((7, 7), np.uint8)) > 0] = frame.time
        self._thumbnail, self.time = now, frame.time
        # In the dark, another scene differs by fewer grey levels.
        least = np.clip(
            max(cv2.meanStdDev(each)[1].item() for each in (before, now)) / 4, 3, _MOVED
        )
        last, self._changed = self._changed, float((cv2.absdiff(before, now) > least).mean())
        if (
            self._changed >= _CUT
            and cv2.matchTemplate(before, now, cv2.TM_CCOEFF_NORMED)[0, 0] <= _ALIKE
        ):
            return "cut"
        was_coloured, self._coloured = (
            self._coloured,
            colour > (_GREY if self._coloured else _COLOURED),
        )
        sudden = self._changed - last > _JOLT or self._coloured != was_coloured
        if not sudden or (frame.time - self._jolted < _JOLT_REST and not alert):
            return "same"
        self._jolted = frame.time
        return "jolt"

    def ignore(self, boxes: list[Array]) -> None:
        """Forget the motion in and round these boxes, which tracks already explain."""
        for box in boxes:
            cells = self._cells(box, margin=2)
            self._stirring[cells] = self._moving[cells] = False

    def stirs_in(self, box: Array) -> bool:
        return bool(self._stirring[self._cells(box)].sum() >= 2)

    def moves_in(self, box: Array) -> bool:
        return bool(self._moving[self._cells(box)].any())

    def _cells(self, box: Array, margin: int = 0) -> tuple[slice, slice]:
        x1, y1, x2, y2 = (box * _SIDE / (self.size * 2)).astype(int).tolist()
        return (
            slice(max(y1 - margin, 0), max(y2 + margin + 1, 0)),
            slice(max(x1 - margin, 0), max(x2 + margin + 1, 0)),
        )


def _thumbnail(frame: Frame) -> tuple[Array, float]:
    """In grey, and how far it is from grey."""
    rgb = frame.cut(scaling(frame.size[0] / _SIDE, frame.size[1] / _SIDE), _SIDE, _SIDE)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    return grey, cv2.norm(rgb, cv2.merge([grey] * 3), cv2.NORM_L1) / rgb.size
