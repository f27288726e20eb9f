"""Hard negatives: regions that the finder takes for heads, for the face network to refuse."""

import io
from pathlib import Path

import numpy as np

from barnface.files import replace_bytes
from barnface.frame import Frame
from barnface.geometry import Array
from barnface.model.spec import Spec
from barnface.model.windows import every_window
from barnface.nets.face import FaceNet
from barnface.nets.finder import Finder
from barnface.train.example import Example
from barnface.train.face_batches import Region, shows_no_head
from barnface.train.speed import quick_model

_LEAST_SCORE = 0.2


def finder_mistakes(
    spec: Spec, finder: Finder, animals: list[Example], scenes: list[Array], kept: Path
) -> list[Region]:
    """The search is slow, so its result is stored in the file `kept`."""
    images = [*(each.image for each in animals), *scenes]
    if not kept.exists():
        model, rows = quick_model(spec, finder, FaceNet(spec)), []
        for index, image in enumerate(images):
            frame = Frame(image[..., ::-1].copy(), 0)
            boxes, scores, _ = model.scan(frame, every_window(frame.size))()
            # Each is repeated by how sure the finder is: the many faint ones teach little.
            boxes = boxes.repeat(((scores / _LEAST_SCORE) ** 2).astype(int), 0)
            if index < len(animals):
                boxes = boxes[shows_no_head(boxes, animals[index])]
            rows += [(index, *box) for box in boxes]
        packed = io.BytesIO()
        np.save(packed, np.reshape(rows, (-1, 5)))
        replace_bytes(kept, packed.getvalue())
    return [(images[int(row[0])], row[1:]) for row in np.load(kept)]
