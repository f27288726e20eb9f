"""Rows as CSV."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class CsvTable:
    def __init__(self, path: Path, columns: Mapping[str, type], append: bool = False) -> None:
        # Line by line, so that another program can follow a live run, and a kill leaves whole rows.
        self._file = path.open("a" if append else "w", buffering=1, encoding="utf-8", newline="")
        self._writer = csv.writer(self._file, lineterminator="\n")
        if not (append and path.stat().st_size):
            self.append(list(columns))

    def append(self, row: list[Any]) -> None:
        self._writer.writerow(row)

    def close(self) -> None:
        self._file.close()
