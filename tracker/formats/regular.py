"""Rows as tools want them that count frames in place of time, and have a fixed cast of animals."""

import heapq

import numpy as np

from barnface.geometry import Array
from barnface.rows import Rows


def steady_step(rows: Rows) -> float | None:
    """The seconds from one frame to the next, if a frame's number alone gives its time."""
    if not len(rows.time) or not rows.frame[-1] or not rows.time[-1]:
        return 0.0
    step = rows.time[-1] / rows.frame[-1]
    return step if np.abs(rows.time - step * rows.frame).max() < step / 2 else None


def resampled(rows: Rows, fps: float, reach: float) -> Rows:
    """At `fps` frames a second, along straight lines between rows up to `reach` seconds apart."""
    parts = []
    for own in by_track(rows).values():
        time = rows.time[own]
        frames = np.arange(
            np.ceil(time[0] * fps - 1e-3), np.floor(time[-1] * fps + 1e-3) + 1
        ).astype(int)
        place = np.interp(frames / fps, time, np.arange(len(own)))
        earlier, later = (
            own[np.floor(place + 1e-3).astype(int)],
            own[np.ceil(place - 1e-3).astype(int)],
        )
        before, after, share = rows.take(earlier), rows.take(later), (place % 1).astype(np.float32)
        points = before.points + (after.points - before.points) * share[:, None, None]
        confidence = np.minimum(before.confidence, after.confidence)
        made = before._replace(
            frame=frames, time=frames / fps, points=points, confidence=confidence
        )
        parts.append(made.take(after.time - before.time <= reach))
    joined = Rows.joined(parts) if parts else rows
    return joined.take(np.argsort(joined.frame, kind="stable"))


def by_track(rows: Rows) -> dict[str, Array]:
    """Each track's indices into `rows`."""
    order = np.argsort(rows.track, kind="stable")
    tracks, firsts = np.unique(rows.track[order], return_index=True)
    return dict(
        zip((f"track_{track}" for track in tracks), np.split(order, firsts[1:]), strict=False)
    )


def packed(rows: Rows) -> dict[str, Array]:
    """As `by_track`, but a track that has ended hands its place on to the next."""
    places: list[list[Array]] = []
    taken: list[tuple[int, int]] = []  # each place's last frame, and its number
    free: list[int] = []
    for own in sorted(by_track(rows).values(), key=lambda own: own[0]):
        while taken and taken[0][0] < rows.frame[own[0]]:
            heapq.heappush(free, heapq.heappop(taken)[1])
        if not free:
            free.append(len(places))
            places.append([])
        place = heapq.heappop(free)
        places[place].append(own)
        heapq.heappush(taken, (rows.frame[own[-1]], place))
    return {f"animal_{number}": np.concatenate(parts) for number, parts in enumerate(places, 1)}
