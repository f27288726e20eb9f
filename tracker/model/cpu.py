"""The CPU back end: ONNX Runtime."""

import os
from pathlib import Path

import onnxruntime

from barnface.errors import ModelError
from barnface.geometry import Array
from barnface.model.backend import FaceOutputs, FinderOutputs

_MAX_THREADS = 4  # these networks are too small to gain from more


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class CpuBackend:
    name = "cpu"

    def __init__(self, folder: Path, threads: int | None = None) -> None:
        threads = threads or min(usable_cores(), _MAX_THREADS)
        self.device = f"ONNX Runtime {onnxruntime.__version__}, threads: {threads}"
        self._finder = _session(folder / "finder.onnx", threads)
        self._faces = _session(folder / "face.onnx", threads)

    def run_finder(self, window: Array) -> FinderOutputs:
        return FinderOutputs(*self._finder.run(None, {"pixels": window}))

    def run_faces(self, crops: Array) -> FaceOutputs:
        return FaceOutputs(*self._faces.run(None, {"pixels": crops}))


def _session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # A thread that spins while it waits takes its core from the decoder.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"cannot load {path}: {error}") from error
