"""Signals at ten ticks a second, whatever the frame rate.

Every unbroken stretch of every track is laid on one line, with empty seconds between. A day has
thousands of short tracks, and so they cost no more than one long one.
"""

import numpy as np

from barnface.behaviour.signals import Columns
from barnface.geometry import Array

RATE = 10
_FINE = 3  # samples averaged into a tick, so that fast frames' noise is not aliased
_APART = 8  # seconds between stretches: more than half of any window


class Ticks:
    """Rows up to `reach` seconds apart are joined, and a gap over `longest_gap` ends a stretch."""

    def __init__(self, signals: Columns, reach: float, longest_gap: float) -> None:
        self._order = np.lexsort((signals["time"], signals["track"]))
        time, track = signals["time"][self._order], signals["track"][self._order]
        begins = np.r_[True, (np.diff(track) != 0) | (np.diff(time) > longest_gap)]
        firsts = np.floor(time[begins])
        lengths = (np.floor(time[np.r_[begins[1:], True]]) - firsts + 1).astype(int)
        places = _APART + np.r_[0, np.cumsum(lengths + _APART)]  # each stretch's first second

        line = np.arange(places[-1])
        stretch = (np.searchsorted(places, line, "right") - 1).clip(0)
        self.second = (firsts[stretch] + line - places[stretch]).astype(int)  # in the stream
        self.track = track[begins][stretch]
        self.bounds = places[stretch], places[stretch] + lengths[stretch]  # of each one's stretch
        self.real = (line >= self.bounds[0]) & (line < self.bounds[1])

        at = time + (places[:-1] - firsts)[np.cumsum(begins) - 1]
        # Off the round numbers, where frames fall and rounding would decide which side they are on.
        samples = (np.arange(len(line) * RATE * _FINE) + 0.4713) / (RATE * _FINE)
        later = np.searchsorted(at, samples)
        inner = (later > 0) & (later < len(at))
        self._later = later.clip(0, len(at) - 1)
        self._earlier = (later - 1).clip(0)
        gaps = at[self._later] - at[self._earlier]
        joined = inner & ~begins[self._later] & (gaps <= reach)
        self._gaps = np.where(joined, gaps, np.nan)
        self._share = (samples - at[self._earlier]) / self._gaps
        self.gap = self._gaps.reshape(-1, _FINE).mean(1)  # seconds between the frames round a tick

    def of(self, signal: Array) -> Array:
        """One value a tick, or NaN, from one a row."""
        middle = slice(_FINE // 2, None, _FINE)
        return self._between(signal[self._order], middle)

    def angles(self, degrees: Array) -> Array:
        """As unit complex numbers, which have no seam at 180 degrees."""
        return self.of(np.exp(1j * np.radians(degrees)))

    def steps(self, shifts: Array) -> Array:
        """The shift from tick to tick, given that from row to row."""
        shifts = shifts[self._order]
        path = self._between(np.cumsum(np.nan_to_num(shifts), dtype=float), slice(None))
        # One lost row counts as no shift, or a few would leave no window whole.
        lost = np.isnan(shifts)
        lost &= np.roll(lost, 1) | np.roll(lost, -1)
        path[lost[self._later]] = np.nan
        return np.diff(path.reshape(-1, _FINE).mean(1), prepend=np.nan)

    def _between(self, values: Array, which: slice) -> Array:
        earlier, later = values[self._earlier[which]], values[self._later[which]]
        return earlier + (later - earlier) * self._share[which]


def each_second(ticks: Array, least: int = 3) -> Array:
    """The mean, where a second has at least so many ticks."""
    known = (~np.isnan(ticks)).reshape(-1, RATE).sum(1)
    return np.nansum(ticks.reshape(-1, RATE), 1) / np.where(known >= least, known, np.nan)
