import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from barnface.geometry import GREY, inside, iou, resample, scaling, transform
from barnface.model.backend import MAX_WINDOW, WINDOW_STEP
from barnface.model.windows import pyramid, strongest
from barnface.skeleton import Skeleton

places, lengths = st.floats(-500, 500), st.floats(1, 500)
boxes = st.builds(
    lambda x, y, w, h: np.array([[x, y, x + w, y + h]]), places, places, lengths, lengths
)


@given(boxes, boxes)
def test_iou_is_a_symmetric_share(first, second):
    assert iou(first, first) == pytest.approx(1)
    assert iou(first, second) == pytest.approx(iou(second, first))
    assert 0 <= iou(first, second) <= inside(first, second) + 1e-9 <= 1 + 1e-6


def test_suppression_keeps_the_best_of_each_cluster():
    found = np.array([[0, 0, 10, 10], [1, 0, 11, 10], [20, 0, 30, 10]])
    assert strongest(found, np.array([0.5, 0.9, 0.7]), 0.45).tolist() == [1, 2]


@given(
    st.floats(0.5, 9),
    st.floats(-3.2, 3.2),
    st.floats(300, 400),
    st.floats(300, 400),
    st.sampled_from([0, 0.002]),
)
def test_resampling_puts_a_spot_where_the_view_says(scale, angle, x, y, tilt):
    rows, columns = np.mgrid[:701, :703] + 0.5
    spot = 255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * (3 * scale) ** 2))
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, tilt, 1]])
    view = scaling(1, 1, x, y) @ turn @ scaling(1, 1, -20.3, -17.6)
    moments = cv2.moments(resample(spot.round().astype(np.uint8), view, 40, 36, fill=0))
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert transform(view, centre) == pytest.approx([x, y], abs=(0.05 + 40 * tilt) * scale + 0.02)


def test_shrinking_averages_noise_away():
    noise = np.random.default_rng(0).integers(0, 256, (512, 512), np.uint8)
    assert resample(noise, scaling(8, 8), 64, 64).std() < noise.std() / 6


@pytest.mark.parametrize("scale", [1, 6])
def test_a_view_outside_the_picture_is_grey(scale):
    image = np.zeros((50, 50, 3), np.uint8)
    assert (resample(image, scaling(scale, scale, -900, 10), 8, 8) == GREY).all()


@given(
    st.integers(32, 4096), st.integers(32, 2160), st.floats(0, 1), st.floats(0, 1), st.floats(0, 1)
)
def test_every_head_is_whole_and_of_a_known_size_in_some_window(width, height, size, x, y):
    side = 32 * (min(width, height) / 32) ** size
    corner = np.array([x * (width - side), y * (height - side)])
    head = np.concatenate([corner, corner + side])[None]
    windows = [window for level in pyramid((width, height)) for window in level]
    assert any(
        inside(head, each.box[None]) > 0.999 and 18 <= side * each.scale <= 160 for each in windows
    )
    sides = np.array([(each.width, each.height) for each in windows])
    assert sides.max() <= MAX_WINDOW
    assert not (sides % WINDOW_STEP).any()


def test_skeleton_mirrors_and_checks_its_names():
    assert Skeleton(("l", "nose", "r"), (("l", "r"),)).mirror_order == [2, 1, 0]
    with pytest.raises(ValueError, match="no keypoint is named tail"):
        Skeleton(("nose",), edges=(("nose", "tail"),))
