"""Outlines for SVG, in a box that is a unit wide for each bin and 100 high."""

from itertools import groupby

import numpy as np

from barnface.geometry import Array


def area(shares: Array) -> str:
    """Steps that rise from the bottom by each bin's share."""
    outline, at = "M0 100", 0
    for height, run in groupby(
        np.ceil(100 * np.nan_to_num(shares).clip(0, 1) - 1e-6).astype(int).tolist()
    ):
        at += len(list(run))
        outline += f"V{100 - height}H{at}"
    return outline + "V100Z"


def line(values: Array, top: float) -> str:
    """Broken wherever a bin is unknown. A lone bin is a dash."""
    heights = (100 - 100 * (values / top).clip(0, 1)).round().tolist()
    pieces = []
    for unknown, run in groupby(enumerate(heights), lambda each: each[1] != each[1]):
        if not unknown:
            (first, height), *rest = run
            steps = "".join(f" {at}.5 {each:.0f}" for at, each in rest)
            pieces.append(f"M{first} {height:.0f} {first}.5 {height:.0f}{steps}h.5")
    return "".join(pieces)
