"""Whether a night was unlike a stall's own nights before it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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


def judge(night: Night, before: Sequence[Night]) -> str | bool | None:
    """What was unusual, False for an ordinary night, or None where too little was seen to say."""
    usable = [each for each in before if each.observed >= _LEAST_OBSERVED]
    if len(usable) < _LEAST_NIGHTS or night.observed < _LEAST_OBSERVED:
        return None
    chewing, observed, weaving = np.array(usable).T
    usual, share = np.median(chewing / observed), night.chewing / night.observed
    if np.median(chewing) >= _LEAST_CHEWING:
        spread = 1.253 * np.abs(np.log((chewing / observed / usual).clip(0.5, 2))).mean()
        low = np.clip(np.exp(-_DEVIATIONS * spread), _ALWAYS_LOW, _NEVER_LOW)
        if share < low * usual:
            # Suppose that it chewed for all the time that it was out of sight beyond the usual.
            at_most = night.chewing + max(0, np.median(observed) - night.observed)
            if at_most > 0.85 * np.median(chewing):
                return None
            return (
                f"Chewed for {share:.0%} of the {night.observed / 3600:.1f} h observed last night, "
                f"against a usual {usual:.0%}"
            )
    if night.weaving > max(2 * weaving.max(), np.median(weaving) + _MORE_WEAVING):
        minutes, usually = night.weaving / 60, np.median(weaving) / 60
        return f"Weaved for {minutes:.0f} min last night, against a usual {usually:.0f} min"
    return False
