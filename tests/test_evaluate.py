import json
from contextlib import suppress

import cv2
import numpy as np
import pytest
from helpers import barnface
from hypothesis import given
from hypothesis import strategies as st

from barnface import Face
from barnface.errors import LabelsError
from barnface.evaluation.metrics import Share, match_faces, point_errors
from barnface.formats.coco import load_coco
from barnface.video import drawn_horse

POSE = drawn_horse.pose(0)


def coco(*heads):
    """Two keypoints, in another order than the model's."""
    return {
        "categories": [{"id": 7, "name": "horse", "keypoints": ["nose", "left_eye"]}],
        "images": [{"id": 1, "file_name": "horse.png"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 7} | head for head in heads],
    }


def saved(folder, document, encoding="utf-8"):
    (folder / "labels.json").write_text(json.dumps(document), encoding)
    return folder / "labels.json"


def scores(*arguments):
    return json.loads(barnface("evaluate", *arguments, "--json").stdout)


def test_error_is_in_the_boxs_own_width_and_height():
    assert point_errors(np.array([[3, 8]]), np.zeros((1, 2)), np.array([0, 0, 100, 200])) == 0.05


def test_the_interval_is_wilsons():
    assert Share(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_matching_ignores_only_what_is_neither_wanted_nor_wrong(tmp_path):
    heads = [
        {"bbox": [0, 0, 50, 50]},
        {"bbox": [100, 0, 50, 50]},
        {"bbox": [200, 0, 50, 50], "iscrowd": 1},
        {"bbox": [300, 0, 50, 50], "turned_away": True},
        {"bbox": [400, 0, 31, 31]},
    ]
    (picture,) = load_coco(saved(tmp_path, coco(*heads))).pictures
    # Right, a repeat, under IoU 0.5, 32% in a crowd, 28% in it, turned away, and on a small head.
    lefts = (0, 2, 118, 234, 236, 300, 400)
    faces = [Face("horse", 1 - x / 1000, np.array([x, 0, x + 50, 50]), *[None] * 3) for x in lefts]
    assert match_faces(faces[::-1], picture) == ({0: faces[0]}, 3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_scores_have_known_answers(tmp_path, horse, encoding):
    cv2.imwrite(str(tmp_path / "horse.png"), horse)
    truth, (x1, y1, x2, y2) = drawn_horse.true_points(POSE), drawn_horse.true_box(POSE)
    right = {
        "bbox": [x1, y1, x2 - x1, y2 - y1],
        "keypoints": [*truth["nose"] + 60, 2, *truth["left_eye"], 2],
    }
    labels = saved(tmp_path, coco(right, {"bbox": [0, 0, 50, 50]}), encoding)
    found = scores(labels, "--worst", tmp_path / "worst.png")
    rates = [found[name]["rate"] for name in ("failure", "recall", "precision", "end_to_end")]
    assert rates == [0.5, 0.5, 1, 0.5]
    assert found["failure_by_point"]["left_eye"]["rate"] == 0
    assert cv2.imread(str(tmp_path / "worst.png"))[:256, :256].std() > 10
    assert "50.0%" in barnface("evaluate", labels).stdout


def test_a_clip_is_scored_in_the_labelled_pictures_size(tmp_path, horse, clip):
    cv2.imwrite(str(tmp_path / "horse.png"), horse[::2, ::2])
    x1, y1, x2, y2 = drawn_horse.true_box(drawn_horse.pose(10 / 25)) / 2
    document = coco({"bbox": [x1, y1, x2 - x1, y2 - y1]})
    document["images"][0] |= {"clip": clip.stem, "frame": 10}
    assert scores(saved(tmp_path, document), "--clips", clip.parent)["recall"]["rate"] == 1


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "not an object"),
        ({}, "'categories' is missing"),
        (coco({"bbox": [0, 0, 0, 5]}), "unusable bbox"),
        (coco({"bbox": [0, 0, 5, 5], "keypoints": [1, 2]}), "needs 6 numbers"),
        (coco({"bbox": [0, 0, 5, 5], "image_id": 2}), "unknown image_id 2"),
        (coco(), "horse.png"),
        (
            coco() | {"categories": [{"id": 7, "name": "a", "keypoints": ["tail"]}]},
            "no keypoint named tail",
        ),
    ],
)
def test_bad_labels_are_named(tmp_path, document, message):
    result = barnface("evaluate", saved(tmp_path, document))
    assert result.exit_code == 1
    assert message in result.stderr


values = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=8,
)


@given(st.data(), values)
def test_any_value_in_any_field_is_read_or_refused(tmp_path_factory, draw, value):
    document = coco(
        {"bbox": [0, 0, 5, 5], "keypoints": [1, 2, 2] * 2, "iscrowd": 0, "turned_away": 0}
    )
    record = document[draw.draw(st.sampled_from(sorted(document)))][0]
    record[draw.draw(st.sampled_from(sorted(record)))] = value
    with suppress(LabelsError):
        (picture,) = load_coco(saved(tmp_path_factory.getbasetemp(), document)).pictures
        assert picture.wanted.shape == (1,)


def test_the_bundled_model_meets_its_targets_on_photographs(data):
    found = scores(data / "farm/test.json")
    assert found["faces"] == 614
    assert found["failure"]["rate"] <= 0.045
    assert min(found["recall"]["rate"], found["precision"]["rate"]) >= 0.9


def test_the_bundled_model_holds_up_in_an_unseen_barn(data):
    found = scores(data / "farm/barn-test.json")
    assert found["failure"]["rate"] <= 0.23
    assert min(found["recall"]["rate"], found["precision"]["rate"]) >= 0.72


def test_the_tracker_meets_its_targets_on_clips(data):
    found = scores(data / "farm/clips-test.json", "--clips", data / "clips/test")
    assert min(found["recall"]["rate"], found["precision"]["rate"]) >= 0.8
