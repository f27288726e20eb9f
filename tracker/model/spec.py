"""A model folder's `model.json`: all that is not a weight."""

import json
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pydantic

from barnface.errors import ModelError
from barnface.geometry import Array, sizes
from barnface.skeleton import Skeleton

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent / "bundled"
SPEC_FILE = "model.json"
DEFAULT_TRUNK = "mobilenetv4_conv_small.e2400_r224_in1k"
DINO_TRUNK = "dinov2_small"

_NARROWEST = 0.35  # a narrower box is a sliver of a head at the edge of the frame


class Spec(pydantic.BaseModel, frozen=True):
    """docs/formats.md describes the fields."""

    format_version: Literal[1] = 1
    name: str
    skeleton: Skeleton
    species: tuple[Annotated[str, pydantic.Field(pattern=r"^\w")], ...]  # so, never a formula
    # No slash or colon, so that timm cannot be sent to a hub or a file by a model folder.
    trunk: str = pydantic.Field(default=DEFAULT_TRUNK, pattern=r"^[\w.]+$")
    width: int = pydantic.Field(default=64, gt=0, le=1024)
    crop_side: int = pydantic.Field(default=128, gt=0, le=1024, multiple_of=32)
    crop_margin: float = pydantic.Field(default=1.3, gt=0, le=4)
    crop_stretch: float = pydantic.Field(default=0.0, ge=0, le=1)
    latent_steps: int = pydantic.Field(default=0, ge=0, le=8)
    threshold: float = pydantic.Field(default=0.5, gt=0, lt=1)
    spread_scale: float = pydantic.Field(default=1.0, gt=0, le=100)

    def crop_halves(self, boxes: Array) -> Array:
        """Half the width and height of the crops round (..., 4) boxes."""
        sides = sizes(boxes)
        longer = sides.max(-1, keepdims=True)
        shares = np.maximum(sides / longer, _NARROWEST) ** self.crop_stretch
        return shares * longer * self.crop_margin / 2


def model_folder(model: str | Path) -> Path:
    bundled = sorted(spec.parent.name for spec in BUNDLED.glob(f"*/{SPEC_FILE}"))
    if model in bundled:
        return BUNDLED / model
    folder = Path(model).expanduser()
    if not folder.is_dir():
        raise ModelError(f"{model} is neither a folder nor a bundled model ({', '.join(bundled)})")
    return folder


def load_spec(folder: Path) -> Spec:
    path = folder / SPEC_FILE
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise ModelError(
            f"{folder} is not a model folder: {SPEC_FILE}: {error.strerror}"
        ) from error
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path} is not valid JSON: {error}") from error
    try:
        return Spec.model_validate(document)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("format_version",) and isinstance(first["input"], int):
            raise ModelError(
                f"{path} has format version {first['input']!r}, and this barnface reads version "
                f"{FORMAT_VERSION}: upgrade barnface"
            ) from error
        raise ModelError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def save_spec(spec: Spec, folder: Path) -> None:
    (folder / SPEC_FILE).write_text(spec.model_dump_json(indent=2) + "\n", encoding="utf-8")
