"""Warp plus detector: one graph from a head's crop to its points in that same crop."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from barnface.model.spec import Spec
from barnface.nets.keypoints import Keypoints, Votes
from barnface.nets.pyramid import normalise
from barnface.nets.spline import Spline
from barnface.nets.warp import Warp


class FaceNet(nn.Module):
    def __init__(self, spec: Spec, pretrained: bool = False) -> None:
        super().__init__()
        self.warp = Warp(spec.crop_side)
        self.spline = Spline(spec.crop_side)
        self.keypoints = Keypoints(spec, pretrained)

    def warped(self, image: Tensor, offsets: Tensor) -> Tensor:
        """A normalised crop, warped by (B, 25, 2) offsets."""
        warped = F.grid_sample(image, self.spline.grid(offsets), align_corners=False)
        return warped.contiguous(memory_format=torch.channels_last)

    def unwarp(self, votes: Votes, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """The (B, K, 2) points and (B, 4) box in the plain crop."""
        plain = self.spline(offsets, votes.points)
        box = torch.stack([plain[:, -4, 0], plain[:, -3, 1], plain[:, -2, 0], plain[:, -1, 1]], 1)
        return plain[:, : self.keypoints.count], box

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
        """(B, 3, side, side) RGB from 0 to 255 to the fields of `model.backend.FaceOutputs`."""
        image = normalise(pixels)
        offsets = self.warp(image)
        votes = self.keypoints(self.warped(image, offsets))
        points, box = self.unwarp(votes, offsets)
        return (
            points,
            votes.visible.sigmoid(),
            votes.log_spread.exp(),
            box,
            votes.face.sigmoid(),
            votes.species.softmax(-1),
        )
