"""What a batch is asked to do, and where its files go."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import barnface
from barnface.batch.videos import Video
from barnface.model.spec import load_spec, model_folder
from barnface.video.wall_clock import WallClock
from barnface.zones import Zone

WORK = ".barnface"  # in the results' folder: the locks, and the videos that are under way


@dataclass(frozen=True)
class Plan:
    """Both folders are absolute, because a worker may be on another machine."""

    folder: Path
    out: Path
    suffix: str
    model: str | Path
    model_digest: str
    backend: str
    smoothing: str
    fps: float | None
    clock: WallClock
    zones: tuple[Zone, ...]

    def source(self, video: Video) -> Path:
        return self.folder / video.name

    def tracks(self, video: Video) -> Path:
        return self.out / f"{video.name}{self.suffix}"

    def work_folder(self, video: Video) -> Path:
        return self.out / WORK / hashlib.sha256(bytes(video.name)).hexdigest()[:24]

    def recipe(self, video: Video) -> dict[str, Any]:
        """All that a video's tracking depends on. The wall clock can be set afterwards."""
        return {
            "source_bytes": video.size,
            "source_modified": video.modified,
            "model": self.model_digest,
            "smoothing": self.smoothing,
            "fps": self.fps,
            "zones": {zone.name: list(map(list, zone.corners)) for zone in self.zones},
        }


def model_digest(model: str | Path) -> str:
    folder = model_folder(model)
    load_spec(folder)  # for its errors, before any worker starts
    return _digest(
        each for each in folder.iterdir() if each.suffix in (".json", ".onnx", ".safetensors")
    )


@cache
def code_digest() -> str:
    """A checkpoint, and a cluster's workers, must have exactly this code."""
    package = Path(barnface.__file__).parent
    return _digest(each for each in package.rglob("*.py") if each.parent != package / "train")


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:24]
