"""Random views for the finder, and the maps that it should give for them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from torch import Tensor

from barnface.geometry import (
    Array,
    areas,
    bounds,
    centres,
    clip_boxes,
    resample,
    scaling,
    sizes,
    transform,
)
from barnface.nets.pyramid import STRIDE
from barnface.train.augment import log_uniform, occlude, random_camera, random_pose
from barnface.train.example import Example
from barnface.train.face_batches import collate
from barnface.train.pools import Pools

VIEW_SIDE = 192
# The finder runs on a pyramid of scales, so it need only know heads of these sizes, in pixels.
_SMALLEST, _LARGEST = 18, 130

_TICKS = (np.arange(VIEW_SIDE // STRIDE) + 0.5) * STRIDE
_CELLS = np.stack(np.meshgrid(_TICKS, _TICKS), -1)


class FinderBatch(NamedTuple):
    """B views and their maps of n x n cells."""

    pixels: Tensor  # (B, side, side, 3) uint8
    heat: Tensor  # (B, n, n) 1 at a head's centre, falling away round it
    counted: Tensor  # (B, n, n) 0 where a head would be neither wanted nor wrong
    weight: Tensor  # (B, n, n) sums to 1 over the cells that give each head's box and species
    distances: Tensor  # (B, n, n, 4) pixels to the left, top, right and bottom of that head
    species: Tensor  # (B, n, n)


class _Heads(NamedTuple):
    boxes: Array
    wanted: Array
    species: Array


_NO_HEADS = _Heads(np.zeros((0, 4)), np.zeros(0, bool), np.zeros(0, int))


class FinderSampler:
    """Each of the `extras` is a further pool of examples, with its share of the heads."""

    def __init__(
        self,
        examples: list[Example],
        scenes: list[Array],
        extras: Sequence[tuple[list[Example], float]] = (),
    ) -> None:
        self.examples, self.scenes = examples, scenes
        self.heads = Pools(_boxes(examples), [(_boxes(pool), share) for pool, share in extras])

    def batch(self, rng: Generator, views: int) -> FinderBatch:
        return FinderBatch(*collate([self._view(rng) for _ in range(views)]))

    def _view(self, rng: Generator) -> tuple[Array, ...]:
        """One to four panels from different pictures: more heads for the same work."""
        pixels = np.empty((VIEW_SIDE, VIEW_SIDE, 3), np.uint8)
        found = []
        for top, bottom in _split(rng):
            for left, right in _split(rng):
                panel, heads = self._panel(rng, right - left, bottom - top)
                if rng.random() < 0.3:
                    occlude(rng, panel, self.scenes[rng.integers(len(self.scenes))])
                pixels[top:bottom, left:right] = random_camera(rng, panel)
                found.append(heads._replace(boxes=heads.boxes + np.array([left, top] * 2)))
        return pixels, *_targets(_Heads(*map(np.concatenate, zip(*found, strict=True))))

    def _panel(self, rng: Generator, width: int, height: int) -> tuple[Array, _Heads]:
        size, kind = np.array([width, height]), rng.random()
        example = None
        if kind < 0.7:
            example, box = self.heads.draw(rng)
            image, longer = example.image, sizes(box).max()
            largest = min(_LARGEST, 1.05 * size.min(), 1.8 * longer)
            # A portrait shrunk much below the panel's size would leave little but padding.
            half_filling = 0.6 * size.max() / max(image.shape[:2]) * longer
            shown = log_uniform(rng, np.clip(half_filling, _SMALLEST, largest), largest)
            scale, anchor = shown / longer, centres(box)
            at = 0.35 * shown + rng.random(2) * (size - 0.7 * shown)
        else:
            if kind < 0.88:
                example = self.examples[rng.integers(len(self.examples))]
            image = example.image if example else self.scenes[rng.integers(len(self.scenes))]
            filling = size.min() / min(image.shape[:2])
            scale = log_uniform(rng, 0.8 * filling, max(filling, 1.3))
            anchor, at = rng.random(2) * image.shape[1::-1], size / 2

        # Slide the picture so that it covers as much of the panel as it can.
        before, after = anchor * scale, (image.shape[1::-1] - anchor) * scale
        at = np.clip(at, np.minimum(size - after, before), np.maximum(size - after, before))
        to_panel = scaling(scale, scale, *at) @ scaling(1, 1, *-anchor)
        middle = scaling(1, 1, *size / 2)
        pose = middle @ random_pose(rng, 10, reach=size.max()) @ np.linalg.inv(middle)
        panel = resample(image, np.linalg.inv(pose @ to_panel), width, height)
        if not example:
            return panel, _NO_HEADS
        # Far outside the panel a tilt would carry an outline over the horizon.
        near = np.clip(transform(to_panel, example.outlines), -0.7 * size, 1.7 * size)
        return panel, _heads_in_panel(example, bounds(transform(pose, near)), size)


def _boxes(examples: list[Example]) -> list[tuple[Example, Array]]:
    return [(each, box) for each in examples for box in each.labels.boxes[each.labels.wanted]]


def _split(rng: Generator) -> list[tuple[int, int]]:
    if rng.random() < 0.5:
        return [(0, VIEW_SIDE)]
    cut = int(rng.integers(int(0.35 * VIEW_SIDE), int(0.65 * VIEW_SIDE)))
    return [(0, cut), (cut, VIEW_SIDE)]


def _heads_in_panel(example: Example, whole: Array, size: Array) -> _Heads:
    labels = example.labels
    longer = sizes(whole).max(1)
    # An ear or a muzzle of a very large head is not a head: only its middle is left in doubt.
    huge = (longer > 1.25 * _LARGEST) & ~labels.crowd
    middle = np.tile(centres(whole), 2)
    whole = np.where(huge[:, None], middle + 0.4 * (whole - middle), whole)
    boxes = clip_boxes(whole, *size)
    shown = areas(boxes) / np.maximum(areas(whole), 1)
    wanted = ~labels.crowd & ~labels.turned_away & ~huge & (shown > 0.55)
    wanted &= (longer >= 0.85 * _SMALLEST) & (sizes(labels.boxes).max(1) >= 24)
    return _Heads(*(each[shown > 0.1] for each in (boxes, wanted, labels.species)))


def _targets(heads: _Heads) -> tuple[Array, ...]:
    shape = _CELLS.shape[:2]
    heat, counted, weight = np.zeros(shape), np.ones(shape), np.zeros(shape)
    distances, species = np.ones((*shape, 4)), np.zeros(shape, int)
    for index in np.argsort(-areas(heads.boxes)):
        box = heads.boxes[index]
        to_sides = np.concatenate([_CELLS - box[:2], box[2:] - _CELLS], -1)
        if not heads.wanted[index]:
            counted[to_sides.min(-1) > -STRIDE / 2] = 0
            continue
        deviation = np.maximum(0.14 * sizes(box), 0.5 * STRIDE)
        bump = np.exp(-0.5 * np.square((_CELLS - centres(box)) / deviation).sum(-1))
        bump /= bump.max()
        own = (bump > np.maximum(heat, 0.2)) & ((to_sides.min(-1) > 0) | (bump == 1))
        heat = np.maximum(heat, bump)
        weight[own] = bump[own] / bump[own].sum()
        distances[own], species[own] = to_sides[own].clip(min=0.5), heads.species[index]
    return heat, np.maximum(counted, weight > 0), weight, distances, species
