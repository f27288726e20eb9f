"""Does the warp help? `python benchmarks/ablation.py DATA FOLDER [STEPS]`

The comparison of Rashid, Gu and Lee, with the fast model's networks. Checkpoints go into FOLDER, so
the same command resumes. docs/accuracy.md describes the methods.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scoring import failure, located

from barnface.formats.coco import load_coco
from barnface.nets.face import FaceNet
from barnface.nets.weights import build_finder
from barnface.train import stages
from barnface.train.data import Data
from barnface.train.example import Example
from barnface.train.face_batches import FaceSampler
from barnface.train.loop import Schedule
from barnface.train.losses import Terms
from barnface.train.run import Run, fast_spec, set_up_process
from barnface.train.speed import quick_model
from barnface.train.warp_targets import ClusterTargets, HumanTargets, WarpTargets

METHODS = ("no-warp", "scratch", "no-warp-loss", "human-target", "cluster-target")
HEADS = 32


def first_faces(examples: list[Example], count: int) -> list[Example]:
    """Pictures in a fixed random order, up to the one that makes `count` faces with points."""
    order = np.random.default_rng(0).permutation(len(examples))
    totals = np.cumsum([examples[index].labels.visible.any(1).sum() for index in order])
    return [examples[index] for index in order[: np.searchsorted(totals, count) + 1]]


def trained(run: Run, name: str, method: str, sampler: FaceSampler, steps: int) -> FaceNet:
    run.begin(name)
    network = FaceNet(run.spec, True) if method == "scratch" else run.face_net_after("human")
    targets: WarpTargets | None = None
    if method == "human-target":
        targets = HumanTargets(network.spline, run.spec.skeleton, run.data.human_labels)
    elif method == "cluster-target":
        views = sampler.batch(np.random.default_rng(0), 2000, 0)
        targets = ClusterTargets(network.spline, views.points, views.placed)
    if targets:
        stages.fit_warp(run, f"{name}-warp", network, sampler, targets, steps)

    def loss(rng: Generator) -> Terms:
        batch = sampler.batch(rng, HEADS, 0)
        if method in ("scratch", "no-warp"):
            return stages.plain_loss(network, batch)
        return stages.warped_loss(network, batch, targets, joint=True)

    run.fit(name, network, loss, Schedule(steps, 2.5e-3))
    return network


def main(data: Path, folder: Path, steps: int) -> None:
    set_up_process()
    folder.mkdir(parents=True, exist_ok=True)
    pictures, test = Data(data, folder), load_coco(data / "farm/test.json")
    run = Run(pictures, fast_spec(pictures.labels), folder)
    stages.human(run)
    for size, count in (("all", sys.maxsize), ("500", 500), ("100", 100)):
        examples, errors = first_faces(pictures.animals, count), {}
        sampler = FaceSampler(run.spec, examples, run.spec.skeleton.names, pictures.scenes)
        for method in METHODS:
            network = trained(run, f"{size}-{method}", method, sampler, steps)
            model = quick_model(run.spec, build_finder(run.spec), network)
            errors[method] = located(model, test).errors
            print(
                f"{size} faces, {method:15} test {failure(errors[method])}, "
                f"less no-warp {failure(errors[method], errors['no-warp'])}; "
                f"val {failure(located(model, pictures.validation).errors)}",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 200)
