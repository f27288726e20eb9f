"""The latent-landmark head (Singh, Hoiem and Forsyth, 2016), for points with no look of their own.

Each step may attend to any distinctive spot and point from there. The next step is told where.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from barnface.nets.pyramid import conv_block
from barnface.nets.spline import square_grid

_OFFSET_SIDE, _REACH = 5, 3.0  # a cell points through a 5x5 grid that reaches 3 cells each way
_BUMP = 1.5  # cells: the standard deviation of the mark that one step leaves for the next


class Step(NamedTuple):
    """For B crops, K keypoints and N cells."""

    heat: Tensor  # (B, K, N) logits of each cell's confidence
    votes: Tensor  # (B, K, 2, N) where each cell puts each point
    points: Tensor  # (B, K, 2)


class LatentChain(nn.Module):
    offsets: Tensor

    def __init__(self, steps: int, width: int, points: int, cell_size: float) -> None:
        super().__init__()
        self.count, self.bump = points, _BUMP * cell_size
        offsets = square_grid(torch.linspace(-_REACH, _REACH, _OFFSET_SIDE)) * cell_size
        self.register_buffer("offsets", offsets.T.contiguous(), persistent=False)
        self.steps = nn.ModuleList(
            nn.Sequential(
                conv_block(width + (points if step else 0), width),
                conv_block(width, width, 3, groups=width),
                nn.Conv2d(width, points * (1 + _OFFSET_SIDE**2), 1),
            )
            for step in range(steps)
        )

    def forward(self, features: Tensor, cells: Tensor) -> list[Step]:
        """`features` is (B, width, h, w), and `cells` the (2, h * w) positions of its cells."""
        chain, inputs = [], features
        for layers in self.steps:
            logits = layers(inputs).flatten(2).unflatten(1, (self.count, -1))
            heat, votes = logits[:, :, 0], cells + self.offsets @ logits[:, :, 1:].softmax(2)
            points = votes @ heat.softmax(-1).unsqueeze(-1)
            chain.append(Step(heat, votes, points.squeeze(-1)))
            bumps = (-0.5 * ((cells - points) / self.bump).square().sum(2)).exp()
            inputs = torch.cat([features, bumps.unflatten(2, features.shape[2:])], 1)
        return chain
