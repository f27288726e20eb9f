import json
import os
import signal
import subprocess
import sys

import cv2
import pyarrow.parquet
import pytest
from helpers import barnface, rows_of, sidecar_of, start_barnface, wait_until, write_video

from barnface import Tracker, read_video
from barnface.video import drawn_horse


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_track_writes_what_the_api_gives(tmp_path, clip, model):
    result = barnface("track", clip, "--video", "t.mp4", "--backend", "cpu")
    assert result.exit_code == 0
    assert "backend cpu" in result.stderr
    rows, tracker = rows_of(tmp_path / "horse.tracks.csv"), Tracker(model)
    assert ",".join(rows[0]).startswith(
        "frame,time,track,state,species,score,x1,y1,x2,y2,left_eye_x,left_eye_y,left_eye_confidence"
    )
    for index, (row, frame) in enumerate(zip(rows, read_video(clip), strict=True)):
        (face,) = tracker.update(frame)
        assert (int(row["frame"]), float(row["time"])) == (index, pytest.approx(frame.time))
        assert float(row["nose_y"]) == pytest.approx(face.points[2, 1], abs=0.006)
    expected = {"format_version": 1, "size": [640, 480], "frames": 50, "gaps": [], "complete": True}
    expected |= {"source": str(clip), "model": "fast", "backend": "cpu", "smoothing": "live"}
    assert sidecar_of(tmp_path / "horse.tracks.csv").items() >= expected.items()
    plain, drawn = list(read_video(clip)), list(read_video("t.mp4"))
    assert [each.time for each in drawn] == pytest.approx([each.time for each in plain])
    assert cv2.absdiff(plain[9].image, drawn[9].image).max() > 100


@pytest.mark.parametrize("smooth", ["none", "backward"])
def test_parquet_holds_the_same_as_csv(tmp_path, clip, smooth):
    assert barnface("track", clip, "-o", "t.csv", "--smooth", smooth).exit_code == 0
    barnface("track", clip, "-o", "t.PARQUET", "--smooth", smooth, "--video", "t.mp4")
    table = pyarrow.parquet.read_table("t.PARQUET").to_pylist()
    assert [
        {key: "" if value is None else str(value) for key, value in row.items()} for row in table
    ] == rows_of(tmp_path / "t.csv")
    assert len(table) == len(list(read_video("t.mp4"))) == 50


def test_a_folder_of_pictures_names_each_one_as_text(tmp_path, horse):
    (tmp_path / "in").mkdir()
    cv2.imwrite("in/=1+1.png", horse)
    (tmp_path / "in/a.png").touch()
    cv2.imwrite("in/b.jpg", horse[::2, ::2])
    result = barnface("track", "in", "-o", "t.csv", "--video", "t.mp4")
    assert "a.png is damaged" in result.stderr
    rows = [(row["frame"], row["picture"]) for row in rows_of(tmp_path / "t.csv")]
    assert rows == [("0", "./=1+1.png"), ("2", "./b.jpg")]


def test_no_face_gives_a_header_and_says_so(tmp_path):
    cv2.imwrite("wall.png", drawn_horse.picture())
    result = barnface("track", "wall.png", "-o", "t.parquet")
    assert (result.exit_code, "no face found" in result.stderr) == (0, True)
    assert pyarrow.parquet.read_table("t.parquet").shape == (0, 44)


