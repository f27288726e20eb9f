"""DINOv2-small's published weights, from Hugging Face or from a folder."""

import hashlib
import logging
import os
from pathlib import Path

import safetensors.numpy

from barnface.errors import ModelError
from barnface.geometry import Array

log = logging.getLogger(__name__)

FOLDER_VARIABLE = "BARNFACE_DINOV2"
_REPOSITORY, _FILE = "facebook/dinov2-small", "model.safetensors"
_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
_UNUSED = ("embeddings.mask_token", "layernorm.weight", "layernorm.bias")


def dino_weights() -> dict[str, Array]:
    """Heads trained on these would give wrong points on any others, so they are checked."""
    folder = os.environ.get(FOLDER_VARIABLE)
    path = Path(folder).expanduser() / _FILE if folder else _downloaded()
    try:
        stored = path.read_bytes()
    except OSError as error:
        raise ModelError(
            f"cannot read {path}: {error.strerror}; {FOLDER_VARIABLE} must name a folder that "
            f"holds {_FILE} from {_REPOSITORY}"
        ) from error
    if hashlib.sha256(stored).hexdigest() != _SHA256:
        raise ModelError(f"{path} is damaged, or is not {_FILE} from {_REPOSITORY}: replace it")
    weights = safetensors.numpy.load(stored)
    return {name: value for name, value in weights.items() if name not in _UNUSED}


def _downloaded() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache  # slow to import

    if isinstance(cached := try_to_load_from_cache(_REPOSITORY, _FILE, revision=_REVISION), str):
        return Path(cached)
    log.warning("Downloading %s from Hugging Face (88 MB), which happens once", _REPOSITORY)
    try:
        return Path(hf_hub_download(_REPOSITORY, _FILE, revision=_REVISION))
    except Exception as error:  # the hub's errors and its HTTP client's share no narrower base
        raise ModelError(
            f"cannot download {_REPOSITORY} from Hugging Face ({type(error).__name__}); without "
            f"the internet, put its {_FILE} in a folder and set {FOLDER_VARIABLE} to that folder"
        ) from error
