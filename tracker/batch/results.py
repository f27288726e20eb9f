"""A video's finished files. Tracks under their own name are always whole, and truly described."""

import hashlib
import json
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from barnface.batch.plan import WORK, Plan
from barnface.batch.videos import Video
from barnface.files import sync
from barnface.formats.tracks import sidecar_path, write_sidecar
from barnface.video.wall_clock import CLOCK_KEYS


class Done(NamedTuple):
    """What the summary needs of a JSON file."""

    frames: int
    duration: float
    face_share: float
    gaps: int
    gap_seconds: float
    extent: tuple[float, float]  # the recording's first and last second, gaps at its ends included
    created: str | None
    warnings: list[str]
    clock: dict[str, str | None]

    @classmethod
    def of(cls, described: dict[str, Any]) -> "Done":
        gaps = [(gap["start"], gap["end"]) for gap in described["gaps"]]
        edges = [0.0, described["duration"], *(edge for gap in gaps for edge in gap)]
        return cls(
            described["frames"],
            described["duration"],
            described["face_share"],
            len(gaps),
            sum(end - start for start, end in gaps),
            (min(edges), max(edges)),
            described["created"],
            described["warnings"],
            {key: described[key] for key in CLOCK_KEYS},
        )


def finished(plan: Plan, video: Video) -> Done | None:
    """An earlier run's result, if it is still the answer."""
    described = _vouched_for(plan.tracks(video))
    if described and described["batch"]["recipe"] == plan.recipe(video):
        return Done.of(described)
    return None


def publish(plan: Plan, video: Video, whole: Path, described: dict[str, Any]) -> Done:
    """Move the tracks at `whole` into place. A kill between any two steps misleads nobody."""
    tracks = plan.tracks(video)
    tracks.parent.mkdir(parents=True, exist_ok=True)
    sync(whole)
    if tracks.exists() and not _is_outdated_copy(tracks, video, described["source"]):
        kept = _set_aside(tracks)
        described["warnings"].append(f"a file that was edited, or is another's, is now {kept.name}")
    tracks.unlink(missing_ok=True)
    record = {
        "recipe": plan.recipe(video),
        "tracks_bytes": whole.stat().st_size,
        "tracks_sha256": _digest(whole),
    }
    write_sidecar(tracks, described | {"batch": record}, via=whole.parent)
    whole.replace(tracks)
    return Done.of(described)


def set_clock(plan: Plan, video: Video, done: Done, clock: dict[str, str | None]) -> Done:
    if clock != done.clock and (described := _vouched_for(plan.tracks(video))):
        write_sidecar(plan.tracks(video), described | clock, via=plan.out / WORK)
    return done._replace(clock=clock)


def _vouched_for(tracks: Path) -> dict[str, Any] | None:
    """The description of tracks that are as a batch left them."""
    try:
        described = json.loads(sidecar_path(tracks).read_bytes())
        Done.of(described)
        return described if described["batch"]["tracks_bytes"] == tracks.stat().st_size else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _is_outdated_copy(tracks: Path, video: Video, source: str) -> bool:
    """Whether these are this video's own tracks, untouched, and so can be made again."""
    before = _vouched_for(tracks)
    if not before or before["batch"]["tracks_sha256"] != _digest(tracks):
        return False
    recipe = before["batch"]["recipe"]
    unchanged = (recipe["source_bytes"], recipe["source_modified"]) == (video.size, video.modified)
    return unchanged or before["source"] == source


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _set_aside(tracks: Path) -> Path:
    names = (tracks.with_name(f"{tracks.name}.old{number or ''}") for number in count())
    kept = tracks.rename(next(name for name in names if not name.exists()))
    if sidecar_path(tracks).exists():
        sidecar_path(tracks).replace(sidecar_path(kept))
    return kept
