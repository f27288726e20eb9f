"""Whether a night was unlike a stall's own nights before it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from barnface.geometry import Array

KINDS = ("unusual_night", "unusual_weaving")
BASELINE_NIGHTS, _LEAST_NIGHTS = 14, 7
_LEAST_OBSERVED = 2 * 3600  # seconds
_LEAST_CHEWING = 15 * 60  # seconds in a usual night; with less, the camera does not show eating
# A night is low by so many of the stall's own deviations, within these shares of the usual.
_DEVIATIONS, _ALWAYS_LOW, _NEVER_LOW = 2.8, 0.62, 0.72
_MORE_WEAVING = 30 * 60  # seconds


class Night(NamedTuple):
    """Seconds."""

    chewing: float
    observed: float  # in which chewing could be measured
    weaving: float


Verdict = str | bool | None  # what was unusual, False if nothing, or None if too little was seen


def judge(night: Night, before: Sequence[Night]) -> dict[str, Verdict]:
    """By the kind of alert."""
    usable = [each for each in before if each.observed >= _LEAST_OBSERVED]
    if len(usable) < _LEAST_NIGHTS or night.observed < _LEAST_OBSERVED:
        return dict.fromkeys(KINDS)
    chewing, observed, weaving = np.array(usable).T
    return dict(
        zip(
            KINDS,
            (_too_little_chewing(night, chewing, observed), _too_much_weaving(night, weaving)),
            strict=True,
        )
    )


def _too_little_chewing(night: Night, chewing: Array, observed: Array) -> Verdict:
    if np.median(chewing) < _LEAST_CHEWING:
        return False
    usual, share = np.median(chewing / observed), night.chewing / night.observed
    spread = 1.253 * np.abs(np.log((chewing / observed / usual).clip(0.5, 2))).mean()
    if share >= usual * np.clip(np.exp(-_DEVIATIONS * spread), _ALWAYS_LOW, _NEVER_LOW):
        return False
    # Suppose that it chewed for all the time that it was out of sight beyond the usual.
    if night.chewing + max(0, np.median(observed) - night.observed) > 0.85 * np.median(chewing):
        return None
    hours = night.observed / 3600
    return f"Chewed for {share:.0%} of the {hours:.1f} h observed last night; {usual:.0%} is usual"


def _too_much_weaving(night: Night, weaving: Array) -> Verdict:
    usual = np.median(weaving)
    if night.weaving <= max(2 * weaving.max(), usual + _MORE_WEAVING):
        return False
    return f"Weaved for {night.weaving / 60:.0f} min last night; {usual / 60:.0f} min is usual"
