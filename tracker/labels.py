"""Labelled pictures, apart from the formats that store them."""

from dataclasses import dataclass
from pathlib import Path

from barnface.geometry import Array, sizes
from barnface.skeleton import Skeleton

SMALLEST_HEAD = 32  # pixels along the box's longer side


@dataclass(frozen=True)
class LabelledPicture:
    """One picture's N heads and K keypoints, in pixels."""

    path: Path
    boxes: Array  # (N, 4)
    points: Array  # (N, K, 2)
    visible: Array  # (N, K) bool; `points` means nothing elsewhere
    species: Array  # (N,) indices into `Labels.species`
    crowd: Array  # (N,) bool: a region of heads too small to box
    turned_away: Array  # (N,) bool: the back of a head
    clip: str | None = None  # the video that the picture is a frame of, without its extension
    frame: int | None = None

    @property
    def wanted(self) -> Array:
        """(N,) bool: the heads that have to be found. The rest are neither wanted nor wrong."""
        return ~self.crowd & ~self.turned_away & (sizes(self.boxes).max(1) >= SMALLEST_HEAD)


@dataclass(frozen=True)
class Labels:
    skeleton: Skeleton
    species: tuple[str, ...]
    pictures: list[LabelledPicture]
