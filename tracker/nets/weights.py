"""Builds the two networks that a model's spec describes, and stores their weights."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from barnface.errors import ModelError
from barnface.model.spec import Spec
from barnface.nets.dino import Dino
from barnface.nets.face import FaceNet
from barnface.nets.finder import Finder


def build_finder(spec: Spec, pretrained: bool = False) -> Finder:
    return Finder(spec.trunk, spec.width, len(spec.species), pretrained)


def load_networks(folder: Path, spec: Spec) -> tuple[Finder, FaceNet]:
    """A model folder's networks in single precision, on the CPU, ready for inference."""
    try:
        finder, face_net = build_finder(spec), FaceNet(spec)
        for network, name in ((finder, "finder"), (face_net, "face")):
            network.load_state_dict(load_file(folder / f"{name}.safetensors") | published(network))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"cannot load the weights in {folder}: {error}") from error
    return finder.eval().requires_grad_(False), face_net.eval().requires_grad_(False)


def save_networks(folder: Path, finder: Finder, face_net: FaceNet) -> None:
    save_file(_halved(finder), folder / "finder.safetensors")
    save_file(_halved(face_net), folder / "face.safetensors")


def published(network: nn.Module) -> dict[str, torch.Tensor]:
    """The weights that belong to DINOv2, which no model folder holds."""
    return {
        name: value
        for path, layer in network.named_modules()
        if isinstance(layer, Dino)
        for name, value in layer.state_dict(prefix=f"{path}.").items()
    }


def own_weights(network: nn.Module) -> dict[str, torch.Tensor]:
    elsewhere = published(network)
    return {name: value for name, value in network.state_dict().items() if name not in elsewhere}


def _halved(network: nn.Module) -> dict[str, torch.Tensor]:
    """Kernels and matrices in fp16. Vectors are small, and a tiny variance would round to zero."""
    return {
        name: (value.half() if value.ndim > 1 else value).contiguous()
        for name, value in own_weights(network).items()
    }
