"""Groups recordings by camera, and lays each camera's along one axis of time."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise
from pathlib import PurePosixPath

import numpy as np

from barnface.geometry import Array
from barnface.report.recording import Recording

_FROM_THE_DATE = re.compile(r"(?<!\d)(\d\d?[-_.]\d\d?[-_.])?20\d\d[-_./]?\d\d.*|^[\d._-]{5,}.*")
_TIMES = re.compile(r"(?<![a-z\d])\d[\d:. _T-]{4,}\d|\.\w+$", re.IGNORECASE)  # and the extension
_DATED_FOLDERS = re.compile(r"(?<![^/])20\d\d[-_./]?\d\d[-_./]?\d\d/(\d\d/)?|(?<=/dav/)\d\d/")
MOST_CAMERAS = 16
_BINS = 360
_STEPS = (1, 2, 5, 10, 15, 30)
_TICK_STEPS = (*_STEPS, *(60 * n for n in _STEPS), *(3600 * n for n in (1, 2, 3, 6, 12)))
_DAY = 86_400


def cameras_of(recordings: Sequence[Recording]) -> list["Camera"]:
    """Videos are one camera's if their paths differ only from the date on, and they do not overlap.

    Those with no date in their names stand alone, unless they were chained or are too many.
    """
    cameras = []
    for name, group in _grouped(recordings, _before_the_date):
        parts = _grouped(group, _without_times) if _overlap(group) else [(name, group)]
        cameras += [Camera(*part) for part in parts]
    if len(cameras) <= MOST_CAMERAS:
        return cameras
    alone = [each.recordings[0] for each in cameras if len(each.recordings) == 1]
    folders = _grouped(alone, lambda each: str(_path(each).parent))
    return [each for each in cameras if each.recordings[1:]] + [
        Camera(*each, mixed=True) for each in folders
    ]


def _grouped(
    recordings: Sequence[Recording], naming: Callable[[Recording], str]
) -> list[tuple[str, list[Recording]]]:
    groups: dict[tuple[str, object, bool], list[Recording]] = {}
    for each in recordings:
        groups.setdefault(
            (naming(each), each.description.size, bool(each.description.start)), []
        ).append(each)
    return [(key[0], group) for key, group in groups.items()]


def _path(recording: Recording) -> PurePosixPath:
    return PurePosixPath(_DATED_FOLDERS.sub("", recording.name))


def _before_the_date(recording: Recording) -> str:
    path, known_from = _path(recording), recording.description.start_from
    if known_from != "metadata" and (dated := _FROM_THE_DATE.search(path.name)):
        return str(path.parent / path.name[: dated.start()].strip("-_. "))
    return str(path.parent if known_from == "option" else path)


def _without_times(recording: Recording) -> str:
    path = _path(recording)
    return str(path.parent / _TIMES.sub("", path.name).strip("-_. "))


def _overlap(recordings: list[Recording]) -> bool:
    spans = sorted((_stamp(each.clock(0)), each.length) for each in recordings if each.clock(0))
    return any(later < start + length / 2 for (start, length), (later, _) in pairwise(spans))


class Camera:
    """The axis follows the clock, unless there is none or it is mostly empty: then it is packed."""

    def __init__(self, name: str, recordings: list[Recording], mixed: bool = False) -> None:
        self.mixed = mixed and len(recordings) > 1  # perhaps of several cameras
        self.recordings = sorted(recordings, key=lambda each: _stamp(each.clock(0)))
        self.name = (
            recordings[0].name if len(recordings) == 1 else "All videos" if name == "." else name
        )
        self.recorded = sum(each.recorded for each in recordings)
        starts = [_stamp(each.clock(0)) for each in self.recordings]
        self.offsets = [start - starts[0] for start in starts]
        self.by_clock = bool(recordings[0].clock(0)) and self._span() <= 20 * self.recorded + 1
        if not self.by_clock:
            self.offsets = [0, *accumulate(each.length for each in self.recordings[:-1])]
        self.span = max(round(self._span()), 1)
        self._width = int(np.ceil(self.span / _BINS))  # seconds in a bin
        self.bins = int(np.ceil(self.span / self._width))

    def binned(self, name: str) -> tuple[Array, Array]:
        """For each bin, a series' mean and the share of the bin in which it is known."""
        total, count = np.zeros((2, self.bins))
        for recording, offset in zip(self.recordings, self.offsets, strict=True):
            series = recording.series.get(name, np.empty(0))
            known = np.flatnonzero(~np.isnan(series))
            bins = ((known + offset) // self._width).astype(int).clip(0, self.bins - 1)
            total += np.bincount(bins, series[known], self.bins)
            count += np.bincount(bins, minlength=self.bins)
        return total / np.where(count, count, np.nan), (count / self._width).clip(max=1)

    def total(self, name: str) -> tuple[float, int]:
        """A series' sum, and the seconds in which it is known."""
        series = [each.series[name] for each in self.recordings if name in each.series]
        known = sum(int((~np.isnan(each)).sum()) for each in series)
        return sum(float(np.nansum(each, dtype=float)) for each in series), known

    def ticks(self) -> list[tuple[float, str]]:
        """Up to five round times, each as its share of the axis and a label."""
        step = next(
            (each for each in _TICK_STEPS if self.span <= 5 * each),
            _DAY * int(np.ceil(self.span / _DAY / 5)),
        )
        start = self.recordings[0].clock(0) if self.by_clock else None
        past = _stamp(start and start.replace(tzinfo=UTC))  # the local time, as if it were UTC
        places = np.arange(-past % min(step, _DAY), self.span, step)
        if self.recordings[0].clock(0) and not self.by_clock:
            places = places[::2]  # their labels are long
        return [
            (place / (self.bins * self._width), self._label(place, step))
            for place in places.tolist()
        ]

    def _label(self, place: float, step: int) -> str:
        index = bisect_right(self.offsets, place) - 1
        clock = self.recordings[index].clock(place - self.offsets[index] + 1e-3)
        if not clock:
            return stopwatch(place)
        if step >= _DAY or not self.by_clock:
            return f"{clock.day} {clock:%b}" + f" {clock:%H:%M}" * (step < _DAY)
        if step < 60:
            return f"{clock:%H:%M:%S}"
        return f"{clock:%a %H:%M}" if self.span > _DAY else f"{clock:%H:%M}"

    def _span(self) -> float:
        return max(at + each.length for at, each in zip(self.offsets, self.recordings, strict=True))


def stopwatch(seconds: float) -> str:
    """Minutes and seconds, with hours only if there are any."""
    return re.sub("^0:0?", "", str(timedelta(seconds=round(seconds))))


def _stamp(clock: datetime | None) -> float:
    return clock.timestamp() if clock else 0.0
