"""The stages of training. Each keeps one checkpoint in the run's folder, and resumes from it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from numpy.random import Generator

from barnface.geometry import Array
from barnface.model.spec import Spec, save_spec
from barnface.nets.face import FaceNet
from barnface.nets.finder import Finder
from barnface.nets.pixels import channels_first
from barnface.nets.pyramid import normalise
from barnface.nets.spline import CONTROLS
from barnface.nets.weights import build_face_net, build_finder
from barnface.train.calibrate import calibrated
from barnface.train.data import Data
from barnface.train.export import export_model
from barnface.train.face_batches import FaceSampler, Region
from barnface.train.finder_batches import FinderSampler
from barnface.train.loop import Schedule, fit, load_weights
from barnface.train.losses import Terms, face_loss, finder_loss, warp_loss
from barnface.train.mining import finder_mistakes
from barnface.train.speed import prepare
from barnface.train.warp_targets import WarpTargets

log = logging.getLogger(__name__)

SCHEDULES = {
    "finder": Schedule(7_000, 2.5e-3),
    "human": Schedule(400, 2e-3, floor=0.3),
    "warp": Schedule(1_500, 3e-3),
    "animal": Schedule(7_500, 2.5e-3, floor=0.25),
    "joint": Schedule(2_600, 6e-4, falling=0.95),
}
_VIEWS, _HEADS, _OTHERS = 24, 32, 5  # in a batch


@dataclass(frozen=True)
class Run:
    data: Data
    spec: Spec
    folder: Path
    seed: int = 0
    length: float = 1.0  # scales every stage's steps
    pretrained: bool = True

    def checkpoint(self, stage: str) -> Path:
        return self.folder / f"{stage}.pt"

    def finder(self) -> None:
        torch.manual_seed(self.seed)
        network = build_finder(self.spec, self.pretrained)
        sampler = FinderSampler(self.data.animals, self._scenes())

        def loss(rng: Generator) -> Terms:
            batch = sampler.batch(rng, _VIEWS)
            logits, distances, species = network(channels_first(batch.pixels))
            return finder_loss(logits, distances, species, batch)

        self._fit("finder", network, loss)

    def human(self) -> None:
        """The keypoint network alone, on human faces."""
        torch.manual_seed(self.seed)
        network = build_face_net(self.spec, self.pretrained)
        names = self.data.human_labels.skeleton.names
        sampler = FaceSampler(self.spec, self.data.humans, names, self.data.empty)

        def loss(rng: Generator) -> Terms:
            batch = sampler.batch(rng, _HEADS, 0)
            votes = network.keypoints(normalise(channels_first(batch.pixels)))
            unwarped = torch.zeros(_HEADS, CONTROLS, 2)
            terms = face_loss(network, votes, unwarped, batch, sampler.mirror_order)
            return {name: terms[name] for name in ("heat", "votes", "points")}

        self._fit("human", network, loss)

    def warp(self) -> None:
        """The warp network alone, towards the splines from pose-matched humans."""
        network, sampler = self._after("human"), self._animal_sampler()
        targets = WarpTargets(network.spline, self.spec.skeleton, self.data.human_labels)

        def loss(rng: Generator) -> Terms:
            batch = sampler.batch(rng, _HEADS, 0)
            offsets = network.warp(normalise(channels_first(batch.pixels)))
            return {
                "warp": warp_loss(network.spline, offsets, *targets(batch.points, batch.placed))
            }

        self._fit("warp", network, loss)

    def animal(self) -> None:
        """Both networks on animals, each by its own loss, which spares the dearest gradients."""
        self._fine_tune("animal", self._after("warp"), self._animal_sampler(), joint=False)

    def joint(self) -> None:
        """The keypoints' loss reaches the warp too, and the finder's mistakes are the negatives."""
        network = self._after("animal")
        mistakes = finder_mistakes(
            self.spec, self._finder(), network, self.data.animals, self._scenes()
        )
        log.info("%d negatives from the finder's mistakes", len(mistakes))
        self._fine_tune("joint", network, self._animal_sampler(mistakes), joint=True)

    def export(self) -> None:
        """Write the model folder, with its threshold and uncertainty calibrated."""
        folder = self.folder / "model"
        export_model(folder, self.spec, self._finder(), self._after("joint"))
        save_spec(calibrated(folder, self.data.validation), folder)

    def _fine_tune(self, stage: str, network: FaceNet, sampler: FaceSampler, joint: bool) -> None:
        targets = WarpTargets(network.spline, self.spec.skeleton, self.data.human_labels)

        def loss(rng: Generator) -> Terms:
            batch = sampler.batch(rng, _HEADS, 2 * _OTHERS if joint else _OTHERS)
            image = normalise(channels_first(batch.pixels))
            offsets = network.warp(image)
            used = offsets if joint else offsets.detach()
            terms = face_loss(network, network.vote(image, used), used, batch, sampler.mirror_order)
            terms["warp"] = warp_loss(network.spline, offsets, *targets(batch.points, batch.placed))
            return terms

        self._fit(stage, network, loss)

    def _fit(
        self, stage: str, network: torch.nn.Module, loss: Callable[[Generator], Terms]
    ) -> None:
        schedule = SCHEDULES[stage]
        schedule = replace(schedule, steps=max(1, round(schedule.steps * self.length)))
        prepare(network)
        seed = self.seed * len(SCHEDULES) + list(SCHEDULES).index(stage)
        fit(network, loss, schedule, self.checkpoint(stage), seed)

    def _finder(self) -> Finder:
        network = build_finder(self.spec)
        load_weights(network, self.checkpoint("finder"))
        return network

    def _after(self, stage: str) -> FaceNet:
        network = build_face_net(self.spec)
        load_weights(network, self.checkpoint(stage))
        return network

    def _scenes(self) -> list[Array]:
        """Pictures without livestock. People are the commonest other faces in a barn."""
        return self.data.empty + [
            each.image for each in self.data.humans[: len(self.data.empty) // 3]
        ]

    def _animal_sampler(self, mistakes: Sequence[Region] = ()) -> FaceSampler:
        names = self.spec.skeleton.names
        return FaceSampler(self.spec, self.data.animals, names, self._scenes(), mistakes)
