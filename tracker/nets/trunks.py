"""The one place where the two kinds of trunk differ."""

from barnface.model.spec import DINO_TRUNK
from barnface.nets.dino import TOKEN_STRIDE
from barnface.nets.dino_pyramid import DinoPyramid
from barnface.nets.pyramid import Pyramid


def build_pyramid(
    trunk: str, width: int, stride: int | None, pretrained: bool
) -> Pyramid | DinoPyramid:
    """A `stride` of None is the trunk's own. A timm trunk's is always 8."""
    if trunk == DINO_TRUNK:
        return DinoPyramid(width, stride or TOKEN_STRIDE)
    return Pyramid(trunk, width, pretrained)
