"""A seeded training loop that can be killed at any moment and resumed."""

import io
import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from barnface.errors import ModelError
from barnface.files import replace_bytes
from barnface.nets.weights import own_weights, published
from barnface.train.losses import Terms
from barnface.train.optimiser import optimisers

log = logging.getLogger(__name__)

_SAVE_EVERY = 200  # steps


@dataclass(frozen=True)
class Schedule:
    """The learning rate warms up, holds, then falls in a line to `floor` times its peak."""

    steps: int
    rate: float
    falling: float = 0.6  # the share of the steps over which it falls
    floor: float = 0.0

    def rate_at(self, step: int) -> float:
        warm = min(1.0, (step + 1) / min(150, 0.1 * self.steps))
        left = min(1.0, (1 - step / self.steps) / self.falling)
        return self.rate * warm * (self.floor + (1 - self.floor) * left)


def save_whole(content: object, path: Path) -> None:
    packed = io.BytesIO()
    torch.save(content, packed)
    replace_bytes(path, packed.getvalue())


def require(result: Path) -> Path:
    if not result.exists():
        raise ModelError(f"{result} is missing: run the stage {result.stem} first")
    return result


def load_weights(network: nn.Module, checkpoint: Path) -> None:
    saved = torch.load(require(checkpoint), weights_only=True)["network"]
    network.load_state_dict(saved | published(network))


def fit(
    network: nn.Module,
    loss_of_batch: Callable[[Generator], Terms],
    schedule: Schedule,
    checkpoint: Path,
    seed: int,
) -> None:
    """Train on from `checkpoint`. A step's batch depends only on the seed and the step's number."""
    steppers = optimisers(network)
    done = 0
    if checkpoint.exists():
        load_weights(network, checkpoint)
        saved = torch.load(checkpoint, weights_only=True)
        for stepper, state in zip(steppers, saved["optimisers"], strict=True):
            stepper.load_state_dict(state)
        done = saved["step"]

    totals: Counter[str] = Counter()
    since, started = done, time.monotonic()
    for step in range(done, schedule.steps):
        terms = loss_of_batch(np.random.default_rng([seed, step]))
        network.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10.0, error_if_nonfinite=True, foreach=True)
        for stepper in steppers:
            for group in stepper.param_groups:
                group["lr"] = schedule.rate_at(step) * group["share"]
            stepper.step()
        totals.update({name: term.item() for name, term in terms.items()})

        done = step + 1
        if done % _SAVE_EVERY == 0 or done == schedule.steps:
            state = {
                "network": own_weights(network),
                "optimisers": [each.state_dict() for each in steppers],
            }
            save_whole(state | {"step": done}, checkpoint)
            means = " ".join(
                f"{name} {value / (done - since):.3f}" for name, value in totals.items()
            )
            pace = (done - since) / (time.monotonic() - started)
            log.info(
                "%s %d/%d, %.2f steps/s: %s", checkpoint.stem, done, schedule.steps, pace, means
            )
            totals, since, started = Counter(), done, time.monotonic()
