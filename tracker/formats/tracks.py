"""A tracks file: one row for each face in each frame, and a JSON file beside it."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from barnface.errors import OutputError
from barnface.face import Face
from barnface.files import replace_bytes
from barnface.formats.csv_table import CsvTable
from barnface.skeleton import Skeleton

FORMAT_VERSION = 1
MUZZLE_COLUMNS = ("muzzle_along", "muzzle_across", "muzzle_light")


class Table(Protocol):
    def append(self, row: list[Any]) -> None: ...

    def close(self) -> None: ...


def sidecar_path(path: Path) -> Path:
    return path.with_name(path.name + ".json")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise OutputError(f"{path} must end in .csv or .parquet")


def columns_of(skeleton: Skeleton, pictures: bool = False) -> dict[str, type]:
    columns: dict[str, type] = {"frame": int, "time": float, "track": int, "state": str}
    columns |= {"species": str} | dict.fromkeys(("score", "x1", "y1", "x2", "y2"), float)
    for name in skeleton.names:
        columns |= dict.fromkeys((f"{name}_x", f"{name}_y", f"{name}_confidence"), float)
    return columns | ({"picture": str} if pictures else {}) | dict.fromkeys(MUZZLE_COLUMNS, float)


def write_sidecar(tracks: Path, description: Mapping[str, Any], via: Path | None = None) -> None:
    """Write, or write again, the JSON file beside the tracks."""
    text = json.dumps({"format_version": FORMAT_VERSION, **description}, indent=2)
    replace_bytes(sidecar_path(tracks), text.encode() + b"\n", via)


class TracksWriter:
    """Writes as it goes, as CSV or Parquet by the suffix.

    `pictures` adds a column of names. Only CSV can `append`.
    """

    def __init__(
        self, path: Path, skeleton: Skeleton, pictures: bool = False, append: bool = False
    ) -> None:
        check_suffix(path)
        columns = columns_of(skeleton, pictures)
        self._table: Table
        if path.suffix.lower() == ".csv":
            self._table = CsvTable(path, columns, append)
        else:
            from barnface.formats.parquet_table import ParquetTable  # pyarrow is slow to import

            self._table = ParquetTable(path, columns)

    def write(
        self, frame: int, time: float, faces: Iterable[Face], picture: str | None = None
    ) -> None:
        # The dot keeps a spreadsheet from running a file's name as a formula.
        last = (
            [] if picture is None else ["./" + picture.encode(errors="backslashreplace").decode()]
        )
        for face in faces:
            first = [
                frame,
                round(time, 6),
                face.track,
                face.state,
                face.species,
                round(face.score, 3),
            ]
            keypoints = np.column_stack(
                [face.points.round(2), face.confidence.astype(float).round(3)]
            )
            shift = face.muzzle_motion
            muzzle = [round(each, 5) for each in shift] if shift else [None] * len(MUZZLE_COLUMNS)
            self._table.append(
                first + face.box.round(2).tolist() + keypoints.ravel().tolist() + last + muzzle
            )

    def close(self) -> None:
        self._table.close()
