"""An ImageNet trunk with a light top-down pyramid, shared in design by both networks."""

import timm
import torch.nn.functional as F
from torch import Tensor, nn

STRIDE = 8
_MEAN, _DEVIATION = 114.0, 58.0


def normalise(pixels: Tensor) -> Tensor:
    """RGB from 0 to 255 to about the range that ImageNet trunks expect."""
    return (pixels - _MEAN) * (1 / _DEVIATION)


def as_pixels(image: Tensor) -> Tensor:
    """(B, 3, H, W) normalised, back to (B, H, W, 3) uint8."""
    return (
        (image * _DEVIATION + _MEAN).round().clamp(0, 255).byte().permute(0, 2, 3, 1).contiguous()
    )


def conv_block(
    inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def separable(width: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(conv_block(width, width, kernel, groups=width), conv_block(width, width))


class Pyramid(nn.Module):
    """`trunk` names any timm model whose last three feature maps have strides 8, 16 and 32."""

    stride = STRIDE

    def __init__(self, trunk: str, width: int, pretrained: bool) -> None:
        super().__init__()
        self.trunk = timm.create_model(
            trunk, pretrained=pretrained, features_only=True, out_indices=(-3, -2, -1)
        )
        channels = self.trunk.feature_info.channels()  # type: ignore[union-attr, operator]
        self.deep_channels: int = channels[-1]
        self.lateral = nn.ModuleList(conv_block(count, width) for count in channels)
        self.middle = separable(width)
        self.fine = nn.Sequential(separable(width), separable(width))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """(B, 3, H, W) normalised to (B, width, H/8, W/8) and the trunk's deepest map."""
        fine, middle, deep = self.trunk(image)
        merged = self.middle(self.lateral[1](middle) + _double(self.lateral[2](deep)))
        return self.fine(self.lateral[0](fine) + _double(merged)), deep


def _double(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0)
