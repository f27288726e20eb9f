"""Errors for each labelled point, and intervals that allow for a face's points failing together."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from barnface import Model
from barnface.evaluation.metrics import point_errors
from barnface.geometry import Array, bounds, transform
from barnface.labels import Labels
from barnface.model.reading import FAILURE_DISTANCE
from barnface.train.silhouettes import outline
from barnface.video.pictures import read_picture

# From a picture and a head's box to another picture, and the map from the first to the second.
Change = Callable[[np.random.Generator, Array, Array], tuple[Array, Array]]


class Located(NamedTuple):
    """N faces with the model's K keypoints."""

    errors: Array  # (N, K) NaN where a point has no label
    confidence: Array  # (N, K)
    deviations: Array  # (N, K) the error in pixels, over the predicted uncertainty
    species: Array  # (N,) names


def located(model: Model, labels: Labels, change: Change | None = None) -> Located:
    """After a change, points are carried back and scored in the labelled box."""
    rng, rows = np.random.default_rng(0), []
    order = [model.skeleton.names.index(name) for name in labels.skeleton.names]
    for picture in labels.pictures:
        image = read_picture(picture.path)
        for head in np.flatnonzero(picture.visible.any(1)):
            box, seen = picture.boxes[head], picture.visible[head]
            truth = np.full((len(model.skeleton.names), 2), np.nan)
            truth[order] = np.where(seen[:, None], picture.points[head], np.nan)
            shown, moved, given = image, np.eye(3), box
            if change:
                shown, moved = change(rng, image, box)
                rim = np.vstack([outline(box), picture.points[head][seen]])
                given = bounds(transform(moved, rim))
            (face,) = model.locate(shown, [given])
            points = transform(np.linalg.inv(moved), face.points)
            deviations = np.linalg.norm(points - truth, axis=1) / face.uncertainty
            species = labels.species[picture.species[head]]
            rows.append((point_errors(points, truth, box), face.confidence, deviations, species))
    return Located(*map(np.array, zip(*rows, strict=True)))


def failure(errors: Array, less: Array | None = None) -> str:
    """The percentage of (N, K) errors that fail, with a 95% interval from resampling the faces.

    With `less`, it is the difference from those errors on the same faces.
    """
    failed = (errors > FAILURE_DISTANCE).sum(1)
    if less is not None:
        failed = failed - (less > FAILURE_DISTANCE).sum(1)
    labelled = np.isfinite(errors).sum(1)
    draws = np.random.default_rng(0).integers(len(errors), size=(2000, len(errors)))
    low, high = np.percentile(100 * failed[draws].sum(1) / labelled[draws].sum(1), (2.5, 97.5))
    sign = "" if less is None else "+"
    return f"{100 * failed.sum() / labelled.sum():{sign}.1f} ({low:{sign}.1f} to {high:{sign}.1f})"
