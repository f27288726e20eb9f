"""What each row of a track says of the head, before time comes into it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from barnface.face import MuzzleMotion
from barnface.geometry import Array, centres, sizes
from barnface.head import Head
from barnface.rows import Rows
from barnface.zones import HEAD_DOWN, Zone

Columns = dict[str, Array]  # of one length, with NaN for what cannot be measured

_SEEN = 0.4  # a point's confidence
_SHORTEST_EAR, _SHORTEST_AXIS = 0.08, 0.2  # head lengths; shorter ones point at the camera


@dataclass(frozen=True)
class View:
    """What a stream's measures depend on, beside its rows."""

    keypoints: tuple[str, ...]
    size: tuple[int, int] | None  # of the frame
    step: float = 0.0  # the usual seconds between frames
    zones: tuple[Zone, ...] = ()
    head_down: float = HEAD_DOWN  # the head height below which a head is down

    @cached_property
    def head(self) -> Head:
        return Head(self.keypoints)


def signals_of(rows: Rows, view: View) -> Columns:
    """For the measured rows. Lengths are pixels, and angles degrees."""
    rows, head = rows.take(rows.measured), view.head
    length, centre = sizes(rows.box).max(1).clip(min=1), centres(rows.box)
    muzzle, poll = np.einsum(
        "ek,nkd->end", head.parts[:2].astype(np.float32), np.nan_to_num(rows.points)
    )
    axis = _as_complex(muzzle - poll)
    seen = rows.confidence >= _SEEN
    posed = seen[:, head.muzzle].any(1) & seen[:, head.poll + head.eyes].any(1)
    axis[~posed | (abs(axis) < _SHORTEST_AXIS * length)] = np.nan
    signals = {
        "time": rows.time,
        "track": rows.track,
        "length": length,
        "x": centre[:, 0],
        "y": centre[:, 1],
        "head_height": 1 - centre[:, 1] / (view.size[1] if view.size else np.nan),
        "head_pitch": np.degrees(np.arctan2(axis.imag, abs(axis.real))),
        "facing": _facing(axis, rows.confidence[:, head.eyes]),
        **dict(zip(MuzzleMotion._fields, rows.muzzle_motion.T, strict=True)),
    }
    for side, ends in zip(("left", "right"), head.ears, strict=True):
        angle = np.full(len(length), np.nan)
        if len(ends) == 2:
            ear = _as_complex(rows.points[:, ends[1]] - rows.points[:, ends[0]])
            clear = seen[:, ends].all(1) & (abs(ear) >= _SHORTEST_EAR * length)
            angle[clear] = np.angle(-ear * axis.conj(), deg=True)[clear]
        signals[f"{side}_ear"] = angle
    for zone in view.zones:
        inside = inside_zone(zone, centre) | (head.complete & inside_zone(zone, muzzle))
        signals[zone_column(zone)] = inside.astype(np.float32)
    return signals


def _as_complex(vectors: Array) -> Array:
    return vectors[:, 0] + 1j * vectors[:, 1]


def _facing(axis: Array, eyes: Array) -> Array:
    """From -1, the picture's left, to 1. A profile may hang straight down, but shows one eye."""
    pointing = axis.real / abs(axis)
    if eyes.shape[1] < 2:
        return pointing
    return np.clip(pointing + (eyes[:, 1] - eyes[:, 0]) / (eyes.sum(1) + 0.1) / 2, -1, 1)


def inside_zone(zone: Zone, points: Array) -> Array:
    """By how often a ray from each of (N, 2) points crosses the outline."""
    x, y, inside = points[:, 0], points[:, 1], np.zeros(len(points), bool)
    for (x1, y1), (x2, y2) in zip(zone.corners, zone.corners[1:] + zone.corners[:1], strict=True):
        if y1 != y2:
            inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
    return inside


def zone_column(zone: Zone) -> str:
    return f"in_zone_{zone.name}"
