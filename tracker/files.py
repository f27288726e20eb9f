"""Ordering files, and writing them without losing any."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from uuid import uuid4

from barnface.errors import OutputError


def natural_order(path: PurePath) -> tuple[list[list[str | int]], str]:
    """A key by which frame_9 comes before frame_10."""
    names = [re.split(r"([0-9]+)", name.lower()) for name in path.parts]
    return [
        [int(part) if index % 2 else part for index, part in enumerate(name)] for name in names
    ], str(path)


def sync(path: Path) -> None:
    """Wait until a file would outlast a power cut."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def replaced(path: Path, via: Path | None = None) -> Iterator[Path]:
    """Write to the path that this yields. Readers see the old file or the new, never a part.

    The part lies beside it, or in the folder `via` on the same disk, where a kill leaves it.
    """
    partial = (via or path.parent) / f".{uuid4().hex}.part"
    try:
        yield partial
        sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def replace_bytes(path: Path, data: bytes, via: Path | None = None) -> None:
    with replaced(path, via) as partial:
        partial.write_bytes(data)


def as_spreadsheet_text(path: str) -> str:
    """A spreadsheet would run some names as formulas. With a dot first, it is the same path."""
    # The csv module would leave a carriage return bare, and a name need not be UTF-8.
    path = path.replace("\r", "\\r").encode(errors="backslashreplace").decode()
    return f"./{path}" if path.lstrip()[:1] in "=+-@" else path


def check_outputs(outputs: Iterable[Path], overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before anything is written, what would fail later or would destroy a file."""
    sources = [path for path in inputs if path.exists()]
    for path in outputs:
        if path.is_dir():
            raise OutputError(f"{path} is a folder: name a file")
        if path.exists() and any(path.samefile(source) for source in sources):
            raise OutputError(f"{path} is an input, and will not be written over")
        if path.exists() and not overwrite:
            raise OutputError(f"{path} exists: choose another name, or pass --overwrite")
        if not path.parent.is_dir():
            raise OutputError(f"cannot write {path}: there is no folder {path.parent}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise OutputError(f"cannot write {path}: permission denied")
