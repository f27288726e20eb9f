"""The whole loop: follow the known faces, look for new ones, and keep their numbers."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from barnface.face import Face
from barnface.frame import Frame
from barnface.geometry import Array, areas, clip_boxes, iou
from barnface.head import Head
from barnface.model.model import Model, Sighting, repeats
from barnface.model.reading import Reading
from barnface.model.windows import Proposals, Window
from barnface.tracking.association import distances, match
from barnface.tracking.scene import Scene
from barnface.tracking.search import Search, would_show
from barnface.tracking.track import COAST, LONGEST_STEP, REMEMBER, Estimate, Track

MAX_TRACKS = 100
_SCENE_STEP = 0.1  # seconds between looks for motion
_STILL_THERE = 0.4  # the face network's probability, below which a track coasts
_CLEARLY_THERE = 0.8  # and below which the scene may just have changed
_PROBATION = 0.15  # seconds for which a new track must hold before it is reported
# Beliefs, in multiples of the threshold: to be confirmed by one scan, by more, and to go on.
_SURE, _CONFIRMING, _KEEPING = 1.6, 1.25, 1.0
_UNSURE_COAST = 0.3  # seconds
_UNFOUND = 0.05  # the finder's score where it proposes nothing
_FOLLOW_REACH = 0.7  # head sizes between where a face was expected and where it is read
# Seconds of the stream for which the finder works in the background. Its result is taken then and
# never sooner, so tracks do not depend on the speed of the machine.
_FINDER_DELAY = 0.15


@dataclass
class _Scan:
    time: float
    windows: list[Window]
    followed: dict[Track, Reading]
    result: Callable[[], Proposals] | Proposals  # the function waits for the finder

    def proposals(self) -> Proposals:
        return self.result() if callable(self.result) else self.result

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"result": self.proposals()}


class Tracker:
    """Follows the faces in one stream. Several trackers may share a model.

    With `smooth=False` the points are the network's own, and the filter only places the crops.
    With `muzzle`, each face also has its `muzzle_motion`, which shows chewing.
    With `live`, no frame is searched whole and the finder runs less often: every frame costs
    about the same, and faces take longer to be found.
    """

    def __init__(
        self, model: Model, smooth: bool = True, muzzle: bool = False, live: bool = False
    ) -> None:
        self.model, self.smooth, self._live = model, smooth, live
        self._head = Head(model.skeleton.names) if muzzle else None
        self._numbered = 0
        self._tracks: list[Track] = []
        self._time = -np.inf
        self._scene: Scene | None = None
        self._search: Search
        self._scans: deque[_Scan] = deque()

    def update(self, frame: Frame) -> list[Face]:
        """The faces in the next frame, in the order of their track numbers."""
        faces = [each.face for each in self.estimates(frame) if each.face.track is not None]
        return sorted(faces, key=lambda face: face.track or 0)

    def estimates(self, frame: Frame) -> list[Estimate]:
        """As `update`, but with the tracks that are still tentative, and their filters' states."""
        if frame.time <= self._time:
            raise ValueError(
                f"frame times must increase, but {frame.time} s follows {self._time} s: "
                "use a new Tracker for each video"
            )
        step, self._time = frame.time - self._time, frame.time
        far_apart = step > LONGEST_STEP and not self._live

        readings = {} if far_apart else self._follow(frame)
        active = [track for track in self._tracks if self._is_active(track)]
        shaken = any(
            track not in readings or readings[track].face < _CLEARLY_THERE for track in active
        )
        afresh = self._scene_changed(frame, check_now=shaken) or far_apart
        if afresh:
            readings = {}
            self._scans.clear()
            sightings = [] if self._live else self.model.sight(frame)
        else:
            self._start_scan(frame, readings)
            sightings = self._finish_scans(frame, readings, next_time=frame.time + step)
        newcomers = self._reunite(sightings, readings, frame.time)
        for track in self._tracks:
            track.advance(frame.time, readings.get(track))
        self._tracks = [track for track in self._tracks if _lives(track, frame.size)]
        room = MAX_TRACKS - len(self._tracks)
        self._tracks += [Track(sighting, frame.time) for sighting in newcomers[:room]]

        for track in self._tracks:
            # A whole search is all the evidence that a first frame or a photograph will get.
            if track.number is None and (afresh or self._passes_probation(track)):
                track.number = self._numbered = self._numbered + 1
            if self._head:
                track.watch_muzzle(frame, self._head)
        return [
            track.estimate(self.model.spec.species, frame.size, self.smooth)
            for track in self._tracks
            if self._is_active(track)
        ]

    def _believes(self, track: Track, share: float) -> bool:
        return track.belief >= share * self.model.spec.threshold

    def _passes_probation(self, track: Track) -> bool:
        needed = _SURE if track.scans == 1 else _CONFIRMING
        return track.seen - track.born >= _PROBATION and self._believes(track, needed)

    def _is_active(self, track: Track) -> bool:
        """Whether a track is read and reported. The others wait for the finder to revive them."""
        coast = COAST if self._believes(track, _SURE) else _UNSURE_COAST
        return track.unseen < coast and self._believes(track, _KEEPING)

    def _needs_a_look(self, track: Track, followed: bool) -> bool:
        if track.number is None:
            return followed and not self._believes(track, _SURE)
        return not (followed and self._believes(track, _CONFIRMING))

    def _scene_changed(self, frame: Frame, check_now: bool) -> bool:
        """Pass motion on to the search. After a jolt doubt every track, and after a cut drop it."""
        if self._scene and self._scene.size == frame.size:
            if not check_now and frame.time - self._scene.time < _SCENE_STEP:
                return False
            change = self._scene.look(frame, alert=check_now)
            if change == "same":
                self._scene.ignore(
                    [track.reading.box for track in self._tracks if not track.unseen]
                )
                self._search.notice_motion(self._scene)
                return False
            if change == "jolt":
                for track in self._tracks:
                    track.belief = 0.0
                return True
        self._scene, self._search, self._tracks = (
            Scene(frame),
            Search(frame.size, frame.time, self._live),
            [],
        )
        return True

    def _follow(self, frame: Frame) -> dict[Track, Reading]:
        """Read each face where its filter expects it."""
        tracks = [track for track in self._tracks if self._is_active(track)]
        if not tracks:
            return {}
        expected = np.array([track.filter.expected_box(frame.time) for track in tracks])
        readings = self.model.read(frame, expected)
        strayed = distances(expected, np.array([each.box for each in readings])).diagonal()
        # Where two tracks land on one head, it belongs to the one that expected it best.
        doubt = strayed + [track.unseen + (track.number is None) for track in tracks]
        followed: dict[Track, Reading] = {}
        for index in np.argsort(doubt):
            track, reading = tracks[index], readings[index]
            there = reading.face >= _STILL_THERE and strayed[index] < _FOLLOW_REACH
            if there and not repeats(reading, list(followed.values())):
                followed[track] = reading
        return followed

    def _start_scan(self, frame: Frame, readings: dict[Track, Reading]) -> None:
        for track in self._tracks:
            if self._needs_a_look(track, followed=track in readings):
                self._search.look_for(track.reading.box, frame.time)
        if windows := self._search.due(frame.time):
            proposals = self.model.scan(frame, windows)
            self._scans.append(_Scan(frame.time, windows, dict(readings), proposals))

    def _finish_scans(
        self, frame: Frame, readings: dict[Track, Reading], next_time: float
    ) -> list[Sighting]:
        """The heads, other than those followed, in the scans that cannot wait another frame."""
        sightings: list[Sighting] = []
        while self._scans and next_time - self._scans[0].time > _FINDER_DELAY:
            known = [*readings.values(), *(each.reading for each in sightings)]
            found = self.model.verify(frame, _unexplained(self._scans.popleft(), frame.size))
            sightings += [each for each in found if not repeats(each.reading, known)]
        return sightings

    def _reunite(
        self, sightings: list[Sighting], readings: dict[Track, Reading], time: float
    ) -> list[Sighting]:
        """Give sightings to the lost tracks near them, in `readings`. The others are new faces."""
        lost = [track for track in self._tracks if track not in readings]
        if not lost or not sightings:
            return sightings
        expected = np.array([track.filter.expected_box(time) for track in lost])
        reach = np.array([min(0.9 + time - track.seen, 1.6) for track in lost])
        pairs = match(expected, _boxes([each.reading for each in sightings]), reach)
        for row, column in pairs:
            readings[lost[row]] = sightings[column].reading
            lost[row].revive(sightings[column].score)
        taken = {column for _, column in pairs}
        return [each for column, each in enumerate(sightings) if column not in taken]


def _unexplained(scan: _Scan, size: tuple[int, int]) -> Proposals:
    """The finder vouches for the faces that were followed. Its other proposals are returned."""
    proposals = scan.proposals()
    overlaps = iou(proposals.boxes, _boxes(list(scan.followed.values())))
    for (track, reading), overlap in zip(scan.followed.items(), overlaps.T, strict=True):
        best = proposals.scores[overlap > 0.3].max(initial=0)
        box = clip_boxes(reading.box, *size)
        if best or any(would_show(window, box) for window in scan.windows):
            track.weigh(math.sqrt(max(best, _UNFOUND) * reading.face))
    return proposals.take(overlaps.max(1, initial=0) <= 0.45)


def _boxes(readings: list[Reading]) -> Array:
    return np.array([reading.box for reading in readings]).reshape(-1, 4)


def _lives(track: Track, size: tuple[int, int]) -> bool:
    if not track.unseen:
        return True
    box = track.filter.expected_box(track.filter.time)
    in_view = areas(clip_boxes(box, *size)) > 0.3 * abs(areas(box))
    return track.number is not None and track.unseen < REMEMBER and bool(in_view)
