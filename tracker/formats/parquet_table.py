"""Rows as Parquet, a row group at a time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

_GROUP = 8192  # rows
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

    def close(self) -> None:
        with self._file, self._writer:
            self._flush()

    def _flush(self) -> None:
        rows, self._rows = self._rows, []
        if rows:
            self._writer.write_table(
                pyarrow.table(list(zip(*rows, strict=True)), schema=self._schema)
            )
