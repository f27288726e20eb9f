import json
import shutil

import cv2
import numpy as np
import pytest
import torch
from click.testing import CliRunner
from helpers import write_video

from barnface import Model
from barnface.formats.coco import load_coco
from barnface.labels import LabelledPicture
from barnface.model.spec import model_folder
from barnface.nets.latent import LatentChain
from barnface.nets.pixels import channels_first
from barnface.nets.pyramid import Pyramid, normalise
from barnface.nets.spline import Spline, pixel_centres, square_grid
from barnface.nets.weights import load_networks
from barnface.train import face_batches, loop
from barnface.train.__main__ import main
from barnface.train.example import Example
from barnface.train.face_batches import FaceSampler
from barnface.train.speed import prepare
from barnface.train.warp_targets import ClusterTargets, HumanTargets, pose_angles


@pytest.mark.parametrize("seed", range(5))
def test_the_spline_passes_through_its_controls_and_matches_its_grid(seed):
    spline = Spline(128)
    offsets = 0.08 * torch.randn(2, 25, 2, generator=torch.Generator().manual_seed(seed))
    assert torch.allclose(
        spline(offsets, spline.controls[None]), spline.controls + offsets, atol=1e-4
    )
    exact = spline(offsets, square_grid(pixel_centres(128))[None]).reshape(2, 128, 128, 2)
    assert (spline.grid(offsets) - exact).abs().mean() * 64 < 0.05  # pixels


def test_the_spline_holds_an_affine_map_exactly():
    spline, matrix = Spline(128), torch.tensor([[0.9, 0.2], [-0.1, 1.2]])
    points = square_grid(torch.linspace(-1.3, 1.3, 7))[None]
    offsets = spline.controls @ matrix + 0.1 - spline.controls
    assert torch.allclose(spline(offsets[None], points), points @ matrix + 0.1, atol=1e-4)


def test_the_bundled_network_does_warp(model, horse):
    face_net = load_networks(model_folder("fast"), model.spec)[1]
    crop = torch.from_numpy(cv2.resize(horse[60:400, 150:490, ::-1], (128, 128)))
    assert face_net.warp(normalise(channels_first(crop[None]))).abs().max() * 64 > 2  # pixels


def test_pose_is_the_signed_angle_of_the_nose():
    face = torch.tensor([[[1.0, 0], [-1, 0], [1, 1], [1, 2], [-1, 2]]])
    mirrored = face[:, [1, 0, 2, 4, 3]] * torch.tensor([-1, 1])
    assert pose_angles(face)[0, 0] == pytest.approx(-np.pi / 4)
    assert pose_angles(mirrored)[0, 0] == pytest.approx(np.pi / 4)


@pytest.fixture
def sampled(model, monkeypatch):
    """Crops of a face whose left eye is a red spot, and whose right eye is a green one."""
    points = np.array([[130, 90], [70, 90], [100, 150], [112, 165], [88, 165.0]])
    image = np.zeros((200, 200, 3), np.uint8)
    cv2.circle(image, (130, 90), 9, (255, 0, 0), -1)
    cv2.circle(image, (70, 90), 9, (0, 255, 0), -1)
    no, box = np.zeros(1, bool), np.array([[50, 40, 150, 180.0]])
    labels = LabelledPicture(None, box, points[None], np.ones((1, 5), bool), no.astype(int), no, no)
    monkeypatch.setattr(face_batches, "random_camera", lambda _, pixels: pixels)
    sampler = FaceSampler(
        model.spec, [Example.of(image, labels)], model.skeleton.names[:5], [image * 0]
    )
    return sampler.batch(np.random.default_rng(0), 64, 0)


def test_labels_follow_the_pixels_and_swap_sides_in_a_mirror(sampled):
    colours = set()
    for pixels, points, visible in zip(
        sampled.pixels, sampled.points, sampled.visible, strict=True
    ):
        if visible[:3].min() == 1:
            x, y = ((points[0] + 1) * 64).int()
            colours.add(int(pixels[y, x].argmax()))
            assert pixels[y, x].max() > 100
            assert torch.linalg.det(points[:2] - points[2]) < 0  # the left eye is on our right
    assert colours == {0, 1}
    assert (sampled.visible[:, 5:] == -1).all()


def test_warp_targets_come_from_like_poses_and_fold_nothing(model, data, sampled):
    targets = HumanTargets(Spline(128), model.skeleton, load_coco(data / "human/train.json"))
    placed = sampled.placed.clone()
    placed[0, 2:] = 0
    offsets, usable = targets(sampled.points, placed)
    assert not usable[0]
    assert not offsets[0].any()
    assert offsets[usable].abs().amax((1, 2)).median() > 0.03
    grid = targets.spline.grid(offsets)
    assert (grid[..., 0].diff(dim=2) > 0).all()
    assert (grid[..., 1].diff(dim=1) > 0).all()
    humans = targets.neighbours(sampled.points[:, :5], placed[:, :5] > 0)[0]
    apart = pose_angles(humans[:, 0])[:, 0] - pose_angles(sampled.points[:, :5])[:, 0]
    assert apart[usable].abs().median() < 0.01


