"""A loaded model: finds heads in a picture, and places keypoints on them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from barnface.cores import MAX_THREADS, usable_cores
from barnface.face import Face
from barnface.frame import Frame
from barnface.geometry import Array, centres, clip_boxes, inside, iou, scaling, sizes
from barnface.model.backend import MAX_BATCH, Backend
from barnface.model.choose import load_backend
from barnface.model.reading import Reading
from barnface.model.spec import Spec, load_spec, model_folder
from barnface.model.windows import Proposals, Window, every_window, strongest
from barnface.skeleton import Skeleton


class Sighting(NamedTuple):
    """A head on which the finder and the face network agree."""

    reading: Reading
    score: float


class Model:
    def __init__(self, spec: Spec, backend: Backend, threads: int = 1) -> None:
        self.spec = spec
        self.backend = backend
        self._scanners = ThreadPoolExecutor(threads, "barnface-finder")

    @classmethod
    def load(
        cls, model: str | Path = "fast", backend: str = "auto", threads: int | None = None
    ) -> "Model":
        """`model` is a bundled model's name or a folder; `backend` is auto, cpu, cuda or tensorrt.

        `threads` share a frame's faces; the default is one for each core, up to eight.
        """
        folder = model_folder(model)
        spec = load_spec(folder)
        threads = threads or min(usable_cores(), MAX_THREADS)
        return cls(spec, load_backend(backend, folder, spec, threads), threads)

    @property
    def skeleton(self) -> Skeleton:
        return self.spec.skeleton

    def find(self, image: Array) -> list[Face]:
        """Every face in an HxWx3 uint8 BGR image, the surest first."""
        frame = Frame(image, 0.0)
        return [
            self._face(reading, clip_boxes(reading.box, *frame.size), score)
            for reading, score in self.sight(frame)
        ]

    def locate(self, image: Array, boxes: ArrayLike) -> list[Face]:
        """One face for each of (N, 4) boxes, in order. A low score says that none is there."""
        frame, given = Frame(image, 0.0), np.array(boxes, float)
        if not given.size:
            return []
        if given.ndim != 2 or given.shape[1] != 4:
            raise ValueError(f"boxes must be Nx4 (x1, y1, x2, y2), not of shape {given.shape}")
        if not np.isfinite(given).all() or (sizes(given) <= 0).any():
            raise ValueError("each box must be finite, with x1 < x2 and y1 < y2")
        readings = self.read(frame, given)
        return [self._face(each, box, each.face) for each, box in zip(readings, given, strict=True)]

    def sight(self, frame: Frame) -> list[Sighting]:
        """Search a whole frame."""
        return self.verify(frame, self.scan(frame, every_window(frame.size))())

    def scan(self, frame: Frame, windows: Sequence[Window]) -> Callable[[], Proposals]:
        """Start the finder on windows of a frame, in the background. The function waits for it."""
        size = frame.size
        runs = [
            self._scanners.submit(
                self.backend.run_finder, frame.cut(each.view, each.width, each.height)[None]
            )
            for each in windows
        ]

        def proposals() -> Proposals:
            found = [
                each.proposals(run.result(), size) for each, run in zip(windows, runs, strict=True)
            ]
            joined = Proposals(*map(np.concatenate, zip(*found, strict=True)))
            return joined.take(strongest(joined.boxes, joined.scores, overlap=0.45))

        return proposals

    def verify(self, frame: Frame, proposals: Proposals) -> list[Sighting]:
        """The proposals that the face network confirms, without repeats, the surest first."""
        # A score is the geometric mean of two, so a weaker proposal than this cannot pass.
        proposals = proposals.take(proposals.scores >= self.spec.threshold**2)
        sightings = []
        for reading, box, score, species in zip(
            self.read(frame, proposals.boxes), *proposals, strict=True
        ):
            agreed = Reading(
                reading.points,
                reading.visible,
                reading.spread,
                (reading.box + box) / 2,
                reading.face,
                (2 * reading.species + species) / 3,
            )
            sightings.append(Sighting(agreed, float(np.sqrt(score * reading.face))))
        distinct: list[Sighting] = []
        for sighting in sorted(sightings, key=lambda each: -each.score):
            known = [each.reading for each in distinct]
            if sighting.score >= self.spec.threshold and not repeats(sighting.reading, known):
                distinct.append(sighting)
        return distinct

    def read(self, frame: Frame, boxes: Array) -> list[Reading]:
        """Run the face network on the crops round (N, 4) boxes."""
        side, readings = self.spec.crop_side, []
        for start in range(0, len(boxes), MAX_BATCH):
            batch = boxes[start : start + MAX_BATCH]
            middles, halves = centres(batch), self.spec.crop_halves(batch)
            crops = [
                frame.cut(scaling(*(2 * half / side), *(middle - half)), side, side)
                for middle, half in zip(middles, halves, strict=True)
            ]
            outputs = self.backend.run_faces(np.stack(crops))
            for middle, half, points, visible, spread, box, face, species in zip(
                middles, halves, *outputs, strict=True
            ):
                corners = box.reshape(2, 2) * half + middle
                corners[1] = np.maximum(corners[1], corners[0] + 1)
                spread = spread * np.sqrt(half.prod()) * self.spec.spread_scale
                points = points * half + middle
                readings.append(
                    Reading(points, visible, spread, corners.ravel(), float(face), species)
                )
        return readings

    def _face(self, reading: Reading, box: Array, score: float) -> Face:
        species = self.spec.species[reading.species.argmax()]
        return Face(species, score, box, reading.points, reading.confidence, reading.spread)


def repeats(reading: Reading, others: Sequence[Reading]) -> bool:
    """Whether a reading shows the same head as one of the others, or only a part of it."""
    if not others:
        return False
    box, boxes = reading.box[None], np.array([other.box for other in others])
    overlaps = iou(box, boxes)[0]
    nested = np.maximum(inside(box, boxes)[0], inside(boxes, box)[:, 0])
    if (overlaps > 0.6).any() or (nested > 0.85).any():
        return True
    return any(map(reading.shows_same_head, compress(others, overlaps > 0.2)))
