"""Reads COCO keypoint labels."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from barnface.errors import LabelsError
from barnface.labels import LabelledPicture, Labels
from barnface.skeleton import Skeleton

MAX_BYTES = 1 << 30


def load_coco(path: str | Path) -> Labels:
    """Pictures' names are relative to the file's folder. Only points with v = 2 are visible."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise LabelsError(f"{path} is larger than the limit of 1 GiB")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise LabelsError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise LabelsError(f"{path} is not valid JSON: {error}") from error
    try:
        return _labels(document, path.parent)
    except KeyError as error:
        raise LabelsError(f"{path} is not COCO keypoints: {error} is missing") from error
    except (TypeError, ValueError, IndexError, AttributeError) as error:
        raise LabelsError(f"{path} is not COCO keypoints: {error}") from error


def _labels(document: dict[str, Any], folder: Path) -> Labels:
    if not isinstance(document, dict):
        raise ValueError("the top level is not an object")
    categories = document["categories"]
    skeleton = _skeleton(categories)
    species = {category["id"]: index for index, category in enumerate(categories)}
    images = {image["id"]: image for image in document["images"]}
    if len(images) < len(document["images"]):
        raise ValueError("two images have the same id")
    heads = defaultdict(list)
    for head in document["annotations"]:
        for key, known in (("image_id", images), ("category_id", species)):
            if head[key] not in known:
                raise ValueError(f"annotation {head.get('id')} has the unknown {key} {head[key]!r}")
        heads[head["image_id"]].append(head)
    pictures = [
        _picture(image, heads[key], folder, species, len(skeleton.names))
        for key, image in images.items()
    ]
    return Labels(skeleton, tuple(category["name"] for category in categories), pictures)


def _skeleton(categories: list[dict[str, Any]]) -> Skeleton:
    described = [category for category in categories if category.get("keypoints")]
    if not described:
        raise ValueError("no category names its keypoints")
    if any(category["keypoints"] != described[0]["keypoints"] for category in described):
        raise ValueError("the categories have different keypoints")
    names = tuple(name.strip().lower() for name in described[0]["keypoints"])
    sides = ((name, name.replace("left", "right")) for name in names if "left" in name)
    return Skeleton(
        names,
        mirror_pairs=tuple(pair for pair in sides if pair[1] in names),
        edges=tuple(
            (names[int(a) - 1], names[int(b) - 1]) for a, b in described[0].get("skeleton", ())
        ),
    )


def _picture(
    image: dict[str, Any],
    heads: list[dict[str, Any]],
    folder: Path,
    species: dict[Any, int],
    count: int,
) -> LabelledPicture:
    boxes = np.zeros((len(heads), 4))
    keypoints = np.zeros((len(heads), count, 3))
    for index, head in enumerate(heads):
        box = np.array(head["bbox"], float)
        if box.shape != (4,) or not np.isfinite(box).all() or box[2:].min() <= 0:
            raise ValueError(f"annotation {head.get('id')} has the unusable bbox {head['bbox']}")
        boxes[index] = (*box[:2], *(box[:2] + box[2:]))
        values = np.array(head.get("keypoints") or [0] * 3 * count, float)
        if values.size != 3 * count or not np.isfinite(values).all():
            raise ValueError(f"annotation {head.get('id')} needs {3 * count} numbers as keypoints")
        keypoints[index] = values.reshape(count, 3)
    return LabelledPicture(
        path=folder / image["file_name"].replace("\\", "/"),
        boxes=boxes,
        points=keypoints[..., :2],
        visible=keypoints[..., 2] == 2,
        species=np.array([species[head["category_id"]] for head in heads], int),
        crowd=np.array([int(head.get("iscrowd") or 0) for head in heads], bool),
        turned_away=np.array(
            [str(head.get("turned_away")).lower() in ("true", "1", "1.0") for head in heads], bool
        ),
        clip=image.get("clip"),
        frame=int(image["frame"]) if "frame" in image else None,
    )
