"""A video's work so far, stored so that the rest comes out as if nothing had stopped it."""

import io
import pickle
from pathlib import Path
from typing import Any, NamedTuple

from barnface.batch.plan import code_digest
from barnface.batch.tracking_pass import TrackingPass
from barnface.files import replace_bytes
from barnface.model.model import Model
from barnface.video.decoded import Bookmark

# A folder of results may be shared, so a checkpoint can build only these, none of which acts.
_STATE_PACKAGES = ("barnface.tracking.",)
_STATE = {
    "barnface.batch.checkpoint": {"Checkpoint"},
    "barnface.batch.tracking_pass": {"TrackingPass"},
    "barnface.face": {"Face", "MuzzleMotion"},
    "barnface.head": {"Head"},
    "barnface.model.reading": {"Reading"},
    "barnface.model.windows": {"Proposals", "Window"},
    "barnface.video.decoded": {"Bookmark"},
    "barnface.video.packets": {"Place"},
    "barnface.video.display": {"Display"},
    "barnface.video.reader": {"Gap"},
    "barnface.video.timeline": {"Timeline"},
    "barnface.zones": {"Zone"},
    "collections": {"deque"},
    "filterpy.kalman.kalman_filter": {"KalmanFilter"},
    "numpy": {"dtype", "ndarray"},
    "numpy._core.multiarray": {"_reconstruct", "scalar"},
    "numpy.linalg": {"inv"},
}


class Checkpoint(NamedTuple):
    tracking: TrackingPass
    bookmark: Bookmark  # of the last frame that was tracked
    checksum: int  # of that frame's pixels
    row_bytes: int  # of the rows written by then


def save_checkpoint(path: Path, checkpoint: Checkpoint, recipe: object) -> None:
    stored = io.BytesIO()
    stored.write(_heading(recipe))
    _Pickler(stored, protocol=4).dump(checkpoint)
    replace_bytes(path, stored.getvalue())


def load_checkpoint(path: Path, model: Model, recipe: object) -> Checkpoint | None:
    """None unless there is a sound one, made to this recipe by this code."""
    try:
        with path.open("rb") as file:
            if file.readline() == _heading(recipe):
                return Checkpoint(*_Unpickler(file, model).load())
    except Exception:  # a damaged pickle fails in any way, and costs only time
        pass
    return None


def _heading(recipe: object) -> bytes:
    return f"barnface checkpoint {code_digest()} {recipe}\n".encode()


class _Pickler(pickle.Pickler):
    def persistent_id(self, part: object) -> str | None:
        return "model" if isinstance(part, Model) else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BufferedReader, model: Model) -> None:
        super().__init__(file)
        self._model = model

    def persistent_load(self, _: object) -> Model:
        return self._model

    def find_class(self, module: str, name: str) -> Any:
        if name in _STATE.get(module, ()):
            return super().find_class(module, name)
        if module.startswith(_STATE_PACKAGES) and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a checkpoint")
