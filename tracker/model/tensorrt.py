"""The TensorRT back end: each network is compiled whole, by torch-tensorrt, into one engine."""

from functools import partial
from pathlib import Path

import torch
import torch_tensorrt

# isort: split
import tensorrt  # torch-tensorrt must come first: its RTX build provides this name
from torch_tensorrt.dynamo.runtime import TorchTensorRTModule

from barnface import __version__, nets
from barnface.model.backend import MAX_BATCH, MAX_WINDOW, WINDOW_STEP, FaceOutputs, FinderOutputs
from barnface.model.gpu import Runner, TorchBackend, half_networks
from barnface.model.plan_cache import cached_engine, plan_path
from barnface.model.programs import face_program, finder_program
from barnface.model.spec import Spec

_OUTPUTS = {"finder": FinderOutputs._fields, "face": FaceOutputs._fields}


class TensorRtBackend(TorchBackend):
    def __init__(self, folder: Path, spec: Spec) -> None:
        super().__init__("tensorrt", _engine("finder", folder, spec), _engine("face", folder, spec))


def _engine(network: str, folder: Path, spec: Spec) -> Runner:
    def load(plan: bytes) -> Runner:
        return TorchTensorRTModule(plan, ["pixels"], list(_OUTPUTS[network]), name=network)

    build = partial(build_plan, network, folder, spec, "cuda")
    return cached_engine(plan_path(network, _ingredients(network, folder, spec)), build, load)


def _ingredients(network: str, folder: Path, spec: Spec) -> list[bytes | str]:
    """torch-tensorrt's own cache ignores the GPU and TensorRT's version, so it is not used."""
    code = [*sorted(Path(nets.__file__).parent.glob("*.py")), Path(__file__)]
    return [
        (folder / f"{network}.safetensors").read_bytes(),
        spec.model_dump_json(),
        str(_shapes(network, spec)),
        *(path.read_bytes() for path in code),
        f"{torch.cuda.get_device_name()} {torch.cuda.get_device_capability()}",
        f"{__version__} {torch.__version__} {torch_tensorrt.__version__} {tensorrt.__version__}",
    ]


def _shapes(network: str, spec: Spec) -> list[tuple[int, ...]]:
    """The smallest, the usual and the largest input."""
    if network == "finder":
        return [(1, side, side, 3) for side in (WINDOW_STEP, 8 * WINDOW_STEP, MAX_WINDOW)]
    return [(batch, spec.crop_side, spec.crop_side, 3) for batch in (1, 2, MAX_BATCH)]


def build_plan(network: str, folder: Path, spec: Spec, device: str) -> bytes:
    """The serialized engine of the "finder" or the "face" network, traced on `device`."""
    finder, face_net = half_networks(folder, spec, device)
    if network == "finder":
        program = finder_program(finder, torch.float32)
    else:
        program = face_program(face_net, spec.crop_side, torch.float32)
    smallest, usual, largest = _shapes(network, spec)
    pixels = torch_tensorrt.Input(
        min_shape=smallest, opt_shape=usual, max_shape=largest, dtype=torch.float32
    )
    return torch_tensorrt.dynamo.convert_exported_program_to_serialized_trt_engine(
        program,
        arg_inputs=[pixels],
        arg_input_binding_names=("pixels",),
        output_binding_names=_OUTPUTS[network],
        require_full_compilation=True,
        disable_tf32=True,  # coordinates need all of fp32's digits
    )
