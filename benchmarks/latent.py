"""Latent landmarks against heat maps: `python benchmarks/latent.py DATA RUN`

RUN is a training run that has passed its `face-views` stage. Each head learns from those views for
the same number of steps, behind the same warp and the same frozen trunk.
"""

import sys
from pathlib import Path

import numpy as np
from scoring import failure, located

from barnface.model.spec import load_spec
from barnface.nets.weights import build_finder
from barnface.train.data import Data
from barnface.train.run import Run, set_up_process
from barnface.train.speed import quick_model
from barnface.train.teacher import fit_on_tokens

STEPS = 900
GROUPS = {"eyes": ("left_eye", "right_eye"), "mouth corners": ("left_mouth", "right_mouth")}


def main(data: Path, folder: Path) -> None:
    set_up_process()
    run = Run(Data(data, folder), load_spec(folder), folder)
    names = run.spec.skeleton.names
    for chain in range(4):
        spec = run.teacher_spec.model_copy(update={"latent_steps": chain})
        network = fit_on_tokens(run, f"latent-{chain}", spec, STEPS)
        errors = located(quick_model(spec, build_finder(spec), network), run.data.validation).errors
        print(f"{chain} latent steps" if chain else "heat maps")
        for group, points in (GROUPS | {"all": names}).items():
            part = errors[:, np.isin(names, points)]
            print(
                f"  {group:14} failing {failure(part)}, median {np.nanmedian(part):.4f}", flush=True
            )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
