"""One camera's measures by the minute, and its bouts: storing them, and reading them back."""

from typing import Any

import numpy as np

from barnface.behaviour.bouts import BoutFinder
from barnface.behaviour.signals import Columns
from barnface.monitor.database import STATES, SUMMED, Database
from barnface.monitor.stall import MEANS

DAY = 86_400
_COLUMNS = [each for name in SUMMED for each in (name, f"{name}_observed")]
_ADDITIONS = ", ".join(f"{each} = {each} + excluded.{each}" for each in _COLUMNS)
_ADD_MINUTE = (
    f"INSERT INTO minutes (camera, time, {', '.join(_COLUMNS)}) "
    f"VALUES (?, ?{', ?' * len(_COLUMNS)}) ON CONFLICT DO UPDATE SET {_ADDITIONS}"
)
_ADD_ZONE = (
    "INSERT INTO zone_minutes VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
    "SET seconds = seconds + excluded.seconds, observed = observed + excluded.observed"
)
_WITHIN = "WHERE camera = ?1 AND time >= ?2 AND time < ?3"
_PERIOD = "?2 + (time - ?2) / ?4 * ?4 AS period"


class History:
    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        if not database.read("SELECT 1 FROM cameras WHERE name = ?", name):
            database.now("INSERT INTO cameras (name) VALUES (?)", name)
        (self.stored,) = database.read("SELECT * FROM cameras WHERE name = ?", name)
        self.id: int = self.stored["id"]
        self._finder, self._states = BoutFinder(STATES), list(STATES)

    def set(self, column: str, value: object) -> None:
        self._database.write(f"UPDATE cameras SET {column} = ? WHERE id = ?", value, self.id)

    def add(self, seconds: Columns) -> None:
        """A `Stall`'s table. Bouts that still go on are stored too, as far as they have come."""
        write, minutes = self._database.write, seconds["time"] // 60 * 60
        zoned = [name for name in seconds if name not in ("time", "watched", *SUMMED)]
        distinct, firsts = np.unique(minutes, return_index=True)
        for minute, first in zip(distinct.tolist(), firsts, strict=True):
            within = slice(first, np.searchsorted(minutes, minute, "right"))
            sums = {name: _summed(seconds[name][within]) for name in (*SUMMED, *zoned)}
            write("INSERT OR IGNORE INTO days VALUES (?)", minute // DAY)
            write(_ADD_MINUTE, self.id, minute, *(each for name in SUMMED for each in sums[name]))
            for name in zoned:
                write(_ADD_ZONE, self.id, minute, name, *sums[name])
        if self._states != [*STATES, *zoned]:
            self._states = [*STATES, *zoned]
            self._finder = BoutFinder(self._states)
        ended = self._finder.add(seconds | {"track": 0 * minutes})
        for bout in (*ended, *self._finder.unfinished):
            values = (
                bout.start,
                bout.behaviour,
                bout.end,
                bout.observed,
                bout.hz and round(bout.hz, 3),
            )
            write("INSERT OR REPLACE INTO bouts VALUES (?, ?, ?, ?, ?, ?)", self.id, *values)

    def periods(self, start: float, end: float, step: int) -> list[dict[str, Any]]:
        """Sums over periods of `step` seconds from `start`. What was never known is None."""
        arguments = self.id, int(start), int(end), step
        sums = ", ".join(f"sum({each}) AS {each}" for each in _COLUMNS)
        periods = {}
        for row in self._database.read(
            f"SELECT {_PERIOD}, {sums} FROM minutes {_WITHIN} GROUP BY 1", *arguments
        ):
            period = periods[row["period"]] = {"time": row["period"]}
            for name in ("in_view", *STATES):
                period |= _total(name, row[name], row[f"{name}_observed"])
            for name in MEANS:
                known = row[f"{name}_observed"]
                period[name] = round(row[name] / known, 3) if known else None
        zoned = (
            f"SELECT {_PERIOD}, measure, sum(seconds), sum(observed) "
            f"FROM zone_minutes {_WITHIN} GROUP BY 1, 2"
        )
        for time, *total in self._database.read(zoned, *arguments):
            periods.get(time, {}).update(_total(*total))
        return list(periods.values())

    def bouts(self, start: float, end: float, limit: int) -> list[dict[str, Any]]:
        """Those that began in the span."""
        chosen = f'SELECT time, "end", behaviour, observed, hz FROM bouts {_WITHIN} LIMIT ?4'
        return list(map(dict, self._database.read(chosen, self.id, start, end, limit)))


def _summed(seconds: Any) -> tuple[float, int]:
    return round(float(np.nansum(seconds)), 3), int((~np.isnan(seconds)).sum())


def _total(name: str, seconds: float, observed: int) -> dict[str, float | None]:
    return {name: round(seconds, 1) if observed else None, f"{name}_observed": observed}
