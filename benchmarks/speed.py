"""Tracking against decoding alone, in one run: `python benchmarks/speed.py VIDEO...`"""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import av
import click

from barnface import Model, Tracker, read_video


def decode(video: Path) -> int:
    """With FFmpeg's threads on every core, and no conversion of the pictures."""
    with av.open(str(video)) as container:
        container.streams.video[0].cctx.thread_type = "AUTO"
        return sum(1 for _ in container.decode(video=0))


def track(video: Path, model: Model) -> list[int]:
    tracker = Tracker(model)
    return [len(tracker.update(frame)) for frame in read_video(video)]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


@click.command()
@click.argument("videos", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--repeats", default=5, show_default=True)
def main(videos: tuple[Path, ...], repeats: int) -> None:
    """Print the medians of alternating runs, after one to warm up."""
    model = Model.load()
    print(f"{model.backend.name}: {model.backend.device}")
    for video in videos:
        faces = track(video, model)
        runs = [(seconds(decode, video), seconds(track, video, model)) for _ in range(repeats)]
        decoding, tracking = (
            len(faces) / statistics.median(each) for each in zip(*runs, strict=True)
        )
        print(
            f"{video.stem}: {statistics.mean(faces):.1f} faces a frame, decoding {decoding:.0f} "
            f"frames/s, tracking {tracking:.0f} frames/s, ratio {tracking / decoding:.2f}"
        )


if __name__ == "__main__":
    main()
