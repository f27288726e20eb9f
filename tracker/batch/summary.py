"""`summary.csv`: one row for each video, and with it each video's place on the timeline."""

import csv
import io
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from barnface.batch import results
from barnface.batch.messages import Failed
from barnface.batch.plan import WORK, Plan
from barnface.batch.results import Done
from barnface.batch.videos import Video
from barnface.errors import OutputError
from barnface.files import replace_bytes
from barnface.video.wall_clock import Start

COLUMNS = "source,status,frames,duration,face_share,gaps,gap_seconds,start,end,reason,warnings"
Outcomes = dict[Video, Done | Failed]  # in natural order


def summary_path(plan: Plan) -> Path:
    return plan.out / "summary.csv"


def check_summary(plan: Plan) -> None:
    path = summary_path(plan)
    if path.exists() and not (plan.out / WORK).exists():
        with path.open("rb") as file:
            if not file.readline(200).startswith(b"source,status,"):
                raise OutputError(f"{path} is not a batch's: move it, or choose another folder")


def write_summary(plan: Plan, outcomes: Outcomes) -> None:
    """This also brings the wall clock in each JSON file, and in `outcomes`, up to date."""
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS.split(","), lineterminator="\n")
    writer.writeheader()
    for video, start in list(_starts(plan, outcomes)):
        outcome = outcomes[video]
        if isinstance(outcome, Done):
            clock = start.described(plan.clock, lead=-outcome.extent[0])
            outcome = outcomes[video] = results.set_clock(plan, video, outcome, clock)
        writer.writerow({"source": _as_text(video.name.as_posix()), **_row(outcome)})
    replace_bytes(
        summary_path(plan), text.getvalue().encode(errors="backslashreplace"), via=plan.out / WORK
    )


def warnings_of(done: Done) -> list[str]:
    return [*done.warnings, *filter(None, [done.clock["start_doubt"]])]


def _row(outcome: Done | Failed) -> Mapping[str, object]:
    if isinstance(outcome, Failed):
        return {"status": "failed", "reason": _as_text(outcome.reason)}
    start = outcome.clock["start"]
    end = start and datetime.fromisoformat(start) + timedelta(seconds=outcome.duration)
    return {
        "status": "done",
        "frames": outcome.frames,
        "duration": round(outcome.duration, 3),
        "face_share": outcome.face_share,
        "gaps": outcome.gaps,
        "gap_seconds": round(outcome.gap_seconds, 3),
        "start": start,
        "end": end and end.isoformat(),
        "warnings": "; ".join(warnings_of(outcome)),
    }


def _as_text(path: str) -> str:
    """A spreadsheet would run some names as formulas. This is still the same path."""
    return f"./{path}" if path.lstrip()[:1] in "=+-@" else path


def _starts(plan: Plan, outcomes: Outcomes) -> Iterator[tuple[Video, Start]]:
    """`--start` is that of each folder's first video.

    A later one keeps its distance from the one before where both names hold a time, and otherwise
    follows it directly.
    """
    clock = plan.clock
    before: dict[Path, tuple[datetime | None, datetime | None, Done | Failed]] = {}
    for video, outcome in outcomes.items():
        if not clock.start:
            created = outcome.created if isinstance(outcome, Done) else None
            yield video, clock.start_of(str(plan.source(video)), created)
            continue
        named, time = clock.in_name(str(plan.source(video))).time, None
        if video.name.parent not in before:
            time = clock.zoned(clock.start)
        else:
            last_time, last_named, last = before[video.name.parent]
            if last_time and named and last_named:
                time = last_time + (named - last_named)
            elif last_time and isinstance(last, Done):
                time = last_time + timedelta(seconds=last.extent[1] - last.extent[0])
        before[video.name.parent] = time, named, outcome
        unknown = "its start is unknown, since a video before it is not done"
        yield video, Start(time, "option") if time else Start(None, doubt=unknown)
