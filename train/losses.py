"""The losses of both networks, each as named terms that are summed."""

import torch
import torch.nn.functional as F
from torch import Tensor

from barnface.nets.face import FaceNet
from barnface.nets.keypoints import Votes
from barnface.nets.latent import Step
from barnface.nets.spline import Spline
from barnface.train.face_batches import FaceBatch
from barnface.train.finder_batches import FinderBatch

Terms = dict[str, Tensor]

_VOTERS = 6  # how many of the cells nearest a label learn to vote for it
_HIDDEN_WEIGHT = 0.15


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / weight.sum().clamp(min=1)


def _yes_or_no(logits: Tensor, truth: Tensor) -> Tensor:
    loss = F.binary_cross_entropy_with_logits(logits, truth.clamp(0.01, 0.99), reduction="none")
    return _mean(loss, truth >= 0)


def _smooth_length(vectors: Tensor) -> Tensor:
    """Smooth L1 of (..., 2) errors in box sides: quadratic only below the labels' own noise."""
    return (vectors.square().sum(-1) + 0.01**2).sqrt()


def warp_loss(spline: Spline, offsets: Tensor, target: Tensor, usable: Tensor) -> Tensor:
    """The mean squared difference of the two sampling grids."""
    return 100 * _mean(spline.displacement(offsets - target).square().mean((1, 2, 3)), usable)


def face_loss(network: FaceNet, votes: Votes, offsets: Tensor, batch: FaceBatch) -> Terms:
    """Every position is compared in the plain crop, so the spline never has to be inverted."""
    count, mirror_order = network.keypoints.count, network.keypoints.mirror_order
    points, box = network.unwarp(votes, offsets)
    size = (batch.box[:, 2:] - batch.box[:, :2])[:, None]
    # In a profile the hidden eye lies about behind the visible one: a weak target keeps it there.
    placed = batch.placed
    behind = (1 - placed) * placed[:, mirror_order] * (batch.visible == 0)
    truth = torch.where(placed[..., None] > 0, batch.points, batch.points[:, mirror_order])
    weight = placed + _HIDDEN_WEIGHT * behind

    fixed = offsets.detach()
    if votes.chain:
        # Near a point, the spline is close to a plain shift.
        goal = (votes.points[:, :count] + truth - points).detach()
        placing = {"chain": 10 * _mean(_chain_error(votes.chain, goal, size), weight)}
    else:
        placing = _voting_terms(network, votes, fixed, truth, size, weight)

    # Student's t with four degrees of freedom: a few wild errors must not widen every estimate.
    squared = (points.detach() - truth).square().sum(-1) / (2 * votes.log_spread).exp()
    spread = 2 * votes.log_spread + 3 * torch.log1p(squared / 4)
    box_error = ((box - batch.box).abs() / size[:, 0].repeat(1, 2)).mean(1)
    species = F.cross_entropy(votes.species, batch.species, ignore_index=-1, label_smoothing=0.05)
    return placing | {
        "points": 10 * _mean(_smooth_length((points - truth) / size), weight),
        "box": 8 * _mean(box_error, batch.face != 0),
        "spread": 0.1 * _mean(spread, placed),
        "visible": _yes_or_no(votes.visible, batch.visible),
        "face": 1.5 * _yes_or_no(votes.face, batch.face),
        "species": 0.25 * species,
    }


def _voting_terms(
    network: FaceNet, votes: Votes, offsets: Tensor, truth: Tensor, size: Tensor, weight: Tensor
) -> Terms:
    """The cells nearest a label learn to be sure, and to point at it."""
    spline, count = network.spline, network.keypoints.count
    cells = spline(offsets, network.keypoints.cells.T[None])
    distance, voters = torch.cdist(truth, cells).topk(_VOTERS, largest=False)
    share = (-0.5 * (distance / (0.6 * network.keypoints.cell_size)).square()).softmax(-1)
    heat = -(votes.heat[:, :count].log_softmax(-1).gather(2, voters) * share).sum(-1)
    cast = votes.votes[:, :count].gather(3, voters[:, :, None].expand(-1, -1, 2, -1)).mT
    cast = spline(offsets, cast.flatten(1, 2)).unflatten(1, (count, _VOTERS))
    error = _smooth_length((cast - truth[:, :, None]) / size[:, None])
    return {"heat": _mean(heat, weight), "votes": 15 * _mean((error * share).sum(-1), weight)}


def _chain_error(chain: list[Step], goal: Tensor, size: Tensor) -> Tensor:
    """(B, K). Only the end of the chain is labelled, so its other steps weigh a tenth."""
    errors = [
        _smooth_length((step.points - goal) / size)
        + 0.1
        * (
            step.heat.softmax(-1)
            * _smooth_length((step.votes.mT - goal[:, :, None]) / size[:, None])
        ).sum(-1)
        for step in chain
    ]
    return errors[-1] + 0.1 * sum(errors[:-1])


def finder_loss(maps: tuple[Tensor, Tensor, Tensor], batch: FinderBatch) -> Terms:
    """A focal loss on the centres, and generalised IoU on the boxes of the cells round them."""
    logits, distances, species = maps
    logits, heads = logits[:, 0], batch.weight.sum().clamp(min=1)
    chance = logits.sigmoid()
    missed = -F.logsigmoid(logits) * (1 - chance).square() * _peaked(batch)
    false = -F.logsigmoid(-logits) * chance.square() * (1 - batch.heat) ** 4 * batch.counted

    def area(sides: Tensor) -> Tensor:
        return (sides[..., 0] + sides[..., 2]) * (sides[..., 1] + sides[..., 3])

    predicted, truth = distances.permute(0, 2, 3, 1), batch.distances
    shared, hull = area(torch.minimum(predicted, truth)), area(torch.maximum(predicted, truth))
    union = area(predicted) + area(truth) - shared
    wrong_species = F.cross_entropy(species, batch.species, reduction="none", label_smoothing=0.05)
    return {
        "centre": (missed + false).sum() / heads,
        "box": 2.5 * _mean(1 - shared / union + (hull - union) / hull, batch.weight),
        "species": 0.25 * _mean(wrong_species, batch.weight),
    }


def _peaked(batch: FinderBatch) -> Tensor:
    """The cells that count as a centre: which of the middle few is the very one is label noise."""
    return (batch.heat > 0.7) * batch.heat**4
