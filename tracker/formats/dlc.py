"""Tracks as DeepLabCut's predictions for several animals, in CSV."""

import csv
import io
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv

from barnface.errors import OutputError
from barnface.geometry import Array
from barnface.rows import Rows

MAX_CELLS = 500_000_000
_BLOCK = 2_000_000  # cells


def save_dlc(
    path: Path, rows: Rows, keypoints: tuple[str, ...], frames: int, individuals: dict[str, Array]
) -> None:
    """A line for each of `frames`. `individuals` has each one's indices into `rows`, in order."""
    width = 3 * len(keypoints)
    if frames * width * len(individuals) > MAX_CELLS:
        raise OutputError(
            f"{len(individuals):,} tracks over {frames:,} frames are over {MAX_CELLS:,} cells: "
            "choose some with --track, or use --pack or --fps"
        )
    columns = [
        ("barnface", name, point, coordinate)
        for name in individuals
        for point in keypoints
        for coordinate in ("x", "y", "likelihood")
    ]
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerows(
        zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True)
    )
    step = max(1, _BLOCK // len(columns))
    their_frames = [rows.frame[own] for own in individuals.values()]
    with path.open("wb") as file:
        file.write(header.getvalue().encode())
        for first in range(0, frames, step):
            numbers = np.arange(first, min(first + step, frames))
            cells = np.full((len(individuals), width, len(numbers)), np.nan)
            for block, own, own_frames in zip(
                cells, individuals.values(), their_frames, strict=True
            ):
                here = own[slice(*np.searchsorted(own_frames, (first, numbers[-1] + 1)))]
                values = np.dstack(
                    [
                        rows.points[here].astype(float).round(2),
                        rows.confidence[here].astype(float).round(3),
                    ]
                )
                block[:, rows.frame[here] - first] = values.reshape(len(here), width).T
            arrays = [
                pyarrow.array(each, from_pandas=True)
                for each in (numbers, *cells.reshape(len(columns), -1))
            ]
            table = pyarrow.table(arrays, [str(index) for index in range(len(arrays))])
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))
