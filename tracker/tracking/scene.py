"""Watches a thumbnail of the frame for motion and for cuts."""

import cv2
import numpy as np

from barnface.frame import Frame
from barnface.geometry import Array, scaling

_SIDE = 48
_MOVED = 10  # grey levels; averaging over a thumbnail's pixel leaves sensor noise far below this
_QUIET = 3.0  # seconds without motion near a place, after which motion there is news
_ALIKE = 0.5  # correlation of two thumbnails of one scene


class Scene:
    def __init__(self, frame: Frame) -> None:
        self.size, self.time = frame.size, frame.time
        self._thumbnail = _thumbnail(frame)
        self._last_moved = np.full((_SIDE, _SIDE), -np.inf)
        self._stirring = np.zeros((_SIDE, _SIDE), bool)

    def look(self, frame: Frame) -> bool:
        """Compare a frame with the last one seen. False says that it shows another scene."""
        before, now = self._thumbnail, _thumbnail(frame)
        moving = (cv2.absdiff(before, now) > _MOVED).astype(np.uint8)
        # Only motion that starts is news: a swaying hay net must not keep the finder running.
        self._stirring = (moving > 0) & (frame.time - self._last_moved > _QUIET)
        self._last_moved[cv2.dilate(moving, np.ones((7, 7), np.uint8)) > 0] = frame.time
        self._thumbnail, self.time = now, frame.time
        return (
            moving.mean() < 0.6
            or cv2.matchTemplate(before, now, cv2.TM_CCOEFF_NORMED)[0, 0] > _ALIKE
        )

    def ignore(self, boxes: list[Array]) -> None:
        """Forget the motion in and round these boxes, which tracks already explain."""
        for box in boxes:
            self._stirring[self._cells(box, margin=2)] = False

    def stirs_in(self, box: Array) -> bool:
        return bool(self._stirring[self._cells(box)].sum() >= 2)

    def _cells(self, box: Array, margin: int = 0) -> tuple[slice, slice]:
        x1, y1, x2, y2 = (box * _SIDE / (self.size * 2)).astype(int).tolist()
        return (
            slice(max(y1 - margin, 0), max(y2 + margin + 1, 0)),
            slice(max(x1 - margin, 0), max(x2 + margin + 1, 0)),
        )


def _thumbnail(frame: Frame) -> Array:
    view = scaling(frame.size[0] / _SIDE, frame.size[1] / _SIDE)
    return cv2.cvtColor(frame.cut(view, _SIDE, _SIDE), cv2.COLOR_RGB2GRAY)
