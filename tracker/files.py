"""Writing files without losing any."""

import os
from collections.abc import Iterable
from pathlib import Path

from barnface.errors import OutputError


def replace_bytes(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one, never a part of either."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
