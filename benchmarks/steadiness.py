"""What the filter gains and costs: `python benchmarks/steadiness.py DATA`

DATA holds `farm/test.json`, `farm/clips-test.json` and `clips/test/`. docs/accuracy.md has the
definitions.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from barnface import Face, Frame, Model, Tracker, read_video, track_smoothed
from barnface.evaluation.metrics import match_faces, point_errors
from barnface.formats.coco import load_coco
from barnface.geometry import Array, sizes
from barnface.labels import Labels
from barnface.video.pictures import read_picture

MODES = ("none", "live", "backward")
NOISE, RATE, FRAMES, SETTLING, PICTURES = 6, 25, 75, 15, 24


def tracked(model: Model, frames: Iterable[Frame], mode: str) -> list[list[Face]]:
    tracker = Tracker(model, smooth=mode != "none")
    if mode == "backward":
        return [faces for _, faces in track_smoothed(tracker, frames)]
    return [tracker.update(frame) for frame in frames]


def by_track(results: list[list[Face]]) -> dict[tuple[int | None, int], Face]:
    return {
        (face.track, index): face
        for index, faces in enumerate(results)
        for face in faces
        if face.state == "measured"
    }


def rms(vectors: Array) -> float:
    return float(np.sqrt(np.square(vectors).sum(-1).mean()))


def jitter(model: Model, labels: Labels) -> None:
    rng, found = np.random.default_rng(0), defaultdict(list)
    alone = [each for each in labels.pictures if len(each.boxes) == 1 and each.visible.any()]
    for picture in alone[:: len(alone) // PICTURES][:PICTURES]:
        image = read_picture(picture.path)
        noisy = (
            image + NOISE * rng.standard_normal(image.shape, np.float32) for _ in range(FRAMES)
        )
        frames = [
            Frame(each.clip(0, 255).astype(np.uint8), n / RATE) for n, each in enumerate(noisy)
        ]
        runs = {
            mode: [match_faces(faces, picture)[0].get(0) for faces in tracked(model, frames, mode)]
            for mode in MODES
        }
        if all(face for run in runs.values() for face in run[SETTLING:]):
            for mode, run in runs.items():
                points = np.array([face.points[picture.visible[0]] for face in run[SETTLING:]])
                points /= sizes(picture.boxes[0]).max()
                found[mode].append((rms(np.diff(points, axis=0)), rms(points - points.mean(0))))
    print(f"Jitter of {len(found['none'])} still faces, in head sizes")
    for mode, values in found.items():
        means = np.mean(values, 0)
        ratios = means / np.mean(found["none"], 0)
        print(
            f"  {mode:9} frame to frame {means[0]:.4f} ({ratios[0]:.2f} of raw), "
            f"about the mean {means[1]:.4f} ({ratios[1]:.2f} of raw)"
        )


def lag(raw: list[list[Face]], smooth: list[list[Face]]) -> float:
    """Frames: the least-squares shift in time that takes the raw points to the smooth ones."""
    faces, smoothed, along, squared = by_track(raw), by_track(smooth), 0.0, 0.0
    for (track, index), face in faces.items():
        before, after = faces.get((track, index - 2)), faces.get((track, index + 2))
        if before and after:
            sure = np.min([each.confidence for each in (before, face, after)], 0) > 0.5
            velocity = (after.points - before.points)[sure] / 4
            along += ((face.points - smoothed[track, index].points)[sure] * velocity).sum()
            squared += np.square(velocity).sum()
    return along / squared


def on_clips(model: Model, labels: Labels, folder: Path) -> None:
    errors = defaultdict(list)
    print("Lag of the live filter, in frames")
    for clip in sorted({str(each.clip) for each in labels.pictures}):
        runs = {mode: tracked(model, read_video(folder / f"{clip}.mp4"), mode) for mode in MODES}
        print(f"  {clip:28} {lag(runs['none'], runs['live']):.2f}")
        for picture in (each for each in labels.pictures if each.clip == clip):
            matched = [match_faces(runs[mode][picture.frame], picture)[0] for mode in MODES]
            for head in set.intersection(*map(set, matched)):
                for mode, faces in zip(MODES, matched, strict=True):
                    error = point_errors(
                        faces[head].points, picture.points[head], picture.boxes[head]
                    )
                    errors[mode] += list(error[picture.visible[head]])
    print(f"Error of the {len(errors['none'])} labelled points whose face every mode finds")
    for mode, values in errors.items():
        mean, median, failed = np.mean(values), np.median(values), np.mean(np.array(values) > 0.1)
        print(f"  {mode:9} mean {mean:.4f}, median {median:.4f}, failing {failed:.1%}")


def main(data: Path) -> None:
    model = Model.load()
    jitter(model, load_coco(data / "farm/test.json"))
    on_clips(model, load_coco(data / "farm/clips-test.json"), data / "clips/test")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
