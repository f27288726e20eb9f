"""Random changes of viewpoint, light and camera."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from barnface.geometry import Array, scaling, sizes, transform
from barnface.geometry import centres as box_centres

_LEVELS = np.linspace(0, 1, 256)[:, None]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def random_pose(rng: Generator, roll: float) -> Array:
    """A map about the origin that mirrors, stretches, shears and rolls by about `roll` degrees."""
    degrees = rng.uniform(-90, 90) if rng.random() < roll / 200 else rng.normal(0, roll)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    stretch = math.exp(rng.normal(0, 0.06))
    pose = scaling(stretch * rng.choice((-1, 1)), 1 / stretch)
    pose[0, 1] = rng.normal(0, 0.06)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ pose


def move_boxes(matrix: Array, boxes: Array, points: Array, visible: Array) -> Array:
    """(N, 4) boxes after a map. A head is taken for an ellipse: corners would swell its box."""
    centre = transform(matrix, box_centres(boxes))
    half = np.linalg.norm(matrix[:2, :2] * sizes(boxes)[:, None] / 2, axis=2)
    moved = np.where(visible[..., None], transform(matrix, points), centre[:, None])
    return np.hstack(
        [np.minimum(centre - half, moved.min(1)), np.maximum(centre + half, moved.max(1))]
    )


def random_camera(rng: Generator, image: Array) -> Array:
    """An RGB picture as under other light, through a worse lens, sensor and codec."""
    height, width = image.shape[:2]
    colour = np.eye(3) + rng.normal(0, 0.04, (3, 3))
    colour /= colour.sum(1, keepdims=True)
    saturation = 0.0 if rng.random() < 0.12 else rng.uniform(0.55, 1.35)
    image = cv2.transform(image, saturation * colour + (1 - saturation) / 3)

    black = rng.uniform(0, 0.25) if rng.random() < 0.25 else rng.uniform(-0.04, 0.04)
    gain = rng.uniform(0.35, 0.7) if rng.random() < 0.12 else rng.uniform(0.75, 1.25)
    balance = np.exp(rng.normal(0, 0.05 * saturation, 3))
    curve = black + (1 - black) * gain * balance * _LEVELS ** log_uniform(rng, 0.6, 1.6)
    image = cv2.LUT(image, (curve.clip(0, 1) * 255).astype(np.uint8)[None])

    lens = rng.random()
    if lens < 0.15:
        image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.5, 1.3))
    elif lens < 0.22:
        image = cv2.blur(image, rng.permutation([1, rng.choice((3, 5))]).tolist())
    if rng.random() < 0.25:
        noise = rng.standard_normal((height, width, 1), np.float32) * rng.uniform(2, 9)
        image = (image + noise).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.15:
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(20, 70)))
        image = np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))
    return image


def occlude(rng: Generator, image: Array, scene: Array | None = None) -> Array:
    """Draw bars, or a patch of `scene`, over a square picture in place. Returns what is covered."""
    side = len(image)
    mask = np.zeros((side, side), np.uint8)
    if scene is None or rng.random() < 0.4:
        gap, lean = rng.uniform(0.2, 0.7) * side, rng.normal(0, 0.1) * side
        for x in np.arange(rng.uniform(0, gap), side, gap):
            cv2.line(mask, (int(x), 0), (int(x + lean), side), 1, max(1, int(gap * 0.1)))
        mask = mask.T if rng.random() < 0.35 else mask
        image[mask > 0] = rng.integers(20, 230) + rng.integers(-15, 15, 3)
    else:
        centre, axes = rng.integers(0, side, 2), rng.integers(side // 14, side // 4, 2)
        cv2.ellipse(mask, centre.tolist(), axes.tolist(), rng.uniform(0, 180), 0, 360, 1, -1)
        cv2.copyTo(cv2.resize(scene, (side, side)), mask, image)
    return mask > 0
