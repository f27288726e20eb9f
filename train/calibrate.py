"""Sets a model's threshold and the scale of its uncertainty, on the validation pictures."""

import logging
from pathlib import Path

import numpy as np

from barnface.evaluation.metrics import match_faces
from barnface.labels import Labels
from barnface.model.model import Model
from barnface.model.spec import Spec
from barnface.video.pictures import read_picture

log = logging.getLogger(__name__)

_THRESHOLDS = np.arange(0.3, 0.8, 0.025).round(3).tolist()
# Half of a two-dimensional Student's t with four degrees of freedom lies within this radius.
_MEDIAN_RADIUS = 2 * (2**0.5 - 1) ** 0.5


def calibrated(folder: Path, validation: Labels) -> Spec:
    model = Model.load(folder, "cpu")
    model.spec = model.spec.model_copy(update={"threshold": _THRESHOLDS[0], "spread_scale": 1.0})
    ratios, found, false = [], [], np.zeros(len(_THRESHOLDS))
    for picture in validation.pictures:
        image = read_picture(picture.path)
        located = model.locate(image, picture.boxes)
        for face, points, visible in zip(located, picture.points, picture.visible, strict=True):
            ratios += list(
                (np.linalg.norm(face.points - points, axis=1) / face.uncertainty)[visible]
            )
        faces = model.find(image)
        found += [face.score for face in match_faces(faces, picture)[0].values()]
        false += [
            match_faces([face for face in faces if face.score >= threshold], picture)[1]
            for threshold in _THRESHOLDS
        ]

    right = (np.array(found) >= np.array(_THRESHOLDS)[:, None]).sum(1)
    recall = right / sum(picture.wanted.sum() for picture in validation.pictures)
    precision = right / np.maximum(right + false, 1)
    best = np.minimum(recall, precision).argmax()
    threshold, scale = _THRESHOLDS[best], round(float(np.median(ratios)) / _MEDIAN_RADIUS, 3)
    log.info(
        "threshold %s: recall %.3f, precision %.3f; uncertainty times %s",
        *(threshold, recall[best], precision[best], scale),
    )
    return model.spec.model_copy(update={"threshold": threshold, "spread_scale": scale})
