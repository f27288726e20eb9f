"""Lets a network take pictures as they are stored, so that no host code has to convert them."""

from torch import Tensor, nn


def channels_first(pixels: Tensor) -> Tensor:
    """(B, H, W, 3) of any type to (B, 3, H, W) in single precision."""
    return pixels.permute(0, 3, 1, 2).float()


class FromPixels(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network(channels_first(pixels)))
