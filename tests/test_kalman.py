from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from barnface.model.reading import Reading
from barnface.tracking.kalman import FaceFilter, positions

SHAPE = np.random.default_rng(0).uniform(0, 100, (10, 2))
BOX = np.array([0, 0, 100, 100.0])


def reading(shift=(0, 0), noise=0.0, scale=1.0):
    points, box = SHAPE + shift + noise, BOX + np.tile(shift, 2)
    return Reading(
        points * scale, np.ones(10), np.full(10, 2 * scale), box * scale, 1.0, np.ones(1)
    )


def filtered(readings, times):
    face = FaceFilter(readings[0], times[0])
    points = [readings[0].points]
    for each, time in zip(readings[1:], times[1:], strict=True):
        face.advance(time, each)
        points.append(positions(face.step.state)[0])
    return np.array(points)


def test_a_still_face_is_at_least_twice_as_steady():
    noise = np.random.default_rng(1).normal(0, 0.5, (200, 10, 2))
    points = filtered([reading(noise=each) for each in noise], np.arange(200) / 25)
    assert (points - SHAPE)[25:].std() < 0.5 * noise.std()


@given(st.floats(10, 400), st.sampled_from([6, 15, 30, 60]), st.integers(0, 99))
def test_lag_is_under_a_frame_at_any_speed_and_uneven_rate(speed, rate, seed):
    times = np.cumsum(np.random.default_rng(seed).uniform(0.5, 1.5, 2 * rate) / rate)
    points = filtered([reading((speed * time, 0)) for time in times], times)
    behind = speed * times - (points - SHAPE)[..., 0].mean(1)
    assert np.abs(behind[rate:]).mean() < speed / rate


def test_a_sudden_jump_of_the_head_is_followed_at_once():
    points = filtered([reading()] * 50 + [reading((20, 0))], np.arange(51) / 25)
    assert points[-1] == pytest.approx(SHAPE + np.array([20, 0]), abs=0.5)


def one_point_off(distance):
    noise = np.zeros((10, 2))
    noise[3, 0] = distance
    return reading(noise=noise)


@given(st.floats(8, 200))
def test_one_wild_reading_drags_nothing(distance):
    points = filtered(
        [reading()] * 30 + [one_point_off(distance)] + [reading()] * 5, np.arange(36) / 25
    )
    assert np.abs(points - SHAPE).max() < 0.5


def test_an_ear_that_stays_moved_is_believed_one_frame_later():
    points = filtered([reading()] * 30 + [one_point_off(20)] * 2, np.arange(32) / 25)
    assert points[-1] == pytest.approx(one_point_off(20).points, abs=0.5)


def test_a_hidden_point_moves_with_the_head_and_not_with_its_readings():
    rng, visible = np.random.default_rng(2), np.where(np.arange(10) == 3, 0.02, 1)
    readings = [reading()] * 10
    for step in range(1, 21):
        noise = rng.normal(0, 15, (10, 2)) * (visible < 1)[:, None]
        readings.append(replace(reading((2 * step, 0), noise), visible=visible))
    apart = np.abs(filtered(readings, np.arange(30) / 25)[-1] - reading((40, 0)).points)
    assert apart[3].max() < 6
    assert np.delete(apart, 3, 0).max() < 0.5


def test_coasting_carries_on_and_comes_to_rest():
    face = FaceFilter(reading(), 0)
    for step in range(1, 26):
        face.advance(step / 25, reading((4 * step, 0)))
    face.advance(1.08, None)
    assert 104 < positions(face.step.state)[1][0] < 109
    assert face.expected_box(100)[0] < 150


@given(st.floats(0.2, 20), st.integers(0, 99))
def test_the_filter_does_not_depend_on_the_size_of_the_head(scale, seed):
    rng, times = np.random.default_rng(seed), np.arange(15) / 25
    motion = list(
        zip(rng.normal(0, 3, (15, 2)).cumsum(0), rng.normal(0, 1, (15, 10, 2)), strict=True)
    )
    small = filtered([reading(*each) for each in motion], times)
    assert filtered([reading(*each, scale) for each in motion], times) / scale == pytest.approx(
        small
    )


@given(st.lists(st.tuples(st.floats(1e-5, 0.55), st.booleans(), st.floats(-70, 70)), max_size=40))
def test_the_covariance_stays_valid(steps):
    face = FaceFilter(reading(), 0)
    for elapsed, seen, shift in steps:
        face.advance(face.time + elapsed, reading((shift, 0)) if seen else None)
    spectrum = np.linalg.eigvalsh(face.step.covariance)
    assert np.isfinite(face.step.state).all()
    assert spectrum.min() > -1e-9 * spectrum.max()