@pytest.mark.parametrize("name", ["t.csv", "t.csv.json", "t.mp4"])
def test_nothing_is_overwritten_unasked(tmp_path, clip, name):
    (tmp_path / name).write_text("mine")
    arguments = ("track", clip, "-o", "t.csv", "--video", "t.mp4")
    result = barnface(*arguments)
    assert (result.exit_code, "--overwrite" in result.stderr) == (1, True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]
    assert barnface(*arguments, "--overwrite").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.mp4"], "no file or folder named"),
        (["bad.jpg"], "not a picture"),
        (["empty"], "holds no pictures"),
        (["100"], "camera's number"),
        (["ftp://127.0.0.1/a"], "cannot read ftp"),
        (["rtsp:/me:secret@127.0.0.1/a"], "no file or folder named"),
        (["rtsp:/127.0.0.1/user=me&password=secret"], "no file or folder named"),
        (["in.mp4", "--video", "in.mp4"], "is an input"),
        (["in.mp4", "--video", "out.avi"], "must end in .mp4"),
        (["in.mp4", "-o", "t.xlsx"], "must end in .csv or .parquet"),
        (["in.mp4", "-o", "absent/t.csv"], "no folder absent"),
        (["in.mp4", "--model", "slow"], "neither a folder nor a bundled model"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(tmp_path, clip, arguments, message):
    files = {"t.csv": b"mine", "bad.jpg": b"?", "in.mp4": clip.read_bytes()}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "empty").mkdir()
    result = barnface("track", "-o", "t.csv", "--overwrite", *arguments)
    assert result.exit_code == 1
    assert message in result.stderr
    assert "secret" not in result.output
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.*")} == files


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.mp4"])
def test_a_full_disk_is_an_error_and_never_a_complete_file(tmp_path, clip, name):
    (tmp_path / name).symlink_to("/dev/full")
    tracks = "t.csv" if name == "t.mp4" else name
    result = barnface("track", clip, "-o", tracks, "--video", "t.mp4", "--overwrite")
    assert result.exit_code == 1
    assert "No space left" in result.stderr
    assert "Wrote" not in result.stderr
    assert not any(json.loads(path.read_text())["complete"] for path in tmp_path.glob("*.json"))


@pytest.mark.parametrize(
    ("number", "smooth"), [(signal.SIGINT, "live"), (signal.SIGTERM, "backward")]
)
def test_ctrl_c_leaves_valid_files(tmp_path, horse, number, smooth):
    long = write_video(tmp_path / "long.ts", [horse[::2, ::2]] * 100)
    long.write_bytes(long.read_bytes() * 100)
    process = start_barnface(
        "track", long, "-o", "t.parquet", "--video", "t.mp4", "--smooth", smooth
    )
    wait_until((tmp_path / "t.parquet.json").exists)
    process.send_signal(number)
    output = process.communicate(timeout=60)[0]
    described = sidecar_of(tmp_path / "t.parquet")
    assert (process.returncode, "Traceback" in output, described["complete"]) == (130, False, False)
    frames = len(list(read_video("t.mp4")))
    assert (
        0 < described["frames"] == frames == len(pyarrow.parquet.read_table("t.parquet")) < 10_000
    )


def test_demo_tracks_a_drawing_and_says_so(tmp_path):
    result = barnface("demo")
    assert (result.exit_code, "drawn by code" in result.stderr) == (0, True)
    assert [row["track"] for row in rows_of(tmp_path / "barnface-demo/tracks.csv")] == ["1"] * 150
    assert barnface("demo").exit_code == 1


def test_doctor_tries_each_back_end():
    result = barnface("doctor")
    assert result.exit_code == 0
    assert all(word in result.stdout for word in ("onnxruntime", "tensorrt", "cuda", "auto takes"))
    assert "faces in a drawing of one: 1" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], {"numpy", "cv2", "av"}),
        (["demo", "--backend", "cpu"], {"torch", "sklearn", "pyarrow"}),
    ],
)
def test_commands_import_only_what_they_need(arguments, heavy):
    command = [sys.executable, "-X", "importtime", "-m", "barnface", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "click" in imported
    assert not heavy & imported


def test_onnx_runtime_keeps_no_identifier_to_report(tmp_path, clip):
    environment = {key: value for key, value in os.environ.items() if key == "PATH"}
    process = start_barnface("track", clip, env=environment | {"HOME": str(tmp_path / "home")})
    process.communicate(timeout=60)
    assert (process.returncode, list(tmp_path.glob("home/**/Microsoft"))) == (0, [])
