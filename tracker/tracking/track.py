"""One animal's face through time."""

import math
from dataclasses import replace
from typing import NamedTuple

from barnface.face import Face, MuzzleMotion
from barnface.frame import Frame
from barnface.geometry import Array, clip_boxes
from barnface.head import Head
from barnface.model.model import Sighting
from barnface.model.reading import Reading
from barnface.tracking.kalman import FaceFilter, Step, positions
from barnface.tracking.muzzle import MuzzleMeter

LONGEST_STEP = 0.55  # seconds; frames further apart are searched afresh, like photographs
COAST = 1.0  # seconds for which an unseen face is still reported, as predicted
REMEMBER = 3.0  # seconds for which it may come back under its old number
_FORGETTING = 0.2  # the least weight of the newest scan
_FADING = 0.3  # seconds in which a coasting face's confidence falls by a factor of e


class Track:
    def __init__(self, sighting: Sighting, time: float) -> None:
        self.number: int | None = None  # until the track is confirmed
        self.born = self.seen = time
        self.reading = sighting.reading
        # A running mean of the score by both networks. Alone, the face network can hold on to
        # anything, since each of its crops follows from its own last answer.
        self.belief, self.scans = sighting.score, 1
        self.filter = FaceFilter(sighting.reading, time)
        self._muzzle = MuzzleMeter()
        self._muzzle_motion: MuzzleMotion | None = None
        self._species = sighting.reading.species * sighting.score

    @property
    def unseen(self) -> float:
        """Seconds from the face's last reading to the last frame."""
        return self.filter.time - self.seen

    def weigh(self, score: float) -> None:
        """Take in the score that a scan of the finder gave to this place."""
        self.scans += 1
        self.belief += (score - self.belief) * max(1 / self.scans, _FORGETTING)

    def revive(self, score: float) -> None:
        """The finder has found this lost face again."""
        self.belief = max(self.belief, score)

    def advance(self, time: float, reading: Reading | None) -> None:
        if reading is None:
            self.filter.advance(time, None)
            return
        if time - self.filter.time > LONGEST_STEP:  # it may be another animal in the same place
            self._species = 0 * self._species
        if time - self.seen > LONGEST_STEP:  # the old motion says nothing of the face as it is now
            self.filter = FaceFilter(reading, time)
        else:
            self.filter.advance(time, reading)
        self.reading, self.seen = reading, time
        self._species = self._species + reading.species * reading.face

    def watch_muzzle(self, frame: Frame, head: Head) -> None:
        self._muzzle_motion = None
        if not self.unseen:
            points, box = positions(self.filter.step.state)
            confidence = self.reading.confidence
            self._muzzle_motion = self._muzzle.update(frame, head, points, box, confidence)

    def estimate(
        self, species: tuple[str, ...], size: tuple[int, int], filtered: bool
    ) -> "Estimate":
        fading = math.exp(-self.unseen / _FADING)
        face = Face(
            species[self._species.argmax()],
            self.reading.face * fading,
            clip_boxes(self.reading.box, *size),
            self.reading.points.copy(),
            self.reading.confidence * fading,
            self.reading.spread.copy(),
            self.number,
            "predicted" if self.unseen else "measured",
            self._muzzle_motion,
        )
        if filtered or self.unseen:
            face = moved_to(face, self.filter.step.state, size)
        return Estimate(face, self, self.filter, self.filter.step)


class Estimate(NamedTuple):
    """A face in one frame, with what a backward pass needs to improve it."""

    face: Face
    track: Track
    filter: FaceFilter
    step: Step


def moved_to(face: Face, state: Array, size: tuple[int, int]) -> Face:
    points, box = positions(state)
    return replace(face, points=points.copy(), box=clip_boxes(box, *size))
