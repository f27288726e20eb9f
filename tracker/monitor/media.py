"""Pictures of a camera with its points drawn on: for the page, and for each alert."""

import logging
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2

from barnface.errors import OutputError
from barnface.files import replace_bytes, replaced
from barnface.geometry import Array, scaling
from barnface.monitor.camera import Camera, Sight
from barnface.skeleton import Skeleton
from barnface.video.drawing import draw_faces
from barnface.video.writer import VideoWriter

log = logging.getLogger(__name__)

_LONGER_SIDE = 640  # pixels
_CLIP_SECONDS, _CLIP_STEP = 8.0, 0.05
_PAST_STEP = 0.5  # seconds for which each earlier frame, of one a second, is shown


def drawn(sight: Sight, skeleton: Skeleton) -> Array:
    """BGR."""
    shrink = max(1.0, max(sight.frame.size) / _LONGER_SIDE)
    width, height = (max(2, 2 * int(side / shrink / 2)) for side in sight.frame.size)
    image = cv2.cvtColor(sight.frame.cut(scaling(shrink, shrink), width, height), cv2.COLOR_RGB2BGR)
    faces = [
        replace(each, box=each.box / shrink, points=each.points / shrink, track=None)
        for each in sight.faces
    ]
    draw_faces(image, faces, skeleton)
    return image


def jpeg(sight: Sight, skeleton: Skeleton) -> bytes:
    return cv2.imencode(".jpg", drawn(sight, skeleton), [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def record(camera: Camera, skeleton: Skeleton, stem: Path) -> None:
    """A snapshot, and a clip of the moments before and the next few seconds. It takes that long."""
    shown, past = camera.latest, camera.past.copy()
    if not shown:
        return
    try:
        replace_bytes(stem.with_suffix(".jpg"), jpeg(shown, skeleton))
        height, width = drawn(shown, skeleton).shape[:2]
        with (
            replaced(stem.with_suffix(".mp4")) as partial,
            closing(VideoWriter(partial, (width, height))) as video,
        ):
            for index, sight in enumerate(past):
                video.write(drawn(sight, skeleton), index * _PAST_STEP)
            began = time.monotonic()
            while (passed := time.monotonic() - began) < _CLIP_SECONDS:
                if camera.stopping or camera.vitals.state != "online":
                    break
                if camera.latest and camera.latest is not shown:
                    shown = camera.latest
                    video.write(drawn(shown, skeleton), len(past) * _PAST_STEP + passed)
                time.sleep(_CLIP_STEP)
    except (OSError, OutputError) as error:
        log.warning("%s: cannot save an alert's pictures: %s", camera.name, error)
