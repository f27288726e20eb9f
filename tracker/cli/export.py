"""`barnface export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from barnface.cli import common
from barnface.zones import Zone

if TYPE_CHECKING:
    from barnface.formats.tracks_reader import TracksFile
    from barnface.rows import Rows

_SUFFIXES = {"dlc": ".dlc.csv", "sleap": ".slp", "boris": ".boris.xlsx"}


@click.command()
@click.argument("tracks", type=common.PATH)
@click.option(
    "--format",
    "kind",
    type=click.Choice(list(_SUFFIXES), case_sensitive=False),
    required=True,
    help="dlc and sleap hold the points, and boris the bouts.",
)
@click.option(
    "-o",
    "--output",
    type=common.PATH,
    help="[default: beside TRACKS, as .dlc.csv, .slp or .boris.xlsx]",
)
@click.option(
    "--track",
    "chosen",
    type=int,
    multiple=True,
    metavar="N",
    help="Only this track. Repeat it for more.",
)
@click.option("--pack", is_flag=True, help="Let a new track take the place of one that has ended.")
@click.option(
    "--fps", type=common.Number(1e-3, 1e3), metavar="RATE", help="For dlc: resample to this rate."
)
@common.zone_option
@common.head_down_option
@common.overwrite_option
def export(
    tracks: Path,
    kind: str,
    output: Path | None,
    chosen: tuple[int, ...],
    pack: bool,
    fps: float | None,
    zones: tuple[Zone, ...],
    head_down: float,
    overwrite: bool,
) -> None:
    """Write a tracks file for DeepLabCut's tools, SLEAP or BORIS."""
    from barnface.files import check_outputs, replaced
    from barnface.formats import boris, dlc, regular, sleap
    from barnface.formats.tracks import sidecar_path
    from barnface.formats.tracks_reader import TracksFile
    from barnface.report.recording import Recording

    if (fps and kind != "dlc") or (pack and kind == "boris"):
        raise click.UsageError(f"{'--fps' if fps else '--pack'} does not apply to {kind}")
    file, output = TracksFile(tracks), output or tracks.with_suffix(_SUFFIXES[kind])
    if output.suffix.lower() != (suffix := Path("a" + _SUFFIXES[kind]).suffix):
        raise click.ClickException(f"{output} must end in {suffix}")
    check_outputs([output], overwrite, [tracks, sidecar_path(tracks)])
    cast = regular.packed if pack else regular.by_track
    with replaced(output) as partial:
        if kind == "boris":
            if chosen:
                _rows(file, chosen)  # for its error
            measured = Recording(file, tracks.name, zones, head_down).measured()
            bouts = [bout for _, ended in measured for bout in ended]
            boris.save_boris(
                partial, [bout for bout in bouts if not chosen or bout.track in chosen]
            )
        elif kind == "sleap":
            rows = _rows(file, chosen)
            last = file.description.frames - 1
            sleap.save_sleap(
                partial,
                rows,
                file.keypoints,
                file.description.source or tracks.stem,
                cast(rows),
                last,
            )
        else:
            rows, frames = _evenly_spaced(file, _rows(file, chosen), fps)
            dlc.save_dlc(partial, rows, file.keypoints, frames, cast(rows))
    common.say(f"Wrote {output}")


def _rows(file: "TracksFile", chosen: tuple[int, ...]) -> "Rows":
    import numpy as np

    from barnface.rows import Rows

    blocks = [rows.take(np.isin(rows.track, chosen)) if chosen else rows for rows in file.blocks()]
    if not blocks:
        raise click.ClickException(f"{file.path} holds no faces")
    rows = Rows.joined(blocks)
    if absent := sorted({*chosen} - {*np.unique(rows.track).tolist()}):
        raise click.ClickException(f"{file.path} has no track {absent[0]}")
    return rows


def _evenly_spaced(file: "TracksFile", rows: "Rows", fps: float | None) -> tuple["Rows", int]:
    """The rows, and the count of frames: the video's own unless its rate varies."""
    import numpy as np

    from barnface.formats.regular import resampled, steady_step

    described, step = file.description, steady_step(rows)
    last = max(described.last_time, rows.time[-1])
    if step is not None and not fps:
        frames = (
            round(max(last + step, described.duration) / step) if step else max(described.frames, 1)
        )
        common.say(
            "A line for each frame of the video" + (f", {1 / step:.5g} a second" if step else "")
        )
        return rows, max(frames, rows.frame[-1] + 1)
    steps = np.diff(np.unique(rows.time))
    usual = float(np.median(steps)) if len(steps) else 1.0
    fps = fps or float(f"{1 / usual:.3g}")
    common.say(f"Resampled to {fps:g} frames a second: a line's number is no frame of the video")
    return resampled(rows, fps, reach=max(0.5, 1.5 * usual)), int(last * fps + 1e-3) + 1
