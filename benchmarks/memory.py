"""Peak memory of `barnface track` on a clip looped for 1 and 10 minutes (Linux).

`python benchmarks/memory.py VIDEO [options for track]`
"""

import os
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import av


def loop(video: str, target: Path, minutes: float) -> None:
    """Repeat a clip's packets, without coding them again."""
    with av.open(str(target), "w") as output, av.open(video) as first:
        source = first.streams.video[0]
        stream, length = output.add_stream_from_template(source), source.duration
        for lap in count():
            if lap * length * source.time_base >= 60 * minutes:
                return
            with av.open(video) as again:
                for packet in again.demux(video=0):
                    if packet.dts is not None:
                        packet.pts += lap * length
                        packet.dts += lap * length
                        packet.stream = stream
                        output.mux(packet)


def main(video: str, *options: str) -> None:
    for minutes in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            loop(video, Path(folder, "long.mp4"), minutes)
            command = [sys.executable, "-m", "barnface", "track", "long.mp4", *options]
            _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
            if status:
                sys.exit("barnface track failed")
            print(f"{minutes} min: peak {usage.ru_maxrss * 1024 / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
