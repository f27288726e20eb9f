"""The measures that docs/accuracy.md defines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from barnface.face import Face
from barnface.geometry import Array, inside, iou, sizes
from barnface.labels import LabelledPicture

_MATCH_IOU, _IGNORED_INSIDE = 0.5, 0.3


@dataclass
class Share:
    count: int = 0
    total: int = 0

    def add(self, outcomes: Array) -> None:
        self.count += int(outcomes.sum())
        self.total += outcomes.size

    @property
    def rate(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval. Too narrow for points: those of one face fail together."""
        if not self.total:
            return None
        z = 1.96
        middle = (self.count + z**2 / 2) / (self.total + z**2)
        variance = self.count * (self.total - self.count) / self.total + z**2 / 4
        half = z * math.sqrt(variance) / (self.total + z**2)
        return max(middle - half, 0), min(middle + half, 1)


def point_errors(points: Array, truth: Array, box: Array) -> Array:
    """(K,) lengths of (dx / box width, dy / box height)."""
    return np.linalg.norm((points - truth) / sizes(box), axis=1)


def match_faces(faces: Sequence[Face], picture: LabelledPicture) -> tuple[dict[int, Face], int]:
    """The face found for each wanted head, by the head's index, and the count of false faces."""
    matched: dict[int, Face] = {}
    free, wrong = picture.wanted, 0
    for face in sorted(faces, key=lambda face: -face.score):
        overlap = iou(face.box[None], picture.boxes)[0] * free
        if (overlap >= _MATCH_IOU).any():
            head = int(overlap.argmax())
            matched[head], free[head] = face, False
        elif not (inside(face.box[None], picture.boxes[~picture.wanted]) > _IGNORED_INSIDE).any():
            wrong += 1
    return matched, wrong
