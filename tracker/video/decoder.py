"""From packets to pictures, with none lost that can be decoded."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, dropwhile, islice
from time import monotonic
from typing import NamedTuple, cast

import av

from barnface.video.packets import Packets, Place

_CLOCKLESS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")
_TAIL = 600  # packets, the most that are kept to be decoded again
_IN_FLIGHT = 32  # frames, more than a decoder's threads hold


class Picture(NamedTuple):
    stored: av.VideoFrame
    stamp: float | None  # seconds by the container
    place: Place
    after_damage: bool


class Decoder:
    """With `patience`, it gives up after so many seconds without a picture.

    When it is `hurried`, it skips on to the next key frame.
    """

    def __init__(
        self,
        packets: Packets,
        stream: av.VideoStream,
        patience: float | None,
        hurried: Callable[[], bool],
    ) -> None:
        self._packets, self._stream, self._patience = packets, stream, patience
        self._options = dict(stream.cctx.options)
        # AVI keeps only times of decoding, and FFmpeg guesses the others.
        self._by_dts = stream.container.format.name == "avi"
        self._tail: deque[av.Packet] = deque(maxlen=_TAIL)
        self._places: deque[Place] = deque([Place(0, 0, 0)], _TAIL)
        self._given: deque[int] = deque(maxlen=2 * _IN_FLIGHT)  # packets' numbers
        # Such a stream has no clock, and FFmpeg would make one up.
        self._by_arrival = bool(patience) and stream.container.format.name in _CLOCKLESS
        self._hurried, self.skipped, self.stopping = hurried, 0, False

    def pictures(self, first_packet: int = 0) -> Iterator[Picture]:
        """Earlier packets are read but not decoded, which is many times quicker."""
        last_picture, context, skipping = monotonic(), self._stream.cctx, False
        for packet, place in self._packets:
            # FFmpeg's own time-out is content with sound, or with pictures that never decode.
            if self.stopping or (self._patience and monotonic() - last_picture > self._patience):
                return
            if not place or place.packet < first_packet:
                continue
            skipping = not packet.is_keyframe and (skipping or self._hurried())
            if skipping:
                self.skipped += 1
                continue
            # A frame inherits its packet's duration, and so can say where it came from. `opaque` is
            # meant for this, but av destroys a pending exception when it frees one.
            packet.duration = place.packet
            self._places.append(place)
            self._keep(packet)
            for stored in self._decoded(context, packet):
                last_picture = monotonic()
                yield self._picture(stored)
        yield from map(self._picture, self._decoded(context, None))
        yield from map(self._picture, self._stranded())

    def _keep(self, packet: av.Packet) -> None:
        if self._stream.cctx.thread_count != 1 and not self._patience:
            self._tail.append(packet)
            earliest = self._places[-min(_IN_FLIGHT, len(self._places))].lead_in
            while (self._tail[0].duration or 0) < earliest:
                self._tail.popleft()

    def _stranded(self) -> Iterator[av.VideoFrame]:
        """Where the last packets are damaged, threads keep good frames back, but one does not."""
        if all(
            each.duration in self._given for each in islice(reversed(self._tail), _IN_FLIGHT // 2)
        ):
            return
        context = cast(av.VideoCodecContext, av.CodecContext.create(self._stream.cctx.codec))
        context.extradata, context.options = self._stream.cctx.extradata, self._options
        context.thread_count = 1
        frames = chain.from_iterable(self._decoded(context, each) for each in [*self._tail, None])
        damaged = self._packets.damaged
        if self._given:
            last = self._given[-1]
            next(dropwhile(lambda stored: stored.duration != last, frames), None)
        self._packets.damaged = damaged
        yield from frames

    def _decoded(
        self, context: av.VideoCodecContext, packet: av.Packet | None
    ) -> list[av.VideoFrame]:
        try:
            return context.decode(packet)
        except av.FFmpegError:
            self._packets.damaged = True
            return []

    def _picture(self, stored: av.VideoFrame) -> Picture:
        self._given.append(stored.duration)
        earlier = (each for each in reversed(self._places) if each.packet == stored.duration)
        place = next(earlier, self._places[-1])
        ticks = stored.dts if self._by_dts else stored.pts
        stamp = None if ticks is None else ticks * float(self._stream.time_base or 0)
        stamp = self._packets.arrived if self._by_arrival else stamp
        damaged, self._packets.damaged = self._packets.damaged, False
        return Picture(stored, stamp, place, damaged)
