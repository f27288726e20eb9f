"""Which head belongs to which track."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from barnface.geometry import Array, centres, sizes

_NO_MATCH = 1e6


def distances(expected: Array, found: Array) -> Array:
    """(N, M) differences in place and size between two sets of boxes, in head sizes."""
    first, second = sizes(expected).max(1)[:, None].clip(min=1), sizes(found).max(1).clip(min=1)
    apart = np.linalg.norm(centres(expected)[:, None] - centres(found), axis=2)
    return apart / np.sqrt(first * second) + np.abs(np.log(first / second))


def match(expected: Array, found: Array, reach: Array) -> list[tuple[int, int]]:
    """Pair N expected boxes with M found ones, none further apart than its `reach`, (N,)."""
    cost = distances(expected, found)
    cost[cost > reach[:, None]] = _NO_MATCH
    pairs = zip(*linear_sum_assignment(cost), strict=True)
    return [(int(row), int(column)) for row, column in pairs if cost[row, column] < _NO_MATCH]
