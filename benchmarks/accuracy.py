"""What `barnface evaluate` does not measure: `python benchmarks/accuracy.py DATA [MODEL...]`

docs/accuracy.md has the definitions.
"""

import json
from dataclasses import replace
from pathlib import Path

import click
import cv2
import matplotlib.pyplot as plt
import numpy as np
from numpy.random import Generator
from scipy.stats import mannwhitneyu
from scoring import Located, failure, located

from barnface import Model
from barnface.evaluation.metrics import Share
from barnface.evaluation.scorecard import FIVE_POINTS
from barnface.formats.coco import load_coco
from barnface.geometry import Array, centres, resample, scaling, sizes
from barnface.model.reading import FAILURE_DISTANCE
from barnface.video.pictures import read_picture


def infrared(rng: Generator, image: Array, _: Array) -> tuple[Array, Array]:
    grey = 0.45 * cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) + rng.normal(0, 5, image.shape[:2])
    packed = cv2.imencode(
        ".jpg", grey.clip(0, 255).astype(np.uint8), (cv2.IMWRITE_JPEG_QUALITY, 40)
    )
    return cv2.imdecode(packed[1], cv2.IMREAD_COLOR), np.eye(3)


def rolled(rng: Generator, image: Array, box: Array) -> tuple[Array, Array]:
    angle, side = np.radians(rng.uniform(-90, 90)), round(2 * sizes(box).max())
    cos, sin = np.cos(angle), np.sin(angle)
    turn = np.array([[cos, -sin, side / 2], [sin, cos, side / 2], [0, 0, 1]])
    moved = turn @ scaling(1, 1, *-centres(box))
    return resample(image, np.linalg.inv(moved), side, side), moved


def shrunk(_: Generator, image: Array, box: Array) -> tuple[Array, Array]:
    scale = min(1, 60 / sizes(box).max())
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return small, scaling(scale, scale)


def separation(higher: Array, lower: Array) -> float:
    """The area under the ROC curve."""
    return mannwhitneyu(higher, lower).statistic / (len(higher) * len(lower))


def report_confidence(name: str, found: Located) -> None:
    errors, confidence = found.errors, found.confidence
    right, failed = confidence[errors <= FAILURE_DISTANCE], confidence[errors > FAILURE_DISTANCE]
    hidden, sure = confidence[np.isnan(errors)], np.where(confidence >= 0.5, errors, np.nan)
    kept = np.isfinite(sure).sum() / np.isfinite(errors).sum()
    print(
        f"  {name}: right points against hidden {separation(right, hidden):.2f}, against failed "
        f"{separation(right, failed):.2f}; {kept:.0%} "
        f"of visible points have a confidence of 0.5, and {failure(sure)} of those fail"
    )
    deviations = found.deviations[np.isfinite(errors)]
    for share in (0.5, 0.9):
        radius = 2 * ((1 - share) ** -0.5 - 1) ** 0.5  # of Student's t, as trained
        covered = np.mean(deviations < radius)
        print(f"    within {radius:.2f} uncertainties: {covered:.0%}, for {share:.0%}")


def report_sheep(model: Model, path: Path) -> None:
    labels, images = load_coco(path), json.loads(path.read_bytes())["images"]
    pairs = zip(labels.pictures, images, strict=True)
    sheep = [picture for picture, image in pairs if image["source"] == "cambridge"]
    errors, share = located(model, replace(labels, pictures=sheep)).errors, Share()
    errors = errors[:, np.isin(model.skeleton.names, FIVE_POINTS[:3])]
    share.add(errors[np.isfinite(errors)] > FAILURE_DISTANCE)
    low, high = share.interval
    print(f"  Cambridge eyes and nose: {share.count} of {share.total} ({low:.2%} to {high:.2%})")


def report_false_faces(model: Model, data: Path) -> None:
    people = [each.path for each in load_coco(data / "human/test.json").pictures]
    for name, paths in (("empty", sorted((data / "empty/test").iterdir())), ("human", people)):
        false = sum(bool(model.find(read_picture(path))) for path in paths)
        print(f"  {name}: a false face in {false} of {len(paths)} pictures")


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("models", nargs=-1)
@click.option("--plot", type=click.Path(path_type=Path), help="Draw the cumulative errors here.")
def main(data: Path, models: tuple[str, ...], plot: Path | None) -> None:
    sets = {name: load_coco(data / f"farm/{name}.json") for name in ("test", "barn-test")}
    figure, axes = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    for colour, model in enumerate(map(Model.load, models or ("fast", "accurate"))):
        print(model.spec.name)
        for (name, labels), hardship, line in zip(
            sets.items(), (rolled, shrunk), ("-", "--"), strict=True
        ):
            found = located(model, labels)
            horses = found.errors[found.species == "horse"]
            five = horses[:, np.isin(model.skeleton.names, FIVE_POINTS)]
            print(f"  {name}: failing {failure(found.errors)}; horses' five {failure(five)}")
            for change in (infrared, hardship):
                print(f"    {change.__name__}: {failure(located(model, labels, change).errors)}")
            report_confidence(name, found)
            errors = found.errors[np.isfinite(found.errors)]
            axes.ecdf(
                errors, color=f"C{colour}", linestyle=line, label=f"{model.spec.name}, {name}"
            )
        report_sheep(model, data / "farm/test-human.json")
        report_false_faces(model, data)
    if plot:
        axes.set(xlim=(0, 0.2), xlabel="error, in box sides", ylabel="share of points within it")
        axes.axvline(FAILURE_DISTANCE, color="grey", linewidth=0.8)
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
        figure.savefig(plot, dpi=110)


if __name__ == "__main__":
    main()
