"""One camera's thread: connect, track, and connect again."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from barnface.behaviour.signals import Columns, View, inside_zone
from barnface.errors import SourceError
from barnface.face import Face
from barnface.frame import Frame
from barnface.geometry import centres
from barnface.model.model import Model
from barnface.monitor.picture_check import PictureCheck
from barnface.monitor.settings import CameraSettings
from barnface.monitor.sources import open_live
from barnface.monitor.stall import Stall
from barnface.monitor.stream_clock import StreamClock
from barnface.monitor.vitals import Vitals
from barnface.tracking.tracker import Tracker
from barnface.video import urls
from barnface.video.reader import Reader
from barnface.zones import Zone

log = logging.getLogger(__name__)

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 3.0  # seconds between tries
_REFUSED_WAIT = 60.0  # cameras lock out whoever keeps trying a wrong password
_PAST_SECONDS, _PAST_PIXELS = 8, 4_000_000  # of the frames, one a second, that are kept for a clip


class Regions(NamedTuple):
    zones: tuple[Zone, ...] = ()
    ignored: tuple[Zone, ...] = ()


class Sight(NamedTuple):
    frame: Frame
    faces: list[Face]


class Camera:
    """`on_seconds` is called on its thread with each `Stall` table, in Unix time."""

    def __init__(
        self, settings: CameraSettings, model: Model, on_seconds: Callable[[Columns], None]
    ) -> None:
        self.settings, self.name, self._on_seconds = settings, settings.name, on_seconds
        # The weights are shared, but not the finder's queue, in which one camera would hold up all.
        self._model = Model(model.spec, model.backend)
        self.vitals, self.picture, self.regions = Vitals(), PictureCheck(), Regions()
        self.latest: Sight | None = None
        self.past: deque[Sight] = deque(maxlen=_PAST_SECONDS)
        self._reader: Reader | None = None
        self._stall: Stall | None = None
        self._epoch = 0.0  # the monotonic time of the stream's time 0
        self._shift = 0  # from the stream's seconds to Unix time
        self._stopping = threading.Event()
        self.thread = threading.Thread(target=self._run, name=f"camera {self.name}", daemon=True)

    @property
    def stopping(self) -> bool:
        return self._stopping.is_set()

    def stop(self) -> None:
        self._stopping.set()
        if reader := self._reader:
            reader.stop()

    def _run(self) -> None:
        wait = _FIRST_WAIT
        while not self._stopping.is_set():
            began, problem = time.monotonic(), self._session()
            if self._stopping.is_set():
                return
            if problem != self.vitals.error:
                log.warning("%s: %s", self.name, problem)
            self.vitals.error, self.vitals.failures = problem, self.vitals.failures + 1
            wait = _FIRST_WAIT if time.monotonic() - began > 30 else min(2 * wait, _LONGEST_WAIT)
            self._stopping.wait(_REFUSED_WAIT if "Unauthorized" in problem else wait)

    def _session(self) -> str:
        """Until the connection ends. Returns why, in words that hold no part of the address."""
        address = self.settings.address
        try:
            with open_live(address) as reader:
                self._reader, reader.fps = reader, self.settings.fps
                try:
                    return self._follow(reader)
                finally:
                    self._end_stall()
        except SourceError as error:
            return str(error).replace(urls.redacted(address), "the camera").replace(" as video", "")
        except Exception as error:  # whatever a garbled stream provokes must not end the watch
            return f"unexpected {type(error).__name__}"
        finally:
            self._reader = None

    def _follow(self, reader: Reader) -> str:
        tracker, dropped = Tracker(self._model, muzzle=True, live=True), self.vitals.dropped
        clock = None
        for frame in reader:
            if self._stopping.is_set():
                break
            if not clock:
                log.info("%s: online, %dx%d", self.name, *frame.size)
            if not clock or clock.leaps(frame):
                self._end_stall()
                clock = StreamClock(frame)
            clock.place(frame)
            self._epoch, reader.hurried = clock.epoch, clock.behind
            self._watch(frame, tracker)
            self.vitals.dropped = dropped + reader.dropped_frames
        return "it stopped sending"

    def _watch(self, frame: Frame, tracker: Tracker) -> None:
        regions = self.regions
        self.picture.update(frame, self.latest.faces if self.latest else ())
        faces = tracker.update(frame) if self.picture.state != "blank" else []
        for zone in regions.ignored:
            faces = [each for each in faces if not inside_zone(zone, centres(each.box[None]))[0]]
        self.latest = Sight(frame, faces)
        self.vitals.note_frame(frame.arrived)
        if not self.past or frame.arrived - self.past[-1].frame.arrived >= 1:
            self.past.append(self.latest)
            while len(self.past) > max(2, _PAST_PIXELS // prod(frame.size)):
                self.past.popleft()

        if not self._stall or self._stall.view.zones != regions.zones:
            self._end_stall()
            names, head_down = self._model.skeleton.names, self.settings.head_down
            self._stall = Stall(
                View(names, frame.size, 1 / min(self.settings.fps, 3), regions.zones, head_down),
                frame.time,
            )
        if table := self._stall.update(frame, faces, usable=self.picture.state == "clear"):
            self._hand_on(table)

    def _end_stall(self) -> None:
        stall, self._stall = self._stall, None
        if stall:
            self._hand_on(stall.finish())

    def _hand_on(self, table: Columns) -> None:
        """The wall clock is read only here, so that setting it disturbs nothing else."""
        shift = time.time() - time.monotonic() + self._epoch
        if abs(shift - self._shift) > 1.5:
            self._shift = round(shift)
        self._on_seconds(table | {"time": table["time"] + np.int64(self._shift)})
