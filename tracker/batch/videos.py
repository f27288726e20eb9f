"""Finds the videos in a tree, and accounts for everything else in it."""

import mimetypes
import os
import stat
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from barnface.errors import SourceError
from barnface.files import natural_order

_VIDEO_SUFFIXES = """
    .264 .265 .3g2 .3gp .asf .avi .dav .divx .dv .f4v .flv .h264 .h265 .hevc .ifv .m2t .m2ts .m2v
    .m4v .mjpeg .mjpg .mkv .mod .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ps .tod .ts .vob .webm .wmv
    .y4m
"""
_VIDEO = frozenset(_VIDEO_SUFFIXES.split())
# Action cameras' small copies, and Python's own table, which is the same on every machine.
_NOT_VIDEO = {".lrf", ".lrv", ".parquet", ".slp", ".thm", ".webp", ".xlsx"} | {
    suffix
    for suffix, kind in mimetypes.MimeTypes().types_map[True].items()
    if not kind.startswith("video/") and kind != "application/octet-stream"
}
_LONGEST_NAME = 255 - len(".parquet.json")  # bytes
_SYSTEM = frozenset({"$recycle.bin", "system volume information", "lost+found", "@eadir"})


class Video(NamedTuple):
    name: Path  # within the folder
    size: int = 0  # bytes
    modified: int = 0  # nanoseconds
    certain: bool = True  # False where only its content can say whether it is a video
    fault: str | None = None  # why it cannot even be tried


def find_videos(folder: Path, out: Path) -> tuple[list[Video], Counter[str]]:
    """The videos in natural order, and a count of what was left out, by kind."""
    if not folder.is_dir():
        hint = ": for one video, use barnface track" if folder.exists() else ""
        raise SourceError(f"there is no folder named '{folder}'{hint}")
    videos: list[Video] = []
    others: Counter[str] = Counter()

    def unreadable(error: OSError) -> None:
        name = Path(error.filename).relative_to(folder)
        videos.append(Video(name, fault=f"cannot read the folder: {error.strerror}"))

    # Links are followed, but each folder is entered once, and the results' folder never.
    entered = {folder.resolve(), out.resolve()}
    for parent, folders, files in os.walk(folder, onerror=unreadable, followlinks=True):
        inner = sorted(
            (Path(parent, name) for name in folders), key=lambda path: (path.is_symlink(), path)
        )
        folders.clear()
        for path in inner:
            if _is_hidden(path):
                others["hidden"] += 1
            elif path.resolve() not in entered:
                entered.add(path.resolve())
                folders.append(path.name)
        for path in (Path(parent, name) for name in files):
            suffix = path.suffix.lower()
            if _is_hidden(path):
                others["hidden"] += 1
            elif suffix in _NOT_VIDEO and suffix not in _VIDEO:
                others[suffix] += 1
            else:
                videos.append(_examined(path, folder, certain=suffix in _VIDEO))
    return sorted(videos, key=lambda video: natural_order(video.name)), others


def _is_hidden(path: Path) -> bool:
    return path.name.startswith(".") or path.name.lower() in _SYSTEM


def _examined(path: Path, folder: Path, certain: bool) -> Video:
    name = path.relative_to(folder)
    try:
        status = path.stat()
    except OSError as error:  # a broken link, perhaps to a disk that is not plugged in
        return Video(name, fault=f"cannot read it: {error.strerror}")
    if not stat.S_ISREG(status.st_mode):
        return Video(name, certain=certain, fault="it is a pipe or a device, not a file")
    if len(os.fsencode(path.name)) > _LONGEST_NAME:
        return Video(
            name, certain=certain, fault="its name leaves no room for an extension: shorten it"
        )
    return Video(name, status.st_size, status.st_mtime_ns, certain)
