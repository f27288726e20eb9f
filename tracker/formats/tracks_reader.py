"""Reads a tracks file in blocks of rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.compute
import pyarrow.parquet

from barnface.errors import TracksError
from barnface.formats.description import LONGEST, load_description
from barnface.formats.saved_csv import SavedCsv
from barnface.formats.tracks import MUZZLE_COLUMNS, columns_of
from barnface.geometry import Array
from barnface.rows import Rows
from barnface.skeleton import Skeleton

SUFFIXES = (".csv", ".parquet")
_KEYS = {"frame", "time", "track"}
_BOX = ("x1", "y1", "x2", "y2")
_BLOCK = 65_536  # rows


class TracksFile:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise TracksError(f"there is no file named '{path}'")
        self.path, self.description = path, load_description(path)
        with self._errors_named():
            self._csv = None if path.suffix.lower() == ".parquet" else SavedCsv(path, _KEYS)
            columns = self._csv.columns if self._csv else pyarrow.parquet.read_schema(path).names
            names = [
                name.removesuffix("_confidence") for name in columns if name.endswith("_confidence")
            ]
            self.keypoints = Skeleton(tuple(names)).names
        wanted = columns_of(Skeleton(self.keypoints))
        missing = [name for name in wanted if name not in (*columns, *MUZZLE_COLUMNS)]
        if missing or not names:
            lacks = f"the column {missing[0]}" if missing else "keypoints"
            raise TracksError(f"{path} is not a tracks file: it lacks {lacks}")
        self._types = {
            name: pyarrow.string() if kind is str else pyarrow.float64()
            for name, kind in wanted.items()
            if name in columns
        }

    def blocks(self) -> Iterator[Rows]:
        """None is empty."""
        last = 0.0
        with self._errors_named():
            for table in self._tables():
                rows = self._rows(table)
                if not len(rows.time):
                    continue
                if rows.time[0] < last:
                    raise TracksError(f"{self.path} is not in order of time: sort it by time")
                last = rows.time[-1]
                yield rows

    def _tables(self) -> Iterator[pyarrow.Table]:
        if self._csv:
            yield from self._csv.tables(self._types)
            return
        with pyarrow.parquet.ParquetFile(self.path, pre_buffer=False) as file:
            for batch in file.iter_batches(_BLOCK, columns=list(self._types), use_threads=False):
                yield pyarrow.table(batch).cast(pyarrow.schema(self._types))

    def _rows(self, table: pyarrow.Table) -> Rows:
        def numbers(*names: str, kind: type = np.float32) -> Array:
            stacked: Array = np.full((len(names), len(table)), np.nan, kind)
            for row, name in zip(stacked, names, strict=True):
                if name in self._types:
                    row[:] = table[name].to_numpy()
            return stacked.T

        def words(name: str) -> Array:
            coded = table[name].fill_null("").combine_chunks().dictionary_encode()
            distinct = [each.strip().lower() for each in coded.dictionary.to_pylist()]
            return np.array(distinct, object)[coded.indices.to_numpy()]

        keys, box, state = (
            numbers("frame", "time", "track", kind=float),
            numbers(*_BOX),
            words("state"),
        )
        empty = np.isnan(keys).all(1) & np.isnan(box).all(1)
        sound = ((keys >= 0) & (keys <= (2**40, LONGEST, 2**40))).all(1) & np.isfinite(box).all(1)
        measured = state == "measured"
        if (bad := ~empty & ~(sound & (measured | (state == "predicted")))).any():
            frame, time, track = keys[bad.argmax()]
            raise TracksError(
                f"{self.path}: the row of frame {frame:g}, time {time:g} and track {track:g} needs "
                f"all three, a box, measured or predicted as its state, and a time of 0 to "
                f"{LONGEST:,} s"
            )
        rows = Rows(
            np.nan_to_num(keys[:, 0]).astype(int),
            keys[:, 1],
            np.nan_to_num(keys[:, 2]).astype(int),
            measured,
            words("species"),
            numbers("score")[:, 0],
            box,
            numbers(*(f"{name}_{axis}" for name in self.keypoints for axis in "xy")).reshape(
                len(table), len(self.keypoints), 2
            ),
            np.nan_to_num(numbers(*(f"{name}_confidence" for name in self.keypoints))),
            numbers(*MUZZLE_COLUMNS),
        )
        kept = np.flatnonzero(~empty)
        return rows.take(kept[np.lexsort((rows.track[kept], rows.time[kept]))])

    @contextmanager
    def _errors_named(self) -> Iterator[None]:
        try:
            yield
        except (pyarrow.ArrowException, ValueError, OSError) as error:
            raise TracksError(f"cannot read {self.path} as tracks: {str(error)[:300]}") from None
