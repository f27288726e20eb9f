"""`barnface batch`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from barnface.cli import common, when
from barnface.zones import Zone

if TYPE_CHECKING:
    from barnface.batch.crew import Hiring
    from barnface.batch.run import Batch

_MOST_ON_A_GPU = 8  # workers, each of which takes its own share of the GPU's memory


@click.command()
@click.argument("folder", type=common.PATH)
@click.option(
    "-o",
    "--output",
    type=common.PATH,
    required=True,
    metavar="OUT",
    help="The folder for the results.",
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["parquet", "csv"], case_sensitive=False),
    default="parquet",
    show_default=True,
)
@common.fps_option
@common.model_option
@common.backend_option
@common.smooth_option
@common.zone_option
@when.options
@click.option(
    "--workers",
    type=click.IntRange(1, 4096),
    metavar="N",
    help="Videos at a time.  [default: one for each core]",
)
@click.option(
    "--ray",
    "address",
    metavar="ADDRESS",
    help="Run on this Ray cluster, such as auto or head:6379.",
)
@click.option(
    "--timeout",
    type=common.Number(1, 86_400),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="Without any progress for so long, a video has hung.",
)
def batch(
    folder: Path,
    output: Path,
    kind: str,
    fps: float | None,
    model: str,
    backend: str,
    smooth: str,
    zones: tuple[Zone, ...],
    start: datetime | None,
    timezone: tzinfo | None,
    date_order: str | None,
    workers: int | None,
    address: str | None,
    timeout: float,
) -> None:
    """Track every video under FOLDER, unattended.

    Each video gives OUT/<its path>.parquet and a row in OUT/summary.csv. Stop it in any way: the
    same command goes on where it was. The exit status is 1 if any video failed.
    """
    from barnface.batch.plan import Plan, model_digest
    from barnface.batch.run import Batch
    from barnface.cli.batch_progress import BatchProgress
    from barnface.model.spec import BUNDLED, model_folder

    weights = model_folder(model)
    plan = Plan(
        folder.expanduser().resolve(),
        output.expanduser().resolve(),
        f".{kind}",
        model if weights.parent == BUNDLED else weights.resolve(),
        model_digest(model),
        backend,
        smooth,
        fps,
        when.wall_clock(start, timezone, date_order),
        zones,
    )
    run = Batch(plan)
    with common.stopped_by_signals(run.stop), closing(BatchProgress()) as progress:
        run.run(partial(_hiring, address, workers, backend), timeout, progress)
    raise click.exceptions.Exit(_conclude(run, output))


@contextmanager
def _hiring(address: str | None, workers: int | None, backend: str) -> Iterator["Hiring"]:
    from barnface.batch.crew import Hiring
    from barnface.batch.local import LocalWorker
    from barnface.cores import usable_cores

    if address:
        from barnface.batch.cluster import cluster

        with cluster(address, gpu=backend in ("cuda", "tensorrt")) as hiring:
            yield hiring._replace(places=workers or hiring.places)
        return
    places = cores = usable_cores()
    if cores > _MOST_ON_A_GPU and backend != "cpu":
        from barnface.model.choose import why_absent

        places = cores if why_absent("cuda") else _MOST_ON_A_GPU
    yield Hiring(LocalWorker, workers or places, cores)


def _conclude(run: "Batch", output: Path) -> int:
    """Say how it went, and give the exit status."""
    from barnface.batch.results import Done
    from barnface.batch.run import UNFINISHED
    from barnface.batch.summary import warnings_of

    outcomes = list(run.outcomes.values())
    done = [each for each in outcomes if isinstance(each, Done)]
    if run.left_out:
        kinds = ", ".join(f"{count} {kind}" for kind, count in run.left_out.most_common())
        common.say(f"Left out, as hidden or not video: {kinds}")
    if not outcomes and not run.stopping:
        raise click.ClickException(f"{run.plan.folder} holds no videos")
    counts = {
        "failed": len(outcomes) - len(done) - outcomes.count(UNFINISHED),
        "not finished": run.unfinished,
        "with gaps": sum(each.gaps > 0 for each in done),
        "with warnings": sum(bool(warnings_of(each)) for each in done),
    }
    others = "".join(f", {name}: {count}" for name, count in counts.items() if count)
    common.say(f"Videos done: {len(done)}{others}. See {output / 'summary.csv'}")
    if run.unfinished:
        common.say("Stopped before the end. The same command goes on from here.")
        return common.INTERRUPTED
    return 1 if counts["failed"] else 0
