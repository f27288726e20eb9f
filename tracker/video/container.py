"""Video files and network streams, through FFmpeg."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

import av
from av.container import InputContainer

from barnface.errors import SourceError
from barnface.frame import Frame
from barnface.video import urls
from barnface.video.decoded import DecodedFrame, quarter_turns
from barnface.video.reader import MAX_PIXELS, Gap, Reader

TIMEOUT = 10.0  # seconds without an answer from a stream
_RTSP_OPTIONS = {"rtsp_transport": "tcp", "probesize": "32", "analyzeduration": "0"}
_USUAL_RATE = 25  # frames a second, as FFmpeg too assumes of a stream that gives no times
_LEAST_MISSING_END = 0.5  # seconds; containers' own durations are seldom exact
_LEAST_PAUSE = 1.0  # seconds between two frames that count as a gap
_SMALL_FRAME = 600_000  # pixels
_MAX_GAPS = 10_000


class ContainerReader(Reader):
    def __init__(self, source: Path | str) -> None:
        """`source` is a file's path, or a URL as a string."""
        name = str(source) if isinstance(source, Path) else urls.redacted(source)
        asked = monotonic()
        try:
            self._container = _open(source)
        except av.FFmpegError as error:
            # RTSP reports a time-out as invalid data.
            cause = _cause(error, timed_out=monotonic() - asked >= TIMEOUT)
            if isinstance(error, av.InvalidDataError) and name.lower().endswith((".mp4", ".mov")):
                cause += " (such a file that was cut off has no index, and cannot be read)"
            raise SourceError(f"cannot open {name} as video: {cause}") from None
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

        stream = self._stream = max(streams, key=lambda each: each.cctx.width * each.cctx.height)
        stream.cctx.options = {"max_pixels": str(MAX_PIXELS)}
        # Threads that each take a frame hold frames back, which a live view cannot afford.
        stream.cctx.thread_type = "SLICE" if self.live else "AUTO"
        # One thread outruns the networks on small frames, with a fifth less work than several.
        stream.cctx.thread_count = (
            1 if stream.cctx.width * stream.cctx.height <= _SMALL_FRAME else 0
        )
        self._usual_step = 1 / float(stream.guessed_rate or stream.average_rate or _USUAL_RATE)
        self.expected_frames = stream.frames or None
        self._time = 0.0
        self._origin: float | None = None  # the container's time that stands for 0
        self._demuxed = 0.0  # how far any stream has come: the sound may outlast the picture

    def _read(self) -> Generator[Frame, None, None]:
        with self._container:
            size, turns = None, 0
            for stored in self._decode():
                if size is None:
                    turns = quarter_turns(stored)
                    size = self._shown_size(stored, turns)
                    self.start = datetime.now(UTC) if self.live else None
                    self._origin = self._stamp(stored)
                else:
                    self._advance(self._stamp(stored))
                if stored.is_corrupt:
                    self._note_damage()
                yield DecodedFrame(stored, self._time, size, turns)
            if self.stopping:
                return
            if size is None:
                raise SourceError(f"no frame of {self.name} can be decoded")
            if self.live:
                raise SourceError(f"{self.name} stopped sending after {self._time:.1f} s")
            self._note_missing_end()

    def _decode(self) -> Iterator[av.VideoFrame]:
        last_picture = monotonic()
        for packet in self._packets():
            # FFmpeg's own time-out is content with sound, or with pictures that never decode.
            if self.stopping or (self.live and monotonic() - last_picture > TIMEOUT):
                return
            if packet.stream is self._stream:
                try:
                    for stored in self._stream.decode(packet):
                        last_picture = monotonic()
                        yield stored
                except av.FFmpegError:
                    self._note_damage()

    def _packets(self) -> Iterator[av.Packet]:
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    self._demuxed = max(self._demuxed, end)
                yield packet
        except av.FFmpegError as error:
            if isinstance(error, av.InvalidDataError) and not self.live:
                self._note_damage()
            elif not self.stopping:
                raise SourceError(
                    f"reading {self.name} failed after {self._time:.1f} s: {_cause(error)}"
                ) from None

    def _stamp(self, stored: av.VideoFrame) -> float | None:
        """A frame's time by the container. AVI keeps only times of decoding, and FFmpeg guesses."""
        if self._container.format.name != "avi":
            return stored.time
        return None if stored.dts is None else stored.dts * float(self._stream.time_base or 0)

    def _advance(self, stamp: float | None) -> None:
        """Set the next frame's time, which is always later than the last one's."""
        before = self._time
        if stamp is not None and self._origin is not None and stamp - self._origin > before + 1e-5:
            self._time = stamp - self._origin
        else:
            self._time += self._usual_step
            # The first timestamp, or a clock that restarts, as in recordings that were joined.
            if stamp is not None and (self._origin is None or stamp - self._origin < before - 1):
                self._origin = stamp - self._time
        after_damage = self.gaps and self.gaps[-1].end > before
        if after_damage or self._time - before > max(_LEAST_PAUSE, 5 * self._usual_step):
            self._note_gap(Gap(before, self._time, "no frames"))

    def _shown_size(self, stored: av.VideoFrame, turns: int) -> tuple[int, int]:
        width = max(1, round(stored.width * (self._stream.sample_aspect_ratio or 1)))
        if width * stored.height > MAX_PIXELS:
            raise SourceError(f"{self.name} has over {MAX_PIXELS:,} pixels in a frame")
        return (stored.height, width) if turns % 2 else (width, stored.height)

    def _note_damage(self) -> None:
        if self.live and self.start is None:
            return  # a stream is joined between key frames
        self._note_gap(Gap(self._time, self._time + self._usual_step, "damaged data"))

    def _note_gap(self, gap: Gap) -> None:
        if self.gaps and (gap.start - self.gaps[-1].end < 1 or len(self.gaps) >= _MAX_GAPS):
            gap = replace(self.gaps.pop(), end=gap.end)
        self.gaps.append(gap)

    def _note_missing_end(self) -> None:
        missing = (self._container.duration or 0) / av.time_base - self._demuxed
        if self._demuxed and missing > _LEAST_MISSING_END + 2 * self._usual_step:
            end = self._time + self._usual_step + missing
            self.gaps.append(Gap(self._time, end, "the file ends early"))


def _open(source: Path | str) -> InputContainer:
    if isinstance(source, Path):
        # Absolute, so that FFmpeg takes no colon in a file's name for a protocol.
        return av.open(str(source.absolute()))
    options = _RTSP_OPTIONS if source.lower().startswith("rtsp") else {}
    return av.open(urls.for_ffmpeg(source), options=options, timeout=TIMEOUT)


def _cause(error: av.FFmpegError, timed_out: bool = False) -> str:
    """Only FFmpeg's reason: the whole error would repeat the URL, password and all."""
    if timed_out or isinstance(error, av.ExitError):
        return f"no answer for {TIMEOUT:.0f} s"
    return str(error.strerror)
