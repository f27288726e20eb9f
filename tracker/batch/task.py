"""One video of a batch, from wherever an earlier attempt left it to its finished files."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from time import monotonic
from typing import Any, cast

from filelock import FileLock

from barnface.batch import results
from barnface.batch.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from barnface.batch.plan import Plan
from barnface.batch.results import Done
from barnface.batch.tracking_pass import TrackingPass
from barnface.batch.videos import Video
from barnface.errors import SourceError
from barnface.files import sync
from barnface.formats.parquet_table import convert_csv
from barnface.formats.tracks import TracksWriter, columns_of
from barnface.model.model import Model
from barnface.video.container import ContainerReader
from barnface.video.decoded import Bookmark, DecodedFrame
from barnface.video.wall_clock import Start

# Seconds of work between checkpoints. They thin out, since each waits for the disk.
_FIRST_INTERVAL, _LAST_INTERVAL = 2.0, 30.0


class Task:
    """`run` it on one thread; another may watch its attributes."""

    def __init__(self, plan: Plan, video: Video, model: Model, threads: int) -> None:
        self._plan, self._video, self._model, self._threads = plan, video, model, threads
        self._work = plan.work_folder(video)
        self._rows, self._checkpoint = self._work / "rows.csv", self._work / "checkpoint"
        self._reader: ContainerReader | None = None
        self._converted = 0
        self.resumed_byte = self.byte = 0  # of the source: where this attempt began, and is
        self.saved_frames = 0

    @property
    def activity(self) -> int:
        """Changes for as long as the work goes on, even where no frame comes of it."""
        return self._converted + (self._reader.packets.reads if self._reader else 0)

    def run(self) -> Done | None:
        """None if the file, whose name left it open, is not a video."""
        if not self._video.certain and not self._is_video():
            return None
        self._work.mkdir(parents=True, exist_ok=True)
        # A worker that was given up for dead may still be at this video.
        with FileLock(self._work / "lock"):
            done = results.finished(self._plan, self._video) or self._publish(self._track())
        shutil.rmtree(self._work, ignore_errors=True)
        return done

    def _is_video(self) -> bool:
        self._plan.source(self._video).open("rb").close()  # what cannot be read may be one
        try:
            with self._open() as frames:
                return len(list(islice(frames, 2))) == 2
        except SourceError:
            return False

    def _open(self, start_at: Bookmark | None = None) -> ContainerReader:
        self._reader = ContainerReader(self._plan.source(self._video), self._threads, start_at)
        self._reader.fps = self._plan.fps
        return self._reader

    def _track(self) -> dict[str, Any]:
        saved = load_checkpoint(self._checkpoint, self._model, self._plan.recipe(self._video))
        if saved and self._rows.exists() and self._rows.stat().st_size >= saved.row_bytes:
            # A stream with no true key frames may need decoding from its very start.
            whole = saved.bookmark._replace(place=saved.bookmark.place._replace(lead_in=0))
            for bookmark in (saved.bookmark, whole):
                with self._open(bookmark) as reader:
                    frames = iter(reader)
                    again = cast(DecodedFrame | None, next(frames, None))
                    if again and again.checksum() == saved.checksum:
                        self.resumed_byte = self.byte = bookmark.place.byte
                        os.truncate(self._rows, saved.row_bytes)
                        return self._follow(reader, frames, saved.tracking)
        self._checkpoint.unlink(missing_ok=True)
        with self._open() as reader:
            tracking = TrackingPass(self._model, self._plan.smoothing, reader, self._plan.zones)
            self._rows.unlink(missing_ok=True)
            return self._follow(reader, iter(reader), tracking)

    def _follow(
        self, reader: ContainerReader, frames: Iterator[Any], tracking: TrackingPass
    ) -> dict[str, Any]:
        self.saved_frames, interval = tracking.frames, _FIRST_INTERVAL
        due = monotonic() + interval
        with closing(TracksWriter(self._rows, self._model.skeleton, append=True)) as writer:
            for frame in frames:
                for result in tracking.update(frame):
                    writer.write(*result)
                self.byte = frame.bookmark.place.byte
                if monotonic() > due:
                    self._save(tracking, frame)
                    interval = min(1.2 * interval, _LAST_INTERVAL)
                    due = monotonic() + interval
            for result in tracking.finish():
                writer.write(*result)
        return tracking.description(reader, complete=True)

    def _save(self, tracking: TrackingPass, frame: DecodedFrame) -> None:
        sync(self._rows)
        state = Checkpoint(tracking, frame.bookmark, frame.checksum(), self._rows.stat().st_size)
        save_checkpoint(self._checkpoint, state, self._plan.recipe(self._video))
        self.saved_frames = tracking.frames

    def _publish(self, described: dict[str, Any]) -> Done:
        plan, whole = self._plan, self._rows
        if plan.source(self._video).stat().st_mtime_ns != self._video.modified:
            described["warnings"].append("it changed while it was read: run the batch again")
        if plan.suffix == ".parquet":
            whole = self._rows.with_suffix(plan.suffix)
            for size in convert_csv(self._rows, whole, columns_of(self._model.skeleton)):
                self._converted += size
        # With --start, a video's start depends on the others, and is set along with the summary.
        start = (
            Start(None)
            if plan.clock.start
            else plan.clock.start_of(described["source"], described["created"])
        )
        lead = self._reader.lead if self._reader else 0.0
        return results.publish(
            plan, self._video, whole, described | start.described(plan.clock, lead)
        )
