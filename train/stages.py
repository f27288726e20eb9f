"""The first stages: the published warp-plus-detector method, and a finder, from labels alone."""

import torch
from numpy.random import Generator

from barnface.nets.face import FaceNet
from barnface.nets.pixels import channels_first
from barnface.nets.pyramid import normalise
from barnface.nets.spline import CONTROLS
from barnface.nets.weights import build_finder
from barnface.train.face_batches import FaceBatch, FaceSampler
from barnface.train.loop import Schedule
from barnface.train.losses import Terms, face_loss, finder_loss, warp_loss
from barnface.train.run import Run
from barnface.train.warp_targets import HumanTargets, WarpTargets

_VIEWS, _HEADS, _OTHERS = 16, 32, 5  # in a batch
_PLACING = ("heat", "votes", "chain", "points")


def finder(run: Run) -> None:
    run.begin("finder")
    network, sampler = build_finder(run.spec, run.pretrained), run.finder_sampler()

    def loss(rng: Generator) -> Terms:
        batch = sampler.batch(rng, _VIEWS)
        return finder_loss(network(channels_first(batch.pixels)), batch)

    run.fit("finder", network, loss, Schedule(7_000, 2.5e-3))


def human(run: Run) -> None:
    """The keypoint network alone, on human faces."""
    run.begin("human")
    network, data = FaceNet(run.spec, run.pretrained), run.data
    sampler = FaceSampler(run.spec, data.humans, data.human_labels.skeleton.names, data.scenes)

    def loss(rng: Generator) -> Terms:
        terms = plain_loss(network, sampler.batch(rng, _HEADS, 0))
        return {name: term for name, term in terms.items() if name in _PLACING}

    run.fit("human", network, loss, Schedule(400, 2e-3, floor=0.3))


def warp(run: Run) -> None:
    """The warp network alone, towards its targets."""
    network, sampler = run.face_net_after("human"), run.face_sampler(run.spec, mined=False)
    targets = HumanTargets(network.spline, run.spec.skeleton, run.data.human_labels)
    fit_warp(run, "warp", network, sampler, targets, 1_500)


def fit_warp(
    run: Run, stage: str, network: FaceNet, sampler: FaceSampler, targets: WarpTargets, steps: int
) -> None:
    def loss(rng: Generator) -> Terms:
        batch = sampler.batch(rng, _HEADS, 0)
        offsets = network.warp(normalise(channels_first(batch.pixels)))
        return {"warp": warp_loss(network.spline, offsets, *targets(batch.points, batch.placed))}

    run.fit(stage, network, loss, Schedule(steps, 3e-3))


def animal(run: Run) -> None:
    """Both networks on animals, each by its own loss, which spares the dearest gradients."""
    _fine_tune(run, "animal", "warp", Schedule(7_500, 2.5e-3, floor=0.25), joint=False)


def joint(run: Run) -> None:
    """The keypoints' loss reaches the warp too, and the finder's mistakes are the negatives."""
    _fine_tune(run, "joint", "animal", Schedule(2_600, 6e-4, falling=0.95), joint=True)


def plain_loss(network: FaceNet, batch: FaceBatch) -> Terms:
    """The keypoint network's loss with no warp before it."""
    votes = network.keypoints(normalise(channels_first(batch.pixels)))
    return face_loss(network, votes, torch.zeros(len(batch.pixels), CONTROLS, 2), batch)


def warped_loss(
    network: FaceNet, batch: FaceBatch, targets: WarpTargets | None, joint: bool
) -> Terms:
    """The face network's whole loss. With no `targets` it has no warp loss."""
    image = normalise(channels_first(batch.pixels))
    offsets = network.warp(image)
    used = offsets if joint else offsets.detach()
    terms = face_loss(network, network.keypoints(network.warped(image, used)), used, batch)
    if targets:
        terms["warp"] = warp_loss(network.spline, offsets, *targets(batch.points, batch.placed))
    return terms


def _fine_tune(run: Run, stage: str, after: str, schedule: Schedule, joint: bool) -> None:
    network, sampler = run.face_net_after(after), run.face_sampler(run.spec, mined=joint)
    targets = HumanTargets(network.spline, run.spec.skeleton, run.data.human_labels)

    def loss(rng: Generator) -> Terms:
        return warped_loss(network, sampler.batch(rng, _HEADS, _OTHERS), targets, joint)

    run.fit(stage, network, loss, schedule)
