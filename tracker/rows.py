"""Many faces of one stream as arrays: the rows of a tracks file."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from barnface.face import Face
from barnface.geometry import Array


class Rows(NamedTuple):
    """N faces with K keypoints, in order of time. `Face` describes the fields."""

    frame: Array
    time: Array
    track: Array
    measured: Array  # bool
    species: Array  # str
    score: Array
    box: Array  # (N, 4)
    points: Array  # (N, K, 2)
    confidence: Array  # (N, K)
    muzzle_motion: Array  # (N, 3); NaN where it was not measured

    @classmethod
    def of(cls, faces: Sequence[Face], time: float, frame: int = 0) -> "Rows":
        """One frame's faces, of which there must be at least one."""
        fields = [
            (frame, time, face.track, face.state == "measured", face.species, face.score, face.box,
             face.points, face.confidence, face.muzzle_motion or [np.nan] * 3)
            for face in faces
        ]  # fmt: skip
        return cls(*map(np.array, zip(*fields, strict=True)))

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> "Rows":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: Array | slice) -> "Rows":
        return Rows(*(field[which] for field in self))
