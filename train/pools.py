"""Draws from several pools of examples, each with its own share of the draws."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from numpy.random import Generator

Item = TypeVar("Item")


class Pools(Generic[Item]):
    """`main` supplies the draws that the `others` leave, or cannot fill."""

    def __init__(self, main: list[Item], others: Sequence[tuple[list[Item], float]]) -> None:
        self._main, self._others = main, others

    def draw(self, rng: Generator) -> Item:
        chosen, lot = self._main, rng.random()
        for pool, share in self._others:
            if pool and 0 <= lot < share:
                chosen = pool
            lot -= share
        return chosen[rng.integers(len(chosen))]
