"""The few trained layers that turn DINOv2's tokens into what a pyramid gives."""

from torch import Tensor, nn

from barnface.nets.dino import TAPS, TOKEN_STRIDE, TOKEN_WIDTH, Dino, attend
from barnface.nets.pyramid import conv_block, separable


class _Local(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(
            nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False),
            conv_block(width, 2 * width),
            nn.Conv2d(2 * width, width, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class _Global(nn.Module):
    """Which eye is the left, and which ear is this head's, cannot be told from nearby cells."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.inputs, self.output = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, features: Tensor) -> Tensor:
        query, key, value = self.inputs(self.norm(features.flatten(2).mT)).chunk(3, 2)
        mixed = self.output(attend(query, key, value, heads=2))
        return features + mixed.unflatten(1, features.shape[2:]).permute(0, 3, 1, 2)


class DinoPyramid(nn.Module):
    def __init__(self, width: int, stride: int) -> None:
        super().__init__()
        self.stride, self.deep_channels = stride, width
        self.trunk = Dino()
        self.mix = nn.Sequential(
            nn.Conv2d(len(TAPS) * TOKEN_WIDTH, width, 1, bias=False),
            nn.BatchNorm2d(width),
            _Local(width),
            _Global(width),
            _Local(width),
            _Local(width),
        )
        finer = TOKEN_STRIDE // stride
        self.fine = nn.Sequential(conv_block(width, width * finer**2))
        if finer > 1:
            self.fine.extend([nn.PixelShuffle(finer), separable(width)])

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        return self.read(self.trunk(image))

    def read(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The map at this pyramid's stride, and the one that speaks for the whole picture."""
        features = self.fine(self.mix(tokens))
        return features, features
