"""Writes trained networks as a model folder."""

import re
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxscript import ir, optimizer
from torch.export import ExportedProgram

from barnface.model.backend import FaceOutputs, FinderOutputs
from barnface.model.programs import face_program, finder_program
from barnface.model.spec import Spec, save_spec
from barnface.nets.face import FaceNet
from barnface.nets.finder import Finder
from barnface.nets.weights import load_networks, save_networks

_PUBLISHED = re.compile(r"(?<=pyramid\.trunk\.)(embeddings|encoder)\..*")


def export_model(folder: Path, spec: Spec, finder: Finder, face_net: FaceNet) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    save_networks(folder, finder, face_net)
    # From the weights as stored, so that every back end starts from the very same numbers.
    finder, face_net = load_networks(folder, spec)
    _save_onnx(finder_program(finder, torch.uint8), FinderOutputs._fields, folder / "finder.onnx")
    faces = face_program(face_net, spec.crop_side, torch.uint8)
    _save_onnx(faces, FaceOutputs._fields, folder / "face.onnx")
    save_spec(spec, folder)


def _save_onnx(program: ExportedProgram, outputs: tuple[str, ...], path: Path) -> None:
    # Only partly optimised, because folding batch norms here would leave kernels that fp16
    # cannot hold exactly. ONNX Runtime folds them, and the casts, when it loads the file.
    exported = torch.onnx.export(
        program, input_names=["pixels"], output_names=outputs, optimize=False, verbose=False
    )
    assert exported is not None
    optimizer.fold_constants(
        exported.model, onnx_shape_inference=True, input_size_limit=1024, should_fold=_unless_dino
    )
    optimizer.remove_unused_nodes(exported.model)
    model = exported.model_proto
    _leave_out_dino(model.graph)
    _store_as_half(model.graph)
    # The exporter's notes hold stack traces, with the paths of the machine that trained the model.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    onnx.save(model, path)


def _unless_dino(node: ir.Node) -> bool | None:
    """None leaves the choice to the optimiser."""
    return (
        False if any(each and _PUBLISHED.search(each.name or "") for each in node.inputs) else None
    )


def _leave_out_dino(graph: onnx.GraphProto) -> None:
    """DINOv2's weights take their published names, under which the CPU back end supplies them."""
    renamed = {}
    for stored in graph.initializer:
        if name := _PUBLISHED.search(stored.name):
            renamed[stored.name] = stored.name = name.group()
            onnx.external_data_helper.set_external_data(stored, "dinov2")
            stored.ClearField("raw_data")
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]


def _store_as_half(graph: onnx.GraphProto) -> None:
    for stored in graph.initializer:
        if stored.external_data:
            continue
        values = onnx.numpy_helper.to_array(stored)
        if values.dtype == np.float32 and values.ndim > 1:
            halved, name = values.astype(np.float16), stored.name
            if np.array_equal(halved, values):
                stored.CopyFrom(onnx.numpy_helper.from_array(halved, f"{name}.half"))
                cast = onnx.helper.make_node(
                    "Cast", [stored.name], [name], to=onnx.TensorProto.FLOAT
                )
                graph.node.insert(0, cast)
