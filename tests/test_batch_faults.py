"""Real processes are killed, frozen and starved of disk, and the results must not show it."""

import os
import pickle
import resource
import signal
from contextlib import contextmanager, suppress
from functools import partial

import psutil
import pytest
from helpers import barnface, reading, start_barnface, summary_of, wait_until

from barnface import read_video
from barnface.batch.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from barnface.batch.tracking_pass import TrackingPass


@pytest.fixture
def folder(tmp_path, long_video, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    os.link(long_video, "in/long.ts")
    return tmp_path


ARGUMENTS = ("batch", "in", "-o", "out", "--format", "csv", "--backend", "cpu")


@contextmanager
def running(*options, **popen):
    with start_barnface(*ARGUMENTS, *options, start_new_session=True, **popen) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for_a_new_checkpoint(folder):
    def stamps():
        return {path.stat().st_mtime_ns for path in folder.glob("out/.barnface/*/checkpoint")}

    before = stamps()
    wait_until(lambda: stamps() - before)


def assert_whole(folder, long_video):
    assert (folder / "out/long.ts.csv").read_bytes() == long_video.with_name(
        "long.csv"
    ).read_bytes()
    assert summary_of(folder / "out")["long.ts"]["frames"] == "1500"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_goes_on_within_the_file(folder, long_video, number):
    with running() as process:
        wait_for_a_new_checkpoint(folder)
        workers = psutil.Process(process.pid).children()
        # Ctrl-C reaches the whole group, and kill -9 leaves the workers behind.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        output = process.communicate(timeout=30)[0]
        wait_until(lambda: not reading(workers, folder / "in/long.ts"), 5)
    assert (process.returncode, "Traceback" in output) == (
        130 if number == signal.SIGINT else -9,
        False,
    )
    assert not (folder / "out/long.ts.csv").exists()
    assert "not finished" in summary_of(folder / "out")["long.ts"]["reason"]
    result = barnface(*ARGUMENTS)
    assert (result.exit_code, "resumed at" in result.stderr) == (0, True)
    assert_whole(folder, long_video)
    assert [path.name for path in (folder / "out/.barnface").iterdir() if path.name != "lock"] == []


def test_a_second_run_is_refused_and_a_killed_worker_replaced(folder, long_video):
    with running() as process:
        wait_for_a_new_checkpoint(folder)
        (worker,) = reading(psutil.Process(process.pid).children(), folder / "in/long.ts")
        worker.kill()
        second = barnface(*ARGUMENTS)
        assert (second.exit_code, "another batch" in second.stderr) == (1, True)
        process.communicate(timeout=120)
    assert process.returncode == 0
    assert_whole(folder, long_video)


@pytest.mark.parametrize(("number", "reason"), [(signal.SIGKILL, "died"), (signal.SIGSTOP, "hung")])
def test_a_file_that_kills_or_hangs_its_worker_stops_no_other(folder, clip, number, reason):
    (folder / "in/short.mp4").write_bytes(clip.read_bytes()[:-1])
    with running("--workers", "1", "--timeout", "1") as process:

        def sabotage():
            for worker in reading(psutil.Process(process.pid).children(), folder / "in/long.ts"):
                with suppress(psutil.Error):
                    worker.send_signal(number)
            return process.poll() is not None

        wait_until(sabotage)
    summary = summary_of(folder / "out")
    assert (process.returncode, summary["short.mp4"]["status"]) == (1, "done")
    assert (summary["long.ts"]["status"], reason in summary["long.ts"]["reason"]) == (
        "failed",
        True,
    )


def test_a_write_that_stops_in_mid_row_is_made_good(folder, long_video):
    limit = int(long_video.with_name("long.csv").stat().st_size * 0.9)
    with running(
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
    ) as process:
        output = process.communicate(timeout=120)[0]
    assert (process.returncode, "File too large" in output, "Traceback" in output) == (
        1,
        True,
        False,
    )
    assert not (folder / "out/long.ts.csv").exists()
    assert barnface(*ARGUMENTS).exit_code == 0
    assert_whole(folder, long_video)


def test_a_full_disk_ends_the_run_and_publishes_nothing(folder):
    with running("--format", "parquet", "--fps", "5") as process:
        wait_until(lambda: list(folder.glob("out/.barnface/*/rows.csv")))
        next(folder.glob("out/.barnface/*/rows.csv")).with_suffix(".parquet").symlink_to(
            "/dev/full"
        )
        output = process.communicate(timeout=120)[0]
    assert (process.returncode, "No space left" in output, "Traceback" in output) == (
        1,
        True,
        False,
    )
    assert sorted(path.name for path in (folder / "out").iterdir()) == [".barnface", "summary.csv"]


@pytest.mark.parametrize("smoothing", ["live", "backward"])
def test_a_checkpoint_at_every_frame_changes_nothing(tmp_path, data, model, smoothing):
    reader = read_video(data / "clips/train/sheep_crowded_pen.mp4", fps=10)
    plain, stored = (TrackingPass(model, smoothing, reader) for _ in range(2))

    def rows(results):
        return [
            (each.frame, face.track, face.points.tolist())
            for each in results
            for face in each.faces
        ]

    for frame in reader:
        assert rows(stored.update(frame)) == rows(plain.update(frame))
        save_checkpoint(tmp_path / "c", Checkpoint(stored, frame.bookmark, 0, 0), "recipe")
        stored = load_checkpoint(tmp_path / "c", model, "recipe").tracking
        if frame.time > 5:
            break
    assert plain.rows > 30
    assert rows(stored.finish()) == rows(plain.finish())


def test_a_checkpoint_that_is_damaged_or_foreign_is_not_used(tmp_path, model):
    path = tmp_path / "checkpoint"
    save_checkpoint(path, Checkpoint(1, 2, 3, 4), "recipe")
    sound = path.read_bytes()
    assert load_checkpoint(path, model, "recipe") == (1, 2, 3, 4)
    assert load_checkpoint(path, model, "another") is None

    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for content in (sound[:-5], sound.partition(b"\n")[0] + b"\n" + pickle.dumps(MakesAFolder())):
        path.write_bytes(content)
        assert load_checkpoint(path, model, "recipe") is None
    assert not (tmp_path / "made").exists()
