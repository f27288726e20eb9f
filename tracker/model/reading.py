"""What the face network says of one crop, in the frame's pixels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from barnface.geometry import Array, sizes

FAILURE_DISTANCE = 0.1  # in box sides: a point further than this from the truth has failed


@dataclass(frozen=True, eq=False)
class Reading:
    points: Array  # (K, 2)
    visible: Array  # (K,) probabilities
    spread: Array  # (K,) standard deviation along each axis
    box: Array  # (4,)
    face: float  # probability that a head is there
    species: Array  # (S,) probabilities

    @cached_property
    def confidence(self) -> Array:
        """(K,) the chance that a point is visible and does not fail, by the trained Student's t."""
        radius_squared = FAILURE_DISTANCE**2 * sizes(self.box).prod()
        return self.visible * (1 - (1 + radius_squared / (4 * self.spread**2)) ** -2)

    def shows_same_head(self, other: "Reading") -> bool:
        """Two crops of one head agree on its points, even where they differ on its box."""
        weight = self.visible * other.visible + 1e-6
        apart = np.linalg.norm(self.points - other.points, axis=1) @ weight / weight.sum()
        return bool(apart < 0.2 * max(*sizes(self.box), *sizes(other.box)))
