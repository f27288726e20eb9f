"""Bridges the damage in a fragmented MP4, where FFmpeg would stop at the first broken box."""

import io
import mmap
import struct
from pathlib import Path
from typing import Any

_HEADER = 8  # bytes: a box's size, then its kind
_FRAGMENT_START = b"moof\0\0\0\x10mfhd"


def bridged(path: Path) -> "Bridged | None":
    """The file with each broken stretch marked as free space, or None if there is no need."""
    with path.open("rb") as file:
        if file.read(_HEADER)[4:] != b"ftyp":
            return None
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            patches, at = {}, 0
            while at < len(content):
                if not (end := _sound_end(content, at, len(content))):
                    end = content.find(_FRAGMENT_START, at + 2 * _HEADER + 4) - 4
                    if end < 0:
                        break
                    patches[at] = struct.pack(">I4sQ", 1, b"free", end - at)
                at = end
    return Bridged(path, patches) if patches else None


def _sound_end(content: mmap.mmap, at: int, limit: int, depth: int = 0) -> int | None:
    """Where the box at `at` ends, if it and the boxes in it fit together."""
    header = content[at : at + 2 * _HEADER].ljust(2 * _HEADER)
    size, kind, large = struct.unpack(">I4sQ", header)
    if size == 0 and kind == b"mdat":
        return limit
    end = at + (large if size == 1 else size)
    if not (kind.isalnum() and at + _HEADER <= end <= limit):
        return None
    inner: int | None = at + _HEADER
    while (kind, depth) in ((b"moof", 0), (b"traf", 1)) and inner and inner < end:
        inner = _sound_end(content, inner, end, depth + 1)
    return end if inner else None


class Bridged(io.FileIO):
    def __init__(self, path: Path, patches: dict[int, bytes]) -> None:
        super().__init__(path)
        self._patches = patches

    def read(self, size: Any = -1, /) -> bytes:
        start, data = self.tell(), bytearray(super().read(size))
        for at, patch in self._patches.items():
            first, last = max(at, start), min(at + len(patch), start + len(data))
            if first < last:
                data[first - start : last - start] = patch[first - at : last - at]
        return bytes(data)
