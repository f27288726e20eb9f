"""`barnface demo`."""

from pathlib import Path

import click

from barnface.cli import common


@click.command()
@click.option(
    "-o",
    "--output",
    type=common.PATH,
    default="barnface-demo",
    show_default=True,
    help="A folder for the results.",
)
@common.model_option
@common.backend_option
@common.overwrite_option
def demo(output: Path, model: str, backend: str, overwrite: bool) -> None:
    """Track a drawn horse, to see barnface work without footage."""
    from contextlib import closing
    from functools import partial

    from barnface.batch.job import Job
    from barnface.files import check_outputs
    from barnface.formats.tracks import sidecar_path
    from barnface.video import drawn_horse
    from barnface.video.source import read_video
    from barnface.video.writer import VideoWriter

    loaded = common.load_model(model, backend)
    clip, tracks, video = output / "drawn_horse.mp4", output / "tracks.csv", output / "tracked.mp4"
    output.mkdir(parents=True, exist_ok=True)
    check_outputs([clip, tracks, sidecar_path(tracks), video], overwrite)
    common.say(
        f"Drawing {clip}. This horse is drawn by code, and says nothing of accuracy on real ones."
    )
    with closing(VideoWriter(clip, drawn_horse.SIZE)) as writer:
        for frame in drawn_horse.clip():
            writer.write(frame.image, frame.time)
    caption = "A drawn horse, not real footage"
    common.run_job(
        Job(partial(read_video, clip), loaded, tracks, video, overwrite=True, caption=caption)
    )
    common.say(
        "Next, with your own footage: barnface track VIDEO -o tracks.csv --video tracked.mp4"
    )
