"""Options and output that several commands share."""

import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from barnface.zones import HEAD_DOWN, MAX_ZONES, Zone

if TYPE_CHECKING:
    from barnface.batch.job import Job
    from barnface.model.model import Model

PATH = click.Path(path_type=Path)
INTERRUPTED = 130


class Number(click.FloatRange):
    """Click's own range lets "nan" through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail(f"{value} is not a number", param, ctx) if math.isnan(number) else number


def _distinct(_: click.Context, __: click.Parameter, zones: tuple[Zone, ...]) -> tuple[Zone, ...]:
    if len({zone.name.lower() for zone in zones}) < len(zones) or len(zones) > MAX_ZONES:
        raise click.BadParameter(f"give at most {MAX_ZONES} zones, each with its own name")
    return zones


model_option = click.option(
    "--model",
    default="fast",
    show_default=True,
    metavar="fast|accurate|DIR",
    help="A bundled model or a model folder.",
)
backend_option = click.option(
    "--backend",
    type=click.Choice(["auto", "cpu", "cuda", "tensorrt"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="auto takes the fastest that works here.",
)
smooth_option = click.option(
    "--smooth",
    type=click.Choice(["live", "backward", "none"], case_sensitive=False),
    default="live",
    show_default=True,
    help="backward also uses later frames, so it needs a file.",
)
fps_option = click.option(
    "--fps",
    type=Number(1e-5, 1e4),
    metavar="RATE",
    help="Track at most this many frames a second.  [default: all]",
)
zone_option = click.option(
    "--zone",
    "zones",
    type=Zone.parse,
    multiple=True,
    callback=_distinct,
    metavar="NAME=X1,Y1,X2,Y2",
    help="A region such as the feeder, in pixels. Repeat it for more.",
)
head_down_option = click.option(
    "--head-down",
    type=Number(0, 1),
    default=HEAD_DOWN,
    metavar="HEIGHT",
    help="The share of the picture's height below which a head is down.  [default: a third]",
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace files that exist.")


def say(message: str) -> None:
    """For people, so not on standard output, which is for results."""
    click.echo(message, err=True)


def load_model(name: str, backend: str, threads: int | None = None) -> "Model":
    from barnface.model.model import Model

    model = Model.load(name, backend, threads)
    say(f"Model {model.spec.name}, backend {model.backend.name} ({model.backend.device})")
    return model


@contextmanager
def progress(total: int | None, unit: str) -> Iterator[Callable[..., object]]:
    """Yields a function to call after each item or count. The bar shows only on a terminal."""
    from tqdm import tqdm

    with tqdm(total=total, unit=f" {unit}", disable=None, leave=False, dynamic_ncols=True) as bar:
        yield bar.update


def run_job(job: "Job") -> None:
    expected = None if job.reader.fps else job.reader.expected_frames
    started = time.perf_counter()
    try:
        with stopped_by_signals(job.stop), progress(expected, "frames") as advance:
            job.run(advance)
    finally:
        if job.tracking.frames:
            _summarise(job, time.perf_counter() - started)
    if not job.tracking.frames:
        say("Stopped before the first frame.")
        raise click.exceptions.Exit(INTERRUPTED)
    say(f"Wrote {job.tracks}" + (f" and {job.video}" if job.video else ""))
    if not job.complete:
        say("Stopped before the end. The files hold the frames so far.")
        raise click.exceptions.Exit(INTERRUPTED)


@contextmanager
def stopped_by_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C, kill and a closed terminal ask the work to stop, so that none lands in mid-write."""
    numbers = [
        getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
    ]
    before = {number: signal.getsignal(number) for number in numbers}
    for number in numbers:
        if number == signal.SIGINT or before[number] != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: stop())
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _summarise(job: "Job", seconds: float) -> None:
    gaps, start = job.reader.gaps, job.start
    if start.time and start.known_from in ("name", "metadata"):
        say(f"Recorded from {job.clock.shown(start.time)}, by its {start.known_from}")
    for warning in filter(None, [*job.reader.warnings, start.doubt]):
        say(f"Warning: {warning}")
    for gap in gaps[:5]:
        say(f"Warning: from {gap.start:.2f} s to {gap.end:.2f} s: {gap.reason}")
    if gaps[5:]:
        say(f"Warning: {len(gaps) - 5} more gaps are listed in the JSON file")
    if job.reader.dropped_frames:
        say(f"Frames skipped to keep up: {job.reader.dropped_frames}")
    tracking = job.tracking
    found = (
        f"tracks: {tracking.tracks}, rows: {tracking.rows}" if tracking.rows else "no face found"
    )
    say(f"Frames: {tracking.frames} ({tracking.frames / seconds:.0f} a second), {found}")
