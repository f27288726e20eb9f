"""What the two GPU back ends share: the networks in fp16, and the way there and back."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from barnface.geometry import Array
from barnface.model.backend import FaceOutputs, FinderOutputs
from barnface.model.spec import Spec
from barnface.nets.half import halve_convolutions
from barnface.nets.weights import load_networks

Runner = Callable[[Tensor], Sequence[Tensor]]  # from (B, H, W, 3) pixels on the device


def half_networks(folder: Path, spec: Spec, device: str) -> tuple[nn.Module, nn.Module]:
    """The finder and the face network."""
    finder, face_net = load_networks(folder, spec)
    halve_convolutions(finder)
    halve_convolutions(face_net)
    return finder.to(device), face_net.to(device)


class TorchBackend:
    def __init__(self, name: str, finder: Runner, faces: Runner, device: str = "cuda") -> None:
        self.name = name
        self.device = torch.cuda.get_device_name() if device == "cuda" else device
        self._finder, self._faces, self._place = finder, faces, device
        self._lock = threading.Lock()  # graphs and engines reuse their buffers

    def run_finder(self, window: Array) -> FinderOutputs:
        return FinderOutputs(*self._run(self._finder, window))

    def run_faces(self, crops: Array) -> FaceOutputs:
        return FaceOutputs(*self._run(self._faces, crops))

    def _run(self, runner: Runner, pixels: Array) -> list[Array]:
        with self._lock, torch.no_grad():
            outputs = runner(torch.from_numpy(pixels).to(self._place).float())
            # One copy to the host, since each copy waits for the GPU.
            flat = torch.cat([output.flatten() for output in outputs]).cpu().numpy()
        parts = np.split(flat, np.cumsum([output.numel() for output in outputs])[:-1])
        return [part.reshape(output.shape) for part, output in zip(parts, outputs, strict=True)]
