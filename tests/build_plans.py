"""Builds both TensorRT engines through the real back end, with no GPU.

It patches torch, so it runs in a process of its own. Export, conversion and TensorRT's builder are
real. Only what needs a GPU is not: its name and memory, and loading a finished plan.
"""

import json
import sys
from pathlib import Path
from unittest.mock import Mock, patch

import torch

from barnface.model.spec import load_spec


def unloaded_engine(_runtime, plan):
    return Mock(serialize=lambda: bytes(plan), get_aliased_input_tensor=lambda _: None)


def main(folder):
    gpu = Mock(return_value="first GPU")
    patch.multiple(
        torch.cuda,
        get_device_capability=lambda *_: (8, 9),
        get_device_name=gpu,
        current_device=lambda: 0,
        mem_get_info=lambda *_: (1 << 33, 1 << 33),
    ).start()
    from barnface.model import tensorrt as backend

    build = backend.build_plan
    built = Mock(side_effect=lambda network, folder, spec, _: build(network, folder, spec, "cpu"))
    patch.object(backend, "build_plan", built).start()
    patch.object(backend.tensorrt.Runtime, "deserialize_cuda_engine", unloaded_engine).start()
    loaded = patch.object(backend, "TorchTensorRTModule", autospec=True).start()

    def builds_for_a_load():
        built.reset_mock()
        backend.TensorRtBackend(folder, load_spec(folder))
        return built.call_count

    report = {"first": builds_for_a_load(), "again": builds_for_a_load()}
    report["plans"] = [len(call.args[0]) for call in loaded.call_args_list]
    built.side_effect, gpu.return_value = lambda *_: b"plan", "second GPU"
    report["other_gpu"] = builds_for_a_load()
    print(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
