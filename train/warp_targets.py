"""What the warp should be: the spline that takes a standard face of like pose to the animal's."""

import math
from abc import ABC, abstractmethod

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from barnface.labels import Labels
from barnface.nets.spline import CONTROLS, Spline, square_grid
from barnface.skeleton import Skeleton

HUMAN_POINTS = ("left_eye", "right_eye", "nose", "left_mouth", "right_mouth")
NEIGHBOURS = 5

_MIRROR = [1, 0, 2, 4, 3]
# An exact spline through a horse's five points folds the picture. These two make it a gentle one.
_BENDING, _PULL_TO_IDENTITY = 0.5, 0.05
_EDGE = 0.93  # how far out in the warped crop a labelled point may be pushed
_CLUSTERS, _LEAST_POINTS, _UNSHARED = 24, 5, 0.15


def _angle(first: Tensor, second: Tensor) -> Tensor:
    """The signed angle between vectors, (..., 2) each."""
    return (torch.view_as_complex(second) * torch.view_as_complex(first).conj()).angle()


def pose_angles(points: Tensor) -> Tensor:
    """(N, 5, 2) points to three measures of pose in radians: by both eyes, the left, the right."""
    left_eye, right_eye, nose, left_mouth, right_mouth = points.unbind(1)
    down = torch.tensor([0.0, 1.0]).expand_as(nose).contiguous()
    return torch.stack(
        [
            _angle(down, nose - (left_eye + right_eye) / 2),
            _angle(left_eye - nose, left_mouth - nose),
            _angle(right_eye - nose, right_mouth - nose),
        ],
        1,
    )


class WarpTargets(ABC):
    def __init__(self, spline: Spline) -> None:
        self.spline = spline
        self.stiffness = _BENDING * spline.bending + _PULL_TO_IDENTITY * torch.eye(CONTROLS)
        self.inner = square_grid(torch.linspace(-_EDGE, _EDGE, 25))

    @abstractmethod
    def standards(self, points: Tensor, placed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """N standard faces for each, (B, N, K, 2); which of their points count; who has any."""

    def __call__(self, points: Tensor, placed: Tensor) -> tuple[Tensor, Tensor]:
        """(B, K, 2) labels, and 1 where placed, to (B, 25, 2) offsets and which faces have them."""
        standards, counted, usable = self.standards(points, placed)
        basis = self.spline.basis(standards) * counted[..., None]
        fitted = torch.linalg.solve(
            basis.mT @ basis + self.stiffness, basis.mT @ (points[:, None] - standards)
        )
        # The squared difference from several grids is, but for a constant, that from their mean.
        offsets = fitted.mean(1) * usable[:, None, None]
        for _ in range(4):
            offsets[self._pushes_out(offsets, points, placed)] /= 2
        offsets[self._pushes_out(offsets, points, placed)] = 0
        return offsets, usable

    def _pushes_out(self, offsets: Tensor, points: Tensor, placed: Tensor) -> Tensor:
        """Which warps leave a label further from their inner square than its lattice explains."""
        distance = torch.cdist(points, self.spline(offsets, self.inner[None])).amin(2)
        return (distance * placed).amax(1) > 1 - _EDGE


class HumanTargets(WarpTargets):
    """The published target: the five humans nearest in pose."""

    def __init__(self, spline: Spline, skeleton: Skeleton, humans: Labels) -> None:
        super().__init__(spline)
        self.slots = [skeleton.names.index(name) for name in HUMAN_POINTS]
        order = [humans.skeleton.names.index(name) for name in HUMAN_POINTS]
        shapes = np.concatenate([each.points[:, order] for each in humans.pictures])
        self.shapes = torch.tensor(np.concatenate([shapes, shapes[:, _MIRROR] * (-1, 1)])).float()
        self.angles = pose_angles(self.shapes).T.contiguous()

    def neighbours(self, five: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """For (B, 5, 2) points: the (B, 5, 5, 2) humans nearest in pose, and who has a pose."""
        measurable = torch.stack(
            [seen[:, at].all(1) for at in ([0, 1, 2], [0, 2, 3], [1, 2, 4])], 1
        )
        measure = measurable.int().argmax(1)
        apart = self.angles[measure] - pose_angles(five).gather(1, measure[:, None])
        apart = ((apart + math.pi) % math.tau - math.pi).abs()
        nearest = apart.topk(NEIGHBOURS, largest=False).indices
        return self.shapes[nearest], measurable.any(1) & ~_in_line(five, seen)

    def standards(self, points: Tensor, placed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        five, seen = points[:, self.slots], placed[:, None, self.slots]
        humans, usable = self.neighbours(five, seen[:, 0] > 0)
        standards = points[:, None].repeat(1, NEIGHBOURS, 1, 1)
        counted = torch.zeros_like(placed[:, None])
        standards[:, :, self.slots] = _align(humans, five[:, None], seen)
        counted[:, :, self.slots] = seen
        return standards, counted, usable


class ClusterTargets(WarpTargets):
    """The mean shapes of the nearest clusters of the animals' own (N, K, 2) points in crops.

    They are not aligned to the face, so the warp also learns to undo a crop's loose framing.
    """

    def __init__(self, spline: Spline, points: Tensor, placed: Tensor) -> None:
        super().__init__(spline)
        whole = placed.sum(1) >= _LEAST_POINTS
        points, placed = points[whole], placed[whole]
        self.shapes, self.shown = points[:_CLUSTERS], placed[:_CLUSTERS]
        for _ in range(10):  # k-means, with missing points
            members = F.one_hot(
                self._distances(points, placed).argmin(1), len(self.shapes)
            ).T.float()
            counts = members @ placed
            self.shapes = (
                torch.einsum("cn,nkx->ckx", members, points) / counts.clamp(min=1)[..., None]
            )
            self.shown = counts / members.sum(1, keepdim=True).clamp(min=1)

    def _distances(self, points: Tensor, placed: Tensor) -> Tensor:
        """(B, clusters). A point that only one of the two shows counts as a fixed distance."""
        apart = (points[:, None] - self.shapes).square().sum(-1)
        both = placed[:, None] * self.shown
        return (both * apart + _UNSHARED * (placed[:, None] + self.shown - 2 * both)).sum(-1)

    def standards(self, points: Tensor, placed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        nearest = self._distances(points, placed).topk(2, largest=False).indices
        counted = placed[:, None] * (self.shown[nearest] > 0.3)
        return self.shapes[nearest], counted, placed.sum(1) >= 3


def _centred(points: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """(..., N, 2) points as weighted complex numbers about their mean, and that mean."""
    numbers = torch.view_as_complex(points.contiguous())
    mean = (numbers * weight).sum(-1, keepdim=True) / weight.sum(-1, keepdim=True).clamp(min=1)
    return (numbers - mean) * weight, mean


def _align(humans: Tensor, animal: Tensor, weight: Tensor) -> Tensor:
    """Move, turn and scale humans onto the animal, so that the warp changes shape, not framing."""
    source, _ = _centred(humans, weight)
    target, mean = _centred(animal, weight)
    turn = torch.sgn((target * source.conj()).sum(-1, keepdim=True))
    scale = target.norm(dim=-1, keepdim=True) / source.norm(dim=-1, keepdim=True).clamp(min=1e-6)
    return torch.view_as_real(source * turn * scale + mean)


def _in_line(points: Tensor, seen: Tensor) -> Tensor:
    spread = torch.linalg.svdvals(torch.view_as_real(_centred(points, seen.float())[0]))
    return spread[:, 1] <= 0.08 * spread[:, 0]
