"""The rough shape of a labelled head, cut out of its picture by GrabCut from its keypoints."""

import cv2
import numpy as np

from barnface.geometry import Array, centres, resample, scaling, sizes, transform

SIDE = 96  # of a silhouette, which covers its box and a margin
_MARGIN = 1.25
_LEAST_POINTS = 5
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1)


def silhouette_view(box: Array) -> Array:
    """The map from a silhouette's pixels to its picture's."""
    length = _MARGIN * sizes(box).max()
    return scaling(length / SIDE, length / SIDE, *(centres(box) - length / 2))


def silhouette(image: Array, box: Array, points: Array, core: Array) -> Array:
    """(SIDE, SIDE) uint8, 255 on the head; all 0 if the head's (N, 2) points are too few.

    `core` marks the points whose hull lies wholly on the head, which the tips of ears do not.
    """
    if len(points) < _LEAST_POINTS or core.sum() < 3:
        return np.zeros((SIDE, SIDE), np.uint8)
    view = silhouette_view(box)
    spots = transform(np.linalg.inv(view), points).astype(np.int32)
    left, top, right, bottom = transform(np.linalg.inv(view), box.reshape(2, 2)).astype(int).ravel()
    sure = np.zeros((SIDE, SIDE), np.uint8)
    cv2.fillConvexPoly(sure, cv2.convexHull(spots[core]), 1)
    for tip in spots[~core]:
        base = spots[core][np.linalg.norm(spots[core] - tip, axis=1).argmin()]
        cv2.line(sure, base.tolist(), tip.tolist(), 1, 2)
    # No point marks the jaw, which hangs far below the others in a profile.
    distance = cv2.distanceTransform(1 - sure, cv2.DIST_L2, 3) / SIDE
    likely = 0.17 if sure.sum() < 0.33 * (right - left) * (bottom - top) else 0.09
    guess = np.select(
        [distance == 0, distance < likely, distance < likely + 0.1],
        [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD],
        cv2.GC_BGD,
    )
    classes = np.full((SIDE, SIDE), cv2.GC_BGD, np.uint8)
    classes[top : bottom + 1, left : right + 1] = guess[top : bottom + 1, left : right + 1]
    cv2.setRNGSeed(0)
    models = np.zeros((2, 1, 65))
    pixels = resample(image, view, SIDE, SIDE)
    cv2.grabCut(pixels, classes, (0, 0, 0, 0), models[0], models[1], 1, cv2.GC_INIT_WITH_MASK)
    head = (classes & 1) | ((distance < 0.03) & (classes != cv2.GC_BGD))
    return cv2.medianBlur(head.astype(np.uint8) * 255, 5)


def outline(box: Array, shape: Array | None = None) -> Array:
    """24 points round a head, which touch its box's sides: a silhouette's, or else an ellipse's.

    They give the box after a turn. The corners would swell it, and so would an ellipse round a
    long head that lies on the box's diagonal.
    """
    rim = _DIRECTIONS
    if shape is not None and shape.any():
        hull = cv2.convexHull(cv2.findNonZero(shape))[:, 0]
        rim = hull[(hull @ _DIRECTIONS.T).argmax(0)]
    return box[:2] + (rim - rim.min(0)) / np.maximum(np.ptp(rim, axis=0), 1) * sizes(box)
