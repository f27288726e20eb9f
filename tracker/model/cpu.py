"""The CPU back end: ONNX Runtime.

The networks are too small to share one run well among threads. Each run has one thread instead, and
a batch of faces is split among them. A run takes one face, because the rounding depends on the size
of a batch, and tracks must not depend on the number of threads.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
import onnxruntime

from barnface.errors import ModelError
from barnface.geometry import Array
from barnface.model.backend import FaceOutputs, FinderOutputs
from barnface.model.dino_weights import dino_weights
from barnface.model.spec import DINO_TRUNK, SPEC_FILE, Spec


class CpuBackend:
    name = "cpu"

    def __init__(self, folder: Path, spec: Spec, threads: int) -> None:
        self._threads, self._helpers = threads, ThreadPoolExecutor(threads, "barnface-faces")
        self.device = f"ONNX Runtime {onnxruntime.__version__}, threads: {threads}"
        trunk = dino_weights() if spec.trunk == DINO_TRUNK else {}
        self._finder = _session(folder / "finder.onnx", trunk)
        self._faces = _session(folder / "face.onnx", trunk)
        shapes = {
            each.name: each.shape for each in self._faces.get_inputs() + self._faces.get_outputs()
        }
        expected = {
            "pixels": spec.crop_side,
            "points": len(spec.skeleton.names),
            "species": len(spec.species),
        }
        if any(shapes.get(name, [])[1:2] != [size] for name, size in expected.items()):
            raise ModelError(f"{folder / 'face.onnx'} does not match {SPEC_FILE}")

    def run_finder(self, window: Array) -> FinderOutputs:
        return FinderOutputs(*self._finder.run(None, {"pixels": window}))

    def run_faces(self, crops: Array) -> FaceOutputs:
        own, *shares = np.array_split(crops, min(self._threads, len(crops)))
        helped = [self._helpers.submit(self._run_each, share) for share in shares]
        parts = chain(self._run_each(own), *(each.result() for each in helped))
        return FaceOutputs(*map(np.concatenate, zip(*parts, strict=True)))

    def _run_each(self, crops: Array) -> list[list[Array]]:
        return [self._faces.run(None, {"pixels": crop[None]}) for crop in crops]


def _session(path: Path, left_out: dict[str, Array]) -> onnxruntime.InferenceSession:
    """`left_out` are the weights that the file only names."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, left_out.values()))
    options.add_external_initializers(list(left_out), values)
    try:
        return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"cannot load {path}: {error}") from error
