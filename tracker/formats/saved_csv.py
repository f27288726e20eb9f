"""A table in CSV as a spreadsheet may have saved it, read in blocks."""

import csv
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import TextIO

import pyarrow
import pyarrow.csv

from barnface.errors import TracksError

_BLOCK = 16 << 20  # characters
_SEPARATORS = ",;\t|"
_EMPTY = ["", " ", "NA", "#N/A"]  # as R and Excel write it too
_MOST_TITLE_LINES = 30


class SavedCsv:
    """The header is the first line that has all of `key_columns`, in any letter case."""

    def __init__(self, path: Path, key_columns: set[str]) -> None:
        self._path = path
        with self._open() as file:
            lines = list(islice(iter(lambda: file.readline(1 << 20), ""), _MOST_TITLE_LINES))
        for self._header, line in enumerate(lines):
            for self._separator in _SEPARATORS:
                names = next(
                    csv.reader([line[:100_000].replace("\0", "")], delimiter=self._separator), []
                )
                self.columns = [name.strip().lower() for name in names]
                if key_columns <= {*self.columns}:
                    if "\0" in line:
                        raise TracksError(f"{path} is in UTF-16: save it as CSV in UTF-8")
                    return
        raise TracksError(
            f"{path} is not a tracks file: no line names {', '.join(sorted(key_columns))}"
        )

    def tables(self, types: Mapping[str, pyarrow.DataType]) -> Iterator[pyarrow.Table]:
        """The columns in `types`."""
        with self._open() as file:
            for _ in range(self._header + 1):
                file.readline()
            while text := file.read(_BLOCK) + file.readline(_BLOCK):
                if self._separator != ",":  # then a comma is a decimal one
                    text = text.replace(",", ".")
                if text.strip():
                    yield self._parsed(text, types)

    def _open(self) -> TextIO:
        return self._path.open(encoding="utf-8-sig", errors="replace")

    def _parsed(self, text: str, types: Mapping[str, pyarrow.DataType]) -> pyarrow.Table:
        def unusual(row: pyarrow.csv.InvalidRow) -> str:
            return "error" if row.text.strip(f' "{self._separator}') else "skip"

        return pyarrow.csv.read_csv(
            pyarrow.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=self.columns, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=self._separator, invalid_row_handler=unusual),
            pyarrow.csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=_EMPTY
            ),
        )
