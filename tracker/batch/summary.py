"""`summary.csv`: one row for each video, and with it each video's place on the timeline."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from barnface.batch import results
from barnface.batch.messages import Failed
from barnface.batch.plan import WORK, Plan
from barnface.batch.results import Done
from barnface.batch.videos import Video
from barnface.errors import OutputError
from barnface.files import as_spreadsheet_text, natural_order, replace_bytes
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
        writer.writerow({"source": as_spreadsheet_text(video.name.as_posix()), **_row(outcome)})
    replace_bytes(
        summary_path(plan), text.getvalue().encode(errors="backslashreplace"), via=plan.out / WORK
    )


def warnings_of(done: Done) -> list[str]:
    return [*done.warnings, *filter(None, [done.clock["start_doubt"]])]


def _row(outcome: Done | Failed) -> Mapping[str, object]:
    if isinstance(outcome, Failed):
        return {"status": "failed", "reason": as_spreadsheet_text(outcome.reason)}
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


def _starts(plan: Plan, outcomes: Outcomes) -> Iterator[tuple[Video, Start]]:
    """Each video's, in order. `--start` shifts the times in names, and chains the other videos."""
    clock, paths = plan.clock, {video: str(plan.source(video)) for video in outcomes}
    if not clock.start:
        for video, outcome in outcomes.items():
            yield video, clock.start_of(paths[video], getattr(outcome, "created", None))
        return
    start, named = (
        clock.zoned(clock.start),
        {video: clock.in_name(paths[video]) for video in outcomes},
    )
    earliest = min((each.time for each in named.values() if each.time), default=start)
    starts = {
        video: Start(start + (own.time - earliest), "option") if own.time else own
        for video, own in named.items()
    }
    ends: dict[Path, datetime | None] = {}  # of the last video so far in each folder
    for video in sorted(
        (each for each in outcomes if not named[each].time and not named[each].doubt),
        key=_recording_order,
    ):
        time, outcome = ends.get(video.name.parent, start), outcomes[video]
        unknown = "its start is unknown, since a video before it is not done"
        starts[video] = Start(time, "option") if time else Start(None, doubt=unknown)
        ends[video.name.parent] = None
        if time and isinstance(outcome, Done):
            ends[video.name.parent] = time + timedelta(
                seconds=outcome.extent[1] - outcome.extent[0]
            )
    yield from starts.items()


def _recording_order(video: Video) -> Any:
    """GoPro puts a chapter's number before its recording's."""
    return natural_order(Path(re.sub(r"^G[HX](\d\d)(\d{4})\.", r"G\2_\1.", video.name.name)))
