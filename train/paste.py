"""Pictures of a head in front of its own body, as a wide lens close to an animal shows it.

Photographers set a head against the sky or a field, and a network learns to lean on that.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from barnface.geometry import Array, bounds, centres, inside, resample, scaling, sizes, transform
from barnface.train.augment import log_uniform
from barnface.train.example import Example
from barnface.train.silhouettes import SIDE, silhouette_view

_LARGEST_HEAD, _CANVAS = 144, 2.2  # pixels; and the picture's side, in heads
_THUMBNAIL = 48


def pasted(rng: Generator, example: Example, head: int, shape: Array, host: Example) -> Example:
    """A head of `example`, with the silhouette `shape`, over the part of `host` most like it."""
    own, box = example.labels, example.labels.boxes[head]
    length = min(sizes(box).max(), _LARGEST_HEAD)
    side, zoom = round(_CANVAS * length), length / sizes(box).max()
    to_canvas = scaling(zoom, zoom, *(side / 2 - zoom * centres(box)))
    pixels = resample(example.image, np.linalg.inv(to_canvas), side, side)
    alpha = resample(shape, np.linalg.inv(to_canvas @ silhouette_view(box)), side, side, fill=0)
    coat = np.array(cv2.mean(pixels, alpha)[:3])

    extent = rng.uniform(0.4, 1.0) * min(host.image.shape[:2])
    spot = _spot_of_colour(rng, host, coat) + rng.normal(0, 0.08 * extent, 2)
    corner = np.clip(spot - extent / 2, 0, np.subtract(host.image.shape[1::-1], extent))
    view = scaling(extent / side, extent / side, *corner)
    backdrop = cv2.convertScaleAbs(
        resample(host.image, view, side, side), alpha=log_uniform(rng, 0.7, 1.3)
    )
    weight = cv2.GaussianBlur(alpha, (0, 0), max(0.6, length / SIDE)).astype(np.float32) / 255
    image = cv2.blendLinear(pixels, backdrop, weight, 1 - weight)

    def joined(ours: Array, theirs: Array) -> Array:
        return np.concatenate([ours[None, head], theirs])

    from_host, others = np.linalg.inv(view), host.labels
    outlines = joined(transform(to_canvas, example.outlines), transform(from_host, host.outlines))
    labels = replace(
        own,
        boxes=bounds(outlines),
        points=joined(transform(to_canvas, own.points), others.points * 0),
        visible=joined(own.visible, np.zeros_like(others.visible)),
        species=joined(own.species, others.species),
        # The host's heads are cut, covered or blurred: neither wanted nor wrong.
        crowd=joined(own.crowd, np.ones_like(others.crowd)),
        turned_away=joined(own.turned_away, np.zeros_like(others.crowd)),
    )
    return Example(image, labels, outlines)


def _spot_of_colour(rng: Generator, host: Example, colour: Array) -> Array:
    """Where, away from its heads, a picture has a broad patch most like this colour."""
    small = cv2.resize(host.image, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    unlike = cv2.blur(np.abs(small - colour).sum(2), (7, 7))
    shares = rng.uniform(0.1, 0.9, (40, 2))
    spots = shares * host.image.shape[1::-1]
    reach = 0.1 * min(host.image.shape[:2])
    on_head = inside(np.hstack([spots - reach, spots + reach]), host.labels.boxes).sum(1)
    x, y = (shares * _THUMBNAIL).astype(int).T
    return spots[(unlike[y, x] + 500 * on_head).argmin()]
