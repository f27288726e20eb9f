"""Whether a camera that sends frames is showing anything."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from barnface.face import Face
from barnface.frame import Frame
from barnface.geometry import Array, scaling, sizes

Picture = Literal["clear", "blank", "frozen"]
_SIDE, _CAPTION = 32, 4  # pixels of a thumbnail, and its rows at either end that may show a clock
_LEAST_RANGE = 12  # grey levels
_LEAST_CHANGE = 10  # grey levels, somewhere in a head
_FROZEN = 300  # seconds


class PictureCheck:
    """A quiet, empty stall is frozen only if no bit changes. A head must visibly stir."""

    def __init__(self) -> None:
        self.state: Picture = "clear"
        self.has_changed = False
        self._looked = self._changed = -np.inf
        self._checksum: int | None = None
        self._head: tuple[Array, Array] | None = None  # a view of one, and what it showed

    def update(self, frame: Frame, faces: Sequence[Face] = ()) -> None:
        """`faces` may be those of a frame before."""
        if frame.arrived - self._looked < 1:
            return
        first, checksum = self._checksum is None, frame.checksum()
        if checksum != self._checksum and self._head_moved(frame, faces):
            self._changed, self.has_changed = frame.arrived, not first
        self._looked, self._checksum = frame.arrived, checksum
        view = scaling(frame.size[0] / _SIDE, frame.size[1] / _SIDE)
        if np.ptp(frame.cut_grey(view, _SIDE, _SIDE)[_CAPTION:-_CAPTION]) < _LEAST_RANGE:
            self.state = "blank"
        else:
            self.state = "frozen" if frame.arrived - self._changed > _FROZEN else "clear"

    def _head_moved(self, frame: Frame, faces: Sequence[Face]) -> bool:
        """True also where there is no head to tell by."""
        if faces and self._head:
            view, before = self._head
            if cv2.absdiff(frame.cut_grey(view, _SIDE, _SIDE), before).max() < _LEAST_CHANGE:
                return False
        self._head = None
        for face in faces[:1]:
            view = scaling(*sizes(face.box).clip(min=1) / _SIDE, *face.box[:2])
            self._head = view, frame.cut_grey(view, _SIDE, _SIDE)
        return True
