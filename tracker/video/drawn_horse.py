"""A horse's head drawn by this code: a clip for those with no footage, and exact truth for tests.

The horse faces left, in a drawing of 900 x 800 pixels that is then posed in the frame.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from barnface.frame import Frame
from barnface.geometry import Array, scaling, transform

Outline = Sequence[tuple[float, float]]

SIZE = (640, 480)
POINTS = {
    "left_eye": (203, 178),
    "nose": (90, 306),
    "left_mouth": (141, 326),
    "mouth": (103, 346),
    "left_ear_base": (243, 108),
    "left_ear_tip": (236, 36),
    "right_ear_base": (210, 104),
    "right_ear_tip": (190, 40),
}
_SHAPE, _POLL = (800, 900), (250, 150)

_HEAD: Outline = [
    (238, 96), (205, 106), (178, 143), (154, 192), (124, 245), (96, 284), (82, 312), (87, 337),
    (104, 348), (119, 358), (143, 354), (157, 330), (180, 298), (208, 279), (248, 266), (277, 228),
    (281, 175), (268, 122),
]  # fmt: skip
_NECK: Outline = [
    (235, 104), (295, 104), (370, 140), (450, 200), (560, 260), (900, 300), (900, 800), (380, 800),
    (365, 480), (338, 375), (295, 290), (240, 235),
]  # fmt: skip
_MANE: Outline = [
    (246, 97), (300, 94), (378, 130), (458, 190), (545, 246), (520, 292), (432, 240), (358, 182),
    (295, 138), (262, 118),
]  # fmt: skip
_LEFT_EAR: Outline = [(236, 36), (225, 62), (225, 92), (236, 116), (257, 112), (261, 84), (251, 55)]
_RIGHT_EAR: Outline = [
    (190, 40),
    (188, 66),
    (195, 95),
    (208, 114),
    (226, 104),
    (220, 76),
    (205, 52),
]
_FORELOCK: Outline = [(226, 96), (204, 98), (182, 124), (170, 160), (192, 142), (214, 122)]
_BLAZE: Outline = [
    (176, 152),
    (154, 196),
    (124, 248),
    (103, 279),
    (134, 248),
    (168, 200),
    (185, 166),
]
_HALTER: Sequence[Outline] = [
    [(124, 243), (150, 262), (176, 302)],
    [(152, 266), (215, 226), (258, 178), (268, 122)],
]
_COAT, _DARK = (48, 84, 148), (30, 30, 36)


def pose(time: float) -> Array:
    """The map from the drawing to the frame: the horse sways and nods."""
    roll = 0.13 * math.sin(math.tau * time / 3.1)
    turn = np.array(
        [[math.cos(roll), -math.sin(roll), 0], [math.sin(roll), math.cos(roll), 0], [0, 0, 1]]
    )
    x, y = 380 + 50 * math.sin(math.tau * time / 4), 190 + 18 * math.sin(math.tau * time / 2.3)
    return scaling(0.8, 0.8, x, y) @ turn @ scaling(1, 1, -_POLL[0], -_POLL[1])


def true_points(placement: Array) -> dict[str, Array]:
    """Where the visible keypoints are, for a map from the drawing to the frame."""
    return {name: transform(placement, np.array(point)) for name, point in POINTS.items()}


def true_box(placement: Array) -> Array:
    outline = transform(placement, np.array([*_HEAD, *_LEFT_EAR, *_RIGHT_EAR]))
    return np.concatenate([outline.min(0), outline.max(0)])


def picture(*placements: Array, size: tuple[int, int] = SIZE) -> Array:
    """A stable wall with a horse at each placement, the last in front: HxWx3 uint8 BGR."""
    image = _wall(size).copy()
    for placement in placements:
        to_index = scaling(1, 1, -0.5, -0.5) @ placement @ scaling(1, 1, 0.5, 0.5)
        horse = cv2.warpAffine(_horse(), to_index[:2], size)
        cover = horse[..., 3].astype(np.float32) / 255
        image = cv2.blendLinear(cv2.cvtColor(horse, cv2.COLOR_BGRA2BGR), image, cover, 1 - cover)
    return image


def clip(seconds: float = 6.0, rate: float = 25.0) -> Iterator[Frame]:
    for index in range(round(seconds * rate)):
        yield Frame(picture(pose(index / rate)), index / rate)


@cache
def _wall(size: tuple[int, int]) -> Array:
    width, height = size
    boards = np.random.default_rng(1).uniform(0.9, 1.08, width // 70 + 1).repeat(70)[:width]
    boards[::70] = 0.55
    light = boards * (1 + 0.05 * _grain((height, width), 1.5, 30))
    return cv2.GaussianBlur(
        (light[..., None] * (150, 178, 192)).clip(0, 255).astype(np.uint8), (0, 0), 1.5
    )


@cache
def _horse() -> Array:
    """BGRA, painted from the back to the front."""
    canvas = np.zeros((*_SHAPE, 4), np.float32)
    canvas[..., :3] = _COAT
    head = _fill(_HEAD)
    _paint(canvas, _fill(_NECK), _COAT, _shade(_fill(_NECK), 14) * (1 - 0.6 * _blur(head, 14)))
    _paint(canvas, _blur(_fill(_MANE), 3), _DARK, 1 + 0.35 * _grain(_SHAPE, 0.8, 14))
    _paint(canvas, _fill(_RIGHT_EAR), _COAT, 0.7 * _shade(_fill(_RIGHT_EAR), 5))

    relief = (
        13 * _spot((238, 222), 30, 34)
        + 7 * _spot((200, 160), 16, 9)
        - 7 * _spot((203, 181), 14, 11)
    )
    relief += (
        6 * _spot((108, 300), 16, 16) - 7 * _spot((185, 258), 13, 26) + 4 * _spot((195, 212), 16, 7)
    )
    _paint(canvas, head, _COAT, _shade(head, 10, relief))
    _paint(canvas, head * _blur(_fill(_BLAZE), 1.5), (222, 228, 232), _shade(head, 10))
    muzzle = head * (1.6 * _spot((106, 335), 34, 34)).clip(0, 0.92)
    _paint(canvas, muzzle, (66, 64, 72), _shade(head, 10, relief))
    _paint(canvas, _blur(_oval((106, 302), 8, 14, 15), 1.8), (10, 10, 14))
    _paint(canvas, _blur(_stroke([(103, 346), (122, 339), (141, 326)], 3), 1), (12, 12, 16))

    eye = POINTS["left_eye"]
    _paint(canvas, 0.8 * _spot(eye, 13, 11), _DARK)
    _paint(canvas, _oval(eye, 11, 7, -20), (10, 10, 14))
    _paint(canvas, _blur(_oval((eye[0] - 2, eye[1] - 2), 3, 1, -20), 0.8), (190, 185, 180))

    ear = _fill(_LEFT_EAR)
    _paint(canvas, ear, _COAT, _shade(ear, 5))
    _paint(canvas, ear * _blur(_oval((236, 76), 6, 25, 0), 2.5), _DARK)
    _paint(canvas, _blur(_fill(_FORELOCK), 2), _DARK, 1 + 0.35 * _grain(_SHAPE, 0.8, 8))
    for strap in _HALTER:
        _paint(canvas, _stroke(strap, 8), (110, 60, 30), _shade(head, 10))
    return canvas.clip(0, 255).astype(np.uint8)


def _paint(
    canvas: Array, cover: Array, colour: tuple[int, int, int], light: Array | None = None
) -> None:
    x, y, width, height = cv2.boundingRect((cover > 0.002).astype(np.uint8))
    part = np.s_[y : y + height, x : x + width]
    paint = np.full_like(canvas[part], (*colour, 255))
    if light is not None:
        paint[..., :3] *= light[part][..., None]
    canvas[part] += cover[part][..., None] * (paint - canvas[part])


def _shade(shape: Array, roundness: float, relief: Array | float = 0) -> Array:
    """The light on a shape that is puffed up like a cushion, lit from the upper left, with hair."""
    depth = cv2.distanceTransform((shape > 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    down, right = np.gradient(_blur(np.sqrt(depth * 4 * roundness), 4) + relief)
    lit = (0.35 * right + 0.55 * down + 0.75) / np.sqrt(right**2 + down**2 + 1)
    return (0.3 + 0.75 * lit.clip(0) + 0.45 * lit.clip(0) ** 14) * (
        1 + 0.04 * _grain(_SHAPE, 0.8, 2)
    )


def _curve(points: Outline, closed: bool) -> Array:
    knots = np.array([*points, points[0]] if closed else points)
    along = np.cumsum([0, *np.linalg.norm(np.diff(knots, axis=0), axis=1) ** 0.5])
    spline = CubicSpline(along, knots, bc_type="natural")
    return spline(np.linspace(0, along[-1], 400)).round().astype(np.int32)


def _fill(outline: Outline) -> Array:
    return _blur(cv2.fillPoly(_blank(), [_curve(outline, closed=True)], 1), 0.9)


def _stroke(points: Outline, width: int) -> Array:
    return _blur(cv2.polylines(_blank(), [_curve(points, closed=False)], False, 1, width), 0.8)


def _oval(centre: tuple[int, int], across: int, down: int, degrees: float) -> Array:
    return _blur(cv2.ellipse(_blank(), centre, (across, down), degrees, 0, 360, 1, -1), 0.7)


def _spot(centre: tuple[int, int], across: float, down: float) -> Array:
    y, x = np.ogrid[: _SHAPE[0], : _SHAPE[1]]
    return np.exp(-0.5 * ((x - centre[0]) / across) ** 2) * np.exp(
        -0.5 * ((y - centre[1]) / down) ** 2
    )


def _grain(shape: tuple[int, int], across: float, down: float) -> Array:
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    streaks = cv2.GaussianBlur(noise, (0, 0), sigmaX=across, sigmaY=down)
    return streaks / streaks.std()


def _blank() -> Array:
    return np.zeros(_SHAPE, np.float32)


def _blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma)
