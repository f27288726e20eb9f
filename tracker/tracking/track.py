"""One animal's face through time."""

import math
from dataclasses import replace
from typing import NamedTuple

from barnface.face import Face
from barnface.geometry import Array, clip_boxes
from barnface.model.model import Sighting
from barnface.model.reading import Reading
from barnface.tracking.kalman import FaceFilter, Step, positions

COAST = 1.0  # seconds for which an unseen face is still reported, as predicted
REMEMBER = 3.0  # seconds for which it may come back under its old number
_UNFOUND = 2.0  # seconds for which a track goes on while the finder sees nothing there
_FADING = 0.3  # seconds in which a coasting face's confidence falls by a factor of e


class Track:
    def __init__(self, sighting: Sighting, time: float) -> None:
        self.number: int | None = None  # until the track is confirmed
        self.born = self.seen = time
        self.reading = sighting.reading
        self._missed_since: float | None = None
        self.disowned = False  # the finder has long seen nothing here, and only it can revive this
        self.filter = FaceFilter(sighting.reading, time)
        self._species = sighting.reading.species * sighting.score

    @property
    def unseen(self) -> float:
        """Seconds from the face's last reading to the last frame."""
        return self.filter.time - self.seen

    @property
    def in_doubt(self) -> bool:
        return self._missed_since is not None

    def found(self) -> None:
        """The finder sees this head."""
        self._missed_since, self.disowned = None, False

    def missed(self, time: float) -> None:
        """The finder looked here and saw no head."""
        if self._missed_since is None:
            self._missed_since = time
        self.disowned = time - self._missed_since > _UNFOUND

    def advance(self, time: float, reading: Reading | None) -> None:
        if reading is None:
            self.filter.advance(time, None)
            return
        if time - self.seen > COAST / 2:  # the old motion says nothing of the face as it is now
            self.filter = FaceFilter(reading, time)
        else:
            self.filter.advance(time, reading)
        self.reading, self.seen = reading, time
        self._species = self._species + reading.species * reading.face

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
