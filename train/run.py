"""What the stages of one training run share: the data, the specs and a folder of checkpoints."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from zlib import crc32

import cv2
import torch
from numpy.random import Generator
from torch import nn

from barnface.labels import Labels
from barnface.model.spec import DEFAULT_TRUNK, DINO_TRUNK, Spec
from barnface.nets.face import FaceNet
from barnface.nets.finder import Finder
from barnface.nets.weights import build_finder
from barnface.train.data import Data
from barnface.train.example import Example
from barnface.train.face_batches import FaceSampler, Region
from barnface.train.finder_batches import FinderSampler
from barnface.train.loop import Schedule, fit, load_weights
from barnface.train.losses import Terms
from barnface.train.mining import finder_mistakes
from barnface.train.speed import prepare

log = logging.getLogger(__name__)

Network = TypeVar("Network", bound=nn.Module)
_PASTED, _TAUGHT = 0.25, 0.1  # shares of the heads in a batch


def set_up_process(threads: int = 1) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("barnface").setLevel(logging.INFO)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)


def fast_spec(labels: Labels, trunk: str = DEFAULT_TRUNK, latent_steps: int = 0) -> Spec:
    return Spec(
        name="fast",
        skeleton=labels.skeleton,
        species=labels.species,
        trunk=trunk,
        crop_stretch=1,
        latent_steps=latent_steps,
    )


@dataclass(frozen=True)
class Run:
    data: Data
    spec: Spec  # of the fast model
    folder: Path
    seed: int = 0
    length: float = 1.0  # scales every stage's steps
    pretrained: bool = True

    @property
    def teacher_spec(self) -> Spec:
        changes = {"name": "accurate", "trunk": DINO_TRUNK, "width": 128}
        return self.spec.model_copy(update=changes | {"crop_side": 2 * self.spec.crop_side})

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.length))

    def seed_of(self, stage: str) -> int:
        return crc32(f"{self.seed} {stage}".encode())

    def begin(self, stage: str) -> None:
        """Make the new layers of a stage start the same each time."""
        torch.manual_seed(self.seed_of(stage))

    def fit(
        self, stage: str, network: nn.Module, loss: Callable[[Generator], Terms], schedule: Schedule
    ) -> None:
        prepare(network)
        schedule = replace(schedule, steps=self.scaled(schedule.steps))
        fit(network, loss, schedule, self.folder / f"{stage}.pt", self.seed_of(stage))

    def loaded(self, network: Network, stage: str) -> Network:
        load_weights(network, self.folder / f"{stage}.pt")
        return network

    def finder_after(self, stage: str) -> Finder:
        return self.loaded(build_finder(self.spec), stage)

    def face_net_after(self, stage: str) -> FaceNet:
        return self.loaded(FaceNet(self.spec), stage)

    def face_sampler(
        self, spec: Spec, mined: bool = True, taught: Sequence[Example] = ()
    ) -> FaceSampler:
        data, mistakes = self.data, self._mistakes if mined else ()
        extras = [(data.pastes, _PASTED), (list(taught), _TAUGHT)]
        return FaceSampler(spec, data.animals, spec.skeleton.names, data.scenes, mistakes, extras)

    def finder_sampler(self, taught: Sequence[Example] = ()) -> FinderSampler:
        extras = [(self.data.pastes, _PASTED), (list(taught), _TAUGHT)]
        return FinderSampler(self.data.animals, self.data.scenes, extras)

    @cached_property
    def _mistakes(self) -> list[Region]:
        kept, finder = self.folder / "mistakes.npy", self.finder_after("finder")
        mistakes = finder_mistakes(self.spec, finder, self.data.animals, self.data.scenes, kept)
        log.info("%d negatives from the finder's mistakes", len(mistakes))
        return mistakes
