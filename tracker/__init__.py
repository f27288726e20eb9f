"""barnface follows the faces of horses, sheep and cattle in video."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from barnface.errors import BarnfaceError
    from barnface.face import Face
    from barnface.frame import Frame
    from barnface.model.model import Model
    from barnface.skeleton import Skeleton
    from barnface.tracking.smoother import track_smoothed
    from barnface.tracking.tracker import Tracker
    from barnface.video.source import read_video

# ONNX Runtime reports to its maker from the moment it is imported, unless it finds this.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__version__ = "0.2.0"
__all__ = [
    "BarnfaceError",
    "Face",
    "Frame",
    "Model",
    "Skeleton",
    "Tracker",
    "read_video",
    "track_smoothed",
]

# Loaded on first use, so that `barnface --help` does not wait for OpenCV, SciPy and ONNX Runtime.
_MODULES = {
    "BarnfaceError": "errors",
    "Face": "face",
    "Frame": "frame",
    "Model": "model.model",
    "Skeleton": "skeleton",
    "Tracker": "tracking.tracker",
    "read_video": "video.source",
    "track_smoothed": "tracking.smoother",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'barnface' has no attribute {name!r}")
    return getattr(import_module(f"barnface.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
