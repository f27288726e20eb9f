"""Rows as Parquet, a row group at a time."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.csv
import pyarrow.parquet

_GROUP = 8192  # rows
_GROUP_TEXT = 2 << 20  # bytes of CSV, which are about as many rows
_TYPES = {int: pyarrow.int64(), float: pyarrow.float64(), str: pyarrow.string()}


class ParquetTable:
    def __init__(self, path: Path, columns: Mapping[str, type]) -> None:
        self._schema = pyarrow.schema({name: _TYPES[kind] for name, kind in columns.items()})
        self._file = path.open("wb")
        self._writer = pyarrow.parquet.ParquetWriter(self._file, self._schema, compression="zstd")
        self._rows: list[list[Any]] = []

    def append(self, row: list[Any]) -> None:
        self._rows.append(row)
        if len(self._rows) == _GROUP:
            self._flush()

    def append_csv(self, lines: bytes) -> None:
        """Whole lines, without a header, as one row group."""
        reading = pyarrow.csv.ReadOptions(column_names=self._schema.names, use_threads=False)
        converting = pyarrow.csv.ConvertOptions(column_types=self._schema)
        self._writer.write_table(
            pyarrow.csv.read_csv(pyarrow.BufferReader(lines), reading, None, converting)
        )

    def close(self) -> None:
        with self._file, self._writer:
            self._flush()

    def _flush(self) -> None:
        rows, self._rows = self._rows, []
        if rows:
            self._writer.write_table(
                pyarrow.table(list(zip(*rows, strict=True)), schema=self._schema)
            )


def convert_csv(source: Path, target: Path, columns: Mapping[str, type]) -> Iterator[int]:
    """Copy a `CsvTable`'s file to Parquet in bounded memory, yielding the bytes of each step."""
    with source.open("rb") as text, closing(ParquetTable(target, columns)) as table:
        text.readline()
        while lines := text.read(_GROUP_TEXT) + text.readline():
            table.append_csv(lines)
            yield len(lines)
