"""Picks a back end, and holds a GPU's results against the CPU's before trusting it."""

import ctypes
import logging
import sys
from importlib.util import find_spec
from pathlib import Path

from barnface.errors import BackendError
from barnface.model.backend import Backend
from barnface.model.cpu import CpuBackend
from barnface.model.parity import check_parity
from barnface.model.spec import Spec

log = logging.getLogger(__name__)

_PACKAGES = {
    "tensorrt": ("torch", "timm", "torch_tensorrt"),
    "cuda": ("torch", "timm"),
}
BACKENDS = (*_PACKAGES, "cpu")  # fastest first


def load_backend(name: str, folder: Path, spec: Spec, threads: int) -> Backend:
    if name != "auto" and name not in BACKENDS:
        raise BackendError(f"there is no back end {name!r}: choose auto, {', '.join(BACKENDS)}")
    cpu = CpuBackend(folder, spec, threads)
    if name == "cpu":
        return cpu
    for candidate in _PACKAGES if name == "auto" else (name,):
        if reason := why_absent(candidate):
            if name == "auto":
                continue
            raise BackendError(f"the {name} back end is not available: {reason}")
        try:
            return _load_gpu(candidate, folder, spec, cpu)
        except BackendError as error:
            if name != "auto":
                raise
            log.warning("%s; trying the next back end", error)
    return cpu


def why_absent(name: str) -> str | None:
    """What this machine lacks for a GPU back end. Torch, slow to import, is asked last."""
    missing = [package for package in _PACKAGES[name] if find_spec(package) is None]
    if missing:
        return f"it needs {', '.join(missing)}: install barnface with its [{name}] extra"
    if not _has_driver():
        return "no NVIDIA driver is installed"
    import torch

    return None if torch.cuda.is_available() else "torch finds no CUDA GPU"


def _has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _load_gpu(name: str, folder: Path, spec: Spec, cpu: Backend) -> Backend:
    backend: Backend
    try:
        if name == "cuda":
            from barnface.model.cuda import CudaBackend

            backend = CudaBackend(folder, spec)
        else:
            from barnface.model.tensorrt import TensorRtBackend

            backend = TensorRtBackend(folder, spec)
        check_parity(backend, cpu, spec)
    except BackendError:
        raise
    except Exception as error:  # drivers and compilers fail with errors of every type
        raise BackendError(f"the {name} back end failed to start: {error}") from error
    return backend
