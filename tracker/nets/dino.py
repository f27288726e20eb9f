"""The frozen DINOv2-small transformer (Oquab et al., 2023), under its published weights' names."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from barnface.model.dino_weights import dino_weights
from barnface.nets.pyramid import normalise

TOKEN_STRIDE, TOKEN_WIDTH = 16, 384
TAPS = (5, 8, 11)  # the blocks whose tokens are given out: early ones place, late ones recognise
TOKEN_LIMIT = 8.0  # a few channels are far larger than the rest, and say nothing more for it

_PATCH, _HEADS, _PLACES = 14, 6, 37
_MEAN, _DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """(B, N, C) each. On a CPU these plain products are quicker than torch's fused kernel."""
    query, key, value = (
        each.unflatten(2, (heads, -1)).transpose(1, 2) for each in (query, key, value)
    )
    weights = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(-1)
    return (weights @ value).transpose(1, 2).flatten(2)


def _named(**parts: nn.Module | nn.Parameter) -> Any:
    holder = nn.Module()
    for name, part in parts.items():
        setattr(holder, name, part)
    return holder


def _empty(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape))


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width = TOKEN_WIDTH
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        inputs = {name: nn.Linear(width, width) for name in ("query", "key", "value")}
        output = _named(dense=nn.Linear(width, width))
        self.attention = _named(attention=_named(**inputs), output=output)
        self.mlp = _named(fc1=nn.Linear(width, 4 * width), fc2=nn.Linear(4 * width, width))
        self.layer_scale1, self.layer_scale2 = (_named(lambda1=_empty(width)) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        inputs, normed = self.attention.attention, self.norm1(tokens)
        mixed = attend(inputs.query(normed), inputs.key(normed), inputs.value(normed), _HEADS)
        tokens = tokens + self.layer_scale1.lambda1 * self.attention.output.dense(mixed)
        hidden = F.gelu(self.mlp.fc1(self.norm2(tokens)))
        return tokens + self.layer_scale2.lambda1 * self.mlp.fc2(hidden)


class Dino(nn.Module):
    centre: Tensor
    gain: Tensor

    def __init__(self) -> None:
        super().__init__()
        with torch.device("meta"):
            self.embeddings = _named(
                cls_token=_empty(1, 1, TOKEN_WIDTH),
                position_embeddings=_empty(1, _PLACES**2 + 1, TOKEN_WIDTH),
                patch_embeddings=_named(projection=nn.Conv2d(3, TOKEN_WIDTH, _PATCH, _PATCH)),
            )
            self.encoder = _named(layer=nn.ModuleList(_Block() for _ in range(TAPS[-1] + 1)))
        weights = {name: torch.tensor(value) for name, value in dino_weights().items()}
        self.load_state_dict(weights, assign=True)
        self.requires_grad_(False)
        mean, deviation = (torch.tensor(each)[:, None, None] for each in (_MEAN, _DEVIATION))
        self.register_buffer("centre", normalise(mean), persistent=False)
        gain = 1 / (normalise(mean + deviation) - self.centre)
        self.register_buffer("gain", gain, persistent=False)

    def forward(self, image: Tensor) -> Tensor:
        """(B, 3, H, W) normalised to the tapped tokens, standardised: (B, 1152, H/16, W/16)."""
        rows, columns = image.shape[2] // TOKEN_STRIDE, image.shape[3] // TOKEN_STRIDE
        # Shrunk so that a patch covers 16 pixels, and the maps line up with a pyramid's.
        image = F.interpolate(image, (rows * _PATCH, columns * _PATCH), mode="bilinear")
        patches = self.embeddings.patch_embeddings.projection((image - self.centre) * self.gain)
        places = self.embeddings.position_embeddings
        grid = places[:, 1:].mT.unflatten(2, (_PLACES, _PLACES))
        patches = patches + F.interpolate(grid, (rows, columns), mode="bicubic")
        first = (self.embeddings.cls_token + places[:, :1]).expand(image.shape[0], -1, -1)
        tokens, tapped = torch.cat([first, patches.flatten(2).mT], 1), []
        for index, block in enumerate(self.encoder.layer):
            tokens = block(tokens)
            if index in TAPS:
                tapped.append(F.layer_norm(tokens[:, 1:], (TOKEN_WIDTH,)))
        joined = torch.cat(tapped, 2).clamp(-TOKEN_LIMIT, TOKEN_LIMIT)
        return joined.unflatten(1, (rows, columns)).permute(0, 3, 1, 2)
