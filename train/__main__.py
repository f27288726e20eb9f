"""`python -m barnface.train`: the recipe that makes the bundled model."""

import logging
from pathlib import Path

import click
import cv2
import torch

from barnface.errors import BarnfaceError
from barnface.model.spec import DEFAULT_TRUNK, SPEC_FILE, Spec, load_spec, save_spec
from barnface.train.data import Data
from barnface.train.stages import SCHEDULES, Run

_STAGES = (*SCHEDULES, "export")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("stages", nargs=-1, type=click.Choice(_STAGES))
@click.option("--name", default="fast", show_default=True, help="The model's name.")
@click.option("--trunk", default=DEFAULT_TRUNK, show_default=True, help="A timm model.")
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
    stages: tuple[str, ...],
    name: str,
    trunk: str,
    length: float,
    seed: int,
    threads: int,
    pretrained: bool,
) -> None:
    """Train on DATA, with checkpoints in FOLDER and the result in FOLDER/model.

    All stages run unless some are named. The same command resumes a run that was killed.
    """
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("barnface").setLevel(logging.INFO)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    try:
        pictures = Data(data)
        labels = pictures.labels
        spec = Spec(name=name, skeleton=labels.skeleton, species=labels.species, trunk=trunk)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / SPEC_FILE).exists():
            save_spec(spec, folder)
        elif load_spec(folder) != spec:
            raise click.ClickException(
                f"{folder} holds a run of another model: choose a new folder"
            )
        run = Run(pictures, spec, folder, seed, length, pretrained)
        for stage in stages or _STAGES:
            getattr(run, stage)()
    except (BarnfaceError, OSError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
