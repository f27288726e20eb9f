"""`measures.csv`, `bouts.csv` and `zones.csv`. docs/behaviour.md has their columns."""

import csv
import io
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.csv

from barnface.behaviour.bouts import Bout, motion_column
from barnface.behaviour.signals import Columns, zone_column
from barnface.files import as_spreadsheet_text
from barnface.geometry import Array
from barnface.report.recording import Recording

_DECIMALS = {
    "in_view": 1, "head_x": 1, "head_y": 1, "head_length": 1, "head_height": 3, "head_pitch": 1,
    "facing": 2, "activity": 3, "left_ear_angle": 1, "right_ear_angle": 1, "ear_asymmetry": 1,
    "ear_moves_per_min": 1,
}  # fmt: skip
_STATES = {"head_down": 0, "still": 0, "chewing": 0, "chew_hz": 3, "weaving": 0, "weave_hz": 3}
_BOUTS = ("start", "end", "track", "behaviour", "duration", "observed", "hz", "source", "clock")
_ZONES = ("time", "zone", "motion", "moving", "source", "clock")


def table_names(recordings: Sequence[Recording]) -> list[str]:
    return ["measures.csv", "bouts.csv", *["zones.csv"] * any(each.zones for each in recordings)]


class Tables(ExitStack):
    def __init__(self, folder: Path, recordings: Sequence[Recording]) -> None:
        super().__init__()
        zones = dict.fromkeys((zone_column(zone) for each in recordings for zone in each.zones), 0)
        self._decimals = _DECIMALS | zones | _STATES
        headers = ("time", "track", "source", "clock", *self._decimals), _BOUTS, _ZONES
        self._files = [
            self.enter_context((folder / name).open("wb")) for name in table_names(recordings)
        ]
        for file, header in zip(self._files, headers, strict=False):
            file.write(_lines([header]))

    def add_seconds(self, recording: Recording, seconds: Columns) -> None:
        time, absent = seconds["time"], np.full(len(seconds["time"]), np.nan)
        numbers = [
            seconds.get(name, absent).round(places) + 0.0 for name, places in self._decimals.items()
        ]
        self._write(0, [time, seconds["track"], *_whereabouts(recording, time), *numbers])

    def add_bouts(self, recording: Recording, bouts: Iterable[Bout]) -> None:
        source = as_spreadsheet_text(recording.name)
        for bout in sorted(bouts, key=lambda bout: (bout.start, bout.behaviour, bout.track or 0)):
            clock, hz = recording.clock(bout.start), bout.hz and round(bout.hz, 3)
            what = bout.start, bout.end, bout.track, bout.behaviour, bout.end - bout.start
            when = clock.isoformat(timespec="seconds") if clock else None
            self._files[1].write(_lines([(*what, bout.observed, hz, source, when)]))

    def add_zones(self, recording: Recording) -> None:
        for zone, motion in recording.zone_motion.items():
            time = np.arange(len(motion[: len(recording.series[motion_column(zone)])]))
            moving = recording.series[motion_column(zone)][time].astype(float)
            names = pyarrow.repeat(zone.name, len(time))
            self._write(2, [time, names, motion[time], moving, *_whereabouts(recording, time)])

    def _write(self, file: int, columns: list[Any]) -> None:
        arrays = [pyarrow.array(each, from_pandas=True) for each in columns]  # so NaN is empty
        table = pyarrow.table(arrays, [str(index) for index in range(len(arrays))])
        pyarrow.csv.write_csv(
            table, self._files[file], pyarrow.csv.WriteOptions(include_header=False)
        )


def _whereabouts(recording: Recording, time: Array) -> list[Any]:
    """The source, and the wall clock. That is looked up once for each quarter of an hour."""
    source = pyarrow.repeat(as_spreadsheet_text(recording.name), len(time))
    if not (start := recording.description.start):
        return [source, pyarrow.nulls(len(time))]
    quarters = (int(start.timestamp()) + time) // 900
    _, firsts, which = np.unique(quarters, return_index=True, return_inverse=True)
    texts = [
        (recording.clock(each) or start).isoformat(timespec="seconds")
        for each in time[firsts].tolist()
    ]
    local = np.array([each[:19] for each in texts], "datetime64[s]")[which] + (
        time - time[firsts][which]
    )
    return [
        source,
        np.char.add(local.astype("U19"), np.array([each[19:] for each in texts], "U9")[which]),
    ]


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
