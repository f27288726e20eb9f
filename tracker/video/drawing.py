"""Draws faces on pictures."""

from collections.abc import Iterable

import cv2
import numpy as np

from barnface.face import Face
from barnface.geometry import Array, sizes
from barnface.skeleton import Skeleton

Colour = tuple[int, int, int]

SHOWN_CONFIDENCE = 0.4
# BGR, and told apart by the colour-blind.
_LEFT, _RIGHT, _MIDLINE = (0, 159, 255), (255, 190, 70), (255, 255, 255)
_TRACKS = ((66, 228, 240), (140, 210, 0), (200, 140, 240), (255, 200, 130), (90, 140, 255))
_PREDICTED, _INK = (170, 170, 170), (20, 20, 20)
_SHIFT = 4  # bits after the point: whole pixels would make steady points tremble


def draw_faces(image: Array, faces: Iterable[Face], skeleton: Skeleton) -> None:
    """Draw in place on HxWx3 BGR: left points orange, right ones blue, a coasting face grey."""
    lefts, rights = ({pair[side] for pair in skeleton.mirror_pairs} for side in (0, 1))
    for face in faces:
        colour = (
            _TRACKS[(face.track or 0) % len(_TRACKS)] if face.state == "measured" else _PREDICTED
        )
        radius = float(np.clip(sizes(face.box).max() / 55, 1.5, 10))
        thickness = max(1, round(radius / 2.5))
        shown = {
            name: point
            for name, point, confidence in zip(
                skeleton.names, face.points, face.confidence, strict=True
            )
            if confidence >= SHOWN_CONFIDENCE
        }
        corners = _fixed(face.box[:2]), _fixed(face.box[2:])
        cv2.rectangle(image, *corners, colour, thickness, cv2.LINE_AA, _SHIFT)
        for start, end in skeleton.edges:
            if start in shown and end in shown:
                ends = _fixed(shown[start]), _fixed(shown[end])
                cv2.line(image, *ends, colour, thickness, cv2.LINE_AA, _SHIFT)
        for name, point in shown.items():
            draw_dot(
                image,
                point,
                radius,
                _LEFT if name in lefts else _RIGHT if name in rights else _MIDLINE,
            )
        label = face.species if face.track is None else f"{face.species} {face.track}"
        draw_label(image, label, face.box[:2], colour)


def draw_dot(image: Array, point: Array, radius: float, colour: Colour) -> None:
    for size, fill in ((radius + 1, _INK), (radius, colour)):
        cv2.circle(image, _fixed(point), round(size * 2**_SHIFT), fill, -1, cv2.LINE_AA, _SHIFT)


def draw_label(image: Array, text: str, corner: Iterable[float], colour: Colour) -> None:
    """Dark text on a strip of colour, above `corner` where there is room."""
    scale = max(0.42, min(image.shape[:2]) / 1200)
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    x, y = (round(value) for value in corner)
    y = max(y, height + below + 2)
    cv2.rectangle(image, (x, y - height - below - 2), (x + width + 4, y), colour, -1)
    cv2.putText(
        image, text, (x + 2, y - below), cv2.FONT_HERSHEY_SIMPLEX, scale, _INK, 1, cv2.LINE_AA
    )


def _fixed(point: Array) -> tuple[int, int]:
    return round((point[0] - 0.5) * 2**_SHIFT), round((point[1] - 0.5) * 2**_SHIFT)
