import numpy as np
import pytest
from helpers import barnface, rows_of, write_video
from simulated import head_rows, night, save, wave

from barnface import read_video
from barnface.video import drawn_horse
from barnface.video.snapshot import frame_at

TIME = np.arange(0, 40, 0.1)
CHEWING = head_rows(TIME, jaw=0.02 * wave(TIME, 1.2, 10, 30))


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(source, *options):
    result = barnface("report", source, "-o", "out", "--overwrite", *options)
    assert result.exit_code == 0, result.stderr
    return result


def shown(page, tmp_path):
    """The page's text, once it is known to fit a phone and to ask for nothing."""
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((tmp_path / "out/report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert len([url for url in asked if not url.startswith("data:")]) == 1
    return " ".join(page.inner_text("body").split())


def test_a_video_gives_its_tables_and_a_page_with_its_animal(tmp_path, page):
    video = write_video(
        tmp_path / "<b>stall&_20260314_213000.mp4", [each.image for each in drawn_horse.clip(6)]
    )
    zones = ["--zone", "head <i>=100,50,540,430", "--zone", "wall=0,0,60,100"]
    report(video, *zones, "--timezone", "Europe/Berlin")
    rows = rows_of(tmp_path / "out/measures.csv")
    header = ",".join(rows[0])
    assert (header[:11], header[-32:]) == ("time,track,", "chewing,chew_hz,weaving,weave_hz")
    assert [row["clock"] for row in rows] == [f"2026-03-14T21:30:0{n}+01:00" for n in range(6)]
    assert {(row["in_zone_head <i>"], row["in_zone_wall"]) for row in rows} == {("1", "0")}
    moving = {(row["zone"], row["moving"]) for row in rows_of(tmp_path / "out/zones.csv")}
    assert moving == {("head <i>", "1"), ("wall", "0")}
    text = shown(page, tmp_path)
    for words in (
        video.name,
        "Head at head <i>",
        "Horse, track 1",
        "21:30:02",
        "diagnoses nothing",
    ):
        assert words in text
    assert "could not be found" not in text


def test_a_night_has_totals_that_agree_with_its_tables(tmp_path, page):
    report(save(night(3, 10), tmp_path / "t.parquet", start="2026-03-14T22:30:00+00:00"))
    seconds = [row["chewing"] for row in rows_of(tmp_path / "out/measures.csv")]
    bouts = [row for row in rows_of(tmp_path / "out/bouts.csv") if row["behaviour"] == "chewing"]
    assert sum(int(row["observed"]) for row in bouts) == seconds.count("1") > 1000
    text = shown(page, tmp_path)
    assert f"({seconds.count('1') / (len(seconds) - seconds.count('')):.0%})" in text
    assert "23:00 00:00 01:00" in text


def test_a_batch_is_reported_by_camera_and_its_failures_are_named(tmp_path, page, clip):
    (tmp_path / "in").mkdir()
    for name in ("ch1_20260314210000", "ch1_20260314210002", "ch2_20260314210000"):
        (tmp_path / f"in/{name}.mp4").write_bytes(clip.read_bytes())
    (tmp_path / "in/=broken.mp4").touch()
    barnface("batch", "in", "-o", "tracks", "--zone", "hay=100,50,540,430")
    assert "=broken.mp4" in report("tracks").stderr
    assert len({row["source"] for row in rows_of(tmp_path / "out/zones.csv")}) == 3
    text = shown(page, tmp_path)
    assert page.locator("h2").all_inner_texts()[:2] == ["ch1", "ch2_20260314210000.mp4"]
    assert "in view for 4 s of 4 s" in text


@pytest.mark.parametrize(
    "names", [["stall1", "stall2"], ["20260314_220000_cam1", "20260314_220000_cam2"]]
)
def test_two_cameras_are_never_one(tmp_path, names):
    (tmp_path / "in").mkdir()
    for name in names:
        save(
            CHEWING, tmp_path / f"in/{name}.mp4.csv", start="2026-03-14T22:00:00+00:00", source=name
        )
    report("in")
    assert (tmp_path / "out/report.html").read_text().count("<section>") == 2


def test_the_clock_follows_a_change_of_offset(tmp_path):
    report(
        save(
            CHEWING, tmp_path / "t.csv", start="2026-10-25T01:59:50+01:00", timezone="Europe/London"
        )
    )
    clocks = [row["clock"][11:] for row in rows_of(tmp_path / "out/measures.csv")]
    assert clocks[9:11] == ["01:59:59+01:00", "01:00:00+00:00"]


def test_days_apart_get_a_table_by_day(tmp_path, page):
    (tmp_path / "in").mkdir()
    for day in (1, 2, 3):
        rows = head_rows(np.arange(0, 20_000, 1.0))
        save(
            rows,
            tmp_path / f"in/2026030{day}_120000.mp4.csv",
            start=f"2026-03-0{day}T12:00:00+00:00",
        )
    report("in")
    assert "Mon 02 Mar not measured" in shown(page, tmp_path)


def test_no_face_is_not_measured_and_never_zero(tmp_path, page):
    report(write_video(tmp_path / "wall.mp4", [drawn_horse.picture()] * 30))
    assert rows_of(tmp_path / "out/measures.csv") == []
    assert "Chewing not measured" in shown(page, tmp_path)


def test_tracks_of_the_first_release_open_without_chewing(tmp_path):
    path = save(CHEWING, tmp_path / "t.csv", barnface="0.1.0", start=None)
    path.write_text(
        "".join(line.rsplit(",", 3)[0] + "\n" for line in path.read_text().splitlines())
    )
    report(path)
    assert {(row["chewing"], row["weaving"]) for row in rows_of(tmp_path / "out/measures.csv")} == {
        ("", "0")
    }


@pytest.mark.parametrize(
    "resaved",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: "\ufeff" + text.upper().replace("\n", "\r\n"),
        lambda text: "Stall 3\n\n" + text.replace("\n", "\n\n") + "," * 43 + "\n,,\n",
        lambda text: "\n".join(text.splitlines()[:1] + text.splitlines()[:0:-1]),
    ],
)
def test_a_file_from_a_spreadsheet_gives_the_same(tmp_path, resaved):
    path = save(CHEWING, tmp_path / "t.csv")
    report(path)
    clean = (tmp_path / "out/measures.csv").read_bytes()
    path.write_text(resaved(path.read_text()), newline="")
    report(path)
    assert (tmp_path / "out/measures.csv").read_bytes() == clean


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("t.csv", "frame", "picture", "not a tracks file"),
        ("t.csv", "nose_x", "beak_x", "lacks the column nose_x"),
        ("t.csv", "\n5,0.5,", "\n5,-1,", "frame 5, time -1"),
        ("t.csv", "\n5,0.5,", "\n5,soon,", "soon"),
        ("t.csv.json", 'version": 1', 'version": 2', "upgrade"),
        ("t.csv.json", "{", "[", "not the JSON file"),
        ("t.csv.json", "1280", "-1", "size.0"),
    ],
)
def test_bad_tracks_are_named_and_the_last_report_stands(tmp_path, name, old, new, message):
    path = save(CHEWING, tmp_path / "t.csv")
    report(path)
    before = {each.name: each.read_bytes() for each in (tmp_path / "out").iterdir()}
    assert "--overwrite" in barnface("report", path, "-o", "out").stderr
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
    result = barnface("report", path, "-o", "out", "--overwrite")
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert {each.name: each.read_bytes() for each in (tmp_path / "out").iterdir()} == before


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.h264"])
def test_a_snapshot_is_of_the_right_moment(tmp_path, horse, name):
    path = write_video(tmp_path / name, [np.roll(horse[::8, ::8], step, 1) for step in range(250)])
    wanted = list(read_video(path))[203]
    assert frame_at(path, wanted.time).checksum() == wanted.checksum()
