import json
import shutil

import cv2
import numpy as np
import pytest
from helpers import drawn_errors

from barnface import Model
from barnface.errors import BackendError, ModelError
from barnface.geometry import iou, scaling
from barnface.model.choose import why_absent
from barnface.model.spec import model_folder
from barnface.video import drawn_horse

POSE = drawn_horse.pose(0)


def test_finds_the_drawn_horse_and_knows_its_far_eye_is_hidden(each_model, horse):
    model = each_model
    (face,) = model.find(horse)
    confidence = dict(zip(model.skeleton.names, face.confidence, strict=True))
    assert (face.species, face.track, face.state) == ("horse", None, "measured")
    assert iou(face.box[None], drawn_horse.true_box(POSE)[None]) > 0.75
    assert drawn_errors(model, face, POSE).mean() < 0.04
    assert confidence["right_eye"] < 0.4 < confidence["left_eye"]


def test_left_is_the_animals_own(model, horse):
    (face,), (mirrored,) = model.find(horse), model.find(horse[:, ::-1])
    swapped = mirrored.confidence[model.skeleton.mirror_order]
    assert swapped == pytest.approx(face.confidence, abs=0.35)


@pytest.mark.parametrize(
    ("head", "size"),
    [(34, (1920, 1080)), (90, (200, 1400)), (90, (2000, 150)), (1000, (900, 1080))],
)
def test_finds_heads_from_32_pixels_to_the_whole_frame(model, head, size):
    scale = head / 326
    placement = scaling(scale, scale, size[0] / 2 - 180 * scale, size[1] / 2 - 197 * scale)
    (face,) = model.find(drawn_horse.picture(placement, size=size))
    assert iou(face.box[None], drawn_horse.true_box(placement)[None]) > 0.5


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 900, 3), (480, 640, 3)])
def test_finds_nothing_in_nothing(model, shape):
    assert model.find(np.zeros(shape, np.uint8)) == []


def test_locate_gives_one_face_a_box_in_order(model, horse):
    boxes = [drawn_horse.true_box(POSE), (10, 10, 150, 150), (-900, -900, -800, -800)] * 7
    faces = model.locate(horse, boxes)
    assert np.array_equal([face.box for face in faces], boxes)
    assert [face.score > 0.5 for face in faces] == [True, False, False] * 7
    assert faces[18].points == pytest.approx(faces[0].points, abs=0.01)
    assert model.locate(horse, []) == []


def test_a_covered_eye_loses_confidence_but_not_its_place(model, horse):
    eye = drawn_horse.true_points(POSE)["left_eye"]
    covered = cv2.circle(horse.copy(), eye.astype(int).tolist(), 40, (90, 160, 90), -1)
    (face,) = model.locate(covered, [drawn_horse.true_box(POSE)])
    assert face.confidence[0] < 0.4
    assert drawn_errors(model, face, POSE)[0] < 0.1


@pytest.mark.parametrize("image", [None, np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3))])
def test_a_wrong_image_is_named(model, image):
    with pytest.raises(ValueError, match="HxWx3 uint8"):
        model.find(image)


@pytest.mark.parametrize("boxes", [[1, 2, 3, 4], [[5, 5, 1, 9]], [[0, 0, np.nan, 9]]])
def test_wrong_boxes_are_named(model, horse, boxes):
    with pytest.raises(ValueError, match="box"):
        model.locate(horse, boxes)


@pytest.mark.parametrize(("name", "limit"), [("fast", 15e6), ("accurate", 6e6)])
def test_a_bundled_folder_is_small_and_holds_no_pickle_or_path(name, limit):
    files = {path.name: path.read_bytes() for path in model_folder(name).iterdir()}
    networks = {f"{name}.{kind}" for name in ("face", "finder") for kind in ("onnx", "safetensors")}
    assert set(files) == {"MODEL_CARD.md", "model.json", *networks}
    assert sum(map(len, files.values())) < limit
    assert not any(b"site-packages" in content for content in files.values())


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(model_folder("fast"), tmp_path / "model")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade barnface"),
        ({"crop_side": 100}, "crop_side"),
        ({"crop_side": 96}, "does not match"),
        ({"species": ["horse"]}, "does not match"),
        ({"species": ["=1+1"] * 5}, "species"),
        ({"trunk": "hf-hub:some/thing"}, "trunk"),
        ({"skeleton": {"names": ["a", "a"]}}, "repeated"),
    ],
)
def test_a_wrong_spec_is_named(folder, change, message):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        Model.load(folder)


@pytest.mark.parametrize("name", ["model.json", "face.onnx", "finder.onnx"])
def test_a_damaged_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:300])
    with pytest.raises(ModelError, match=name):
        Model.load(folder)
    (folder / name).unlink()
    with pytest.raises(ModelError, match=name):
        Model.load(folder)


@pytest.mark.parametrize("name", ["cuda", "tensorrt"])
def test_a_gpu_back_end_works_or_says_why_not(name, model, horse):
    if why_absent(name):
        with pytest.raises(BackendError, match=f"the {name} back end is not available"):
            Model.load(backend=name)
    else:
        (face,) = Model.load(backend=name).find(horse)
        assert face.box == pytest.approx(model.find(horse)[0].box, abs=2)
