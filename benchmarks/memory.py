"""Peak memory of a command on a clip looped for 6 and 60 minutes.

`python benchmarks/memory.py VIDEO track|batch [options]`
"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from looping import loop, seconds_of


def peak_bytes(arguments: list[str], folder: str) -> int:
    """The resident memory of all the command's processes together."""
    process, peak = psutil.Popen([sys.executable, "-m", "barnface", *arguments], cwd=folder), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        time.sleep(0.05)
    if process.returncode:
        sys.exit("barnface failed")
    return peak


def main(video: str, command: str, *options: str) -> None:
    source = ["in", "-o", "out"] if command == "batch" else ["in/long.mp4"]
    for minutes in (6, 60):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "in").mkdir()
            laps = round(60 * minutes / seconds_of(Path(video)))
            loop(Path(video), Path(folder, "in/long.mp4"), laps)
            peak = peak_bytes([command, *source, *options], folder)
            written = [path for path in Path(folder).rglob("*.*") if path.parent.name != "in"]
            size = sum(path.stat().st_size for path in written)
            print(f"{minutes} min: peak {peak / 1e6:.0f} MB, wrote {size / 1e6:.1f} MB", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
