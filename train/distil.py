"""The last stages: the fast networks go on learning from labels, and from the accurate ones too.

Most of a batch is fresh views. The rest are lessons: views from the bank under new light, on which
the fast network must also give the accurate one's heat maps and features.
"""

from typing import Generic

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from barnface.nets.dino import TOKEN_WIDTH
from barnface.nets.face import FaceNet
from barnface.nets.finder import Finder
from barnface.nets.pixels import channels_first
from barnface.nets.pyramid import normalise
from barnface.nets.weights import build_finder
from barnface.train import teacher
from barnface.train.augment import random_light
from barnface.train.face_batches import FaceBatch
from barnface.train.finder_batches import FinderBatch
from barnface.train.loop import Schedule
from barnface.train.losses import Terms, face_loss, finder_loss
from barnface.train.run import Network, Run
from barnface.train.speed import in_quick_type, prepare
from barnface.train.teaching import taught

_HEADS, _OTHERS, _FACE_LESSONS = 21, 5, 10  # in a batch
_VIEWS, _FINDER_LESSONS = 10, 4


class Student(nn.Module, Generic[Network]):
    """A fast network, and two layers that only translate its features into its teacher's."""

    def __init__(self, run: Run, network: Network, deep_channels: int) -> None:
        super().__init__()
        self.network = network
        self.to_features = nn.Conv2d(run.spec.width, run.teacher_spec.width, 1)
        self.to_tokens = nn.Conv2d(deep_channels, TOKEN_WIDTH, 1)

    def feature_terms(self, own: Tensor, deep: Tensor, theirs: Tensor, tokens: Tensor) -> Terms:
        """The pyramid learns the teacher's features, and the trunk DINOv2's last tokens."""
        with in_quick_type():
            own, deep = self.to_features(own), self.to_tokens(deep)
        pooled = F.adaptive_avg_pool2d(tokens[:, -TOKEN_WIDTH:].float(), deep.shape[-1])
        return {"features": 3 * _unlike(own, theirs), "tokens": 3 * _unlike(deep, pooled)}


def distil_face(run: Run) -> None:
    """The warp stays as it is, because the accurate model shares it."""
    run.begin("distil-face")
    network, master = run.face_net_after("joint"), teacher.teacher_face_net(run).keypoints
    keypoints, warp = network.keypoints, network.warp.requires_grad_(False)
    student = Student(run, network, keypoints.pyramid.deep_channels)
    sampler, bank = run.face_sampler(run.spec, taught=taught(run)), teacher.face_bank(run)
    prepare(master).eval()

    def loss(rng: Generator) -> Terms:
        fresh = sampler.batch(rng, _HEADS, _OTHERS)
        tokens, (offsets, pixels, *labels) = bank.draw(rng, _FACE_LESSONS)
        lessons = slice(_FACE_LESSONS)
        with torch.no_grad():
            image = normalise(channels_first(fresh.pixels))
            offsets = torch.cat([offsets, warp.eval()(image)])
            warped = network.warped(image, offsets[_FACE_LESSONS:])
            theirs = teacher.read_tokens(master, tokens)
            heat = master.vote(*theirs).heat.log_softmax(-1)
        features, deep = keypoints.pyramid(torch.cat([_relit(rng, pixels), warped]))
        votes = keypoints.vote(features, deep)
        batch = FaceBatch(*map(torch.cat, zip((pixels, *labels), fresh, strict=True)))
        apart = F.kl_div(
            votes.heat[lessons].log_softmax(-1), heat, reduction="none", log_target=True
        )
        return (
            face_loss(network, votes, offsets, batch)
            | student.feature_terms(features[lessons], deep[lessons], theirs[0], tokens)
            | {"maps": 0.5 * (apart.sum(2).mean(1) * (batch.face[lessons] != 0)).mean()}
        )

    run.fit("distil-face", student, loss, Schedule(12_000, 2e-3, falling=0.75))


def distil_finder(run: Run) -> None:
    run.begin("distil-finder")
    network, master = run.finder_after("finder"), teacher.teacher_finder(run)
    student = Student(run, network, network.pyramid.deep_channels)
    sampler, bank = run.finder_sampler(taught(run)), teacher.finder_bank(run)
    prepare(master).eval()

    def loss(rng: Generator) -> Terms:
        fresh = sampler.batch(rng, _VIEWS)
        tokens, (pixels, *labels) = bank.draw(rng, _FINDER_LESSONS)
        lessons = slice(_FINDER_LESSONS)
        with torch.no_grad():
            theirs = teacher.read_tokens(master, tokens)[0]
            chance = master.maps(theirs)[0].sigmoid()
        image = torch.cat([_relit(rng, pixels), normalise(channels_first(fresh.pixels))])
        features, deep = network.pyramid(image)
        maps = network.maps(features)
        batch = FinderBatch(*map(torch.cat, zip((pixels, *labels), fresh, strict=True)))
        apart = (maps[0][lessons].sigmoid() - chance).square().sum((1, 2, 3))
        terms = student.feature_terms(features[lessons], deep[lessons], theirs, tokens)
        return (
            finder_loss(maps, batch)
            | {name: term / 2 for name, term in terms.items()}
            | {"maps": 0.3 * apart.mean()}
        )

    run.fit("distil-finder", student, loss, Schedule(6_000, 2e-3, falling=0.75))


def distilled(run: Run) -> tuple[Finder, FaceNet]:
    finder, face_net = build_finder(run.spec), FaceNet(run.spec)
    channels = finder.pyramid.deep_channels
    run.loaded(Student(run, finder, channels), "distil-finder")
    run.loaded(Student(run, face_net, channels), "distil-face")
    return finder, face_net


def _relit(rng: Generator, pixels: Tensor) -> Tensor:
    lit = [random_light(rng, each) if rng.random() < 0.6 else each for each in pixels.numpy()]
    return normalise(channels_first(torch.from_numpy(np.stack(lit))))


def _unlike(own: Tensor, theirs: Tensor) -> Tensor:
    """One less the cosine at each cell of (B, C, h, w) maps, beyond what all cells share."""
    theirs = theirs - theirs.mean((0, 2, 3), keepdim=True)
    return 1 - F.cosine_similarity(own.float(), theirs).mean()
