"""From a container's packets to whole pictures, past any damage."""

from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

import av
from av.container import InputContainer

_MOST_FAILED_READS = 100  # in a row, after which a damaged container has nothing more to give


class Place(NamedTuple):
    """Where a picture is in its file. Packets are counted, since many files cannot seek."""

    packet: int
    # The last key frame but one. From the last alone, an open group's frames would not decode.
    lead_in: int
    byte: int


class Picture(NamedTuple):
    stored: av.VideoFrame
    stamp: float | None  # seconds by the container
    place: Place
    after_damage: bool


class Decoder:
    """With `patience`, it gives up after so many seconds without a picture."""

    def __init__(
        self, container: InputContainer, stream: av.VideoStream, patience: float | None
    ) -> None:
        self._container, self._stream, self._patience = container, stream, patience
        stream.cctx.copy_opaque = True
        self.stopping = False
        self.damaged = False  # since the last picture
        self.packets_read = 0
        self.ends: dict[int, float] = {}  # how far each stream has come, in its own seconds

    def pictures(self, first_packet: int = 0) -> Iterator[Picture]:
        """Earlier packets are read but not decoded, which is hundreds of times quicker."""
        last_picture, keys, byte, place = monotonic(), (0, 0), 0, Place(0, 0, 0)
        for packet in self._packets():
            # FFmpeg's own time-out is content with sound, or with pictures that never decode.
            if self.stopping or (self._patience and monotonic() - last_picture > self._patience):
                return
            if packet is not None:
                if packet.stream is not self._stream:
                    continue
                keys = (keys[1], self.packets_read) if packet.is_keyframe else keys
                byte = max(byte, packet.pos or 0)
                if self.packets_read < first_packet:
                    continue
                packet.opaque = Place(self.packets_read, keys[0], byte)
                self.damaged |= packet.is_corrupt
            for stored in self._decoded(packet):
                last_picture, place = monotonic(), stored.opaque or place  # type: ignore[assignment]
                damaged, self.damaged = self.damaged, False
                yield Picture(stored, self._stamp(stored), place, damaged)

    def _packets(self) -> Iterator[av.Packet | None]:
        """Of every stream, and then None for the frames that the decoder still holds."""
        failures = 0
        while failures < _MOST_FAILED_READS:
            try:
                for packet in self._container.demux():
                    if packet.size:  # an empty one would be taken for the end
                        self._count(packet)
                        failures = 0
                        yield packet
                break
            except av.InvalidDataError:
                if self._patience:
                    raise
                self.damaged, failures = True, failures + 1
        yield None

    def _count(self, packet: av.Packet) -> None:
        self.packets_read += 1
        if packet.pts is not None and packet.time_base:
            end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
            self.ends[packet.stream_index] = max(end, self.ends.get(packet.stream_index, end))

    def _decoded(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            self.damaged = True
            return []

    def _stamp(self, stored: av.VideoFrame) -> float | None:
        """AVI keeps only times of decoding, and FFmpeg guesses the others."""
        ticks = stored.dts if self._container.format.name == "avi" else stored.pts
        return None if ticks is None else ticks * float(self._stream.time_base or 0)
