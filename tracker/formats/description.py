"""The JSON file beside a tracks file, as read. Earlier releases wrote fewer of its keys."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import pydantic

from barnface.errors import TracksError
from barnface.formats.tracks import FORMAT_VERSION, sidecar_path
from barnface.zones import Zone

LONGEST = 400 * 86_400  # seconds in one tracks file
_LARGEST = 256 << 20  # bytes
_Seconds = Annotated[float, pydantic.Field(ge=0, le=LONGEST)]


class StoredZone(pydantic.BaseModel):
    name: str
    corners: tuple[tuple[float, float], ...]
    motion: list[float | None] = []

    @pydantic.model_validator(mode="after")
    def _is_a_zone(self) -> "StoredZone":
        self.zone()
        return self

    def zone(self) -> Zone:
        return Zone(self.name, self.corners)


class StoredGap(pydantic.BaseModel):
    start: pydantic.FiniteFloat
    end: pydantic.FiniteFloat


class Description(pydantic.BaseModel):
    """docs/formats.md has the keys. Tracks that came without the file have only the defaults."""

    source: str = ""
    start: pydantic.AwareDatetime | None = pydantic.Field(
        default=None, gt=datetime(1900, 1, 1), lt=datetime(3000, 1, 1)
    )
    start_from: str | None = None
    created: str | None = None
    timezone: ZoneInfo | None = None
    size: tuple[pydantic.PositiveInt, pydantic.PositiveInt] | None = None
    frames: pydantic.NonNegativeInt = 0
    last_time: _Seconds = 0
    duration: _Seconds = 0
    complete: bool = True
    gaps: list[StoredGap] = []
    model: str = ""
    zones: list[StoredZone] = []

    @property
    def step(self) -> float:
        """The mean seconds between frames, or 0 if that is unknown."""
        return self.last_time / (self.frames - 1) if self.frames > 1 else 0.0


def load_description(tracks: Path) -> Description:
    path = sidecar_path(tracks)
    if not path.exists():
        return Description()
    if path.stat().st_size > _LARGEST:
        raise TracksError(f"{path} is over {_LARGEST >> 20} MiB")
    try:
        document = json.loads(path.read_bytes())
        version = document["format_version"]
        if version != FORMAT_VERSION:
            raise TracksError(
                f"{path} has format version {version!r}, and this barnface reads version "
                f"{FORMAT_VERSION}: upgrade barnface"
            )
        return Description.model_validate(document)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise TracksError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise TracksError(f"{path} is not the JSON file of a tracks file: {error}") from None
