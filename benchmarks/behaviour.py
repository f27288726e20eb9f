"""Chewing and weaving on real faces with known motion: `python benchmarks/behaviour.py LABELS`

docs/behaviour.md has the method.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import click
import numpy as np
from animation import Portrait, Script, film, pictures, portraits

from barnface import Frame, Model, Tracker, read_video
from barnface.behaviour import measures
from barnface.behaviour.meter import Meter, joined, taken
from barnface.behaviour.signals import Columns, View
from barnface.rows import Rows

RATES = (10, 15, 30, None)
STEADY = Script(seconds=12, begin=0, end=12)


def measured(model: Model, portrait: Portrait, script: Script) -> Columns | None:
    """The seconds of the longest track."""
    tracker, rows = Tracker(model, muzzle=True), []
    with tempfile.TemporaryDirectory() as folder:
        for frame in read_video(film(portrait, script, Path(folder, "a.mp4"))):
            rows += [Rows.of(faces, frame.time)] if (faces := tracker.update(frame)) else []
    if not rows:
        return None
    meter = Meter(View(model.skeleton.names, frame.size))
    meter.add(Rows.joined(rows))
    seconds = joined(meter.seconds())
    return taken(seconds, seconds["track"] == np.bincount(seconds["track"]).argmax())


def bouts(model: Model, faces: list[Portrait], state: str) -> None:
    for offset, rate in enumerate(RATES):
        errors, worst, edges = [], [], []
        for index, face in enumerate(faces):
            share = ((index + 2 * offset) % len(faces) + offset / 4) / len(faces)
            script = Script(rate=rate, begin=5.3, end=17.6, seconds=23, chew=0.7 + 1.8 * share)
            if state == "weaving":
                script = replace(script, chew=0, weave=0.3 + 0.9 * share)
            seconds = measured(model, face, script)
            if seconds and (during := seconds[state] == 1).any():
                hz = seconds["chew_hz" if script.chew else "weave_hz"][during] / (
                    script.chew or script.weave
                )
                time = seconds["time"][during]
                errors.append(abs(hz.mean() - 1))
                worst.append(abs(hz - 1).max())
                edges += [abs(time[0] - script.begin), abs(time[-1] + 1 - script.end)]
        print(
            f"{state} at {rate or 'variable'}: found {len(errors)} of {len(faces)}, rate off by "
            f"{np.mean(errors):.1%} (worst bout {max(errors):.1%}, worst second {max(worst):.1%}), "
            f"edges {np.mean(edges):.1f} s (worst {max(edges):.1f})"
        )


def decoys(index: int) -> Iterator[tuple[str, Script]]:
    script, hz = replace(STEADY, rate=RATES[index % 4]), 0.8 + 0.2 * (index % 8)
    yield "still", replace(script, noise=0, quality=20)
    yield "noise and key frames", replace(script, noise=10, quality=34)
    yield "a pulse of sharpness", replace(script, pulse=True, noise=1)
    yield "flicker", replace(script, flicker=hz, flicker_depth=0.3, noise=1)
    yield "walking", replace(script, walk=hz)


def false_alarms(model: Model, faces: list[Portrait]) -> None:
    found: dict[str, list[Columns]] = {}
    for index, face in enumerate(faces):
        for name, script in decoys(index):
            found.setdefault(name, []).extend(filter(None, [measured(model, face, script)]))
    for name, tables in found.items():
        seconds = joined(tables)
        counts = [
            f"{state} {(seconds[state] == 1).sum()} of {(seconds[state] >= 0).sum()} s"
            for state in ("chewing", "weaving")
        ]
        print(f"{name}: {', '.join(counts)}")


def small_heads(model: Model, faces: list[Portrait]) -> None:
    measures.SMALLEST_CHEWING_HEAD = measures.TINY_HEAD = 0  # to see below the limits
    for head in (40, 48, 64, 96):
        script = replace(STEADY, head=head, rate=10)
        tables = [
            measured(model, face, replace(script, chew=0.8 + 0.15 * index))
            for index, face in enumerate(faces)
        ]
        chewing = joined([each for each in tables if each])["chewing"]
        right, wrong = (chewing == 1).sum(), (chewing == 0).sum()
        print(f"{head} px, of {12 * len(faces)} s: chewing {right}, wrongly not {wrong}")


def sway(model: Model, portrait: Portrait, script: Script, smooth: bool) -> float:
    """The amplitude of the tracked points at 1 Hz, as a share of the true one."""
    tracker, seen = Tracker(model, smooth), []
    for time, image in pictures(portrait, script):
        faces = tracker.update(Frame(image, time))
        seen += [(time, face.points[:, 0].mean()) for face in faces[:1] if time > 1]
    time, x = np.array(seen).T
    waves = np.column_stack([np.sin(2 * np.pi * time), np.cos(2 * np.pi * time), time**0])
    return np.hypot(*np.linalg.lstsq(waves, x)[0][:2]) / (script.weave_amplitude * script.head)


def kept_sway(model: Model, faces: list[Portrait]) -> None:
    for rate, amplitude in product((10, 30), (0.05, 0.4)):
        script = Script(6, 0, 6, rate, weave=1, weave_amplitude=amplitude)
        live, raw = np.array(
            [[sway(model, face, script, each) for each in (True, False)] for face in faces]
        ).T
        print(
            f"a 1 Hz sway of {amplitude} at {rate}: {live.mean():.0%} of the truth (least "
            f"{live.min():.0%}), {(live / raw).mean():.0%} of raw (least {(live / raw).min():.0%})"
        )


PARTS = {
    "chewing": lambda *arguments: bouts(*arguments, "chewing"),
    "weaving": lambda *arguments: bouts(*arguments, "weaving"),
    "decoys": false_alarms,
    "sway": kept_sway,
    "small": small_heads,
}


@click.command()
@click.argument("labels", type=click.Path(exists=True, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--faces", default=9, show_default=True)
def main(labels: Path, parts: tuple[str, ...], faces: int) -> None:
    model, chosen = Model.load(), portraits(labels, faces)
    for part in parts or PARTS:
        PARTS[part](model, chosen)


if __name__ == "__main__":
    main()
