"""Longer videos from a short clip, without coding it again."""

from pathlib import Path

import av


def loop(video: Path, target: Path, laps: int) -> None:
    with av.open(target, "w") as output, av.open(video) as first:
        source = first.streams.video[0]
        stream, length = output.add_stream_from_template(source), source.duration
        for lap in range(laps):
            with av.open(video) as again:
                for packet in again.demux(video=0):
                    if packet.dts is not None:
                        packet.pts += lap * length
                        packet.dts += lap * length
                        packet.stream = stream
                        output.mux(packet)


def seconds_of(video: Path) -> float:
    with av.open(video) as container:
        stream = container.streams.video[0]
        return float(stream.duration * stream.time_base)
