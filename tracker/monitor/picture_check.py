"""Whether a camera that sends frames is showing anything."""

from typing import Literal

import numpy as np

from barnface.frame import Frame
from barnface.geometry import scaling

Picture = Literal["clear", "blank", "frozen"]
_SIDE = 32
_LEAST_RANGE = 8  # grey levels between the darkest and lightest twentieths, beyond a printed clock
_FROZEN = 300  # seconds; even a quiet stall's picture changes at each key frame


class PictureCheck:
    def __init__(self) -> None:
        self.state: Picture = "clear"
        self._looked = self._changed = -np.inf
        self._checksum: int | None = None

    def update(self, frame: Frame) -> None:
        if frame.arrived - self._looked < 1:
            return
        self._looked, checksum = frame.arrived, frame.checksum()
        if checksum != self._checksum:
            self._checksum, self._changed = checksum, frame.arrived
        view = scaling(frame.size[0] / _SIDE, frame.size[1] / _SIDE)
        levels = np.sort(frame.cut_grey(view, _SIDE, _SIDE), None)
        if levels[-len(levels) // 20] - levels[len(levels) // 20] < _LEAST_RANGE:
            self.state = "blank"
        else:
            self.state = "frozen" if frame.arrived - self._changed > _FROZEN else "clear"
