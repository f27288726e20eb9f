from itertools import islice
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from helpers import drawn_errors

from barnface import Frame, Model, Tracker, read_video, track_smoothed
from barnface.errors import SourceError
from barnface.geometry import centres, scaling
from barnface.video import drawn_horse

RATE = 25
POSE = drawn_horse.pose(0)
WALL = drawn_horse.picture()


def frames_of(images, rate=RATE):
    return (Frame(image, index / rate) for index, image in enumerate(images))


def tracked(model, images, rate=RATE, **options):
    tracker = Tracker(model, **options)
    return [tracker.update(frame) for frame in frames_of(images, rate)]


def numbers(results):
    return {face.track for faces in results for face in faces}


def noisy(image, count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield (
            (image + 6 * rng.standard_normal(image.shape, np.float32)).clip(0, 255).astype(np.uint8)
        )


def behind_a_board(image):
    covered = image.copy()
    covered[60:400, 200:470] = WALL[60:400, 200:470]
    return covered


def test_follows_a_moving_head_with_under_a_frame_of_lag(model):
    poses = [drawn_horse.pose(index / RATE) for index in range(75)]
    images = [drawn_horse.picture(pose) for pose in poses]
    smooth, raw = (
        [face for (face,) in tracked(model, images, smooth=each)] for each in (True, False)
    )
    assert {(face.track, face.state, face.species) for face in smooth} == {(1, "measured", "horse")}
    assert max(drawn_errors(model, *each).mean() for each in zip(smooth, poses, strict=True)) < 0.05
    truth = np.array([drawn_horse.true_points(pose)["left_eye"] for pose in poses])
    velocity = np.gradient(truth, axis=0)
    behind = np.array([a.points[0] - b.points[0] for a, b in zip(raw, smooth, strict=True)])
    assert (behind * velocity).sum() / (velocity**2).sum() < 1


def test_halves_the_jitter_of_a_still_face(model, horse):
    images = list(noisy(horse, 75))

    def jitter(results):
        faces = [face for (face,) in results][15:]
        return np.diff([face.points[faces[0].confidence > 0.5] for face in faces], axis=0).std()

    live = jitter(tracked(model, images))
    assert live < 0.5 * jitter(tracked(model, images, smooth=False))
    assert jitter([faces for _, faces in track_smoothed(Tracker(model), frames_of(images))]) < live


def test_coasts_through_a_short_occlusion(model, horse):
    results = tracked(model, [horse] * 10 + [behind_a_board(horse)] * 12 + [horse] * 5)
    faces = [face for (face,) in results]
    assert [face.state for face in faces] == ["measured"] * 10 + ["predicted"] * 12 + [
        "measured"
    ] * 5
    assert numbers(results) == {1}
    assert faces[21].confidence.max() < 0.4
    assert drawn_errors(model, faces[21], POSE).mean() < 0.05


@pytest.mark.parametrize(("away", "number"), [(2, 1), (4, 2)])
def test_a_face_keeps_its_number_only_for_so_long(model, horse, away, number):
    results = tracked(
        model, [horse] * 5 + [behind_a_board(horse)] * 10 * away + [horse] * 10, rate=10
    )
    assert results[4 + 10 * away] == []
    assert numbers(results[-1:]) == {number}


def test_a_small_head_in_a_large_frame_comes_back_under_its_number(model):
    size = (1920, 1080)
    horse, wall = (
        drawn_horse.picture(scaling(0.17, 0.17, 900, 600), size=size),
        drawn_horse.picture(size=size),
    )
    assert numbers(tracked(model, [horse] * 10 + [wall] * 13 + [horse] * 6, rate=10)[-1:]) == {1}


def test_frames_stamped_in_bursts_do_not_throw_the_track(model):
    tracker, states = Tracker(model), set()
    for index, frame in enumerate(drawn_horse.clip(2)):
        time = frame.time - (0.0399 if index % 5 == 4 else 0)
        states |= {(face.track, face.state) for face in tracker.update(Frame(frame.image, time))}
    assert states == {(1, "measured")}


def test_a_newcomer_is_found_within_half_a_second(model, horse):
    results = tracked(model, [WALL] * 20 + [horse] * 13)
    assert not numbers(results[:20])
    assert numbers(results[-1:]) == {1}


def test_a_glimpse_is_never_reported(model, horse):
    small = drawn_horse.picture(scaling(0.4, 0.4, 350, 200))
    assert not numbers(tracked(model, [WALL] * 2 + [small] + [WALL] * 4, rate=2.4))
    assert numbers(tracked(model, [WALL] * 2 + [small] * 4, rate=2.4)) == {1}


def test_two_heads_that_pass_keep_their_numbers(model):
    images = [
        drawn_horse.picture(
            scaling(0.5, 0.5, 400 - 6 * step, 20), scaling(-0.5, 0.5, 230 + 6 * step, 150)
        )
        for step in range(60)
    ]
    results = tracked(model, images)
    upper = {min(faces, key=lambda face: face.box[1]).track for faces in results if len(faces) == 2}
    assert numbers(results) == {1, 2}
    assert len(upper) == 1
    assert len(results[-1]) == 2


def test_a_cut_in_the_dark_leaves_no_ghost(model, horse):
    other = np.ascontiguousarray(drawn_horse.picture()[::-1])
    seen = tracked(model, [horse // 4] * 10 + [other // 4] * 3)
    assert (numbers(seen[:10]), numbers(seen[10:])) == ({1}, set())


@pytest.mark.parametrize("stays", [True, False])
def test_night_mode_keeps_a_face_that_stays_and_no_other(model, horse, stays):
    night = cv2.cvtColor(horse if stays else drawn_horse.picture(), cv2.COLOR_BGR2GRAY)
    seen = tracked(model, [horse] * 10 + [cv2.merge([night] * 3)] * 10)[10:]
    assert [[face.track for face in faces] for faces in seen] == [[1] * stays] * 10


def test_a_cut_leaves_no_ghost(model, horse):
    night = np.random.default_rng(0).integers(0, 40, horse.shape, np.uint8)
    assert not numbers(tracked(model, [horse] * 10 + [night] * 3)[10:])


def test_photographs_are_each_searched_whole(model, horse):
    other = drawn_horse.picture(scaling(0.3, 0.3, 20, 20), size=(300, 200))
    results = tracked(model, [horse, horse, WALL, other], rate=1)
    assert [[face.track for face in faces] for faces in results] == [[1], [1], [], [2]]
    assert results[1][0].points == pytest.approx(model.find(horse)[0].points)


def test_the_finder_runs_a_few_times_a_second(model, horse):
    backend = Mock(wraps=model.backend)
    tracker = Tracker(Model(model.spec, backend))
    for frame in frames_of([horse] * 101, rate=50):
        tracker.update(frame)
        if not frame.time:
            backend.reset_mock()
    assert 0 < backend.run_finder.call_count <= 2 * 3 * 3  # seconds, levels, turns a second


def test_time_must_go_forward(model, horse):
    tracker = Tracker(model)
    tracker.update(Frame(horse, 5))
    with pytest.raises(ValueError, match="must increase"):
        tracker.update(Frame(horse, 5))


def test_changing_a_result_does_not_change_the_tracker(model, horse):
    tracker = Tracker(model, smooth=False)
    for frame in frames_of([horse] * 3):
        (face,) = tracker.update(frame)
        assert drawn_errors(model, face, POSE).mean() < 0.05
        face.points[:], face.box[:] = 0, 0


def test_backward_smoothing_holds_seconds_and_drops_a_hopeless_coast(model, horse):
    images = (
        [horse] * 20 + [behind_a_board(horse)] * 4 + [horse] * 46 + [behind_a_board(horse)] * 20
    )
    read = []
    frames = (read.append(frame.time) or frame for frame in frames_of(images, rate=10))
    states = []
    for time, faces in track_smoothed(Tracker(model), frames):
        assert time == len(states) / 10
        assert read[-1] - time < 3.2
        states.append("".join(face.state[0] for face in faces) or "-")
    assert "".join(states) == "m" * 20 + "p" * 4 + "m" * 46 + "-" * 20


def test_backward_smoothing_gives_out_what_came_before_a_failure(model, horse):
    def frames():
        yield from frames_of([horse] * 5)
        raise SourceError("gone")

    results = track_smoothed(Tracker(model), frames())
    assert [len(faces) for _, faces in islice(results, 5)] == [1] * 5
    with pytest.raises(SourceError):
        next(results)


def test_a_real_horse_is_one_steady_track(model, data):
    tracker = Tracker(model)
    results = [
        tracker.update(each) for each in read_video(data / "clips/test/horse_stable_closeup.mp4")
    ]
    first = [face for faces in results for face in faces if face.track == 1]
    assert sum(face.state == "measured" for face in first) > 0.9 * len(results)
    assert np.median(np.abs(np.diff([centres(face.box) for face in first], 2, axis=0))) < 1
