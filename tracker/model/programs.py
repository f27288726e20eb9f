"""Both networks as exported torch programs, from which ONNX files and TensorRT plans are made."""

import torch
from torch import nn
from torch.export import Dim, ExportedProgram

from barnface.model.backend import MAX_BATCH, MAX_WINDOW, WINDOW_STEP
from barnface.nets.pixels import FromPixels


def finder_program(finder: nn.Module, dtype: torch.dtype) -> ExportedProgram:
    """Takes one window, (1, H, W, 3), of any size that the pyramid asks for."""
    most = MAX_WINDOW // WINDOW_STEP
    rows, columns = Dim("rows", min=1, max=most), Dim("columns", min=1, max=most)
    shape = {1: WINDOW_STEP * rows, 2: WINDOW_STEP * columns}
    return _export(finder, (1, 6 * WINDOW_STEP, 9 * WINDOW_STEP, 3), dtype, shape)


def face_program(face_net: nn.Module, side: int, dtype: torch.dtype) -> ExportedProgram:
    """Takes (B, side, side, 3) crops. An example of one would fix the batch at one."""
    return _export(face_net, (2, side, side, 3), dtype, {0: Dim("batch", min=1, max=MAX_BATCH)})


def _export(
    network: nn.Module, example: tuple[int, ...], dtype: torch.dtype, shape: dict[int, Dim]
) -> ExportedProgram:
    pixels = torch.zeros(example, dtype=dtype, device=next(network.parameters()).device)
    return torch.export.export(FromPixels(network).eval(), (pixels,), dynamic_shapes=(shape,))
