"""The options that place a recording on the wall clock."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any

import click

from barnface.video.wall_clock import AmbiguousTime, WallClock, time_zone


def _time(text: str) -> datetime:
    with suppress(ValueError):
        time = datetime.fromisoformat(text.strip().upper().replace("/", "-"))
        if 1970 < time.year < 3000:
            return time
    raise ValueError(
        f"write {text!r} year first, as in '2026-03-14 21:30' or '2026-03-14 21:30:05+01:00'"
    )


def options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option(
            "--date-order",
            type=click.Choice(["dmy", "mdy"], case_sensitive=False),
            help="How to read 01-02-2026 in a file's name.",
        ),
        click.option(
            "--timezone",
            type=time_zone,
            metavar="ZONE",
            help="The camera's, such as Europe/London.  [default: this computer's]",
        ),
        click.option(
            "--start",
            type=_time,
            metavar="TIME",
            help="When the recording began, such as '2026-03-14 21:30'.  "
            "[default: from its name or metadata]",
        ),
    ):
        command = option(command)
    return command


def wall_clock(start: datetime | None, zone: tzinfo | None, date_order: str | None) -> WallClock:
    clock = WallClock(start, zone, date_order)
    try:
        if start:
            clock.zoned(start)
    except AmbiguousTime as error:
        raise click.BadParameter(str(error), param_hint="--start") from None
    return clock
