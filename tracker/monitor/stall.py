"""What happens in one camera's picture, second by second, whichever animal does it."""

import math
from collections.abc import Sequence

import numpy as np

from barnface.behaviour.bouts import motion_column, states_of, zone_stirring
from barnface.behaviour.meter import Meter, any_animal
from barnface.behaviour.signals import Columns, View
from barnface.face import Face
from barnface.frame import Frame
from barnface.rows import Rows
from barnface.tracking.zone_motion import ZoneMotion

MEANS = (
    "chew_hz",
    "weave_hz",
    "activity",
    "head_height",
    "head_pitch",
    "ear_asymmetry",
    "ear_moves_per_min",
)
_PORTION = 5  # seconds
_ZONE_CONTEXT = 30  # seconds


class Stall:
    """Its tables have every second once. `watched` is 1 where the camera gave a usable picture."""

    def __init__(self, view: View, time: float) -> None:
        self.view, self._meter, self._motion = view, Meter(view), ZoneMotion(view.zones, int(time))
        self._rows: list[Rows] = []
        self._watched: set[int] = set()
        self._given, self._time = int(time), time

    def update(self, frame: Frame, faces: Sequence[Face], usable: bool) -> Columns | None:
        """Now and then, the seconds that have become final."""
        self._time = frame.time
        if usable:
            self._watched.add(int(frame.time))
            self._motion.update(frame)
            self._rows += [Rows.of(faces, frame.time)] if faces else []
        final = int(frame.time) - self._meter.delay
        return self._table(frame.time, final) if final >= self._given + _PORTION else None

    def finish(self) -> Columns:
        return self._table(math.inf, int(self._time) + 1)

    def _table(self, now: float, final: int) -> Columns:
        if self._rows:
            self._meter.add(Rows.joined(self._rows))
        first, states = self._given, ("in_view", *states_of(self.view))
        self._given, self._rows, time = final, [], np.arange(first, final)
        table = {name: np.full(len(time), np.nan) for name in (*states, *MEANS)}
        for seconds in self._meter.seconds(now):
            merged = any_animal(seconds, states, MEANS)
            for name, column in table.items():
                column[merged["time"] - first] = merged[name]
        for zone, shares in zip(self.view.zones, self._motion.shares, strict=True):
            padded = np.array(shares + [None] * (final - self._motion.first - len(shares)), float)
            table[motion_column(zone)] = zone_stirring(padded)[time - self._motion.first]
        self._motion.forget(final - _ZONE_CONTEXT)
        watched = np.isin(time, list(self._watched))
        self._watched = {second for second in self._watched if second >= final}
        table["in_view"] = np.where(watched, np.nan_to_num(table["in_view"]), np.nan)
        return {"time": time, "watched": watched.astype(float), **table}
