"""Runs a network's trunk and pyramid in fp16. Grids, softmax and coordinates stay in fp32."""

import torch
from torch import Tensor, nn


class _InHalf(nn.Module):
    def __init__(self, pyramid: nn.Module) -> None:
        super().__init__()
        for layer in pyramid.modules():
            if isinstance(layer, nn.BatchNorm2d):
                _absorb_statistics(layer)
        self.pyramid = pyramid.half()

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features, deep = self.pyramid(image.half())
        return features.float(), deep.float()


def halve_convolutions(network: nn.Module) -> None:
    """In place, on a network in evaluation mode."""
    for owner in list(network.modules()):
        if isinstance(pyramid := getattr(owner, "pyramid", None), nn.Module):
            owner.pyramid = _InHalf(pyramid)


@torch.no_grad()
def _absorb_statistics(norm: nn.BatchNorm2d) -> None:
    """Move the mean and variance into the scale and shift: fp16 cannot hold a tiny variance."""
    assert norm.running_mean is not None
    assert norm.running_var is not None
    norm.weight.div_((norm.running_var + norm.eps).sqrt())
    norm.bias.sub_(norm.running_mean * norm.weight)
    norm.running_mean.zero_()
    norm.running_var.fill_(1 - norm.eps)
