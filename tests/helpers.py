import csv
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
import psutil
import pytest
from click.testing import CliRunner

from barnface.cli.main import main
from barnface.geometry import sizes
from barnface.video import drawn_horse


def need(present, reason):
    """Skip where something is missing, but fail in CI, which must run everything."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def write_video(
    path, images, times=None, codec="libx264", pixels="yuv420p", options=None, **context
):
    """`context` sets attributes of the encoder, and `coding` its options.

    `rotation` and `mirror` go into the display matrix.
    """
    rotation, mirror, coding = (context.pop(key, None) for key in ("rotation", "mirror", "coding"))
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=25)
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.pix_fmt = pixels
        if codec == "libx264":
            stream.cctx.options = {"preset": "veryfast", "crf": "16", "g": "10"}
        stream.cctx.options = stream.cctx.options | (coding or {})
        if times:
            stream.cctx.time_base = Fraction(1, 1000)
        if rotation or mirror:
            stream.set_display_rotation(rotation or 0, hflip=bool(mirror))
        for name, value in context.items():
            setattr(stream.cctx, name, value)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="bgr24")
            if times:
                frame.pts, frame.time_base = round(times[index] * 1000), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def barnface(*arguments):
    """Run a command in this process. An error that would show a traceback fails the test."""
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)


def start_barnface(*arguments, **options):
    command = [sys.executable, "-m", "barnface", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def sidecar_of(path):
    return json.loads(path.with_name(path.name + ".json").read_text())


def drawn_errors(model, face, placement):
    """How far a face's points are from the drawing's, in head lengths."""
    found = dict(zip(model.skeleton.names, face.points, strict=True))
    apart = [found[name] - point for name, point in drawn_horse.true_points(placement).items()]
    return np.linalg.norm(apart, axis=1) / sizes(drawn_horse.true_box(placement)).max()


def summary_of(out):
    return {row["source"]: row for row in rows_of(out / "summary.csv")}


def reading(processes, path):
    """Those of the processes that have this file open."""
    found = []
    for process in processes:
        with suppress(psutil.Error):
            found += [process] * any(each.path == str(path) for each in process.open_files())
    return found
