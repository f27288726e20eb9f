"""How `barnface batch` scales with workers and with files (Linux). Start-up is included."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import click
from looping import loop, seconds_of

from barnface import read_video
from barnface.video.writer import VideoWriter


def batch(folder: Path, *options: str, cores: Iterable[int] | None = None) -> float:
    """Seconds for a fresh run."""
    allowed = cores or os.sched_getaffinity(0)
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "barnface", "batch", folder, "-o", out, *options],
            check=True,
            capture_output=True,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        return time.perf_counter() - started


def copies(video: Path, folder: Path, count: int, laps: int) -> Path:
    folder.mkdir()
    loop(video, folder / "0.mp4", laps)
    for number in range(1, count):
        os.link(folder / "0.mp4", folder / f"{number}.mp4")
    return folder


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("video", type=click.Path(exists=True, path_type=Path))
@click.option("--laps", default=3, show_default=True)
@click.option("--repeats", default=3, show_default=True)
def workers(video: Path, laps: int, repeats: int) -> None:
    """Four videos: one worker held to one core, against two on two."""
    two = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as scratch:
        folder = copies(video, Path(scratch, "in"), 4, laps)
        runs = [(batch(folder, cores=two[:1]), batch(folder, cores=two)) for _ in range(repeats)]
    one, both = map(statistics.median, zip(*runs, strict=True))
    length = 4 * laps * seconds_of(video)
    print(f"{length:.0f} s of video: one {one:.1f} s, two {both:.1f} s, ratio {one / both:.2f}")


@main.command()
@click.argument("video", type=click.Path(exists=True, path_type=Path))
@click.option("--frames", default=50, show_default=True, help="In each clip.")
def files(video: Path, frames: int) -> None:
    """500 short clips against one video of them all."""
    with tempfile.TemporaryDirectory() as scratch:
        clip, first = Path(scratch, "clip.mp4"), list(islice(read_video(video), frames))
        writer = VideoWriter(clip, first[0].size)
        for frame in first:
            writer.write(frame.image, frame.time)
        writer.close()
        before = os.times()
        many = batch(copies(clip, Path(scratch, "many"), 500, 1))
        between = os.times()
        one = batch(copies(clip, Path(scratch, "one"), 1, 500))
    work = [sum(b[2:4]) - sum(a[2:4]) for a, b in ((before, between), (between, os.times()))]
    print(f"500 clips {many:.0f} s, one video {one:.0f} s, ratio {many / one:.2f}")
    print(f"in processor time {work[0]:.0f} s and {work[1]:.0f} s, ratio {work[0] / work[1]:.2f}")


if __name__ == "__main__":
    main()
