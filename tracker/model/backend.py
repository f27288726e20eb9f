"""What every back end does."""

from typing import NamedTuple, Protocol

from barnface.geometry import Array

MAX_BATCH = 16  # crops in one call
WINDOW_STEP, MAX_WINDOW = 32, 320  # the finder's sides are multiples of the first, up to the second


class FinderOutputs(NamedTuple):
    """Maps at stride 8 for one window."""

    centre: Array  # (1, 1, h, w) logits
    distances: Array  # (1, 4, h, w) pixels to a head's left, top, right and bottom
    species: Array  # (1, S, h, w) logits


class FaceOutputs(NamedTuple):
    """For B crops. Positions run from -1 to 1 over a crop; the rest are mostly probabilities."""

    points: Array  # (B, K, 2)
    visible: Array  # (B, K)
    spread: Array  # (B, K) standard deviation along each axis
    box: Array  # (B, 4)
    face: Array  # (B,)
    species: Array  # (B, S)


class Backend(Protocol):
    name: str
    device: str

    def run_finder(self, window: Array) -> FinderOutputs:
        """`window` is (1, H, W, 3) uint8 RGB."""

    def run_faces(self, crops: Array) -> FaceOutputs:
        """`crops` is (B, side, side, 3) uint8 RGB."""
