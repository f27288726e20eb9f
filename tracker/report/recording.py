"""One tracks file through the meter: its tables, its bouts, and what the page keeps of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain
from zoneinfo import ZoneInfo

import numpy as np

from barnface.behaviour.bouts import Bout, BoutFinder, motion_column, states_of, zone_stirring
from barnface.behaviour.meter import Meter, any_animal
from barnface.behaviour.signals import Columns, View
from barnface.errors import TracksError
from barnface.formats.tracks_reader import TracksFile
from barnface.geometry import Array, sizes
from barnface.rows import Rows
from barnface.video.wall_clock import WallClock
from barnface.zones import Zone

PLOTTED = (
    "head_height",
    "activity",
    "chew_hz",
    "weave_hz",
    "left_ear_angle",
    "right_ear_angle",
    "ear_moves_per_min",
)
MAP_CELLS = 48  # along each side of the frame
_ANIMALS = 12  # the longest tracks, whose details are kept


@dataclass
class Animal:
    track: int
    first: int = 0  # second
    seen: float = 0.0  # seconds
    totals: dict[str, Array] = field(default_factory=dict)  # a state's seconds: in it, and observed
    best: Rows | None = None  # the one row that shows it best
    clearness: float = -1.0


class Recording:
    """`zones` join those that were named when it was tracked, and replace any of one name."""

    def __init__(
        self, tracks: TracksFile, name: str, zones: tuple[Zone, ...], head_down: float
    ) -> None:
        self.tracks, self.name, self.description = tracks, name, tracks.description
        described = self.description
        stored = {each.name: each.zone() for each in described.zones}
        self.zones = tuple((stored | {zone.name: zone for zone in zones}).values())
        for zone in zones:
            if described.size and (np.min(zone.corners, 0) >= described.size).any():
                width, height = described.size
                raise TracksError(
                    f"the zone {zone.name} is outside {name}, which is {width}x{height}"
                )
        self.head_down = head_down
        self.length = max(described.duration, described.last_time + described.step)  # seconds
        self.zone_motion = {
            each.zone(): np.array(each.motion, float)
            for each in described.zones
            if each.zone() in self.zones
        }
        # For each second, and for whichever animal shows it most; NaN where none could be measured.
        self.series: Columns = {}
        self.map = np.zeros((MAP_CELLS, MAP_CELLS))  # seconds of a head's centre in each cell
        self.animals: dict[int, Animal] = {}
        self.track_count = 0
        self._unknown = (
            0.0  # seconds before the first row, where no JSON file says that there were any
        )
        self.longest_bouts: list[Bout] = []

    def set_clock(self, clock: WallClock) -> None:
        """Options that are given now overrule what was stored."""
        described = self.description
        if clock.start or (described.start_from != "option" and (clock.zone or clock.date_order)):
            described.start = (
                clock.start_of(described.source, described.created).time or described.start
            )
        if described.start and clock.zone:
            described.start = clock.shown(described.start)
            described.timezone = clock.zone if isinstance(clock.zone, ZoneInfo) else None

    def clock(self, seconds: float) -> datetime | None:
        start, zone = self.description.start, self.description.timezone
        return start and (start + timedelta(seconds=seconds)).astimezone(zone or start.tzinfo)

    @property
    def recorded(self) -> float:
        """Seconds that have frames."""
        spans = np.clip(
            [(gap.start, gap.end) for gap in self.description.gaps] or [(0, 0)], 0, self.length
        )
        return self.length - self._unknown - float(np.diff(spans).sum())

    def measured(self) -> Iterator[tuple[Columns | None, list[Bout]]]:
        """The seconds, table by table, and each bout once it has ended."""
        blocks = self.tracks.blocks()
        first = next(blocks, None)
        view = View(
            self.tracks.keypoints,
            self.description.size,
            self._step(first),
            self.zones,
            self.head_down,
        )
        self._unknown = float(first.time[0]) if first and not self.description.size else 0.0
        meter, states = Meter(view), states_of(view)
        finder = BoutFinder(states)
        self.series = {name: np.empty(0, np.float16) for name in ("in_view", *states, *PLOTTED)}
        for rows in chain([first] if first else [], blocks, [None]):
            if rows:
                meter.add(rows)
                self._note_best_views(rows.take(rows.measured))
                self.length = max(self.length, rows.time[-1] + view.step)
            for table in meter.seconds(rows.time[-1] if rows else np.inf):
                self._keep(table, states)
                yield table, self._longest(finder.add(table))
        yield None, self._longest([*finder.finish(), *self._zone_bouts()])
        self._lengthen(int(np.ceil(self.length)), spare=1)
        self.track_count = len(self.animals)
        ranked = sorted(self.animals.values(), key=lambda animal: -animal.seen)
        self.animals = {animal.track: animal for animal in ranked[:_ANIMALS] if animal.seen}

    def _step(self, first: Rows | None) -> float:
        steps = np.diff(np.unique(first.time)) if first else np.empty(0)
        return self.description.step or (float(np.median(steps)) if len(steps) else 0.0)

    def _note_best_views(self, rows: Rows) -> None:
        clearness = rows.confidence.sum(1) * np.sqrt(sizes(rows.box).max(1).clip(0))
        order = np.lexsort((-clearness, rows.track))
        for row in order[np.unique(rows.track[order], return_index=True)[1]]:
            track = int(rows.track[row])
            animal = self.animals.setdefault(track, Animal(track))
            if clearness[row] > animal.clearness:
                animal.best, animal.clearness = rows.take(np.array([row])), clearness[row]

    def _keep(self, table: Columns, states: list[str]) -> None:
        time = table["time"]
        self._lengthen(time[-1] + 1, spare=2)
        merged = any_animal(table, ("in_view", *states), PLOTTED)
        for name, series in self.series.items():
            series[merged["time"]] = merged[name]
        if size := self.description.size:
            y, x = (np.nan_to_num(table[name], nan=-1) for name in ("head_y", "head_x"))
            self.map += np.histogram2d(y, x, MAP_CELLS, [(0, size[1]), (0, size[0])])[0]

        tracks, firsts, whose = np.unique(table["track"], return_index=True, return_inverse=True)
        seen = np.bincount(whose, table["in_view"])
        totals = {
            state: np.column_stack(
                [np.bincount(whose, each) for each in (table[state] == 1, table[state] >= 0)]
            )
            for state in states
        }
        for index, track in enumerate(tracks.tolist()):
            animal = self.animals[track]
            animal.first = animal.first if animal.totals else int(time[firsts[index]])
            animal.seen += seen[index]
            animal.totals = {
                state: animal.totals.get(state, 0) + totals[state][index] for state in states
            }

    def _lengthen(self, seconds: int, spare: int) -> None:
        for name, series in self.series.items():
            if len(series) < seconds or spare == 1:
                self.series[name] = np.full(spare * seconds, np.nan, np.float16)
                self.series[name][: len(series)] = series[: spare * seconds]

    def _zone_bouts(self) -> Iterator[Bout]:
        for zone in self.zones:
            name, stirring = (
                motion_column(zone),
                zone_stirring(self.zone_motion.get(zone, np.full(1, np.nan))),
            )
            self.series[name] = stirring.astype(np.float16)
            finder, time = BoutFinder([name]), np.arange(len(stirring))
            found = (
                finder.add({"time": time, "track": 0 * time, name: stirring}) if len(time) else []
            )
            for bout in found + finder.finish():
                bout.track = None
                yield bout

    def _longest(self, bouts: list[Bout]) -> list[Bout]:
        """Note the longest of each kind, and pass all on."""
        ranked = sorted(self.longest_bouts + bouts, key=lambda bout: bout.end - bout.start)
        self.longest_bouts = list({bout.behaviour: bout for bout in ranked}.values())
        return bouts
