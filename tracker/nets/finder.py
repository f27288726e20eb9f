"""The finder: a heat map of head centres, with a box and a species at every cell."""

import torch
from torch import Tensor, nn

from barnface.nets.pyramid import STRIDE, normalise
from barnface.nets.trunks import build_pyramid

_TYPICAL_HALF_SIDE = 24.0


class Finder(nn.Module):
    def __init__(self, trunk: str, width: int, species: int, pretrained: bool = False) -> None:
        super().__init__()
        self.pyramid = build_pyramid(trunk, width, STRIDE, pretrained)
        self.head = nn.Conv2d(width, 5 + species, 1)
        nn.init.normal_(self.head.weight, std=0.01)
        assert self.head.bias is not None
        with torch.no_grad():
            self.head.bias.zero_()[0] = -4.0  # nearly every cell is background

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(B, 3, H, W) RGB from 0 to 255, H and W multiples of 32, to three maps at stride 8.

        They are the logit of a head's centre (1 channel), the pixels from the cell's centre to the
        head's left, top, right and bottom (4), and the logits of the species.
        """
        return self.maps(self.pyramid(normalise(pixels))[0])

    def maps(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        maps = self.head(features)
        return maps[:, :1], maps[:, 1:5].clamp(max=4.0).exp() * _TYPICAL_HALF_SIDE, maps[:, 5:]
