"""`barnface track`."""

from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path

import click

from barnface.cli import common, when
from barnface.zones import Zone


@click.command()
@click.argument("source")
@click.option(
    "-o", "--output", type=common.PATH, help="A .csv or .parquet file.  [default: NAME.tracks.csv]"
)
@click.option("--video", type=common.PATH, help="Also write an .mp4 with the points drawn on.")
@common.model_option
@common.backend_option
@common.smooth_option
@common.fps_option
@click.option(
    "--picture-rate",
    type=click.FloatRange(1e-5, 1e4),
    default=1.0,
    show_default=True,
    metavar="RATE",
    help="Pictures a second, where a folder holds a video's frames.",
)
@common.zone_option
@when.options
@common.overwrite_option
def track(
    source: str,
    output: Path | None,
    video: Path | None,
    model: str,
    backend: str,
    smooth: str,
    fps: float | None,
    picture_rate: float,
    zones: tuple[Zone, ...],
    start: datetime | None,
    timezone: tzinfo | None,
    date_order: str | None,
    overwrite: bool,
) -> None:
    """Track the faces in a video, pictures or a camera.

    SOURCE is a video, a picture, a folder of pictures, a camera's number, or an rtsp:// or http://
    URL. Ctrl-C stops it and leaves valid files.
    """
    from barnface.batch.job import Job
    from barnface.video.source import read_video
    from barnface.video.urls import scheme_of

    clock = when.wall_clock(start, timezone, date_order)
    loaded = common.load_model(model, backend)  # first, or a stream would queue up meanwhile
    name = "stream" if scheme_of(source) else Path(source).resolve().stem
    job = Job(
        partial(read_video, source, picture_rate, fps),
        loaded,
        output or Path(f"{name}.tracks.csv"),
        video,
        smooth,
        overwrite,
        clock=clock,
        zones=zones,
        settings={"picture_rate": picture_rate},
    )
    common.run_job(job)
