import os
import shutil

import pyarrow.parquet
import pytest
from helpers import barnface, rows_of, sidecar_of, summary_of, write_video

from barnface.model.spec import model_folder


@pytest.fixture(scope="module")
def short(tmp_path_factory, horse):
    """Two seconds, with a face in the first."""
    images = [horse[::2, ::2]] * 25 + [0 * horse[::2, ::2]] * 25
    return write_video(tmp_path_factory.mktemp("short") / "a.mkv", images).read_bytes()


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def batch(*options, folder="in"):
    return barnface("batch", folder, "-o", "out", "--backend", "cpu", *options)


def test_every_file_of_an_untidy_disk_is_accounted_for(tmp_path, short):
    good = ["a.mkv", "a.MP4", "конь 1/馬 2%d.mkv", "=1+1.mkv", "REC.dat"]
    others = {"empty.mp4": b"", "text.avi": b"words", "cut.mkv": short[: len(short) // 2]}
    others |= {"notes.txt": b"", "._a.mkv": b"?", "index.bin": b"?"}
    lay_out(tmp_path / "in", dict.fromkeys(good, short) | others)
    os.mkfifo("in/pipe.mp4")
    (tmp_path / "in/gone.mp4").symlink_to("unplugged")
    (tmp_path / "in/конь 1/loop").symlink_to(tmp_path / "in")
    result, summary = batch(), summary_of(tmp_path / "out")
    assert result.exit_code == 1
    assert all(f"1 {kind}" in result.stderr for kind in (".txt", "hidden", ".bin"))
    for name in good:
        row = summary.pop(f"./{name}" if name[0] == "=" else name)
        assert list(row.values())[1:7] == ["done", "50", "2.0", "0.5", "0", "0"]
        assert pyarrow.parquet.read_table(f"out/{name}.parquet")["frame"].to_pylist() == [
            *range(25)
        ]
    cut = summary.pop("cut.mkv")
    assert (cut["status"], cut["gaps"], float(cut["gap_seconds"]) > 1) == ("done", "1", True)
    reasons = {"empty.mp4": "is empty", "text.avi": "cannot open", "pipe.mp4": "a pipe"}
    for name, reason in (reasons | {"gone.mp4": "No such file"}).items():
        row = summary.pop(name)
        assert (row["status"], reason in row["reason"]) == ("failed", True)
        assert not (tmp_path / f"out/{name}.parquet").exists()
    assert not summary


@pytest.mark.parametrize("options", [["--smooth", "backward"], ["--fps", "5"]])
def test_the_rows_are_those_of_track(tmp_path, clip, options):
    lay_out(tmp_path / "in", {"a.mp4": clip.read_bytes()})
    assert batch(*options).exit_code == 0
    barnface("track", clip, "-o", "t.parquet", "--backend", "cpu", *options)
    table = pyarrow.parquet.read_table("out/a.mp4.parquet")
    assert table.equals(pyarrow.parquet.read_table("t.parquet"))
    assert table["frame"].to_pylist() == [*range(0, 50, 5 if "--fps" in options else 1)]


def test_only_what_changed_is_done_again(tmp_path, short):
    lay_out(tmp_path / "in", dict.fromkeys(["a.mkv", "b.mkv"], short))
    shutil.copytree(model_folder("fast"), "mine")

    def redone(*options, folder="in"):
        before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/*.parquet")}
        assert batch(*options, folder=folder).exit_code == 0
        after = sorted(tmp_path.glob("out/*.parquet"))
        return [path.name[0] for path in after if path.stat().st_mtime_ns != before.get(path)]

    assert redone() == ["a", "b"]
    assert redone("--workers", "1", "--timezone", "UTC", "--model", "mine") == []
    (tmp_path / "in/b.mkv").write_bytes(short)
    assert redone() == ["b"]
    (tmp_path / "out/a.mkv.parquet").unlink()
    assert redone() == ["a"]
    assert redone("--fps", "5") == ["a", "b"]
    spec = tmp_path / "mine/model.json"
    spec.write_text(spec.read_text().replace('"fast"', '"mine"'))
    assert redone("--fps", "5", "--model", "mine") == ["a", "b"]
    assert redone("--fps", "5", "--model", "mine", folder=shutil.move("in", "moved")) == []
    assert not list(tmp_path.glob("out/*.old*"))


def test_files_that_are_not_the_batchs_own_are_kept(tmp_path, short, clip):
    lay_out(tmp_path, {"in/a.mkv": short, "in/b.mkv": short, "out/a.mkv.csv": b"mine"})
    assert batch("--format", "csv").exit_code == 0
    assert (tmp_path / "out/a.mkv.csv.old").read_bytes() == b"mine"
    assert "a.mkv.csv.old" in summary_of(tmp_path / "out")["a.mkv"]["warnings"]
    edited = (tmp_path / "out/a.mkv.csv").read_bytes().replace(b",1,measured", b",2,measured")
    (tmp_path / "out/a.mkv.csv").write_bytes(edited)
    assert batch("--format", "csv", "--smooth", "none").exit_code == 0
    assert (tmp_path / "out/a.mkv.csv.old1").read_bytes() == edited
    lay_out(tmp_path, {"disk 2/b.mkv": clip.read_bytes()})
    assert batch("--format", "csv", folder="disk 2").exit_code == 0
    assert [len(rows_of(tmp_path / "out" / name)) for name in ("b.mkv.csv.old", "b.mkv.csv")] == [
        25,
        50,
    ]


def test_consecutive_files_form_one_timeline(tmp_path, short):
    named = ["x/20240125_235958.mkv", "x/20240126_000100.mkv"]
    lay_out(tmp_path / "in", dict.fromkeys([*named, "y/9.mkv", "y/10.mkv"], short))

    def times(*options):
        assert batch("--timezone", "Europe/Berlin", *options).exit_code == 0
        rows = summary_of(tmp_path / "out")
        for name, row in rows.items():
            assert (sidecar_of(tmp_path / f"out/{name}.parquet")["start"] or "") == row["start"]
        return [(row["start"][8:], row["end"][11:19]) for row in rows.values()]

    assert times() == [
        ("25T23:59:58+01:00", "00:00:00"),
        ("26T00:01:00+01:00", "00:01:02"),
        *[("", "")] * 2,
    ]
    assert times("--start", "2024-07-01 06:00") == [
        ("01T06:00:00+02:00", "06:00:02"),
        ("01T06:01:02+02:00", "06:01:04"),
        ("01T06:00:00+02:00", "06:00:02"),
        ("01T06:00:02+02:00", "06:00:04"),
    ]


def test_results_may_lie_among_the_videos(tmp_path, short):
    lay_out(tmp_path, {"a.mkv": short})
    assert [batch(folder=".").exit_code for _ in range(2)] == [0, 0]
    assert list(summary_of(tmp_path / "out")) == ["a.mkv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent", "-o", "new"], "no folder named"),
        (["in/a.mkv", "-o", "new"], "use barnface track"),
        (["out", "-o", "new"], "holds no videos"),
        (["in", "-o", "in/a.mkv"], "is a file"),
        (["in", "-o", "out"], "is not a batch's"),
        (["in", "-o", "new", "--model", "in"], "not a model folder"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(tmp_path, short, arguments, message):
    lay_out(tmp_path, {"in/a.mkv": short, "out/summary.csv": b"mine"})
    result = barnface("batch", *arguments)
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        "a.mkv",
        "in",
        "out",
        "summary.csv",
    ]
    assert (tmp_path / "out/summary.csv").read_bytes() == b"mine"
