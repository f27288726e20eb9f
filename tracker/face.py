"""One face in one picture."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from barnface.geometry import Array


class MuzzleMotion(NamedTuple):
    """Of the lower jaw since the last frame, and against the rest of the head."""

    along: float  # head lengths, away from the poll
    across: float
    light: float  # the share by which the head brightened, which can pass for motion


@dataclass(frozen=True, eq=False)
class Face:
    """Positions are pixels of the picture as a player shows it. K is the model's keypoint count."""

    species: str
    score: float  # from 0 to 1: that this is a face
    box: Array  # (4,) x1, y1, x2, y2
    points: Array  # (K, 2) the best estimate, even of a hidden point
    confidence: Array  # (K,) from 0 to 1: that a point is visible and well placed
    uncertainty: Array  # (K,) the network's standard deviation along each axis, for a visible point
    track: int | None = None  # None outside a tracker
    state: Literal["measured", "predicted"] = "measured"
    muzzle_motion: MuzzleMotion | None = None  # only from a tracker that is asked for it
