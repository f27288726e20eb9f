"""Tracks one source into a tracks file and, if asked, an annotated video."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from barnface.batch.tracking_pass import Result, TrackingPass
from barnface.errors import OutputError, SourceError
from barnface.face import Face
from barnface.files import check_outputs
from barnface.formats.tracks import TracksWriter, check_suffix, sidecar_path, write_sidecar
from barnface.frame import Frame
from barnface.geometry import Array
from barnface.model.model import Model
from barnface.video.drawing import draw_faces, draw_label
from barnface.video.pictures import PictureReader
from barnface.video.reader import Reader
from barnface.video.urls import scheme_of
from barnface.video.wall_clock import Start, WallClock
from barnface.video.writer import VideoWriter
from barnface.zones import Zone


@dataclass
class Job:
    """`open_source` is called a second time to draw on frames that were smoothed backwards."""

    open_source: Callable[[], Reader]
    model: Model
    tracks: Path
    video: Path | None = None
    smoothing: str = "live"  # or "backward", or "none"
    overwrite: bool = False
    caption: str | None = None
    clock: WallClock = field(default_factory=WallClock)
    zones: Sequence[Zone] = ()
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
        self.tracking = TrackingPass(self.model, self.smoothing, self.reader, self.zones)
        self.complete = self.stopping = False

    @property
    def start(self) -> Start:
        reader = self.reader
        if reader.live and not self.clock.start:
            return Start(reader.opened, "clock") if reader.opened else Start(None)
        name = reader.name if scheme_of(reader.name) else str(Path(reader.name).absolute())
        return self.clock.start_of(name, reader.created)

    def stop(self) -> None:
        """End after the frame in hand, with valid files. Safe to call from a signal handler."""
        self.stopping = True
        self.reader.stop()

    def run(self, on_frame: Callable[[], object] = lambda: None) -> None:
        with ExitStack() as stack:
            stack.enter_context(self.reader)
            writer = video = None
            for result, frame in self._results(stack):
                # Only now, so that a source with no frames leaves no files, and overwrites none.
                writer = writer or self._open_tracks(stack)
                writer.write(*result)
                if self.video and frame:
                    video = video or stack.enter_context(
                        closing(VideoWriter(self.video, frame.size))
                    )
                    video.write(self._annotated(frame, result.faces), result.time)
                on_frame()

    def _results(self, stack: ExitStack) -> Iterator[tuple[Result, Frame | None]]:
        # Decoding twice costs less than holding three seconds of 4K frames would.
        late = self.smoothing == "backward"
        again = iter(stack.enter_context(self.open_source()) if late and self.video else ())
        failure = None
        try:
            for frame in self.reader:
                for result in self.tracking.update(frame):
                    yield result, next(again, None) if late else frame
                if self.stopping:
                    break
        except SourceError as error:  # the frames before it are good, and must not be lost with it
            failure = error
        for result in self.tracking.finish():
            yield result, next(again, None)
        if failure:
            raise failure

    def _open_tracks(self, stack: ExitStack) -> TracksWriter:
        pictures = isinstance(self.reader, PictureReader)
        writer = TracksWriter(self.tracks, self.model.skeleton, pictures)

        def describe(failure: type[BaseException] | None, *_: object) -> None:
            self.complete = failure is None and (self.reader.live or not self.stopping)
            self._describe()

        # Last to run, so that it learns of a failure to close either file.
        stack.push(describe)
        stack.callback(writer.close)
        self._describe()
        return writer

    def _annotated(self, frame: Frame, faces: list[Face]) -> Array:
        image = frame.image  # the tracker has done with it
        draw_faces(image, faces, self.model.skeleton)
        if self.caption:
            draw_label(image, self.caption, (0, 0), (255, 255, 255))
        return image

    def _describe(self) -> None:
        described = self.tracking.description(self.reader, self.complete, **self.settings)
        write_sidecar(self.tracks, described | self.start.described(self.clock, self.reader.lead))
