"""Backward smoothing, for files: each frame also learns from the second that follows it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from filterpy.kalman import rts_smoother

from barnface.face import Face
from barnface.frame import Frame
from barnface.tracking.kalman import FaceFilter
from barnface.tracking.track import COAST, Estimate, moved_to
from barnface.tracking.tracker import Tracker

_LOOK_AHEAD = COAST  # seconds: long enough to learn whether a coasting face came back
_BLOCK = 2.0  # seconds given out after each backward pass
_MAX_HELD = 750  # frames, which bounds the memory at any frame rate


class _Held(NamedTuple):
    time: float
    size: tuple[int, int]
    estimates: list[Estimate]


class Smoother:
    """Gives each frame's time and faces up to three seconds late, and keeps no picture.

    A confirmed track is given from its first frame, and a gap in it only if the face came back.
    """

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._held: list[_Held] = []

    def update(self, frame: Frame) -> list[tuple[float, list[Face]]]:
        held = self._held
        held.append(_Held(frame.time, frame.size, self._tracker.estimates(frame)))
        if frame.time - held[0].time < _BLOCK + _LOOK_AHEAD and len(held) < _MAX_HELD:
            return []
        ready = max(sum(frame.time - each.time >= _LOOK_AHEAD for each in held), len(held) // 2)
        self._held = held[ready:]
        return _smooth(held)[:ready]

    def finish(self) -> list[tuple[float, list[Face]]]:
        held, self._held = self._held, []
        return _smooth(held)


def track_smoothed(tracker: Tracker, frames: Iterable[Frame]) -> Iterator[tuple[float, list[Face]]]:
    """Each frame's time and faces, smoothed backwards, up to three seconds behind the decoder."""
    smoother = Smoother(tracker)
    try:
        for frame in frames:
            yield from smoother.update(frame)
    except Exception:  # the frames before a failure are good, and must not be lost with it
        yield from smoother.finish()
        raise
    yield from smoother.finish()


def _smooth(held: list[_Held]) -> list[tuple[float, list[Face]]]:
    runs: dict[FaceFilter, list[tuple[int, Estimate]]] = defaultdict(list)
    for index, frame in enumerate(held):
        for estimate in frame.estimates:
            if estimate.track.number is not None and frame.time <= estimate.track.seen:
                runs[estimate.filter].append((index, estimate))

    faces: list[list[Face]] = [[] for _ in held]
    for run in sorted(runs.values(), key=lambda run: run[0][1].track.number or 0):
        states, covariances, transitions, noises = map(
            np.array, zip(*(estimate.step for _, estimate in run), strict=True)
        )
        # filterpy wants with each step the way to the next one, not from the last.
        onward = np.roll(transitions, -1, 0), np.roll(noises, -1, 0)
        for (index, estimate), state in zip(
            run, rts_smoother(states, covariances, *onward)[0], strict=True
        ):
            face = moved_to(estimate.face, state, held[index].size)
            faces[index].append(replace(face, track=estimate.track.number))
    return [(frame.time, found) for frame, found in zip(held, faces, strict=True)]
