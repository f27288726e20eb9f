"""A frame as the decoder left it. Crops come straight from its planes."""

from functools import cache, cached_property
from typing import NamedTuple
from zlib import crc32

import av
import cv2
import numpy as np

from barnface.frame import Frame
from barnface.geometry import GREY, Array, resample, scaling
from barnface.video.display import Display, shown_to_stored
from barnface.video.packets import Place
from barnface.video.timeline import Timeline

_FULL_RANGE = 2  # FFmpeg's AVCOL_RANGE_JPEG
# The shares of red and blue in luma, by FFmpeg's AVColorSpace; BT.601 where none is named.
_LUMA_SHARES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}
_BT601 = (0.299, 0.114)


class Bookmark(NamedTuple):
    """All that is needed to read a file on from one of its frames."""

    place: Place
    display: Display
    timeline: Timeline


class DecodedFrame(Frame):
    def __init__(self, stored: av.VideoFrame, bookmark: Bookmark) -> None:
        self.time, self.index = bookmark.timeline.time, bookmark.timeline.index
        self.size, self.bookmark, self._stored = bookmark.display.size, bookmark, stored

    @cached_property
    def image(self) -> Array:
        return self.bookmark.display.image(self._stored)

    def checksum(self) -> int:
        return crc32(np.ascontiguousarray(self._planes[0][0]).data)

    def cut(self, view: Array, width: int, height: int) -> Array:
        (luma, *chroma), to_luma, to_rgb = self._planes
        view = to_luma @ view
        # Colour is stored at half the resolution, and the eye of the network is no finer.
        halved = scaling(0.5, 0.5) @ view @ scaling(2, 2)
        colours = [resample(plane, halved, width // 2, height // 2) for plane in chroma]
        yuv = [resample(luma, view, width, height, GREY - 2)]
        yuv += [cv2.resize(plane, (width, height)) for plane in colours]
        return cv2.transform(cv2.merge(yuv), to_rgb)

    def cut_grey(self, view: Array, width: int, height: int) -> Array:
        planes, to_luma, _ = self._planes
        return resample(planes[0], to_luma @ view, width, height)

    @cached_property
    def _planes(self) -> tuple[list[Array], Array, Array]:
        """The Y, U and V planes, the map from the shown picture to Y, and the colour matrix."""
        stored = self._stored
        if stored.format.name not in ("yuv420p", "yuvj420p"):
            stored = stored.reformat(
                format="yuv420p", dst_colorspace="ITU601", dst_color_range="MPEG", threads=1
            )
        planes = [
            np.ndarray((each.height, each.width), np.uint8, each, 0, (each.line_size, 1))  # type: ignore[arg-type]
            for each in stored.planes
        ]
        to_luma = shown_to_stored(self.bookmark.display, stored.width, stored.height)
        return planes, to_luma, _yuv_to_rgb(stored.colorspace, stored.color_range == _FULL_RANGE)


@cache
def _yuv_to_rgb(colorspace: int, full_range: bool) -> Array:
    red, blue = _LUMA_SHARES.get(colorspace, _BT601)
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = [luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)]
    matrix = np.linalg.inv(to_yuv) * (1 if full_range else 255 / np.array([219, 224, 224]))
    return np.column_stack([matrix, -matrix @ (0 if full_range else 16, 128, 128)])
