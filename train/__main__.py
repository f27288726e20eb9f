"""`python -m barnface.train`: the recipe that makes the bundled models."""

from collections.abc import Callable
from pathlib import Path

import click

from barnface.errors import BarnfaceError
from barnface.model.spec import DEFAULT_TRUNK, SPEC_FILE, Spec, load_spec, save_spec
from barnface.nets.face import FaceNet
from barnface.nets.finder import Finder
from barnface.train import distil, stages, teacher, teaching
from barnface.train.calibrate import calibrated
from barnface.train.data import Data
from barnface.train.export import export_model
from barnface.train.run import Run, fast_spec, set_up_process


def _export(run: Run, spec: Spec, finder: Finder, face_net: FaceNet) -> None:
    folder = run.folder / spec.name
    export_model(folder, spec, finder, face_net)
    save_spec(calibrated(folder, run.data.validation), folder)


STAGES: dict[str, Callable[[Run], None]] = {
    "finder": stages.finder,
    "human": stages.human,
    "warp": stages.warp,
    "animal": stages.animal,
    "joint": stages.joint,
    "finder-views": teacher.finder_views,
    "accurate-finder": teacher.accurate_finder,
    "face-views": teacher.face_views,
    "accurate-face": teacher.accurate_face,
    "export-accurate": lambda run: _export(run, run.teacher_spec, *teacher.trained(run)),
    "teach": teaching.teach,
    "distil-finder": distil.distil_finder,
    "distil-face": distil.distil_face,
    "export-fast": lambda run: _export(run, run.spec, *distil.distilled(run)),
}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("chosen", metavar="[STAGE]...", nargs=-1, type=click.Choice(list(STAGES)))
@click.option(
    "--trunk", default=DEFAULT_TRUNK, show_default=True, help="The fast model's, in timm."
)
@click.option(
    "--latent-steps",
    type=click.IntRange(0, 8),
    default=0,
    help="Place points by a chain of this many latent landmarks, not by heat maps.",
)
@click.option(
    "--length",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    help="Scales every stage's steps.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--threads", type=click.IntRange(1), default=1, show_default=True)
@click.option("--pretrained/--no-pretrained", default=True, help="Start from ImageNet weights.")
def main(
    data: Path,
    folder: Path,
    chosen: tuple[str, ...],
    trunk: str,
    latent_steps: int,
    length: float,
    seed: int,
    threads: int,
    pretrained: bool,
) -> None:
    """Train on DATA, with checkpoints in FOLDER and the results in FOLDER/fast and accurate.

    All stages run unless some are named. The same command resumes a run that was killed.
    """
    set_up_process(threads)
    try:
        pictures = Data(data, cache=folder)
        labels = pictures.labels
        spec = fast_spec(labels, trunk, latent_steps)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / SPEC_FILE).exists():
            save_spec(spec, folder)
        elif load_spec(folder) != spec:
            raise click.ClickException(
                f"{folder} holds a run of another model: choose a new folder"
            )
        run = Run(pictures, spec, folder, seed, length, pretrained)
        for stage in chosen or STAGES:
            STAGES[stage](run)
    except (BarnfaceError, OSError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
