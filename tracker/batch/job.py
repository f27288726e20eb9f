"""Tracks one source into a tracks file and, if asked, an annotated video."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from barnface import __version__
from barnface.errors import OutputError, SourceError
from barnface.face import Face
from barnface.files import check_outputs
from barnface.formats.tracks import TracksWriter, check_suffix, sidecar_path
from barnface.frame import Frame
from barnface.geometry import Array
from barnface.model.model import Model
from barnface.tracking.smoother import track_smoothed
from barnface.tracking.tracker import Tracker
from barnface.video.drawing import draw_faces, draw_label
from barnface.video.pictures import PictureFrame, PictureReader
from barnface.video.reader import Reader
from barnface.video.urls import scheme_of
from barnface.video.writer import VideoWriter


@dataclass
class Job:
    """`open_source` is called a second time to draw on frames that were smoothed backwards."""

    open_source: Callable[[], Reader]
    tracks: Path
    video: Path | None = None
    smoothing: str = "live"  # or "backward", or "none"
    overwrite: bool = False
    caption: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Whatever can be refused is refused here, before a file is touched."""
        check_suffix(self.tracks)
        if self.video and self.video.suffix.lower() != ".mp4":
            raise OutputError(f"{self.video} must end in .mp4")
        self.reader = self.open_source()
        if self.smoothing == "backward" and self.reader.live:
            raise SourceError(
                f"{self.reader.name} is live, and only a file can be smoothed backwards"
            )
        outputs = [self.tracks, sidecar_path(self.tracks), *([self.video] if self.video else [])]
        check_outputs(
            outputs, self.overwrite, [] if scheme_of(self.reader.name) else [Path(self.reader.name)]
        )
        self.frames, self.rows, self.complete, self.stopping = 0, 0, False, False
        self.track_count, self.duration = 0, 0.0
        self._size: tuple[int, int] | None = None
        self._pictures: dict[float, tuple[int, str]] = {}

    def stop(self) -> None:
        """End after the frame in hand, with valid files. Safe to call from a signal handler."""
        self.stopping = True
        self.reader.stop()

    def run(self, model: Model, on_frame: Callable[[], object] = lambda: None) -> None:
        with ExitStack() as stack:
            stack.enter_context(self.reader)
            writer = video = None
            for time, faces, frame in self._results(model, stack):
                # Only now, so that a source with no frames leaves no files, and overwrites none.
                writer = writer or self._start(model, stack)
                index, picture = self._pictures.pop(time, (self.frames, None))
                writer.write(index, time, faces, picture)
                if self.video and frame:
                    video = video or stack.enter_context(
                        closing(VideoWriter(self.video, frame.size))
                    )
                    video.write(self._annotated(frame, faces, model), time)
                self.frames, self.rows, self.duration = (
                    self.frames + 1,
                    self.rows + len(faces),
                    time,
                )
                self.track_count = max([self.track_count, *(face.track or 0 for face in faces)])
                on_frame()

    def _results(
        self, model: Model, stack: ExitStack
    ) -> Iterable[tuple[float, list[Face], Frame | None]]:
        tracker = Tracker(model, smooth=self.smoothing != "none")
        if self.smoothing != "backward":
            return ((frame.time, tracker.update(frame), frame) for frame in self._frames())
        # Decoding twice costs less than holding three seconds of 4K frames would.
        again = iter(stack.enter_context(self.open_source()) if self.video else ())
        smoothed = track_smoothed(tracker, self._frames())
        return ((time, faces, next(again, None)) for time, faces in smoothed)

    def _frames(self) -> Iterator[Frame]:
        for frame in self.reader:
            self._size = self._size or frame.size
            if isinstance(frame, PictureFrame):
                self._pictures[frame.time] = frame.index, frame.path.name
            yield frame
            if self.stopping:
                return

    def _start(self, model: Model, stack: ExitStack) -> TracksWriter:
        writer = TracksWriter(self.tracks, model.skeleton, isinstance(self.reader, PictureReader))

        def describe(failure: type[BaseException] | None, *_: object) -> None:
            self.complete = failure is None and (self.reader.live or not self.stopping)
            writer.describe(self._description(model))

        # Last to run, so that it learns of a failure to close either file.
        stack.push(describe)
        stack.callback(writer.close)
        writer.describe(self._description(model))
        return writer

    def _annotated(self, frame: Frame, faces: list[Face], model: Model) -> Array:
        image = frame.image  # the tracker has done with it
        draw_faces(image, faces, model.skeleton)
        if self.caption:
            draw_label(image, self.caption, (0, 0), (255, 255, 255))
        return image

    def _description(self, model: Model) -> dict[str, Any]:
        reader = self.reader
        return {
            "barnface": __version__,
            "source": reader.name,
            "start": reader.start and reader.start.isoformat(),
            "size": self._size,
            "frames": self.frames,
            "last_time": round(self.duration, 6),
            "complete": self.complete,
            "gaps": [asdict(gap) for gap in reader.gaps],
            "dropped_frames": reader.dropped_frames,
            "model": model.spec.name,
            "keypoints": model.skeleton.names,
            "backend": model.backend.name,
            "smoothing": self.smoothing,
            "settings": {"threshold": model.spec.threshold, **self.settings},
        }
