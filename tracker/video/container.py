"""Video files and network streams, through FFmpeg."""

import math
from collections.abc import Generator, Iterator
from copy import copy
from datetime import UTC, datetime
from itertools import dropwhile
from pathlib import Path
from time import monotonic

import av
from av.container import InputContainer

from barnface.errors import SourceError
from barnface.frame import Frame
from barnface.video import urls
from barnface.video.decoded import Bookmark, DecodedFrame
from barnface.video.decoder import Decoder, Picture
from barnface.video.deinterlace import deinterlaced
from barnface.video.display import Display
from barnface.video.fragments import bridged
from barnface.video.packets import Packets
from barnface.video.reader import MAX_PIXELS, Reader
from barnface.video.timeline import Timeline, without_stray_stamps

TIMEOUT = 10.0  # seconds without an answer from a stream
_LIMIT = {"max_pixels": str(MAX_PIXELS)}
_RTSP_OPTIONS = {"rtsp_transport": "tcp", "probesize": "32", "analyzeduration": "0"}
_USUAL_RATE = 25  # frames a second, as FFmpeg too assumes of a stream that gives no times
_SEEK_MARGIN = 3.0  # seconds, since some containers seek to a point after the key frame
_SMALL_FRAME = 600_000  # pixels
# Opening decodes a frame already, so it needs the limit. A file may be a playlist of addresses.
_FILE_OPTIONS = _LIMIT | {"protocol_whitelist": "file"}
_TIMED_FROM_ZERO = ("matroska", "asf", "flv", "nut")  # whose duration includes a late start
_AVI_UNKNOWN = 1 << 30  # the length in the header of an AVI that was written to a pipe
_LONGEST_TRAILER = 1 << 18  # bytes
_DATE_TAGS = ("com.apple.quicktime.creationdate", "creation_time")  # an export resets the second


