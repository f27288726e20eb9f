"""`report.html`: what goes into its template."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import jinja2
import numpy as np

from barnface import __version__
from barnface.behaviour.bouts import RATES
from barnface.behaviour.measures import SMALLEST_CHEWING_HEAD
from barnface.report import charts, pictures
from barnface.report.cameras import MOST_CAMERAS, Camera, cameras_of, stopwatch
from barnface.report.recording import Recording

_MOST_PORTRAITS, _MOST_DAYS = 96, 92  # which, with the most cameras, keep the page under 5 MB
_TITLES = {"chewing": "Chewing", "head_down": "Head down", "weaving": "Weaving", "still": "Still"}
_ZONE_TITLES = {"in_zone_": "Head at ", "motion_in_": "Motion at "}
_PLOTS = (  # a title, the series, the top of the axis (None fits it), and its unit
    ("Head height", ["head_height"], 1, ""),
    ("Activity", ["activity"], None, "head lengths a second"),
    ("Chewing rate", ["chew_hz"], 3, "a second"),
    ("Ear angle", ["left_ear_angle", "right_ear_angle"], 180, "degrees"),
    ("Ear movements", ["ear_moves_per_min"], None, "a minute"),
)


def render(title: str, recordings: Sequence[Recording], notes: Sequence[str]) -> str:
    cameras = sorted(cameras_of(recordings), key=lambda each: -each.recorded)
    shown = sorted(cameras[:MOST_CAMERAS], key=lambda each: each.name)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("barnface.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {"span": span, "percent": percent}
    return templates.get_template("page.html").render(
        title=title,
        notes=notes,
        cameras=[_section(each, min(12, _MOST_PORTRAITS // len(shown))) for each in shown],
        left_out=len(cameras) - len(shown),
        head_down=recordings[0].head_down,
        smallest_head=SMALLEST_CHEWING_HEAD,
        version=__version__,
    )


def span(seconds: float) -> str:
    """In two units at most, and never broken over two lines."""
    hours, minutes = divmod(round(seconds / 60), 60)
    parts = [(hours, "h"), (minutes, "min")]
    if seconds < 600:
        parts = list(zip(divmod(round(seconds), 60), ("min", "s"), strict=True))
    return (" ".join(f"{count} {unit}" for count, unit in parts if count) or "0 s").replace(
        " ", "\xa0"
    )


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{min(share, 1):.0%}"


def _section(camera: Camera, portraits: int) -> dict[str, Any]:
    recordings = camera.recordings
    names = dict.fromkeys(name for each in recordings for name in each.series)
    states = {name: title for name in names if (title := _title(name))}
    last = recordings[-1]
    return {
        "name": camera.name,
        "mixed": camera.mixed,
        "videos": len(recordings),
        "first": recordings[0].clock(0),
        "last": last.clock(last.length),
        "recorded": max(camera.recorded, 1e-9),
        "lost": sum(each.length for each in recordings) - camera.recorded,
        "in_view": min(camera.total("in_view")[0], camera.recorded),
        "packed": not camera.by_clock and len(recordings) > 1,
        "bins": camera.bins,
        "ticks": camera.ticks(),
        "view_lane": charts.area(np.prod(camera.binned("in_view"), 0)),
        "states": [_state(camera, name, title) for name, title in states.items()],
        "days": _days(camera),
        "plots": list(_plots(camera)),
        "map": None if camera.mixed else pictures.head_map(camera),
        "zones": [zone.name for zone in max(recordings, key=lambda each: each.map.sum()).zones],
        "tracks": sum(each.track_count for each in recordings),
        "animals": list(_animals(camera, portraits)),
    }


def _title(name: str) -> str | None:
    zoned = (
        title + name.removeprefix(prefix)
        for prefix, title in _ZONE_TITLES.items()
        if name.startswith(prefix)
    )
    return _TITLES.get(name) or next(zoned, None)


def _state(camera: Camera, name: str, title: str) -> dict[str, Any]:
    (seconds, observed), (mean, known) = camera.total(name), camera.binned(name)
    bouts = [
        (bout, each)
        for each in camera.recordings
        for bout in each.longest_bouts
        if bout.behaviour == name
    ]
    longest = max(bouts, key=lambda each: each[0].end - each[0].start, default=None)
    rates, rated = camera.total(RATES.get(name, ""))
    return {
        "title": title,
        "kind": name if name in _TITLES else "motion" if name.startswith("motion") else "zone",
        "seconds": seconds,
        "observed": observed,
        "hz": rates / rated if rated else None,
        "longest": longest
        and (longest[0].end - longest[0].start, _moment(camera, longest[1], longest[0].start)),
        "known_lane": charts.area(known),
        "lane": charts.area(mean * known),
    }


def _moment(camera: Camera, recording: Recording, second: float) -> str:
    if clock := recording.clock(second):
        return f"{clock:%a} {clock.day} {clock:%b %H:%M:%S}"
    return stopwatch(second) + f" in {recording.name}" * (len(camera.recordings) > 1)


def _days(camera: Camera) -> list[tuple[date, list[list[float]]]]:
    """Each calendar day's seconds of chewing and of weaving: in the state, and observed."""
    if not camera.recordings[0].clock(0) or camera.span < 36 * 3600:
        return []
    days: dict[date, Any] = defaultdict(lambda: np.zeros((2, 2)))
    for recording in camera.recordings:
        states = np.stack([recording.series[name] for name in RATES])
        for first in range(0, states.shape[1], 60):
            minute, clock = states[:, first : first + 60], recording.clock(first + 30)
            if clock:
                days[clock.date()] += np.stack([minute == 1, minute >= 0], 1).sum(2)
    return [(day, days[day].tolist()) for day in sorted(days)[-_MOST_DAYS:]]


def _plots(camera: Camera) -> Iterator[dict[str, Any]]:
    for title, names, fixed, unit in _PLOTS:
        series = [camera.binned(name)[0] for name in names]
        if not np.isnan(series).all():
            top = fixed or float(f"{1.5 * max(np.nanmax(series), 0.1):.1g}")
            yield {
                "title": title,
                "top": top,
                "unit": unit,
                "lines": [charts.line(each, top) for each in series],
            }


def _animals(camera: Camera, count: int) -> Iterator[dict[str, Any]]:
    everyone = [(animal, each) for each in camera.recordings for animal in each.animals.values()]
    for animal, recording in sorted(everyone, key=lambda each: -each[0].seen)[:count]:
        if animal.best:
            picture, photograph = pictures.portrait(recording, animal.best)
            yield {
                "track": animal.track,
                "species": animal.best.species[0][:40],
                "picture": picture,
                "photograph": photograph,
                "first": _moment(camera, recording, animal.first),
                "seen": animal.seen,
                "totals": [(_title(name), *animal.totals[name]) for name in _TITLES],
            }
