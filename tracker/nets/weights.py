"""Builds the two networks that a model's spec describes, and stores their weights."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from barnface.errors import ModelError
from barnface.model.spec import Spec
from barnface.nets.face import FaceNet
from barnface.nets.finder import Finder


def build_finder(spec: Spec, pretrained: bool = False) -> Finder:
    return Finder(spec.trunk, spec.width, len(spec.species), pretrained)


def build_face_net(spec: Spec, pretrained: bool = False) -> FaceNet:
    points, species = len(spec.skeleton.names), len(spec.species)
    return FaceNet(spec.trunk, spec.width, spec.crop_side, points, species, pretrained)


def load_networks(folder: Path, spec: Spec) -> tuple[Finder, FaceNet]:
    """A model folder's networks in single precision, on the CPU, ready for inference."""
    try:
        finder, face_net = build_finder(spec), build_face_net(spec)
        finder.load_state_dict(load_file(folder / "finder.safetensors"))
        face_net.load_state_dict(load_file(folder / "face.safetensors"))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"cannot load the weights in {folder}: {error}") from error
    return finder.eval().requires_grad_(False), face_net.eval().requires_grad_(False)


def save_networks(folder: Path, finder: Finder, face_net: FaceNet) -> None:
    save_file(_halved(finder), folder / "finder.safetensors")
    save_file(_halved(face_net), folder / "face.safetensors")


def _halved(network: nn.Module) -> dict[str, torch.Tensor]:
    """Kernels and matrices in fp16. Vectors are small, and a tiny variance would round to zero."""
    return {
        name: (value.half() if value.ndim > 1 else value).contiguous()
        for name, value in network.state_dict().items()
    }
