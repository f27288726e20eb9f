"""The training pictures, decoded once and kept in memory."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2

from barnface.formats.coco import load_coco
from barnface.geometry import Array
from barnface.labels import LabelledPicture, Labels
from barnface.video.pictures import read_picture


@dataclass(frozen=True)
class Example:
    image: Array  # (H, W, 3) RGB
    labels: LabelledPicture


def read_rgb(path: Path) -> Array:
    return cv2.cvtColor(read_picture(path), cv2.COLOR_BGR2RGB)


def _decode(labels: Labels) -> list[Example]:
    return [Example(read_rgb(picture.path), picture) for picture in labels.pictures]


class Data:
    """A folder with `farm/train.json`, `farm/val.json`, `human/train.json` and `empty/train/`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.labels = load_coco(folder / "farm/train.json")
        self.human_labels = load_coco(folder / "human/train.json")

    @cached_property
    def animals(self) -> list[Example]:
        return _decode(self.labels)

    @cached_property
    def humans(self) -> list[Example]:
        return _decode(self.human_labels)

    @cached_property
    def empty(self) -> list[Array]:
        """Pictures without livestock."""
        return [read_rgb(path) for path in sorted((self.folder / "empty/train").iterdir())]

    @cached_property
    def validation(self) -> Labels:
        return load_coco(self.folder / "farm/val.json")
