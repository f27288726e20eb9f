"""What behaviour costs: `python benchmarks/report_speed.py VIDEO...` (Linux)

First a report on a simulated day at 25 frames a second, then measuring against tracking alone.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import simulated
from speed import seconds

from barnface import Model, Tracker, read_video
from barnface.behaviour.meter import Meter
from barnface.behaviour.signals import View
from barnface.rows import Rows

_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"


def report_on_a_day() -> None:
    rows = simulated.night(24, 25)
    for name in ("day.parquet", "day.csv"):
        with tempfile.TemporaryDirectory() as folder:
            tracks = simulated.save(rows, Path(folder, name), start="2026-03-14T18:00:00+00:00")
            # The kernel's own count for a child would include this process's memory.
            command = [sys.executable, "-c", f"{_PEAK}; import barnface.__main__"]
            started = time.perf_counter()
            status = subprocess.check_output([*command, "report", tracks, "-o", folder], text=True)
            took, peak = time.perf_counter() - started, int(status.split("VmHWM:")[1].split()[0])
            page = Path(folder, "report.html").stat().st_size
        print(f"{name}, {len(rows.time):,} rows: {took:.1f} s, {peak * 1024 / 1e6:.0f} MB", end="")
        print(f", page {page / 1e6:.2f} MB")


def track(video: Path, model: Model, measured: bool) -> None:
    tracker, meter = Tracker(model, muzzle=measured), Meter(View(model.skeleton.names, None))
    rows = [
        Rows.of(faces, frame.time)
        for frame in read_video(video)
        if (faces := tracker.update(frame)) and measured
    ]
    if measured:
        meter.add(Rows.joined(rows))
        meter.seconds()


def main(videos: list[Path]) -> None:
    report_on_a_day()
    model = Model.load()
    for video in videos:
        ratios = [
            seconds(track, video, model, True) / seconds(track, video, model, False)
            for _ in range(9)
        ]
        print(f"{video.stem}: measures add {statistics.median(ratios) - 1:.1%}")


if __name__ == "__main__":
    main([Path(each) for each in sys.argv[1:]])
