"""Random changes of viewpoint, light and camera, and things that get in the way."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from barnface.geometry import Array, scaling

_LEVELS = np.linspace(0, 1, 256)[:, None]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def random_pose(rng: Generator, roll: float, reach: float) -> Array:
    """A map about the origin that mirrors, stretches, shears, and rolls by about `roll` degrees.

    It also tilts the picture, as a close lens does, enough to show at the distance `reach`.
    """
    degrees = rng.uniform(-95, 95) if rng.random() < roll / 90 else rng.normal(0, roll)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    stretch = math.exp(rng.normal(0, 0.08))
    pose = scaling(stretch * rng.choice((-1, 1)), 1 / stretch)
    pose[0, 1] = rng.normal(0, 0.07)
    if rng.random() < 0.6:
        # Cameras hang above animals, so the top is more often the nearer.
        pose[2, :2] = rng.uniform((-0.15, -0.15), (0.15, 0.35)) / reach
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ pose


def random_light(rng: Generator, image: Array) -> Array:
    """An RGB picture under other light: its colour, its strength, haze, and patches of shade."""
    colour = np.eye(3) + rng.normal(0, 0.04, (3, 3))
    colour /= colour.sum(1, keepdims=True)
    saturation = 0.0 if rng.random() < 0.1 else rng.uniform(0.5, 1.35)
    image = cv2.transform(image, saturation * colour + (1 - saturation) / 3)
    if rng.random() < 0.3:
        image = _dappled(rng, image)

    black = rng.uniform(0, 0.28) if rng.random() < 0.35 else rng.uniform(-0.04, 0.04)
    gain = rng.uniform(0.35, 0.7) if rng.random() < 0.15 else rng.uniform(0.75, 1.3)
    balance = np.exp(rng.normal(0, 0.07 * saturation, 3))
    curve = black + (1 - black) * gain * balance * _LEVELS ** log_uniform(rng, 0.6, 1.65)
    return cv2.LUT(image, (curve.clip(0, 1) * 255).astype(np.uint8)[None])


def _dappled(rng: Generator, image: Array) -> Array:
    """Soft shadows, or patches of sun with hard edges."""
    coarse = rng.standard_normal(rng.integers(3, 7, 2), np.float32)
    field = cv2.resize(coarse, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.4:
        gain = 0.8 + (8 * (field - 0.7)).clip(0, 1) * rng.uniform(0.4, 1.8)
    else:
        gain = np.exp(0.3 * field)
    return cv2.multiply(image, cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def random_camera(rng: Generator, image: Array) -> Array:
    """An RGB picture as under other light, through a worse lens, sensor and codec."""
    kind = rng.random()
    if kind > 0.85:
        return image
    night = kind < 0.1
    if night:
        grey = np.tile(rng.dirichlet((4, 2, 1)), (3, 1))
        image = cv2.transform(image, grey * rng.uniform(0.3, 1))
    else:
        image = random_light(rng, image)

    lens = rng.random()
    if lens < 0.12:
        image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.5, 1.3))
    elif lens < 0.18:
        image = cv2.blur(image, rng.permutation([1, rng.choice((3, 5))]).tolist())
    elif lens < 0.33:  # a security camera smears texture to hide noise, and then sharpens edges
        image, amount = cv2.medianBlur(image, 3), rng.uniform(0, 1.2)
        image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (3, 3)), -amount, 0)
    if night or rng.random() < 0.15:
        noise = rng.standard_normal(image.shape[:2], np.float32) * rng.uniform(2, 9)
        image = cv2.add(image, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
    if rng.random() < (0.6 if night else 0.12):
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(20, 70)))
        image = np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))
    return image


def occlude(rng: Generator, image: Array, scene: Array) -> Array:
    """Draw bars, rails, a clock or a patch of `scene` over a picture, in place.

    Returns what is covered.
    """
    side, kind = max(image.shape[:2]), rng.random()
    mask = np.zeros(image.shape[:2], np.uint8)
    if kind < 0.25:
        gap, lean = rng.uniform(0.2, 0.7) * side, rng.normal(0, 0.1) * side
        order = -1 if rng.random() < 0.35 else 1  # level, or upright
        for x in np.arange(rng.uniform(0, gap), side, gap):
            ends = (int(x), 0)[::order], (int(x + lean), side)[::order]
            cv2.line(mask, *ends, 1, max(1, int(gap * 0.1)))
        image[mask > 0] = rng.integers(20, 230) + rng.integers(-15, 15, 3)
    elif kind < 0.6:
        for _ in range(rng.integers(1, 4)):
            _draw_rail(rng, image, mask)
    elif kind < 0.75:
        text = "{:02}-{:02} {:02}:{:02}:{:02}".format(*rng.integers(0, 60, 5))
        at, size = (rng.uniform((-0.4, 0.05), (0.6, 0.45)) * side).astype(int), rng.uniform(2, 5)
        for shade, width in ((20, 3), (235, 1)):
            cv2.putText(image, text, at.tolist(), 0, size * side / 1000, (shade,) * 3, width)
    else:
        centre, axes = rng.integers(0, side, 2), rng.integers(side // 14, side // 4, 2)
        cv2.ellipse(mask, centre.tolist(), axes.tolist(), rng.uniform(0, 180), 0, 360, 1, -1)
        cv2.copyTo(cv2.resize(scene, mask.shape[::-1]), mask, image)
    return mask > 0


def _draw_rail(rng: Generator, image: Array, mask: Array) -> None:
    """A plank with a lit and a shaded face, at any angle, seldom across the very middle."""
    side, angle = max(mask.shape), rng.uniform(0, math.tau)
    along, across = np.array(
        [[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]
    )
    near, width = rng.uniform(0.1, 0.45), rng.uniform(0.02, 0.08)
    wood = rng.uniform(30, 170) * rng.uniform(0.88, 1.12, 3)
    for start in (near, near + width):
        corners = [(-1, start), (1, start), (1, start + width), (-1, start + width)]
        face = ((np.array(corners) @ (along, across) + 0.5) * side).astype(np.int32)
        cv2.fillConvexPoly(image, face, (wood * rng.uniform(0.5, 1.4)).tolist(), cv2.LINE_AA)
        cv2.fillConvexPoly(mask, face, 1)
