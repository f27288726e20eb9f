"""Changes that make a training step on a CPU much cheaper. None renames a weight."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from barnface.model.gpu import TorchBackend
from barnface.model.model import Model
from barnface.model.spec import Spec
from barnface.nets.dino_pyramid import DinoPyramid
from barnface.nets.face import FaceNet
from barnface.nets.finder import Finder
from barnface.nets.pixels import FromPixels
from barnface.nets.pyramid import Pyramid

# Elsewhere bfloat16 is emulated, and much slower than single precision.
QUICK_TYPE = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class _DepthwiseFunction(torch.autograd.Function):
    """oneDNN has no fast backward pass for wide or strided depthwise kernels on small maps."""

    @staticmethod
    def forward(ctx: Any, image: Tensor, weight: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(image, weight)
        ctx.stride = stride
        return F.conv2d(image, weight, None, stride, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        (image, weight), stride = ctx.saved_tensors, ctx.stride
        size, (height, width) = weight.shape[-1], image.shape[2:]
        spread = gradient
        if stride > 1:
            spread = torch.zeros_like(image)
            spread[:, :, ::stride, ::stride] = gradient
        to_image = F.conv2d(spread, weight.flip(2, 3), padding=size // 2, groups=len(weight))
        padded = F.pad(image, [size // 2] * 4)
        taps = [
            (padded[:, :, y : y + height : stride, x : x + width : stride] * gradient).sum(
                (0, 2, 3)
            )
            for y in range(size)
            for x in range(size)
        ]
        return to_image, torch.stack(taps, 1).reshape(weight.shape), None


class _Depthwise(nn.Conv2d):
    def forward(self, image: Tensor) -> Tensor:
        return _DepthwiseFunction.apply(image, self.weight.to(image.dtype), self.stride[0])


def prepare(network: nn.Module) -> nn.Module:
    """Put a network into training mode, in its quickest form."""
    network.train().to(memory_format=torch.channels_last)
    for layer in network.modules():
        if isinstance(layer, Pyramid):
            _freeze_stem(layer)
            layer.forward = _quickly(layer.forward)  # type: ignore[method-assign, assignment]
        elif isinstance(layer, DinoPyramid):
            layer.trunk.to(QUICK_TYPE)
            layer.forward = _quickly(layer.forward)  # type: ignore[method-assign, assignment]
            layer.read = _quickly(layer.read)  # type: ignore[method-assign, assignment]
        elif isinstance(layer, nn.Conv2d) and _is_slow_depthwise(layer):
            layer.__class__ = _Depthwise
    return network


def in_quick_type() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.bfloat16 == QUICK_TYPE)


def quick_model(spec: Spec, finder: Finder, face_net: FaceNet) -> Model:
    """Networks that are still in training, as a model that finds and locates."""
    prepare(nn.ModuleList([finder, face_net]))
    runners = FromPixels(finder).eval(), FromPixels(face_net).eval()
    return Model(spec, TorchBackend("torch", *runners, "cpu"))


def _quickly(
    run: Callable[[Tensor], tuple[Tensor, Tensor]],
) -> Callable[[Tensor], tuple[Tensor, ...]]:
    """Only the features are worked out in the quick type: coordinates need all their digits."""

    def quick(inputs: Tensor) -> tuple[Tensor, ...]:
        with in_quick_type():
            return tuple(each.float() for each in run(inputs.to(QUICK_TYPE)))

    return quick


def _is_slow_depthwise(layer: nn.Conv2d) -> bool:
    shape = (layer.kernel_size, layer.stride, layer.padding)
    slow = [((5, 5), (1, 1), (2, 2)), ((5, 5), (2, 2), (2, 2)), ((3, 3), (2, 2), (1, 1))]
    return shape in slow and layer.groups == layer.out_channels and layer.bias is None


def _freeze_stem(pyramid: Pyramid) -> None:
    """Fix the trunk's layers up to stride 4: few weights, but a third of a step's time."""
    last: Any = pyramid.trunk.feature_info.info[-4]["module"]  # type: ignore[union-attr, index]
    for name, layer in pyramid.trunk.named_modules():
        if name and not last.startswith(name + "."):
            layer.eval().requires_grad_(False)
        if name == last:
            break
