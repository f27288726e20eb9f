"""Random crops for the face network: heads, and things that are not heads."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from barnface.geometry import (
    GREY,
    Array,
    bounds,
    centres,
    inside,
    iou,
    resample,
    scaling,
    sizes,
    transform,
)
from barnface.model.spec import Spec
from barnface.train.augment import log_uniform, occlude, random_camera, random_pose
from barnface.train.example import Example
from barnface.train.pools import Pools
from barnface.train.silhouettes import outline

Region = tuple[Array, Array]  # an RGB picture and a box in it


class FaceBatch(NamedTuple):
    """B crops and K keypoints. Positions run from -1 to 1 over the crop; -1 is an unknown class."""

    pixels: Tensor  # (B, side, side, 3) uint8
    points: Tensor  # (B, K, 2)
    placed: Tensor  # (B, K) 1 where `points` is a label
    visible: Tensor  # (B, K) 1, 0 or -1
    box: Tensor  # (B, 4)
    face: Tensor  # (B,) 1, 0 or -1
    species: Tensor  # (B,)


def collate(samples: Sequence[Sequence[object]]) -> list[Tensor]:
    """Stack samples field by field, with floats in single precision."""
    fields = [torch.from_numpy(np.array(field)) for field in zip(*samples, strict=True)]
    return [field.float() if field.is_floating_point() else field for field in fields]


class FaceSampler:
    """`names` are the examples' own keypoints: the model's others are unknown, not hidden.

    `scenes` hold no livestock, and `mistakes` are regions that the finder took for heads. Each
    of the `extras` is a further pool of examples, with the share of the heads that it supplies.
    """

    def __init__(
        self,
        spec: Spec,
        examples: list[Example],
        names: Sequence[str],
        scenes: list[Array],
        mistakes: Sequence[Region] = (),
        extras: Sequence[tuple[list[Example], float]] = (),
    ) -> None:
        self.spec, self.examples, self.scenes, self.mistakes = spec, examples, scenes, mistakes
        self.slots = [spec.skeleton.names.index(name) for name in names]
        self.mirror_order = spec.skeleton.mirror_order
        backs = [
            (example, index)
            for example in examples
            for index in np.flatnonzero(example.labels.turned_away).tolist()
        ]
        others = [(backs, 0.02), *((_heads(pool), share) for pool, share in extras)]
        self.heads = Pools(_heads(examples), others)

    def batch(self, rng: Generator, heads: int, others: int) -> FaceBatch:
        samples = [self._head(rng) for _ in range(heads)]
        return FaceBatch(*collate(samples + [self._other(rng) for _ in range(others)]))

    def _head(self, rng: Generator) -> tuple[object, ...]:
        example, index = self.heads.draw(rng)
        labels, side, count = example.labels, self.spec.crop_side, len(self.spec.skeleton.names)
        points, placed = np.zeros((count, 2)), np.zeros(count, bool)
        points[self.slots], placed[self.slots] = labels.points[index], labels.visible[index]
        known = np.zeros(count, bool)
        known[self.slots] = placed.any() or labels.turned_away[index]

        pose = _pose_about(rng, labels.boxes[index], roll=18)
        box = bounds(transform(pose, np.vstack([example.outlines[index], points[placed]])))
        edge = int(rng.integers(4)) if rng.random() < 0.08 else None  # of the frame, in the head
        if edge is not None:
            box[edge] += (box[(edge + 2) % 4] - box[edge]) * rng.uniform(0, 0.3)
        # Mostly as tight as a steady track's crop, sometimes as loose as a first guess.
        slack = 2.2 if rng.random() < 0.25 else 1.0
        to_unit = self._framing(rng, box, slack)
        pixels = self._cut(rng, example.image, to_unit @ pose)
        points, box = (
            transform(to_unit @ pose, points),
            transform(to_unit, box.reshape(2, 2)).ravel(),
        )
        if np.linalg.det(pose) < 0:
            points, placed, known = (each[self.mirror_order] for each in (points, placed, known))
        placed &= np.abs(points).max(1) < 1
        if edge is not None:
            axis, outward = edge % 2, 1 if edge > 1 else -1
            placed &= (points[:, axis] - box[edge]) * outward < 0
            beyond = ((np.arange(side) + 0.5) * 2 / side - 1 - box[edge]) * outward > 0
            pixels.swapaxes(0, 1 - axis)[beyond] = GREY

        visible = placed.copy()
        if rng.random() < 0.35:
            covered = occlude(rng, pixels, self.scenes[rng.integers(len(self.scenes))])
            x, y = ((points + 1) * side / 2).astype(int).clip(0, side - 1).T
            visible &= ~covered[y, x]
        return (
            random_camera(rng, pixels),
            points * placed[:, None],
            placed * 1.0,
            np.where(known, visible, -1.0),
            box,
            -1.0 if labels.turned_away[index] else 1.0,
            labels.species[index],
        )

    def _other(self, rng: Generator) -> tuple[object, ...]:
        image, box = self._region_without_head(rng)
        pose = _pose_about(rng, box, roll=10)
        moved = bounds(transform(pose, outline(box)))
        pixels = self._cut(rng, image, self._framing(rng, moved, 0.7) @ pose)
        if rng.random() < 0.35:
            occlude(rng, pixels, self.scenes[rng.integers(len(self.scenes))])
        nothing = np.zeros(len(self.spec.skeleton.names))
        points, whole = np.zeros((len(nothing), 2)), np.array([-1.0, -1, 1, 1])
        return random_camera(rng, pixels), points, nothing, nothing, whole, 0.0, -1

    def _region_without_head(self, rng: Generator) -> Region:
        if self.mistakes and rng.random() < 0.75:
            return self.mistakes[int(rng.integers(len(self.mistakes)))]
        if rng.random() < 0.3:
            scene = self.scenes[rng.integers(len(self.scenes))]
            return scene, _random_box(rng, scene, 0.25 * min(scene.shape[:2]))
        while True:
            example = self.examples[rng.integers(len(self.examples))]
            box = _random_box(rng, example.image, 24)
            if shows_no_head(box[None], example)[0]:
                return example.image, box

    def _framing(self, rng: Generator, box: Array, slack: float) -> Array:
        """The map from around `box` to the square from -1 to 1, a little off centre and scale."""
        off = rng.normal(0, 0.06 * slack) + rng.normal(0, 0.05 * slack, 2)
        halves = self.spec.crop_halves(box)
        middle = centres(box) + rng.normal(0, 0.07 * slack, 2) * halves
        halves = halves * np.exp(off)
        return scaling(*(1 / halves), *(-middle / halves))

    def _cut(self, rng: Generator, image: Array, to_unit: Array) -> Array:
        side = self.spec.crop_side
        taken = int(rng.integers(40, 128)) if rng.random() < 0.15 else side  # a far head
        view = np.linalg.inv(to_unit) @ scaling(2 / taken, 2 / taken, -1, -1)
        return cv2.resize(resample(image, view, taken, taken), (side, side))


def _heads(examples: list[Example]) -> list[tuple[Example, int]]:
    return [
        (example, index)
        for example in examples
        for index in np.flatnonzero(example.labels.wanted | example.labels.visible.any(1)).tolist()
    ]


def _pose_about(rng: Generator, box: Array, roll: float) -> Array:
    return random_pose(rng, roll, reach=sizes(box).max()) @ scaling(1, 1, *-centres(box))


def shows_no_head(boxes: Array, example: Example) -> Array:
    """(N,) bool: which of N boxes are clearly none of the picture's heads."""
    labels = example.labels
    near = iou(boxes, labels.boxes) > 0.2
    in_doubt = (inside(boxes, labels.boxes) > 0.3) & ~labels.wanted
    return (near | in_doubt).sum(1) == 0


def _random_box(rng: Generator, image: Array, smallest: float) -> Array:
    size = np.array(image.shape[1::-1], float)
    side = log_uniform(rng, min(smallest, size.min()), size.min())
    sides = side * rng.permutation([1, rng.uniform(0.5, 1)])
    corner = rng.random(2) * (size - sides)
    return np.concatenate([corner, corner + sides])
