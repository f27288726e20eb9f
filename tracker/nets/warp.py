"""The warp network: from a crop to the offsets of the spline's control points."""

import math

import torch.nn.functional as F
from torch import Tensor, nn

from barnface.nets.pyramid import conv_block
from barnface.nets.spline import CONTROLS

_SIDE = 128  # a larger crop is shrunk to about this, so that models can share one warp


class Warp(nn.Module):
    def __init__(self, side: int) -> None:
        super().__init__()
        self.shrink = max(1, side // _SIDE)
        offsets = nn.Linear(96, CONTROLS * 2)
        nn.init.zeros_(offsets.weight)  # training starts from no warp at all
        nn.init.zeros_(offsets.bias)
        self.layers = nn.Sequential(
            nn.Conv2d(3, 16, 4, stride=4, bias=False),
            nn.BatchNorm2d(16),
            nn.ReLU(inplace=True),
            conv_block(16, 16, 3, stride=2),
            conv_block(16, 32, 3, stride=2),
            conv_block(32, 48, 3, stride=2),
            nn.Flatten(),
            nn.Linear(48 * math.ceil(side // self.shrink / 32) ** 2, 96),
            nn.ReLU(inplace=True),
            offsets,
        )

    def forward(self, image: Tensor) -> Tensor:
        """(B, 3, side, side) normalised to (B, 25, 2) offsets, in the spline's units."""
        if self.shrink > 1:
            image = F.avg_pool2d(image, self.shrink)
        return self.layers(image).float().reshape(-1, CONTROLS, 2) * 0.1
