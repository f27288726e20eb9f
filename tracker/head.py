"""The parts of a head among a model's keypoints, found by their names."""

from collections.abc import Sequence

import numpy as np

_MUZZLE = ("nose", "mouth", "left_mouth", "right_mouth")
_SIDES = ("left", "right")


class Head:
    """A part that the model lacks is an empty list, and what needs it cannot be measured."""

    def __init__(self, names: Sequence[str]) -> None:
        def find(*wanted: str) -> list[int]:
            return [names.index(name) for name in wanted if name in names]

        self.muzzle = find(*_MUZZLE)
        self.eyes = find(*(f"{side}_eye" for side in _SIDES))
        self.poll = find(*(f"{side}_ear_base" for side in _SIDES)) or self.eyes
        self.ears = [find(f"{side}_ear_base", f"{side}_ear_tip") for side in _SIDES]
        self.complete = bool(self.muzzle and self.poll)
        lips = find("mouth", "mouth", "left_mouth", "right_mouth") or self.muzzle
        # Times (K, 2) points, this gives the middles of the muzzle, poll, lips and nose.
        self.parts = np.zeros((4, len(names)))
        for row, part in zip(
            self.parts, (self.muzzle, self.poll, lips, find("nose") or lips), strict=True
        ):
            np.add.at(row, part, 1 / max(len(part), 1))
