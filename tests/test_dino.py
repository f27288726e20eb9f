"""The accurate model's trunk, and where its weights come from."""

import os
import socket
import subprocess
import sys

import pytest
import timm
import torch
import torch.nn.functional as F
from helpers import barnface, rows_of, write_video

from barnface import Model
from barnface.errors import ModelError
from barnface.model import dino_weights as source
from barnface.nets.dino import TOKEN_LIMIT, TOKEN_WIDTH, Dino
from barnface.nets.pyramid import normalise

pytestmark = pytest.mark.usefixtures("dino")


def in_timm(weights):
    network = timm.create_model("vit_small_patch14_dinov2", dynamic_img_size=True)
    named = {
        "cls_token": weights["embeddings.cls_token"],
        "pos_embed": weights["embeddings.position_embeddings"],
    }
    for kind in ("weight", "bias"):
        named[f"patch_embed.proj.{kind}"] = weights[
            f"embeddings.patch_embeddings.projection.{kind}"
        ]
        named[f"norm.{kind}"] = getattr(network.norm, kind)
        for index in range(12):
            ours, theirs = f"encoder.layer.{index}", f"blocks.{index}"
            parts = (
                f"{ours}.attention.attention.{each}.{kind}" for each in ("query", "key", "value")
            )
            named[f"{theirs}.attn.qkv.{kind}"] = torch.cat([weights[each] for each in parts])
            named[f"{theirs}.attn.proj.{kind}"] = weights[f"{ours}.attention.output.dense.{kind}"]
            for part in ("norm1", "norm2", "mlp.fc1", "mlp.fc2"):
                named[f"{theirs}.{part}.{kind}"] = weights[f"{ours}.{part}.{kind}"]
            for scale in (1, 2):
                named[f"{theirs}.ls{scale}.gamma"] = weights[f"{ours}.layer_scale{scale}.lambda1"]
    network.load_state_dict(named)
    return network.eval()


@torch.no_grad()
def test_the_trunk_gives_the_same_tokens_as_timms(horse):
    # At 37 patches a side neither has to interpolate its position embeddings.
    pixels = F.interpolate(torch.tensor(horse).permute(2, 0, 1)[None].float(), (37 * 16, 37 * 16))
    trunk = Dino()
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    image = (F.interpolate(pixels, (518, 518), mode="bilinear") / 255 - mean) / deviation
    theirs = in_timm(trunk.state_dict()).forward_features(image)[:, 1:]
    ours = trunk(normalise(pixels))[:, -TOKEN_WIDTH:].flatten(2).mT
    assert (ours - theirs.clamp(-TOKEN_LIMIT, TOKEN_LIMIT)).abs().max() < 0.02


def test_track_takes_the_trunk_from_a_folder(tmp_path, monkeypatch, horse):
    (tmp_path / "model.safetensors").symlink_to(source._downloaded())
    monkeypatch.setenv("BARNFACE_DINOV2", str(tmp_path))
    monkeypatch.delattr(source, "_downloaded")
    clip = write_video(tmp_path / "horse.mp4", [horse] * 4)
    assert barnface("track", clip, "--model", "accurate", "-o", tmp_path / "t.csv").exit_code == 0
    rows = [(row["track"], row["state"], row["species"]) for row in rows_of(tmp_path / "t.csv")]
    assert rows == [("1", "measured", "horse")] * 4


def test_missing_or_other_weights_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("BARNFACE_DINOV2", str(tmp_path))
    with pytest.raises(ModelError, match="BARNFACE_DINOV2 must name a folder"):
        Model.load("accurate")
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(ModelError, match="is damaged, or is not"):
        Model.load("accurate")


def test_without_the_internet_the_error_says_what_to_do(tmp_path, clip):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = {
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": "1",
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "BARNFACE_DINOV2": "",
        }
        command = [sys.executable, "-m", "barnface", "track", clip, "--model", "accurate"]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | offline, capture_output=True, text=True
        )
    assert done.returncode == 1
    assert "set BARNFACE_DINOV2" in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.glob("*.csv*"))
