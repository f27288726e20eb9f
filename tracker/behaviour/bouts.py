"""Runs of seconds in one state, gathered as the seconds stream past."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from barnface.behaviour.signals import Columns, View, zone_column
from barnface.behaviour.states import PAUSE, state_of
from barnface.geometry import Array
from barnface.zones import Zone

RATES = {"chewing": "chew_hz", "weaving": "weave_hz"}
_STIRRED = 0.02  # the share of a zone that moves


@dataclass
class Bout:
    behaviour: str  # a state's column
    track: int | None
    start: int  # seconds
    end: int
    observed: int  # seconds; in the others the face was briefly out of sight
    cycles: float = 0.0  # chews or sways in those

    @property
    def hz(self) -> float | None:
        return self.cycles / self.observed if self.cycles else None


def states_of(view: View) -> list[str]:
    return ["chewing", "head_down", "weaving", "still", *map(zone_column, view.zones)]


def motion_column(zone: Zone) -> str:
    return f"motion_in_{zone.name}"


class BoutFinder:
    def __init__(self, states: Iterable[str]) -> None:
        self._states = list(states)
        self._open: dict[tuple[str, int | None], Bout] = {}

    def add(self, seconds: Columns) -> list[Bout]:
        """The bouts that have ended, given a `Meter`'s next table."""
        ended = []
        for bout in self._runs(seconds):
            last = self._open.get((bout.behaviour, bout.track))
            if last and abs(bout.start - last.end) <= PAUSE:
                last.end, last.observed = bout.end, last.observed + bout.observed
                last.cycles += bout.cycles
            else:
                ended += [last] if last else []
                self._open[bout.behaviour, bout.track] = bout
        over = [key for key, bout in self._open.items() if bout.end + PAUSE < seconds["time"][-1]]
        return ended + [self._open.pop(key) for key in over]

    @property
    def unfinished(self) -> list[Bout]:
        return list(self._open.values())

    def finish(self) -> list[Bout]:
        ended, self._open = self.unfinished, {}
        return ended

    def _runs(self, seconds: Columns) -> Iterator[Bout]:
        order = np.argsort(seconds["track"], kind="stable")
        for state in self._states:
            rows = order[seconds[state][order] == 1]
            time, track = seconds["time"][rows], seconds["track"][rows]
            hz = seconds[RATES[state]][rows] if state in RATES else np.zeros(len(rows))
            edges = np.flatnonzero((np.diff(time) != 1) | (np.diff(track) != 0)) + 1
            for first, last in zip([0, *edges], [*edges, len(rows)], strict=True):
                if last > first:
                    start, count = int(time[first]), int(last - first)
                    yield Bout(
                        state,
                        int(track[first]),
                        start,
                        start + count,
                        count,
                        float(np.nansum(hz[first:last])),
                    )


def zone_stirring(shares: Array) -> Array:
    """1, 0 or NaN for each second, from the share of a zone that moved in it."""
    padded = np.pad(shares, PAUSE + 1, constant_values=np.nan)
    state = state_of(padded > _STIRRED, padded > _STIRRED / 2, ~np.isnan(padded), shortest=5)
    return state[PAUSE + 1 : -PAUSE - 1]
