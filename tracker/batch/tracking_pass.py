"""One pass of a tracker over a source: each frame's result, and an account of the whole."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from barnface import __version__
from barnface.face import Face
from barnface.frame import Frame
from barnface.model.model import Model
from barnface.tracking.smoother import Smoother
from barnface.tracking.tracker import Tracker
from barnface.tracking.zone_motion import ZoneMotion
from barnface.video.decoded import DecodedFrame
from barnface.video.pictures import PictureFrame
from barnface.video.reader import Reader
from barnface.video.timeline import longest_step
from barnface.zones import Zone


class Result(NamedTuple):
    frame: int
    time: float
    faces: list[Face]
    picture: str | None


class TrackingPass:
    """Holds no picture and no file, so that it can be stored between any two frames."""

    def __init__(
        self, model: Model, smoothing: str, reader: Reader, zones: Sequence[Zone] = ()
    ) -> None:
        self.smoothing, self._live = smoothing, reader.live
        self._tracker = Tracker(model, smooth=smoothing != "none", muzzle=True)
        self._zones = ZoneMotion(zones)
        self._smoother = Smoother(self._tracker) if smoothing == "backward" else None
        self._waiting: deque[tuple[int, str | None]] = deque()  # frames' numbers and pictures
        self._step = max(reader.usual_step, 1 / reader.fps if reader.fps else 0)
        self.size: tuple[int, int] | None = None
        self.frames = self.rows = self.tracks = 0
        self._time, self._observed, self._with_face = -float("inf"), 0.0, 0.0

    def update(self, frame: Frame) -> list[Result]:
        """The results that this frame completes. Smoothed backwards, they come late, in blocks."""
        self.size = self.size or frame.size
        self._zones.update(frame)
        numbered = not self._live and isinstance(frame, DecodedFrame | PictureFrame)
        picture = frame.path.name if isinstance(frame, PictureFrame) else None
        self._waiting.append((frame.index if numbered else self.frames, picture))  # type: ignore[attr-defined]
        if self._smoother:
            return list(self._counted(self._smoother.update(frame)))
        return list(self._counted([(frame.time, self._tracker.update(frame))]))

    def finish(self) -> list[Result]:
        return list(self._counted(self._smoother.finish() if self._smoother else []))

    def _counted(self, timed: Iterable[tuple[float, list[Face]]]) -> Iterator[Result]:
        for time, faces in timed:
            step = time - self._time
            step = step if step <= longest_step(self._step) else self._step
            self._time, self._observed = time, self._observed + step
            self._with_face += step * any(face.state == "measured" for face in faces)
            self.frames, self.rows = self.frames + 1, self.rows + len(faces)
            self.tracks = max([self.tracks, *(face.track or 0 for face in faces)])
            index, picture = self._waiting.popleft()
            yield Result(index, time, faces, picture)

    def description(self, reader: Reader, complete: bool, **settings: Any) -> dict[str, Any]:
        """For the JSON file, but for the wall clock. docs/formats.md has the keys."""
        model, last = self._tracker.model, max(self._time, 0.0)
        return {
            "barnface": __version__,
            "source": reader.name,
            "created": reader.created,
            "size": self.size,
            "frames": self.frames,
            "last_time": round(last, 6),
            "duration": round((reader.last_time if complete else last) + reader.usual_step, 6),
            "face_share": round(self._with_face / (self._observed or 1), 4),
            "complete": complete,
            "gaps": [asdict(gap) for gap in reader.gaps],
            "dropped_frames": reader.dropped_frames,
            "warnings": reader.warnings,
            "model": model.spec.name,
            "keypoints": model.skeleton.names,
            "backend": model.backend.name,
            "smoothing": self.smoothing,
            "settings": {"threshold": model.spec.threshold, "fps": reader.fps, **settings},
            "zones": [
                asdict(zone) | {"motion": shares}
                for zone, shares in zip(self._zones.zones, self._zones.shares, strict=True)
            ],
        }
