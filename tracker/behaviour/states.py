"""From evidence for each second to states that do not flicker."""

import numpy as np
from scipy import ndimage

from barnface.geometry import Array

PAUSE = 2  # seconds that do not end a bout
_HOLD = 8  # seconds for which weak evidence carries a state, either way from strong evidence


def state_of(strong: Array, weak: Array, observed: Array, shortest: int) -> Array:
    """1, 0 or NaN for each second, from booleans. A bout lasts `shortest` seconds or more."""
    weak = (weak | strong) & observed
    joined = ndimage.binary_closing(weak, np.ones(PAUSE + 1))
    held = ndimage.binary_dilation(strong & observed, iterations=_HOLD, mask=joined)
    held = ndimage.binary_closing(held & weak, np.ones(PAUSE + 1))
    bouts = ndimage.binary_opening(held, np.ones(shortest))
    # What was cut short by losing sight of it may have been a bout, or may not.
    unknown = ndimage.binary_dilation(~observed, iterations=shortest, mask=weak & ~bouts)
    return np.where(unknown, np.nan, bouts)


def rate_during(state: Array, hz: Array, sound: Array) -> Array:
    """`hz` while the state is 1. In a pause it is the last `sound` second's."""
    last = np.maximum.accumulate(np.where(sound, np.arange(len(hz)), 0))
    return np.where(state == 1, hz[last], np.nan)
