"""Measures as a stream: rows go in, in any portions, and the same seconds come out."""

import math
from collections.abc import Iterable

import numpy as np

from barnface.behaviour.measures import CONTEXT, longest_gap, measure
from barnface.behaviour.signals import Columns, View, signals_of
from barnface.geometry import Array
from barnface.rows import Rows

_PORTION = 1800  # seconds measured at once, which bounds the memory


class Meter:
    """For one stream. A second is given about 36 s after it, when nothing can change it."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.delay = CONTEXT + math.ceil(longest_gap(view))  # seconds
        self._held: list[Columns] = []
        self._given = -math.inf  # the first second that is still to come

    def add(self, rows: Rows) -> None:
        """Rows no earlier than those before."""
        if rows.measured.any():
            self._held.append(signals_of(rows, self._view))

    def seconds(self, now: float = math.inf) -> list[Columns]:
        """Tables of the seconds that are new and final, by time and then track.

        All rows before `now` must have been added. Without it, the stream has ended.
        """
        final, tables = np.floor(now) - self.delay, []
        while self._held and self._given < final:
            signals = joined(self._held)
            first = max(self._given, np.floor(signals["time"][0]))
            self._given = min(final, first + _PORTION)
            near = taken(signals, signals["time"] < self._given + self.delay)
            if first < self._given:
                table = measure(near, self._view)
                table = taken(table, (table["time"] >= first) & (table["time"] < self._given))
                tables.append(taken(table, np.argsort(table["time"], kind="stable")))
            rest = taken(signals, signals["time"] >= self._given - self.delay)
            self._held = [rest] if len(rest["time"]) else []
        return [table for table in tables if len(table["time"])]


def joined(tables: list[Columns]) -> Columns:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def taken(table: Columns, which: Array) -> Columns:
    return {name: column[which] for name, column in table.items()}


def any_animal(table: Columns, states: Iterable[str], means: Iterable[str]) -> Columns:
    """One row a second: a state holds if it does for any track, and the rest are their means."""
    firsts = np.flatnonzero(np.diff(table["time"], prepend=-np.inf))
    merged = {name: np.fmax.reduceat(table[name], firsts) for name in ("time", *states)}
    for name in means:
        counts = np.add.reduceat(~np.isnan(table[name]), firsts, dtype=int)
        total = np.add.reduceat(np.nan_to_num(table[name]), firsts)
        merged[name] = total / np.where(counts, counts, np.nan)
    return merged
