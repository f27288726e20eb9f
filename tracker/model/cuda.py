"""The CUDA back end: torch, with each input shape's kernels replayed as one CUDA graph."""

import threading
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from barnface.model.gpu import TorchBackend, half_networks
from barnface.model.spec import Spec
from barnface.nets.pixels import FromPixels

_WARM_UP_RUNS = 3  # cuDNN chooses kernels and allocates on its first runs, which a capture forbids
_CAPTURING = threading.Lock()  # a process can capture only one graph at a time


class CudaBackend(TorchBackend):
    def __init__(self, folder: Path, spec: Spec) -> None:
        finder, face_net = half_networks(folder, spec, "cuda")
        super().__init__("cuda", _Graphed(finder), _Graphed(face_net))


class _Graphed:
    """There are at most 16 batch sizes and 100 window shapes, so no graph is ever evicted."""

    def __init__(self, network: nn.Module) -> None:
        self._network = FromPixels(network)
        self._graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Tensor, Sequence[Tensor]]] = {}
        # Graphs may share memory, because each one's outputs are read before the next one runs.
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()

    def __call__(self, pixels: Tensor) -> Sequence[Tensor]:
        if pixels.shape not in self._graphs:
            # cuDNN would round the fp32 convolutions, which give coordinates, to TF32.
            with _CAPTURING, torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                self._capture(pixels.clone())
        graph, inputs, outputs = self._graphs[pixels.shape]
        inputs.copy_(pixels)
        graph.replay()
        return outputs

    def _capture(self, inputs: Tensor) -> None:
        stream = self._stream
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UP_RUNS):
                self._network(inputs)
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, stream, capture_error_mode="thread_local"):
            outputs = self._network(inputs)
        self._graphs[inputs.shape] = graph, inputs, outputs
