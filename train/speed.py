"""Two changes that make a training step on a CPU much cheaper. Neither renames a weight."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from barnface.nets.pyramid import Pyramid


class _DepthwiseFunction(torch.autograd.Function):
    """oneDNN has no fast backward pass for wide depthwise kernels on small maps."""

    @staticmethod
    def forward(ctx: Any, image: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(image, weight)
        return F.conv2d(image, weight, padding=weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        image, weight = ctx.saved_tensors
        size, (height, width) = weight.shape[-1], image.shape[2:]
        to_image = F.conv2d(gradient, weight.flip(2, 3), padding=size // 2, groups=len(weight))
        padded = F.pad(image, [size // 2] * 4)
        taps = [
            (padded[:, :, y : y + height, x : x + width] * gradient).sum((0, 2, 3))
            for y in range(size)
            for x in range(size)
        ]
        return to_image, torch.stack(taps, 1).reshape(weight.shape)


class _Depthwise(nn.Conv2d):
    def forward(self, image: Tensor) -> Tensor:
        return _DepthwiseFunction.apply(image, self.weight)


def prepare(network: nn.Module) -> None:
    """Put a network into training mode, in its quickest form."""
    network.train().to(memory_format=torch.channels_last)
    for layer in network.modules():
        if isinstance(layer, Pyramid):
            _freeze_stem(layer)
        elif isinstance(layer, nn.Conv2d) and _is_wide_depthwise(layer):
            layer.__class__ = _Depthwise


def _is_wide_depthwise(layer: nn.Conv2d) -> bool:
    shape = (layer.kernel_size, layer.stride, layer.padding, layer.groups)
    return shape == ((5, 5), (1, 1), (2, 2), layer.out_channels) and layer.bias is None


def _freeze_stem(pyramid: Pyramid) -> None:
    """Fix the trunk's layers up to stride 4: few weights, but a third of a step's time."""
    last: Any = pyramid.trunk.feature_info.info[-4]["module"]  # type: ignore[union-attr, index]
    for name, layer in pyramid.trunk.named_modules():
        if name and not last.startswith(name + "."):
            layer.eval().requires_grad_(False)
        if name == last:
            break
