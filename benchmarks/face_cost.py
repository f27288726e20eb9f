"""A face against a bare trunk, on one core: `python benchmarks/face_cost.py [MODEL...]`"""

import statistics
import sys
import timeit
from functools import partial

import numpy as np
import timm
import torch

from barnface import Model
from barnface.model.cpu import onnxruntime  # only after barnface has turned its telemetry off
from barnface.model.spec import DEFAULT_TRUNK


def bare_trunk() -> partial[object]:
    trunk = timm.create_model(DEFAULT_TRUNK, features_only=True, out_indices=(-1,)).eval()
    image = torch.rand(1, 3, 128, 128)
    exported = torch.onnx.export(trunk, (image,), input_names=["image"], verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(exported.model_proto.SerializeToString(), options)
    return partial(session.run, None, {"image": image.numpy()})


def main(names: list[str]) -> None:
    runs = {"bare trunk": bare_trunk()}
    for name in names:
        model = Model.load(name, "cpu", threads=1)
        shape = (1, model.spec.crop_side, model.spec.crop_side, 3)
        crop = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
        runs[name] = partial(model.backend.run_faces, crop)
    rounds = [[timeit.timeit(run, number=10) * 100 for run in runs.values()] for _ in range(31)]
    costs = [statistics.median(each) for each in zip(*rounds, strict=True)]
    for name, cost in zip(runs, costs, strict=True):
        print(f"{name:12}{cost:7.2f} ms, {cost / costs[0]:.2f} times the trunk")


if __name__ == "__main__":
    main(sys.argv[1:] or ["fast", "accurate"])
