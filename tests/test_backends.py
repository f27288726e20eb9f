"""The torch side of the back ends, as far as it can run without a GPU."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from helpers import need
from huggingface_hub.constants import HF_HUB_CACHE

from barnface import Model
from barnface.errors import BackendError
from barnface.formats.coco import load_coco
from barnface.model import choose, cuda
from barnface.model.gpu import TorchBackend, half_networks
from barnface.model.parity import check_parity
from barnface.model.plan_cache import cached_engine, plan_path
from barnface.model.spec import model_folder
from barnface.nets.pixels import FromPixels
from barnface.nets.weights import load_networks
from barnface.video.pictures import read_picture

FOLDER = model_folder("fast")


def on_cpu(finder, face_net):
    return TorchBackend("cuda", FromPixels(finder), FromPixels(face_net), "cpu")


def test_onnx_is_within_a_tenth_of_a_pixel_of_torch(each_model, data):
    model, spec = each_model, each_model.spec
    in_torch, compared = Model(spec, on_cpu(*load_networks(model_folder(spec.name), spec))), 0
    for picture in load_coco(data / "farm/val.json").pictures[:: 10 if spec.name == "fast" else 60]:
        image = read_picture(picture.path)
        for ours, theirs in zip(model.find(image), in_torch.find(image), strict=True):
            assert np.abs(ours.box - theirs.box).max() < 0.1
            # On one box: the least shift of a crop rounds its pixels otherwise, in any back end.
            ours, theirs = (each.locate(image, [ours.box])[0] for each in (model, in_torch))
            assert np.abs(ours.points - theirs.points).max() < 0.1
            compared += 1
    assert compared >= 4


def test_fp16_convolutions_pass_the_self_check(each_model):
    model = each_model
    finder, face_net = half_networks(model_folder(model.spec.name), model.spec, "cpu")
    assert {str(each.dtype) for each in face_net.keypoints.pyramid.parameters()} == {
        "torch.float16"
    }
    check_parity(on_cpu(finder, face_net), model.backend, model.spec)


@pytest.fixture
def wrong_gpu(model, monkeypatch):
    finder, face_net = load_networks(FOLDER, model.spec)
    face_net.keypoints.cells += 2 / model.spec.crop_side  # every point is one pixel off
    monkeypatch.setattr(choose, "why_absent", lambda name: None if name == "cuda" else "absent")
    monkeypatch.setattr(cuda, "CudaBackend", lambda *_: on_cpu(finder, face_net))


@pytest.mark.usefixtures("wrong_gpu")
def test_a_gpu_that_disagrees_is_refused_and_auto_says_so(caplog):
    with pytest.raises(BackendError, match="disagrees with the CPU: keypoints"):
        Model.load(backend="cuda")
    assert Model.load().backend.name == "cpu"
    assert "disagrees with the CPU" in caplog.text


def test_a_plan_is_rebuilt_only_when_stale_damaged_or_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path, build = plan_path("face", [b"weights", "gpu"]), Mock(return_value=b"plan")
    assert [cached_engine(path, build, bytes.upper) for _ in range(2)] == [b"PLAN"] * 2
    assert build.call_count == 1
    path.write_bytes(path.read_bytes()[:-1])
    assert cached_engine(path, build, bytes.upper) == b"PLAN"
    assert cached_engine(path, build, Mock(side_effect=[RuntimeError("old"), "new"])) == "new"
    assert build.call_count == 3
    assert plan_path("face", [b"other weights", "gpu"]) != path


def test_tensorrt_builds_a_plan_of_each_bundled_network(each_model, tmp_path):
    need(find_spec("tensorrt_rtx"), "torch-tensorrt-rtx, which builds without a GPU, is absent")
    folder = model_folder(each_model.spec.name)
    command = [sys.executable, Path(__file__).with_name("build_plans.py"), folder]
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "HF_HUB_CACHE": HF_HUB_CACHE}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout.splitlines()[-1])
    assert (report["first"], report["again"], report["other_gpu"]) == (2, 0, 2)
    assert min(report["plans"]) > 2e6  # the weights alone are larger
