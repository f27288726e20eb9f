"""The tracks files in a folder, such as a batch's results."""

import csv
from pathlib import Path

from barnface.errors import TracksError
from barnface.files import natural_order
from barnface.formats.description import load_description
from barnface.formats.tracks import sidecar_path
from barnface.formats.tracks_reader import SUFFIXES


def tracks_in(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """Each video's tracks by its name, and the videos that a batch could not do."""
    found = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES and sidecar_path(path).is_file()
    ]
    # A video that was tracked twice must count once, by the newer.
    newest = {}
    for path in sorted(found, key=lambda path: path.stat().st_mtime_ns):
        described = load_description(path)
        newest[described.source or path, described.start, described.duration] = path
    named = {path.relative_to(folder).with_suffix("").as_posix(): path for path in newest.values()}
    if not named:
        raise TracksError(
            f"{folder} holds no tracks: for a folder of videos, run barnface batch first"
        )
    failed = _failed(folder / "summary.csv")
    return {
        name: named[name] for name in sorted(named, key=lambda name: natural_order(Path(name)))
    }, failed


def _failed(summary: Path) -> list[str]:
    if not summary.is_file():
        return []
    with summary.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        return [
            row.get("source") or "" for row in csv.DictReader(file) if row.get("status") == "failed"
        ]
