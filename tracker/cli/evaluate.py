"""`barnface evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from barnface.cli import common

_MEASURES = {
    "failure": "failure rate, all points",
    "failure_five": "failure rate, five points",
    "recall": "recall",
    "precision": "precision",
    "end_to_end": "end to end",
    "species": "species right",
}


@click.command()
@click.argument("labels", type=common.PATH)
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option("--worst", type=common.PATH, help="Draw the worst faces into this .png or .jpg.")
@click.option(
    "--clips",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Track the videos in this folder, and score their labelled frames.",
)
@common.model_option
@common.backend_option
@common.overwrite_option
def evaluate(
    labels: Path,
    as_json: bool,
    worst: Path | None,
    clips: Path | None,
    model: str,
    backend: str,
    overwrite: bool,
) -> None:
    """Score a model against COCO keypoint LABELS."""
    from barnface.evaluation.scorecard import Scorecard, tracked_pictures
    from barnface.evaluation.worst import check_sheet_path, save_worst_cases
    from barnface.formats.coco import load_coco

    truth = load_coco(labels)
    if worst:
        check_sheet_path(worst, overwrite, truth)
    loaded = common.load_model(model, backend)
    scorecard = Scorecard(loaded, truth)
    pictures = (
        tracked_pictures(loaded, truth, clips)
        if clips
        else ((each, None) for each in truth.pictures)
    )
    with common.progress(len(truth.pictures), "pictures") as advance:
        for picture, tracked in pictures:
            scorecard.add(picture, tracked)
            advance()
    summary = scorecard.summary()
    click.echo(json.dumps(summary, indent=2) if as_json else _table(summary))
    if worst:
        save_worst_cases(scorecard, worst)
        common.say(f"Wrote {worst}")


def _table(summary: dict[str, Any]) -> str:
    lines = [f"{summary['pictures']} pictures, {summary['faces']} faces with points", ""]
    lines += [_row(title, summary[key]) for key, title in _MEASURES.items()]
    for group in ("species", "point"):
        lines += ["", f"failure rate by {group}"]
        lines += [
            _row(f"  {name}", share) for name, share in summary[f"failure_by_{group}"].items()
        ]
    return "\n".join(lines)


def _row(title: str, share: dict[str, Any]) -> str:
    if share["rate"] is None:
        return f"{title:27}{'-':>7}"
    low, high = share["interval"]
    counts = f"{share['count']} of {share['total']}"
    return f"{title:27}{share['rate']:7.1%}{counts:>16}   95%: {low:.1%} to {high:.1%}"
