"""One training picture in memory."""

from dataclasses import dataclass

import numpy as np

from barnface.geometry import Array
from barnface.labels import LabelledPicture
from barnface.train.silhouettes import outline


@dataclass(frozen=True)
class Example:
    image: Array  # (H, W, 3) RGB
    labels: LabelledPicture
    outlines: Array  # (N, 24, 2) round each head

    @classmethod
    def of(cls, image: Array, labels: LabelledPicture, shapes: Array | None = None) -> "Example":
        """`shapes` are the heads' silhouettes."""
        rims = [
            outline(box, None if shapes is None else shapes[head])
            for head, box in enumerate(labels.boxes)
        ]
        return cls(image, labels, np.reshape(rims, (-1, 24, 2)))
