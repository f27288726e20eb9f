"""Tracks as SLEAP's predictions, through sleap-io."""

from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import numpy as np

from barnface.errors import OutputError
from barnface.geometry import Array
from barnface.rows import Rows

MAX_ROWS = 1_000_000  # sleap-io holds an object for each


def save_sleap(
    path: Path,
    rows: Rows,
    keypoints: tuple[str, ...],
    source: str,
    individuals: dict[str, Array],
    last_frame: int,
) -> None:
    """`individuals` has each one's indices into `rows`."""
    if not find_spec("sleap_io"):
        raise OutputError(
            "the SLEAP format needs sleap-io: install barnface with its [sleap] extra"
        )
    if len(rows.time) > MAX_ROWS:
        raise OutputError(
            f"{len(rows.time):,} faces are over {MAX_ROWS:,}: choose some with --track"
        )
    import sleap_io

    skeleton, video = sleap_io.Skeleton(list(keypoints)), sleap_io.Video(source, open_backend=False)
    tracks, whose = [sleap_io.Track(name) for name in individuals], np.zeros(len(rows.time), int)
    for index, own in enumerate(individuals.values()):
        whose[own] = index
    frames = [
        sleap_io.LabeledFrame(
            video,
            frame,
            [
                sleap_io.PredictedInstance.from_numpy(
                    rows.points[row].astype(float).round(2),
                    skeleton,
                    point_scores=rows.confidence[row],
                    score=float(rows.score[row]),
                    track=tracks[whose[row]],
                )
                for row in group
            ],
        )
        for frame, group in groupby(range(len(whose)), rows.frame.tolist().__getitem__)
    ]
    if last_frame > rows.frame[-1]:  # readers take the last labelled frame for the video's end
        frames.append(sleap_io.LabeledFrame(video, last_frame))
    sleap_io.save_slp(
        sleap_io.Labels(frames, [video], [skeleton], tracks), str(path), verbose=False
    )
