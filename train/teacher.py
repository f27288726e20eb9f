"""The stages that make the accurate model: a few layers on frozen DINOv2, behind the fast warp."""

import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from barnface.model.spec import Spec
from barnface.nets.face import FaceNet
from barnface.nets.finder import Finder
from barnface.nets.pixels import channels_first
from barnface.nets.pyramid import as_pixels, normalise
from barnface.nets.weights import build_finder
from barnface.train.bank import CHUNK, Bank, Views
from barnface.train.face_batches import FaceBatch
from barnface.train.finder_batches import FinderBatch
from barnface.train.loop import Schedule
from barnface.train.losses import Terms, face_loss, finder_loss
from barnface.train.run import Run

_FACE_VIEWS, _FINDER_VIEWS = 25_600, 20_000
_OTHERS = 5  # crops without a head, in a chunk


def face_bank(run: Run) -> Bank:
    return Bank(run.folder / "face-views")


def finder_bank(run: Run) -> Bank:
    return Bank(run.folder / "finder-views")


def face_views(run: Run) -> None:
    """A view's pixels are kept as the fast keypoint network would see them: warped, and halved."""
    network, sampler = _behind_the_warp(run, run.teacher_spec), run.face_sampler(run.teacher_spec)

    def make(rng: Generator) -> Views:
        batch = sampler.batch(rng, CHUNK - _OTHERS, _OTHERS)
        image = normalise(channels_first(batch.pixels))
        offsets = network.warp.eval()(image)
        warped = network.warped(image, offsets)
        return warped, [offsets, *batch._replace(pixels=as_pixels(F.avg_pool2d(warped, 2)))]

    face_bank(run).fill(run.scaled(_FACE_VIEWS // CHUNK), run.seed_of("face-views"), make)


def finder_views(run: Run) -> None:
    sampler = run.finder_sampler()

    def make(rng: Generator) -> Views:
        batch = sampler.batch(rng, CHUNK)
        return normalise(channels_first(batch.pixels)), batch

    finder_bank(run).fill(run.scaled(_FINDER_VIEWS // CHUNK), run.seed_of("finder-views"), make)


def accurate_face(run: Run) -> None:
    fit_on_tokens(run, "accurate-face", run.teacher_spec, steps=4_500)


def fit_on_tokens(run: Run, stage: str, spec: Spec, steps: int) -> FaceNet:
    run.begin(stage)
    network, bank = _behind_the_warp(run, spec), face_bank(run)

    def loss(rng: Generator) -> Terms:
        tokens, (offsets, *fields) = bank.draw(rng, 32)
        votes = network.keypoints.vote(*read_tokens(network.keypoints, _thinned(rng, tokens)))
        return face_loss(network, votes, offsets, FaceBatch(*fields))

    run.fit(stage, network, loss, Schedule(steps, 3e-3, falling=0.8))
    return network


def accurate_finder(run: Run) -> None:
    run.begin("accurate-finder")
    network, bank = build_finder(run.teacher_spec), finder_bank(run)

    def loss(rng: Generator) -> Terms:
        tokens, fields = bank.draw(rng, 24)
        features, _ = read_tokens(network, _thinned(rng, tokens))
        return finder_loss(network.maps(features), FinderBatch(*fields))

    run.fit("accurate-finder", network, loss, Schedule(4_000, 3e-3, falling=0.8))


def teacher_finder(run: Run) -> Finder:
    return run.loaded(build_finder(run.teacher_spec), "accurate-finder")


def teacher_face_net(run: Run) -> FaceNet:
    return run.loaded(FaceNet(run.teacher_spec), "accurate-face")


def trained(run: Run) -> tuple[Finder, FaceNet]:
    return teacher_finder(run), teacher_face_net(run)


def read_tokens(owner: torch.nn.Module, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """What the pyramid of a finder or keypoint network makes of stored tokens."""
    return owner.pyramid.read(tokens)  # type: ignore[union-attr, operator]


def _behind_the_warp(run: Run, spec: Spec) -> FaceNet:
    network = FaceNet(spec)
    network.warp.load_state_dict(run.face_net_after("joint").warp.state_dict())
    network.warp.requires_grad_(False)
    return network


def _thinned(rng: Generator, tokens: Tensor) -> Tensor:
    """Drop a tenth of each view's channels, since the same views come round many times."""
    kept = torch.from_numpy(rng.random(tokens.shape[:2]) > 0.1)
    return tokens.mul_((kept / 0.9).to(tokens.dtype)[..., None, None])
