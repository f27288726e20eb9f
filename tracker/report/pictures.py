"""The page's pictures, from the video where it can still be found and otherwise from the points."""

import base64
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from barnface.face import Face
from barnface.frame import Frame
from barnface.geometry import Array, centres, scaling, sizes
from barnface.report.cameras import Camera
from barnface.report.recording import Recording
from barnface.rows import Rows
from barnface.skeleton import Skeleton
from barnface.video.drawing import draw_faces, draw_label
from barnface.video.snapshot import frame_at

_PORTRAIT, _MAP_WIDTH = 200, 640  # pixels
_BLANK = 225  # grey


def portrait(recording: Recording, row: Rows) -> tuple[str, bool]:
    """As an address with the data in it, and whether it is a photograph."""
    reach = max(1.25 * float(sizes(row.box).max()), 1)
    corner = centres(row.box)[0] - reach / 2
    if frame := _frame(recording, float(row.time[0])):
        return _encoded(
            _cut(frame, scaling(*[reach / _PORTRAIT] * 2, *corner), _PORTRAIT, _PORTRAIT)
        ), True
    image = np.full((_PORTRAIT, _PORTRAIT, 3), _BLANK // 4, np.uint8)
    box, points = (
        np.nan_to_num(each - corner).clip(-reach, 2 * reach) * _PORTRAIT / reach
        for each in (row.box.reshape(2, 2), row.points[0])
    )
    face = Face("", 1, box.ravel(), points, row.confidence[0], row.confidence[0])
    draw_faces(image, [face], _sketch(recording.tracks.keypoints))
    return _encoded(image), False


def head_map(camera: Camera) -> str | None:
    """Where the heads' centres were, over a frame."""
    recording = max(camera.recordings, key=lambda each: each.map.sum())
    if not (size := recording.description.size):
        return None
    shrink = max(size) / _MAP_WIDTH
    width, height = (max(2, 2 * round(side / shrink / 2)) for side in size)
    best = next((animal.best for animal in recording.animals.values()), None)
    frame = _frame(recording, float(best.time[0]) if best else 0)
    image: Array = np.full((height, width, 3), _BLANK, np.uint8)
    if frame:
        grey = cv2.cvtColor(_cut(frame, scaling(shrink, shrink), width, height), cv2.COLOR_BGR2GRAY)
        image = cv2.merge([grey // 4 * 3 + 50] * 3)
    dwelling = cv2.GaussianBlur(np.sum([each.map for each in camera.recordings], 0), (0, 0), 0.8)
    heat = np.sqrt(
        cv2.resize(dwelling / max(dwelling.max(), 1e-9), (width, height)), dtype=np.float32
    )
    colours = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_PLASMA)
    share = (2.5 * heat).clip(max=0.8)
    image = cv2.blendLinear(colours, image, share, 1 - share)
    for number, zone in enumerate(recording.zones, 1):
        corners = np.array(zone.corners) / shrink
        cv2.polylines(image, [corners.round().astype(np.int32)], True, (120, 90, 0), 2, cv2.LINE_AA)
        draw_label(image, str(number), corners.min(0), (255, 255, 255))
    return _encoded(image)


def _sketch(names: tuple[str, ...]) -> Skeleton:
    """A tracks file names its keypoints, but does not say how to draw them."""
    pairs = [(name, name.replace("left", "right")) for name in names if "left" in name]
    chain = ("ear_tip", "ear_base", "eye")
    edges = [
        (f"{side}_{a}", f"{side}_{b}") for side in ("left", "right") for a, b in pairwise(chain)
    ]
    edges += [
        (f"{side}_{a}", b)
        for side in ("left", "right")
        for a, b in (("eye", "nose"), ("mouth", "mouth"))
    ]
    return Skeleton(
        names,
        *(
            tuple(each for each in group if {*each} <= {*names})
            for group in (pairs, [*edges, ("nose", "mouth")])
        ),
    )


def _frame(recording: Recording, time: float) -> Frame | None:
    source = Path(recording.description.source)
    beside = recording.tracks.path.parent
    for path in (source, beside / source, beside / source.name):
        frame = frame_at(path, time)
        if frame and frame.size == recording.description.size:
            return frame
    return None


def _cut(frame: Frame, view: Array, width: int, height: int) -> Array:
    return cv2.cvtColor(frame.cut(view, width, height), cv2.COLOR_RGB2BGR)


def _encoded(image: Array) -> str:
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 72])[1].tobytes()
    return "data:image/jpeg;base64," + base64.b64encode(data).decode()