def test_a_cluster_target_carries_the_mean_shape_to_the_face(sampled):
    shape = sampled.points[sampled.placed.sum(1).argmax()][None] / 2
    placed = sampled.placed.amax(0, keepdim=True)
    targets = ClusterTargets(Spline(128), shape.repeat(30, 1, 1), placed.repeat(30, 1))
    targets.shapes, targets.shown = targets.shapes[:1].repeat(2, 1, 1), placed.repeat(2, 1)
    moved = shape + torch.tensor([0.1, -0.05])
    offsets, usable = targets(moved, placed)
    assert usable.all()
    assert (targets.spline(offsets, shape) - moved)[placed > 0].abs().max() < 0.04


def test_a_latent_chain_learns_to_point_from_a_spot_to_a_blank_place():
    torch.manual_seed(0)
    chain, cells = LatentChain(2, 8, 1, cell_size=0.25), square_grid(pixel_centres(8)).T
    spots = torch.tensor([10, 20, 27, 43])
    features = torch.eye(64)[spots].reshape(4, 1, 8, 8).repeat(1, 8, 1, 1)
    goals = cells.T[spots, None] + torch.tensor([0.4, 0.2])
    optimiser = torch.optim.Adam(chain.parameters(), 0.03)
    for _ in range(150):
        optimiser.zero_grad()
        (error := (chain(features, cells)[-1].points - goals).abs().mean()).backward()
        optimiser.step()
    assert error < 0.03


@pytest.mark.parametrize(("size", "stride"), [(5, 1), (5, 2), (3, 2)])
def test_the_quick_depthwise_gradient_is_torchs_own(size, stride):
    layer = torch.nn.Conv2d(6, 6, size, stride, padding=size // 2, groups=6, bias=False)
    image = torch.randn(2, 6, 4, 7, requires_grad=True)
    plain = torch.autograd.grad(layer(image).square().sum(), (image, layer.weight))
    prepare(layer)
    quick = torch.autograd.grad(layer(image).square().sum(), (image, layer.weight))
    assert type(layer) is not torch.nn.Conv2d
    torch.testing.assert_close(quick, plain, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("trunk", ["resnet18", "mobilenetv3_small_100"])
def test_the_trunk_is_a_setting(trunk):
    pyramid = Pyramid(trunk, 16, pretrained=False)
    prepare(pyramid)
    frozen = [not each.requires_grad for each in pyramid.trunk.parameters()]
    assert pyramid(torch.zeros(2, 3, 64, 96))[0].shape == (2, 16, 8, 12)
    assert frozen[0]
    assert not frozen[-1]


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SAVE_EVERY", 2)

    def train(name, batches):
        torch.manual_seed(0)
        network = torch.nn.ModuleDict({"pyramid": torch.nn.Linear(4, 3)})
        allowed = iter(range(batches))

        def loss(rng):
            next(allowed)
            return {
                "loss": network["pyramid"](torch.tensor(rng.random((8, 4))).float()).square().mean()
            }

        loop.fit(network, loss, loop.Schedule(6, 0.1), tmp_path / name, seed=3)
        return network.state_dict()

    with pytest.raises(StopIteration):
        train("killed.pt", 3)
    torch.testing.assert_close(train("killed.pt", 4), train("whole.pt", 6), rtol=0, atol=0)


@pytest.mark.usefixtures("dino")
def test_the_whole_recipe_makes_models_that_load(tmp_path, data, horse):
    for name in ("farm/train.json", "farm/val.json", "human/train.json"):
        document, path = json.loads((data / name).read_text()), tmp_path / "data" / name
        images = document["images"] = document["images"][:8]
        ids = {image["id"] for image in images}
        document["annotations"] = [
            each for each in document["annotations"] if each["image_id"] in ids
        ]
        for image in images:
            image["file_name"] = str((data / name).parent / image["file_name"])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document))
    (tmp_path / "data/empty/train").mkdir(parents=True)
    shutil.copy(min((data / "empty/train").iterdir()), tmp_path / "data/empty/train")
    (tmp_path / "data/clips/train").mkdir(parents=True)
    write_video(tmp_path / "data/clips/train/horse.mp4", [horse[::2, ::2]] * 3)

    arguments = [
        str(tmp_path / "data"),
        str(tmp_path / "run"),
        "--length",
        "0.0001",
        "--no-pretrained",
        "--latent-steps=2",
    ]
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    for name in ("fast", "accurate"):
        (face,) = Model.load(tmp_path / "run" / name).locate(horse, [[200, 90, 410, 360]])
        assert np.isfinite(face.points).all()
    assert "another model" in CliRunner().invoke(main, [*arguments, "--trunk", "resnet18"]).stderr
