"""`barnface report`."""

from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from barnface.cli import common, when
from barnface.zones import Zone

if TYPE_CHECKING:
    from barnface.report.recording import Recording

_TRACKS = "tracks.parquet"


@click.command()
@click.argument("source", type=common.PATH)
@click.option(
    "-o",
    "--output",
    type=common.PATH,
    required=True,
    metavar="DIR",
    help="The folder for the report.",
)
@common.zone_option
@common.head_down_option
@when.options
@common.fps_option
@common.model_option
@common.backend_option
@common.overwrite_option
def report(
    source: Path,
    output: Path,
    zones: tuple[Zone, ...],
    head_down: float,
    start: datetime | None,
    timezone: tzinfo | None,
    date_order: str | None,
    fps: float | None,
    model: str,
    backend: str,
    overwrite: bool,
) -> None:
    """Measure behaviour, and make a page of it.

    SOURCE is a video, a tracks file or a batch's results. DIR gets measures.csv, bouts.csv and
    report.html.
    """
    from barnface.files import check_outputs
    from barnface.formats.tracks_reader import SUFFIXES, TracksFile
    from barnface.report.recording import Recording
    from barnface.report.report import PAGE, write_report
    from barnface.report.sources import tracks_in

    clock, failed = when.wall_clock(start, timezone, date_order), list[str]()
    if not source.exists():
        raise click.ClickException(f"there is no file or folder named '{source}'")
    if output.exists() and not output.is_dir():
        raise click.ClickException(f"{output} is a file: name a folder")
    if output.exists():
        names = ("measures.csv", "bouts.csv", "zones.csv", PAGE)
        check_outputs([output / name for name in names], overwrite, [source])
    if fps and (source.is_dir() or source.suffix.lower() in SUFFIXES):
        raise click.UsageError("--fps applies only to a video")
    if source.is_dir():
        if start:
            raise click.UsageError(
                "give --start to barnface batch, which tracks nothing again for it"
            )
        paths, failed = tracks_in(source)
    elif source.suffix.lower() in SUFFIXES:
        paths = {source.name: source}
    else:
        from barnface.batch.job import Job
        from barnface.video.source import read_video

        paths, opened = (
            {source.name: output / _TRACKS},
            partial(read_video, source.absolute(), fps=fps),
        )
        loaded = common.load_model(model, backend)
        output.mkdir(parents=True, exist_ok=True)
        common.run_job(
            Job(opened, loaded, output / _TRACKS, overwrite=overwrite, clock=clock, zones=zones)
        )
    recordings = [
        Recording(TracksFile(path), name, zones, head_down) for name, path in paths.items()
    ]
    for recording in recordings:
        recording.set_clock(clock)
    notes = _notes(recordings, failed)
    for note in notes:
        common.say(f"Warning: {note}")
    output.mkdir(parents=True, exist_ok=True)
    with common.progress(round(sum(each.length for each in recordings)) or None, "s") as advance:
        write_report(output, source.resolve().name, recordings, notes, advance)
    common.say(f"Wrote {output / PAGE}, and its tables beside it")


def _notes(recordings: list["Recording"], failed: list[str]) -> list[str]:
    from barnface.behaviour.measures import LONGEST_STEP

    cases = {
        "The batch did not finish these videos": failed,
        "These tracks stop before their video does": [
            each.name for each in recordings if not each.description.complete
        ],
        f"Nothing can be measured in frames over {LONGEST_STEP} s apart": [
            each.name for each in recordings if each.description.step > LONGEST_STEP
        ],
        "Head height and the recording's length are unknown without the JSON file of": [
            each.name for each in recordings if not each.description.size
        ],
    }
    return [
        f"{case}: {', '.join(names[:5])}" + f" and {len(names) - 5} more" * (len(names) > 5) + "."
        for case, names in cases.items()
        if names
    ]
