"""A contact sheet of the faces that a model gets most wrong."""

from pathlib import Path

import cv2
import numpy as np

from barnface.errors import OutputError
from barnface.evaluation.scorecard import Case, Scorecard
from barnface.files import check_outputs, replace_bytes
from barnface.geometry import Array, centres, resample, scaling, sizes, transform
from barnface.labels import Labels
from barnface.model.reading import FAILURE_DISTANCE
from barnface.video.drawing import draw_dot, draw_label
from barnface.video.pictures import read_picture

_TILE, _COLUMNS, _ROWS = 256, 6, 4
_TRUTH, _FAILED, _PASSED = (255, 255, 255), (0, 110, 255), (255, 190, 70)


def check_sheet_path(path: Path, overwrite: bool, labels: Labels) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise OutputError(f"{path} must end in .png or .jpg")
    check_outputs([path], overwrite, (picture.path for picture in labels.pictures))


def save_worst_cases(scorecard: Scorecard, path: Path) -> None:
    """A label is white, and is joined to the model's point: orange if it failed, else blue."""
    sheet = np.zeros((_ROWS * _TILE, _COLUMNS * _TILE, 3), np.uint8)
    cases = sorted(scorecard.cases, key=lambda case: -case.errors.mean())
    for index, case in enumerate(cases[: _ROWS * _COLUMNS]):
        top, left = (_TILE * each for each in divmod(index, _COLUMNS))
        sheet[top : top + _TILE, left : left + _TILE] = _tile(case, scorecard.order)
    replace_bytes(path, cv2.imencode(path.suffix, sheet)[1].tobytes())


def _tile(case: Case, order: list[int]) -> Array:
    picture, head = case.picture, case.head
    length = 1.3 * sizes(picture.boxes[head]).max()
    view = scaling(length / _TILE, length / _TILE, *(centres(picture.boxes[head]) - length / 2))
    tile = resample(read_picture(picture.path), view, _TILE, _TILE)
    pairs = np.stack([picture.points[head], case.face.points[order]], 1)[picture.visible[head]]
    for (truth, point), error in zip(
        transform(np.linalg.inv(view), pairs), case.errors, strict=True
    ):
        colour = _FAILED if error > FAILURE_DISTANCE else _PASSED
        cv2.line(
            tile, truth.astype(int).tolist(), point.astype(int).tolist(), colour, 1, cv2.LINE_AA
        )
        draw_dot(tile, truth, 2, _TRUTH)
        draw_dot(tile, point, 3, colour)
    draw_label(tile, f"{case.errors.mean():.2f} {picture.path.name}", (0, 0), _TRUTH)
    return tile
