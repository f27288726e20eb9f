"""A still face made to move in known ways, and compressed as a camera would."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from barnface.formats.coco import load_coco
from barnface.geometry import Array, centres, resample, scaling, sizes
from barnface.video.pictures import read_picture

NOISE = 4  # grey levels


@dataclass(frozen=True)
class Portrait:
    image: Array  # BGR
    box: Array
    mouth: Array
    down: Array  # a unit vector: the way that the jaw drops


@dataclass(frozen=True)
class Script:
    """Amplitudes are in head lengths, and rates in Hz. Motion lasts from `begin` to `end`."""

    seconds: float = 24
    begin: float = 6
    end: float = 18
    rate: float | None = 15  # frames a second; None varies between 8 and 30
    head: int = 110  # pixels
    chew: float = 0
    chew_amplitude: float = 0.02
    whole_muzzle: bool = False  # otherwise only what is below the lips moves, as in life
    weave: float = 0
    weave_amplitude: float = 0.4
    walk: float = 0  # strides a second, with a nod to each; the head crosses the picture
    flicker: float = 0
    flicker_depth: float = 0.15
    pulse: bool = False  # the picture blurs through each second, and is sharp again at the next
    noise: float = NOISE
    quality: int = 26  # x264's CRF; a key frame comes every second


def frame_times(script: Script, rng: np.random.Generator) -> Array:
    if script.rate:
        return np.arange(0, script.seconds, 1 / script.rate)
    times = np.cumsum([0, *rng.uniform(1 / 30, 1 / 8, int(30 * script.seconds))])
    return times[times < script.seconds]


def pictures(portrait: Portrait, script: Script, seed: int = 0) -> Iterator[tuple[float, Array]]:
    """Only the head and what is close to it move: the rest of the picture is still."""
    rng, head = np.random.default_rng(seed), script.head
    width, height = (2 * round(head * share) for share in (2.6 if script.walk else 1.5, 1.1))
    shrink = sizes(portrait.box).max() / head
    corner = centres(portrait.box) - shrink * np.array([width, height]) / 2
    still = resample(portrait.image, scaling(shrink, shrink, *corner), width, height)
    grid = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1).astype(np.float32)
    jaw = np.exp(
        -np.square((grid - (portrait.mouth - corner) / shrink) / (0.18 * head)).sum(-1) / 2
    )
    if not script.whole_muzzle:
        below = (grid - (portrait.mouth - corner) / shrink) @ portrait.down
        jaw *= np.clip(below / (0.03 * head) + 0.5, 0, 1)
    reach = np.linalg.norm(
        (grid - (width / 2, height / 2)) / (sizes(portrait.box) / shrink), axis=-1
    )
    matte = np.clip((0.7 - reach) / 0.06, 0, 1).astype(np.float32)
    wall = still if not (script.weave or script.walk) else _wall(rng, width, height)
    for time in frame_times(script, rng):
        moving = min(max(time, script.begin), script.end) - script.begin
        bite = math.tau * script.chew * moving
        grind = math.sin(bite) * portrait.down + 0.4 * math.cos(bite) * portrait.down[::-1] * (
            1,
            -1,
        )
        source = grid - np.float32(jaw[..., None] * (grind * script.chew_amplitude * head))
        face = (
            cv2.remap(still, source, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
            if script.chew
            else still
        )
        sway = script.weave_amplitude * math.sin(math.tau * script.weave * moving)
        stride = math.tau * script.walk * time
        x = sway + bool(script.walk) * (
            3.6 * (time / script.seconds - 0.5) + 0.04 * math.sin(stride / 2)
        )
        move = cv2.getRotationMatrix2D((width / 2, height / 2), 10 * sway + 4 * math.sin(stride), 1)
        move[:, 2] += (x * head, 0.08 * head * math.sin(stride))
        face, alpha = (cv2.warpAffine(each, move, (width, height)) for each in (face, matte))
        light = 1 + script.flicker_depth * math.sin(math.tau * script.flicker * time)
        image = cv2.blendLinear(face, wall, alpha, 1 - alpha) * np.float32(light)
        if script.pulse:
            image = cv2.GaussianBlur(image, (9, 9), 0.3 + 1.5 * (time % 1))
        image += script.noise * rng.standard_normal((height, width, 1), np.float32)
        yield float(time), image.clip(0, 255).astype(np.uint8)


def film(portrait: Portrait, script: Script, path: Path, seed: int = 0) -> Path:
    options = {"preset": "veryfast", "crf": str(script.quality), "g": str(round(script.rate or 13))}
    with av.open(path, "w") as container:
        stream = container.add_stream(
            "libx264", round(script.rate or 13), options, time_base=Fraction(1, 3000)
        )
        stream.cctx.thread_count = 1
        for time, image in pictures(portrait, script, seed):
            if not time:
                stream.cctx.height, stream.cctx.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts, frame.time_base = round(3000 * time), Fraction(1, 3000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def portraits(labels_path: Path, count: int) -> list[Portrait]:
    """Large faces that are alone in their picture, of each species in turn."""
    labels = load_coco(labels_path)
    mouth, nose = map(labels.skeleton.names.index, ("mouth", "nose"))
    suited = [
        each
        for each in labels.pictures
        if len(each.boxes) == 1
        and each.visible[0, [mouth, nose]].all()
        and sizes(each.boxes).max() > 110
    ]
    chosen = []
    for index in range(count):
        kind = [
            each
            for each in suited
            if labels.species[each.species[0]] == ("horse", "sheep", "cattle")[index % 3]
        ]
        picture = kind[index * len(kind) // count]
        down = picture.points[0, mouth] - picture.points[0, nose]
        image = read_picture(picture.path)
        chosen.append(
            Portrait(image, picture.boxes[0], picture.points[0, mouth], down / np.linalg.norm(down))
        )
    return chosen


def _wall(rng: np.random.Generator, width: int, height: int) -> Array:
    boards = rng.integers(70, 150, (3, 14, 1), np.uint8) * np.uint8([1, 1, 1]) + np.uint8(
        [0, 15, 30]
    )
    return cv2.resize(boards, (width, height), interpolation=cv2.INTER_NEAREST)