class ContainerReader(Reader):
    def __init__(
        self,
        source: Path | str,
        threads: int = 0,
        start_at: Bookmark | None = None,
        timeout: float | None = None,
    ) -> None:
        """`source` is a file's path, or a URL as a string. No `threads` means one for each core.

        With `start_at`, the first frame is the bookmark's own, with everything as it was then.
        """
        name = str(source) if isinstance(source, Path) else urls.redacted(source)
        self._container = _open(source, name, timeout or TIMEOUT)
        # FFmpeg would play a text file as a terminal's screen, and cover art as a video.
        streams = [
            stream
            for stream in self._container.streams.video
            if stream.cctx and not stream.disposition & av.stream.Disposition.attached_pic
        ]
        if not streams or self._container.format.name == "tty":
            self._container.close()
            raise SourceError(f"{name} holds no video that can be decoded")
        super().__init__(name, live=isinstance(source, str) and not self._container.duration)

        stream = self._stream = max(streams, key=_preference)
        if _pixels(stream) > MAX_PIXELS:
            self._container.close()
            raise SourceError(f"{name} has over {MAX_PIXELS:,} pixels in a frame")
        if len(streams) > 1:
            number = streams.index(stream) + 1
            self.warnings.append(
                f"it has {len(streams)} video tracks, and only track {number} is read"
            )
        stream.cctx.options = dict(_LIMIT)
        # Threads that each take a frame hold frames back, which a live view cannot afford.
        stream.cctx.thread_type = "SLICE" if self.live else "AUTO"
        # One thread outruns the networks on small frames, with a fifth less work than several.
        stream.cctx.thread_count = 1 if _pixels(stream) <= _SMALL_FRAME else threads
        self.usual_step = 1 / float(stream.guessed_rate or stream.average_rate or _USUAL_RATE)
        self.is_picture = self._container.format.name == "image2"
        self.expected_frames = stream.frames or None
        if not self.live:
            self.created = next(filter(None, map(self._container.metadata.get, _DATE_TAGS)), None)
        self.packets = Packets(self._container, stream, self.live)
        self._decoder = Decoder(
            self.packets, stream, TIMEOUT if self.live else None, lambda: self.hurried
        )
        self._start_at = start_at
        self.skip_towards = 0.0  # seconds; for a glimpse only, since numbers and gaps go wrong
        self._timeline = copy(start_at.timeline) if start_at else Timeline(self.usual_step)

    @property
    def dropped_frames(self) -> int:
        return super().dropped_frames + self._decoder.skipped

    def stop(self) -> None:
        super().stop()
        self._decoder.stopping = True

    def _read(self) -> Generator[Frame, None, None]:
        timeline = self._timeline
        with self._container:
            try:
                yield from self._frames()
            except av.FFmpegError as error:
                if not self.stopping:
                    raise SourceError(
                        f"reading {self.name} failed after {timeline.time:.1f} s: {_cause(error)}"
                    ) from None
            if self.stopping:
                return
            if timeline.index < 0:
                raise SourceError(
                    f"no frame of {self.name} can be decoded: it is damaged, or a frame has over "
                    f"{MAX_PIXELS:,} pixels"
                )
            if self.live:
                raise SourceError(f"{self.name} stopped sending after {timeline.time:.1f} s")
            self._note_end()

    def _frames(self) -> Iterator[Frame]:
        timeline, pictures = self._timeline, self._pictures()
        first = next(pictures, None)
        if first is None:
            return
        if self._start_at:
            display = self._start_at.display
        else:
            display = Display.of(first.stored, float(self._stream.sample_aspect_ratio or 1))
            if display.size[0] * display.size[1] > MAX_PIXELS:
                raise SourceError(f"{self.name} has over {MAX_PIXELS:,} pixels in a frame")
            self.opened = datetime.now(UTC) if self.live else None
            # A stream is joined between key frames, which is no damage.
            timeline.begin(first.stamp, None if self.live else self._first_stamp())
            if first.stored.is_corrupt or (first.after_damage and not self.live):
                timeline.note_damage()
        if self.skip_towards > _SEEK_MARGIN and first.stamp is not None:
            pictures = self._pictures_near(first.stamp + self.skip_towards - _SEEK_MARGIN)
        yield self._frame(first, display)
        for picture in pictures:
            if picture.after_damage:
                timeline.note_damage()
            timeline.advance(picture.stamp)
            if picture.stored.is_corrupt:
                timeline.note_damage()
            yield self._frame(picture, display)

    def _pictures(self) -> Iterator[Picture]:
        mark = self._start_at
        pictures = deinterlaced(self._decoder.pictures(mark.place.lead_in if mark else 0))
        if not self.live:
            pictures = without_stray_stamps(pictures, self.usual_step)
        return (
            dropwhile(lambda each: each.place.packet != mark.place.packet, pictures)
            if mark
            else pictures
        )

    def _pictures_near(self, stamp: float) -> Iterator[Picture]:
        self._container.seek(round(stamp * av.time_base))
        return self._pictures()

    def _frame(self, picture: Picture, display: Display) -> Frame:
        if self._timeline.gaps and self._timeline.gaps[-1] not in self.gaps[-1:]:
            self.gaps = list(self._timeline.gaps)
        frame = DecodedFrame(picture.stored, Bookmark(picture.place, display, copy(self._timeline)))
        frame.arrived = self.packets.arrived
        return frame

    def _first_stamp(self) -> float | None:
        start = self._stream.start_time
        return None if start is None else start * float(self._stream.time_base or 0)

    def _note_end(self) -> None:
        packets, size = self.packets, self._container.size or 0
        mid_packet = self._container.format.name == "mpegts" and size % 188 and size % 192
        if packets.damaged or mid_packet:
            self._timeline.note_damage()
        # The sound may outlast the picture, but another track's picture is missing from this one.
        others = {each.index for each in self._container.streams.video if each is not self._stream}
        reached = max(
            (end for index, end in packets.ends.items() if index not in others), default=math.inf
        )
        self._timeline.end(packets.ends.get(self._stream.index), self._promised_end() - reached)
        self.gaps = list(self._timeline.gaps)
        if size - packets.last_byte > max(size / 5, _LONGEST_TRAILER):
            self.warnings.append(f"its last {1 - packets.last_byte / size:.0%} holds no frames")

    def _promised_end(self) -> float:
        """The timestamp at which the container says that it ends."""
        container = self._container
        if container.format.name == "avi":  # FFmpeg trims its duration to what is there
            ticks = self._stream.frames if self._stream.frames < _AVI_UNKNOWN else 0
            return ticks * float(self._stream.time_base or 0)
        if container.duration_estimation_method == "bitrate" or not container.duration:
            return -math.inf
        from_zero = container.format.name.startswith(_TIMED_FROM_ZERO)
        return (container.duration + (0 if from_zero else container.start_time or 0)) / av.time_base


def _pixels(stream: av.VideoStream) -> int:
    return stream.cctx.width * stream.cctx.height


def _preference(stream: av.VideoStream) -> tuple[int, bool]:
    return _pixels(stream), bool(stream.disposition & av.stream.Disposition.default)


def _open(source: Path | str, name: str, timeout: float) -> InputContainer:
    asked = monotonic()
    try:
        if isinstance(source, Path):
            return av.open(
                (source.is_file() and bridged(source)) or source, "r", options=_FILE_OPTIONS
            )
        options = _RTSP_OPTIONS if source.lower().startswith("rtsp") else {}
        return av.open(urls.for_ffmpeg(source), options=_LIMIT | options, timeout=timeout)
    except av.FFmpegError as error:
        # RTSP reports a time-out as invalid data.
        cause = _cause(error, timed_out=monotonic() - asked >= timeout)
        if isinstance(source, Path) and source.is_file() and not source.stat().st_size:
            cause = "the file is empty"
        elif isinstance(error, av.InvalidDataError) and name.lower().endswith((".mp4", ".mov")):
            cause += " (such a file that was cut off has no index, and cannot be read)"
        raise SourceError(f"cannot open {name} as video: {cause}") from None


def _cause(error: av.FFmpegError, timed_out: bool = False) -> str:
    """Only FFmpeg's reason: the whole error would repeat the URL, password and all."""
    if timed_out or isinstance(error, av.ExitError):
        return "no answer in time"
    return str(error.strerror)
