"""A container's video packets in order, numbered, and past any damage."""

from bisect import bisect_left
from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

import av
from av.container import InputContainer

_RESYNC = 1 << 15  # bytes, fewer than a demuxer searches before it gives up for the time being
_AVI_CHUNK_HEADER = 8  # bytes
_HEALING = 3  # packets; a key frame so soon after a break is a join of two recordings


class Place(NamedTuple):
    """Where a picture is in its file. Packets are counted, since many files cannot seek."""

    packet: int
    # The last key frame but one. From the last alone, an open group's frames would not decode.
    lead_in: int
    byte: int


class Packets:
    """Yields every stream's packets, and for the video's their places."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, live: bool) -> None:
        self._container, self._stream, self._live = container, stream, live
        self.reads, self.arrived = 0, 0.0  # and when the last packet came, by the monotonic clock
        self.damaged = False  # for the consumer to reset
        self.last_byte = 0
        self.ends: dict[int, float] = {}  # how far each stream has come, in its own seconds

    def __iter__(self) -> Iterator[tuple[av.Packet, Place | None]]:
        keys, number, broken, is_avi = (0, 0), 0, None, self._container.format.name == "avi"
        for packet in self._demuxed():
            self.last_byte = max(self.last_byte, (packet.pos or 0) + packet.size)
            place = None
            if packet.stream is self._stream:
                number += 1
                if packet.is_corrupt and broken is None:
                    broken = number
                if packet.is_keyframe:
                    keys, broken = (keys[1], number), None
                if broken is not None and number - broken >= _HEALING:
                    self.damaged, broken = True, None
                if is_avi:
                    self._stamp_from_index(packet)
                place = Place(number, keys[0], self.last_byte)
            if packet.pts is not None and packet.time_base:
                end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                self.ends[packet.stream_index] = max(end, self.ends.get(packet.stream_index, end))
            yield packet, place
        self.damaged |= broken is not None

    def _demuxed(self) -> Iterator[av.Packet]:
        for _ in range(1 if self._live else 100 + (self._container.size or 0) // _RESYNC):
            try:
                for packet in self._container.demux():
                    self.reads, self.arrived = self.reads + 1, monotonic()
                    if packet.size:  # an empty one would be taken for the end
                        yield packet
                return
            except (av.InvalidDataError, av.BlockingIOError):
                if self._live:
                    raise
                self.damaged, self.reads = True, self.reads + 1

    def _stamp_from_index(self, packet: av.Packet) -> None:
        """FFmpeg times an AVI's frames by counting them, so those after a hole would come early."""
        entries, start = self._stream.index_entries, (packet.pos or 0) - _AVI_CHUNK_HEADER
        at = bisect_left(entries, start, key=lambda entry: entry.pos)
        if at < len(entries) and entries[at].pos == start:
            packet.pts = packet.dts = entries[at].timestamp
