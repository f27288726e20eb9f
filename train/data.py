"""The training pictures, decoded once and kept in memory."""

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from barnface.files import replace_bytes
from barnface.formats.coco import load_coco
from barnface.geometry import Array, sizes
from barnface.labels import Labels
from barnface.train.example import Example
from barnface.train.paste import pasted
from barnface.train.silhouettes import SIDE, silhouette
from barnface.video.pictures import read_picture

_SMALLEST_PASTED = 56  # pixels: a smaller head's silhouette is a guess


def read_rgb(path: Path) -> Array:
    return cv2.cvtColor(read_picture(path), cv2.COLOR_BGR2RGB)


@dataclass(frozen=True)
class Data:
    """docs/training.md says what `folder` holds. What is slow to work out is kept in `cache`."""

    folder: Path
    cache: Path

    @cached_property
    def labels(self) -> Labels:
        return load_coco(self.folder / "farm/train.json")

    @cached_property
    def human_labels(self) -> Labels:
        return load_coco(self.folder / "human/train.json")

    @cached_property
    def validation(self) -> Labels:
        return load_coco(self.folder / "farm/val.json")

    @cached_property
    def animals(self) -> list[Example]:
        return list(map(Example.of, self._images, self.labels.pictures, self._silhouettes))

    @cached_property
    def pastes(self) -> list[Example]:
        """Each head that can be cut out, over its own body or, in a portrait, over another's."""
        rng, pastes = np.random.default_rng(0), []
        bodies = [each for each in self.animals if _shows_bodies(each)] or self.animals
        for example, shapes in zip(self.animals, self._silhouettes, strict=True):
            large = sizes(example.labels.boxes).max(1) >= _SMALLEST_PASTED
            for head in np.flatnonzero(large & shapes.any((1, 2))).tolist():
                for own in (_shows_bodies(example), False):
                    host = example if own else bodies[rng.integers(len(bodies))]
                    pastes.append(pasted(rng, example, head, shapes[head], host))
        return pastes

    @cached_property
    def humans(self) -> list[Example]:
        return [Example.of(read_rgb(each.path), each) for each in self.human_labels.pictures]

    @cached_property
    def scenes(self) -> list[Array]:
        """Pictures without livestock. People are the commonest other faces in a barn."""
        empty = sorted((self.folder / "empty/train").iterdir())
        people = [each.path for each in self.human_labels.pictures[::23][: len(empty) // 2]]
        return [read_rgb(path) for path in empty + people]

    @property
    def clips(self) -> list[Path]:
        return sorted(self.folder.glob("clips/train/*.mp4"))

    @cached_property
    def _images(self) -> list[Array]:
        return [read_rgb(each.path) for each in self.labels.pictures]

    @cached_property
    def _silhouettes(self) -> list[Array]:
        path, pictures = self.cache / "silhouettes.npz", self.labels.pictures
        if not path.exists():
            core = np.array([not name.endswith("_tip") for name in self.labels.skeleton.names])
            shapes = [
                silhouette(image, box, points[seen], core[seen])
                for image, each in zip(self._images, pictures, strict=True)
                for box, points, seen in zip(each.boxes, each.points, each.visible, strict=True)
            ]
            packed = io.BytesIO()
            np.savez_compressed(packed, np.reshape(shapes, (-1, SIDE, SIDE)))
            replace_bytes(path, packed.getvalue())
        ends = np.cumsum([len(each.boxes) for each in pictures])
        return np.split(np.load(path)["arr_0"], ends[:-1])


def _shows_bodies(example: Example) -> bool:
    return bool(0 < sizes(example.labels.boxes).max(initial=0) < 0.5 * min(example.image.shape[:2]))
