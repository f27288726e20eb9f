"""Augmented views on disk, with DINOv2's tokens for them.

The frozen trunk costs twenty times as much as the layers after it, so it sees each view once.
"""

import logging
import random
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from barnface.errors import ModelError
from barnface.nets.dino import TOKEN_LIMIT, Dino
from barnface.train.loop import save_whole
from barnface.train.speed import QUICK_TYPE

log = logging.getLogger(__name__)

CHUNK = 32  # views in a file
_STEP = TOKEN_LIMIT / 127  # tokens are stored in one byte

Views = tuple[Tensor, Sequence[Tensor]]  # normalised pictures, and what to keep with each


class Bank:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @torch.no_grad()
    def fill(self, chunks: int, seed: int, make: Callable[[Generator], Views]) -> None:
        """Write the chunks that are missing. Several processes may fill one bank together."""
        self.folder.mkdir(exist_ok=True)
        trunk = Dino().to(QUICK_TYPE)
        for turn, index in enumerate(random.sample(range(chunks), chunks)):
            path = self.folder / f"{index:05}.pt"
            if not path.exists():
                images, fields = make(np.random.default_rng([seed, index]))
                tokens = torch.cat([trunk(each.to(QUICK_TYPE)) for each in images.split(2)])
                stored = (tokens.permute(0, 2, 3, 1).float() / _STEP).round().char().contiguous()
                save_whole([stored, *fields], path)
                if turn % 50 == 0:
                    log.info("%s %d/%d", self.folder.name, turn, chunks)

    def draw(self, rng: Generator, count: int) -> tuple[Tensor, list[Tensor]]:
        """The (count, C, h, w) tokens of random views, and what was kept with them."""
        picks = rng.integers((len(self._chunks), CHUNK), size=(count, 2))
        rows = [[field[row] for field in self._chunks[chunk]] for chunk, row in picks]
        tokens, *fields = map(torch.stack, zip(*rows, strict=True))
        return tokens.to(QUICK_TYPE).mul_(_STEP).permute(0, 3, 1, 2), fields

    @cached_property
    def _chunks(self) -> list[list[Tensor]]:
        paths = sorted(self.folder.glob("*.pt"))
        if not paths:
            raise ModelError(f"{self.folder} holds no views: run the stage {self.folder.name}")
        return [torch.load(path, weights_only=True, mmap=True) for path in paths]
