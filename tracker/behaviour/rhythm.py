"""The sine wave that best explains a motion in a window round each second."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from barnface.behaviour.ticks import RATE
from barnface.geometry import Array


class Band(NamedTuple):
    seconds: int  # of the window
    lowest: float  # Hz
    highest: float
    jerky: bool = False  # whether to trim the largest steps


class Rhythm(NamedTuple):
    """For each second. A window needs half of its ticks, and has NaN otherwise."""

    hz: Array
    amplitude: Array  # of the position, in the steps' units
    purity: Array  # from 0 to 1: the share of the speed's variance that the wave explains
    unexplained: Array  # the root mean square of the rest of the steps
    presence: Array  # the variance in the second itself, over that in its window
    coverage: Array  # from 0 to 1: the share of the window that is known


def windows(ticks: Array, seconds: int) -> Array:
    """(S, seconds * RATE): a view of the ticks round the middle of each second."""
    margin = (seconds - 1) * RATE // 2
    return sliding_window_view(np.pad(ticks, margin, constant_values=np.nan), seconds * RATE)[
        ::RATE
    ]


def rhythm_of(steps: list[Array], band: Band) -> Rhythm:
    """`steps` are a motion's shifts from tick to tick, along one axis or more.

    Speed is fitted, not position, so that neither a drift nor a regular jerk passes for a wave.
    """
    known = ~np.isnan(windows(steps[0], band.seconds))
    coverage = known.mean(1)
    hz, amplitude, purity, unexplained, presence = np.full((5, len(known)), np.nan)
    rows = np.flatnonzero(coverage >= 0.5)
    grid, cosines, sines = _waves(band)
    mask = known[rows].astype(np.float32)
    count = mask.sum(1, keepdims=True)
    mean_cos, mean_sin = mask @ cosines / count, mask @ sines / count
    cc = mask @ cosines**2 - count * mean_cos**2
    ss = mask @ sines**2 - count * mean_sin**2
    cs = mask @ (cosines * sines) - count * mean_cos * mean_sin
    explained, total = np.zeros_like(cc), np.zeros(len(rows))
    own, middle = np.zeros(len(rows)), (band.seconds - 1) * RATE // 2
    speeds = [np.nan_to_num(windows(each.astype(np.float32), band.seconds)[rows]) for each in steps]
    for speed in _without_jerks(speeds) if band.jerky else speeds:
        speed = (speed - speed.sum(1, keepdims=True) / count) * mask
        c, s = speed @ cosines, speed @ sines
        explained += (ss * c**2 - 2 * cs * c * s + cc * s**2) / (cc * ss - cs**2)
        total += np.square(speed).sum(1)
        own += np.square(speed[:, middle : middle + RATE]).sum(1)

    best = explained.argmax(1).clip(1, len(grid) - 2)
    below, peak, above = (explained[np.arange(len(rows)), best + side] for side in (-1, 0, 1))
    bend = np.minimum(below - 2 * peak + above, -1e-20)
    hz[rows] = grid[best] + (grid[1] - grid[0]) * ((below - above) / (2 * bend)).clip(-1, 1)
    amplitude[rows] = np.sqrt(2 * peak.clip(0) / count[:, 0]) / (
        2 * np.sin(np.pi * hz[rows] / RATE)
    )
    in_band = (hz[rows] > 0.95 * band.lowest) & (hz[rows] < 1.05 * band.highest)
    purity[rows] = in_band * peak / (total + 1e-20)
    unexplained[rows] = np.sqrt((total - in_band * peak).clip(0) / count[:, 0])
    presence[rows] = own / RATE / (total / count[:, 0] + 1e-20)
    return Rhythm(hz, amplitude, purity, unexplained, presence, coverage)


def _without_jerks(speeds: list[Array]) -> list[Array]:
    """One toss of the head would otherwise outweigh seconds of a small rhythm."""
    size = np.sqrt(sum(np.square(each) for each in speeds)) + 1e-12
    usual = np.sort(size, 1)[:, [3 * size.shape[1] // 4]]
    return [each * np.minimum(1, 1.3 * usual / size) for each in speeds]


@cache
def _waves(band: Band) -> tuple[Array, Array, Array]:
    """They reach past the band, so that a rhythm just outside it is seen to be outside."""
    grid = np.arange(0.6 * band.lowest, 1.25 * band.highest, 0.2 / band.seconds)
    phases = np.outer(np.arange(band.seconds * RATE) / RATE, 2 * np.pi * grid).astype(np.float32)
    return grid, np.cos(phases), np.sin(phases)
