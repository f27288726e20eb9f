"""Runs a model over labelled pictures, or a tracker over their clips, and adds up the scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from barnface.errors import LabelsError
from barnface.evaluation.metrics import Share, match_faces, point_errors
from barnface.face import Face
from barnface.geometry import Array
from barnface.labels import LabelledPicture, Labels
from barnface.model.model import Model
from barnface.model.reading import FAILURE_DISTANCE
from barnface.tracking.tracker import Tracker
from barnface.video.pictures import read_picture
from barnface.video.source import read_video

FIVE_POINTS = ("left_eye", "right_eye", "nose", "left_mouth", "right_mouth")
_VIDEOS = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".mpg", ".h264")


class Case(NamedTuple):
    """A labelled head, and the face that the model placed in its box."""

    picture: LabelledPicture
    head: int
    face: Face
    errors: Array  # of its labelled points


class Tracked(NamedTuple):
    """A tracker's faces in a frame of `size` (width, height)."""

    faces: list[Face]
    size: tuple[int, int]

    def faces_in(self, image: Array) -> list[Face]:
        """The faces in a copy of the frame, which is often shrunk for labelling."""
        scale = np.divide(image.shape[1::-1], self.size)
        return [
            replace(face, box=face.box * np.tile(scale, 2), points=face.points * scale)
            for face in self.faces
        ]


class Scorecard:
    def __init__(self, model: Model, labels: Labels) -> None:
        unknown = [name for name in labels.skeleton.names if name not in model.skeleton.names]
        if unknown:
            raise LabelsError(
                f"the model has no keypoint named {', '.join(unknown)}; "
                f"it has {', '.join(model.skeleton.names)}"
            )
        if not labels.pictures:
            raise LabelsError("the labels name no picture")
        missing = [each.path for each in labels.pictures if not each.path.is_file()]
        if missing:
            raise LabelsError(f"{len(missing)} labelled pictures are missing, such as {missing[0]}")
        self.model, self.labels = model, labels
        self.cases: list[Case] = []
        # Where the model keeps each of the labels' keypoints.
        self.order = [model.skeleton.names.index(name) for name in labels.skeleton.names]
        self._shares: dict[str, Share] = defaultdict(Share)
        self._by_point = {name: Share() for name in labels.skeleton.names}
        self._by_species: dict[str, Share] = defaultdict(Share)

    def add(self, picture: LabelledPicture, tracked: Tracked | None = None) -> None:
        """Score one picture, by a tracker's faces in it or else by those that the model finds."""
        image = read_picture(picture.path)
        self._add_located(picture, image)
        self._add_found(picture, tracked.faces_in(image) if tracked else self.model.find(image))

    def _errors(self, face: Face, picture: LabelledPicture, head: int) -> Array:
        return point_errors(face.points[self.order], picture.points[head], picture.boxes[head])

    def _add_located(self, picture: LabelledPicture, image: Array) -> None:
        heads, names = np.flatnonzero(picture.visible.any(1)).tolist(), self.labels.skeleton.names
        for head, face in zip(heads, self.model.locate(image, picture.boxes[heads]), strict=True):
            errors, visible = self._errors(face, picture, head), picture.visible[head]
            failed = errors > FAILURE_DISTANCE
            self.cases.append(Case(picture, head, face, errors[visible]))
            self._shares["failure"].add(failed[visible])
            self._shares["failure_five"].add(failed[visible & np.isin(names, FIVE_POINTS)])
            self._by_species[self.labels.species[picture.species[head]]].add(failed[visible])
            for index in np.flatnonzero(visible):
                self._by_point[names[index]].add(failed[index])

    def _add_found(self, picture: LabelledPicture, faces: Sequence[Face]) -> None:
        matched, wrong = match_faces(faces, picture)
        self._shares["precision"].add(np.array([True] * len(matched) + [False] * wrong))
        for head in np.flatnonzero(picture.wanted).tolist():
            face, visible = matched.get(head), picture.visible[head]
            self._shares["recall"].add(np.array(face is not None))
            if face is None:
                self._shares["end_to_end"].add(np.zeros(visible.sum(), bool))
                continue
            errors = self._errors(face, picture, head)
            self._shares["end_to_end"].add(errors[visible] <= FAILURE_DISTANCE)
            species = self.labels.species[picture.species[head]]
            self._shares["species"].add(np.array(face.species.lower() == species.lower()))

    def summary(self) -> dict[str, Any]:
        """As `evaluate --json` prints it. A rate is from 0 to 1, or None with nothing to count."""
        errors = [error for case in self.cases for error in case.errors]
        measures = ("failure", "failure_five", "recall", "precision", "end_to_end", "species")
        return {
            "model": self.model.spec.name,
            "backend": self.model.backend.name,
            "pictures": len(self.labels.pictures),
            "faces": len(self.cases),
            "median_error": float(np.median(errors)) if errors else None,
            **{name: _described(self._shares[name]) for name in measures},
            "failure_by_point": {name: _described(each) for name, each in self._by_point.items()},
            "failure_by_species": {
                name: _described(each) for name, each in sorted(self._by_species.items())
            },
        }


def _described(share: Share) -> dict[str, Any]:
    return {
        "rate": share.rate,
        "count": share.count,
        "total": share.total,
        "interval": share.interval,
    }


def tracked_pictures(
    model: Model, labels: Labels, clips: Path
) -> Iterator[tuple[LabelledPicture, Tracked]]:
    """Track each clip from its start, and give the faces in the frames that are labelled."""
    videos = {path.stem: path for path in sorted(clips.iterdir()) if path.suffix.lower() in _VIDEOS}
    wanted: dict[Path, dict[int, LabelledPicture]] = defaultdict(dict)
    for picture in labels.pictures:
        if picture.clip is None or picture.frame is None:
            raise LabelsError(f"the labels give no clip and frame for {picture.path.name}")
        if picture.clip not in videos:
            raise LabelsError(f"{clips} holds no video named {picture.clip}")
        wanted[videos[picture.clip]][picture.frame] = picture
    for video, pictures in wanted.items():
        tracker = Tracker(model)
        for index, frame in enumerate(read_video(video)):
            faces = tracker.update(frame)
            if index in pictures:
                yield pictures.pop(index), Tracked(faces, frame.size)
            if not pictures:
                break
        else:
            raise LabelsError(f"{video} has no frame {min(pictures)}")
