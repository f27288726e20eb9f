"""Tracks made by arithmetic, of a head whose motion is known exactly."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.csv
import pyarrow.parquet

from barnface.formats.tracks import columns_of, write_sidecar
from barnface.geometry import Array
from barnface.rows import Rows
from barnface.skeleton import Skeleton

SIZE = (1280, 720)
# In head lengths from the middle: a head that faces the camera, with its ears 45 degrees out.
SHAPE = {
    "left_eye": (0.15, -0.1), "right_eye": (-0.15, -0.1), "nose": (0, 0.35),
    "left_mouth": (0.08, 0.4), "right_mouth": (-0.08, 0.4), "mouth": (0, 0.45),
    "left_ear_base": (0.12, -0.3), "left_ear_tip": (0.27, -0.45),
    "right_ear_base": (-0.12, -0.3), "right_ear_tip": (-0.27, -0.45),
}  # fmt: skip
NAMES = tuple(SHAPE)


def head_rows(
    time: Array, x: Any = 640, y: Any = 300, length: Any = 100, jaw: Any = 0, track: Any = 1
) -> Rows:
    """Each argument is a number, or one for each time. `jaw` is a position, in head lengths."""
    x, y, length, jaw, track = (
        np.broadcast_to(each, time.shape) for each in (x, y, length, jaw, track)
    )
    centre, reach = np.column_stack([x, y]), length[:, None] * (0.3, 0.5)
    return Rows(
        np.arange(len(time)),
        time,
        track,
        np.ones(len(time), bool),
        np.full(len(time), "horse", object),
        np.ones(len(time)),
        np.hstack([centre - reach, centre + reach]),
        centre[:, None] + length[:, None, None] * np.array([*SHAPE.values()]),
        np.full((len(time), len(NAMES)), 0.9),
        np.diff(jaw, prepend=np.nan)[:, None] * (1, 0, 0),
    )


def wave(time: Array, hz: float, begin: float = 0, end: float = np.inf) -> Array:
    return np.sin(2 * np.pi * hz * (time.clip(begin, end) - begin))


def night(hours: float, rate: float, seed: int = 0) -> Rows:
    """A horse that eats, rests, weaves and turns away, with a new track every half minute."""
    rng, time = np.random.default_rng(seed), np.arange(0, hours * 3600, 1 / rate)
    spells = np.cumsum(rng.exponential(900, int(20 * hours) + 20))
    doing = rng.choice(4, len(spells), p=[0.45, 0.35, 0.08, 0.12])[np.searchsorted(spells, time)]
    places = np.array([(300, 560), (700, 300), (950, 260), (700, 300)])[doing]
    wander = np.column_stack(
        [
            np.interp(
                time,
                np.arange(0, time[-1] + 9, 8),
                rng.normal(0, 20, len(np.arange(0, time[-1] + 9, 8))),
            )
            for _ in "xy"
        ]
    )
    x, y = (places + wander).T
    jaw = 0.02 * (doing == 0) * np.sin(2 * np.pi * 1.15 * time + 30 * np.sin(time / 400))
    rows = head_rows(
        time, x + 45 * (doing == 2) * wave(time, 0.5), y, 110, jaw, 1 + (time // 30).astype(int)
    )
    rows.points[:] += rng.normal(0, 0.4, rows.points.shape)
    return rows.take((doing != 3) | (time % 30 < 6))


def save(rows: Rows, path: Path, **described: Any) -> Path:
    keypoints = np.dstack([rows.points, rows.confidence]).reshape(len(rows.time), 3 * len(NAMES))
    state = np.where(rows.measured, "measured", "predicted")
    columns = [rows.frame, rows.time.round(6), rows.track, state, rows.species, rows.score]
    columns += [*rows.box.round(2).T, *keypoints.round(2).T, *rows.muzzle_motion.round(5).T]
    arrays = [pyarrow.array(each, from_pandas=True) for each in columns]
    table = pyarrow.table(arrays, list(columns_of(Skeleton(NAMES))))
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    else:
        pyarrow.parquet.write_table(table, path, row_group_size=8192, compression="zstd")
    last = {"frames": int(rows.frame[-1]) + 1, "last_time": rows.time[-1]}
    write_sidecar(path, {"source": "absent.mp4", "size": SIZE, **last, **described})
    return path
