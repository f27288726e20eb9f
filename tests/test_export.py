"""Each export is loaded by the library that its users would use."""

import numpy as np
import openpyxl
import pytest
import sleap_io
from helpers import barnface
from movement.io import load_poses
from simulated import NAMES, head_rows, save, wave

from barnface.rows import Rows


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rows(tmp_path):
    """Over 50 frames, track 1 is in 5 to 19, track 7 in 10 to 39, and track 9 in 25 to 29."""
    time = np.arange(50) / 25
    spans = {1: slice(5, 20), 7: slice(10, 40), 9: slice(25, 30)}
    rows = Rows.joined(
        head_rows(time, 100 * n + 10 * time, track=n).take(at) for n, at in spans.items()
    )
    rows = rows.take(np.argsort(rows.time, kind="stable"))
    save(rows, tmp_path / "t.parquet", frames=50, last_time=time[-1])
    return rows


def export(*options):
    result = barnface("export", "t.parquet", "--format", *options)
    assert result.exit_code == 0, result.stderr
    return result


def expected(rows):
    """(frames, individuals, keypoints, 2)."""
    points = np.full((50, 3, len(NAMES), 2), np.nan)
    points[rows.frame, np.searchsorted([1, 7, 9], rows.track)] = rows.points
    return points


def dlc_points(**options):
    poses = load_poses.from_dlc_file("t.dlc.csv", **options)
    return poses, poses.position.transpose("time", "individuals", "keypoints", "space").values


def test_movement_loads_the_dlc_file(rows):
    export("dlc")
    poses, points = dlc_points(fps=25)
    assert points == pytest.approx(expected(rows), abs=0.006, nan_ok=True)
    assert (tuple(poses.keypoints.values), poses.individuals.values[1]) == (NAMES, "track_7")
    assert np.nanmean(poses.confidence) == pytest.approx(0.9)


def test_sleap_io_loads_the_slp_file(rows):
    export("sleap")
    labels = sleap_io.load_slp("t.slp")
    assert labels.numpy() == pytest.approx(expected(rows), abs=0.006, nan_ok=True)
    assert (tuple(labels.skeleton.node_names), labels.video.filename) == (NAMES, "absent.mp4")


@pytest.mark.parametrize(("options", "counts"), [(["--pack"], [20, 30]), (["--track", "9"], [5])])
def test_fewer_individuals(rows, options, counts):
    export("dlc", *options)
    assert np.isfinite(dlc_points()[1][..., 0, 0]).sum(0).tolist() == counts


def test_a_variable_rate_is_resampled(tmp_path):
    time = np.cumsum([0] + [0.1] * 30 + [0.03, 0.2] * 10 + [2] + [0.1] * 10)
    save(head_rows(time, 100 + 50 * time), tmp_path / "t.parquet")
    assert "Resampled to 10 " in export("dlc").stderr
    noses = dlc_points()[1][:, 0, 2, 0]
    assert noses[:54] == pytest.approx(100 + 5 * np.arange(54), abs=0.01)
    assert (np.isnan(noses[54:73]).all(), len(noses)) == (True, 84)


def test_boris_gets_each_bout_as_two_rows(tmp_path):
    time = np.arange(0, 40, 0.1)
    save(
        head_rows(time, 100 + 25 * time, jaw=0.02 * wave(time, 1.2, 10, 30)), tmp_path / "t.parquet"
    )
    export("boris")
    assert [row[:3] for row in openpyxl.load_workbook("t.boris.xlsx").active.values] == [
        ("time", "subject", "code"),
        (10, "track_1", "chewing"),
        (30, "track_1", "chewing"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["dlc", "--track", "3"], "no track 3"),
        (["sleap", "-o", "t.csv"], "must end in .slp"),
        (["dlc", "-o", "mine.csv"], "--overwrite"),
        (["sleap", "--fps", "5"], "does not apply"),
    ],
)
def test_bad_requests_are_named_and_write_nothing(tmp_path, rows, options, message):
    (tmp_path / "mine.csv").write_text("mine")
    result = barnface("export", "t.parquet", "--format", *options)
    assert (result.exit_code != 0, message in result.stderr) == (True, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "mine.csv",
        "t.parquet",
        "t.parquet.json",
    ]
