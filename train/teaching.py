"""Labels from the accurate model: for frames of clips, and for the heads that have no points."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from barnface.face import Face
from barnface.geometry import Array, sizes
from barnface.labels import LabelledPicture
from barnface.model.model import Model
from barnface.train.example import Example
from barnface.train.loop import require, save_whole
from barnface.train.run import Run
from barnface.train.speed import quick_model
from barnface.train.teacher import trained
from barnface.video.source import read_video

log = logging.getLogger(__name__)

_FRAME_GAP = 0.5  # seconds: frames closer than this are near copies, and each takes a second
_DOUBTFUL, _SURE = 0.35, 0.65  # scores; between the two a head is neither wanted nor wrong
_CONFIDENT, _LEAST_POINTS = 0.45, 3
_FIELDS = ("boxes", "points", "visible", "species", "crowd", "turned_away")

Taught = tuple[Array, LabelledPicture]  # with an RGB picture


def teach(run: Run) -> None:
    path = run.folder / "teach.pt"
    if path.exists():
        return
    spec = run.teacher_spec.model_copy(update={"threshold": _DOUBTFUL})
    model = quick_model(spec, *trained(run))
    heads = list(_heads_without_points(model, run.data.animals))
    frames = [
        each for clip in run.data.clips for each in _frames(model, clip, _FRAME_GAP / run.length)
    ]
    for kind, found in (("pictures", heads), ("frames", frames)):
        count = sum(labels.visible.any(1).sum() for _, labels in found)
        log.info("the accurate model labelled %d faces in %d %s", count, len(found), kind)
    stored = [
        [torch.tensor(each) for each in (image, *(getattr(labels, name) for name in _FIELDS))]
        for image, labels in heads + frames
    ]
    save_whole(stored, path)


def taught(run: Run) -> list[Example]:
    path = require(run.folder / "teach.pt")
    return [
        Example.of(image.numpy(), LabelledPicture(path, *(each.numpy() for each in fields)))
        for image, *fields in torch.load(path, weights_only=True, mmap=True)
    ]


def _heads_without_points(model: Model, examples: list[Example]) -> Iterator[Taught]:
    for example in examples:
        labels = example.labels
        bare = labels.wanted & ~labels.visible.any(1)
        faces = model.locate(example.image[..., ::-1].copy(), labels.boxes[bare])
        points, visible = labels.points.copy(), np.zeros_like(labels.visible)
        points[bare], visible[bare] = _points(model, faces)
        if visible.any():
            crowd = visible.sum(1) == 0  # the other heads are drawn from the labelled pictures
            yield example.image, replace(labels, points=points, visible=visible, crowd=crowd)


def _frames(model: Model, clip: Path, gap: float) -> Iterator[Taught]:
    due = 0.0
    for frame in read_video(clip):
        if frame.time >= due:
            due, faces = frame.time + gap, model.find(frame.image)
            points, visible = _points(model, faces)
            boxes = np.reshape([face.box for face in faces], (-1, 4))
            crowd = np.array([face.score < _SURE for face in faces], bool)
            crowd |= sizes(boxes).min(1, initial=np.inf) < 8
            species = np.array([model.spec.species.index(face.species) for face in faces], int)
            labels = LabelledPicture(
                clip, boxes, points, visible & ~crowd[:, None], species, crowd, np.zeros_like(crowd)
            )
            yield frame.image[..., ::-1].copy(), labels


def _points(model: Model, faces: list[Face]) -> tuple[Array, Array]:
    """(N, K, 2) points, and (N, K) which of them are sure enough to learn from."""
    count = len(model.skeleton.names)
    sure = np.reshape([face.confidence for face in faces], (-1, count)) >= _CONFIDENT
    sure &= sure.sum(1, keepdims=True) >= _LEAST_POINTS
    return np.reshape([face.points for face in faces], (-1, count, 2)), sure
