"""Measures as a stream: rows go in, in any portions, and the same seconds come out."""

import math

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
        self._context = CONTEXT + math.ceil(longest_gap(view))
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
        final, tables = np.floor(now) - self._context, []
        while self._held and self._given < final:
            signals = joined(self._held)
            first = max(self._given, np.floor(signals["time"][0]))
            self._given = min(final, first + _PORTION)
            near = taken(signals, signals["time"] < self._given + self._context)
            if first < self._given:
                table = measure(near, self._view)
                table = taken(table, (table["time"] >= first) & (table["time"] < self._given))
                tables.append(taken(table, np.argsort(table["time"], kind="stable")))
            rest = taken(signals, signals["time"] >= self._given - self._context)
            self._held = [rest] if len(rest["time"]) else []
        return [table for table in tables if len(table["time"])]


def joined(tables: list[Columns]) -> Columns:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def taken(table: Columns, which: Array) -> Columns:
    return {name: column[which] for name, column in table.items()}
