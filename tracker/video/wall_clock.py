"""When a recording began by the wall clock: from its name, its metadata or its user."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import PurePath
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

_YEAR, _MONTH, _DAY = r"(?P<year>20\d\d)", r"(?P<month>0[1-9]|1[0-2])", r"(?P<day>[0-3]\d)"
_DATE = rf"(?<!\d){_YEAR}[-_./]?{_MONTH}[-_./]?{_DAY}"
_LOCAL_DATE = rf"(?<!\d)(?P<either>[0-3]?\d)(?P<dash>[-_.])(?P<other>[0-3]?\d)(?P=dash){_YEAR}"
_THEN = r"(?:[-_. T]{0,3}|, | at )"
_HOUR = r"(?P<hour>[0-2]\d|(?<!\d)\d(?=[.:h]))"
_MINUTE, _SECOND = r"(?P<minute>[0-5]\d)", r"(?P<second>[0-5]\d)"
_TIME = rf"{_HOUR}(?P<mark>[-_.:h]?){_MINUTE}"
_FRACTION = r"(?:(?:\.|-(?=\d{3}Z))?(?P<thousandths>\d{3})(?:\d{3})?)"
# Without seconds, what follows may show that this is no time: 1440p, 1920x1080, a second date.
_SECONDS = rf"(?:(?:(?P=mark)|m){_SECOND}{_FRACTION}?|(?![-_.:]\d\d(?!\d)|[pxi](?!\.?\s?m)))"
_HALF = r"(?:[\s_-]?(?P<half>[ap])\.?\s?m(?![a-z])\.?)"
# A bare minus sign mostly leads to the recording's end, so it needs ISO's letter T and seconds.
_OFFSET = r"[01]\d[:_]?[034][05](?!\d)"
_BARE = rf"\+{_OFFSET}|(?(iso)(?(second)-{_OFFSET}|(?!))|(?!))"
_ZONE = rf"(?P<zone>Z(?![a-z])|[ _(]*(?:UTC|GMT)(?:[-+](?:{_OFFSET}|1?\d(?!\d)))?|{_BARE})"
_AFTER = rf"(?!\d){_HALF}?{_ZONE}?"
_IN_THE_NAME = r"[^/]*$"
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # ch01_20240109174049, 2024-01-09 17.40.49, 2024-01-09T17-40-49+0100, 2024-01-09_17-40
        rf"{_DATE}(?:(?P<iso>T)|{_THEN}){_TIME}{_SECONDS}{_AFTER}{_IN_THE_NAME}",
        # 25-01-2024 17.40.49, 1-25-2024, 5.40.49pm
        rf"{_LOCAL_DATE}(?:(?P<iso>T)|{_THEN}){_TIME}{_SECONDS}{_AFTER}{_IN_THE_NAME}",
        # 2024-01-09/001/dav/17/17.40.49-17.45.00, 20240109/174049
        rf"/{_DATE}/(?:[^/]+/){{0,3}}(?:(?P<hour>[0-2]\d)(?P<mark>[-_.]?)){_MINUTE}(?P=mark){_SECOND}(?!\d){_IN_THE_NAME}",
        # 20240109/17/40
        rf"/{_DATE}/(?P<hour>[0-2]\d)(?P<mark>/){_MINUTE}$",
    )
]
_UNIX_TIME = re.compile(r"(?:\d\dM\d\dS_)?(1[4-9]\d{8})")
_EARLIEST = datetime(2001, 1, 1, tzinfo=UTC)  # before this, a camera's clock was never set
CLOCK_KEYS = ("start", "start_from", "start_doubt", "timezone")
_AGREEING = timedelta(minutes=25)


class Start(NamedTuple):
    time: datetime | None
    known_from: str | None = None  # "option", "name", "metadata" or "clock"
    doubt: str | None = None  # why a time in the name could not be used

    def described(self, clock: "WallClock", lead: float) -> dict[str, str | None]:
        """For the JSON file, whose time 0 comes `lead` seconds into the recording."""
        start = clock.shown(self.time + timedelta(seconds=lead)).isoformat() if self.time else None
        values = start, self.known_from, self.doubt, getattr(clock.zone, "key", None)
        return dict(zip(CLOCK_KEYS, values, strict=True))


class AmbiguousTime(ValueError):
    """A time that can be read in two ways, or that never was."""


@dataclass(frozen=True)
class WallClock:
    """`zone` is that of times which name none, and None is this computer's."""

    start: datetime | None = None
    zone: tzinfo | None = None
    date_order: str | None = None  # "dmy" or "mdy"

    def start_of(self, path: str, created: str | None) -> Start:
        """`created` is the date in the file's metadata, which a copy or an export often resets."""
        if self.start:
            return Start(self.zoned(self.start), "option")
        tagged = self._from_tag(created)
        named = self.in_name(path, near=tagged)
        return Start(tagged, "metadata") if tagged and not (named.time or named.doubt) else named

    def in_name(self, path: str, near: datetime | None = None) -> Start:
        try:
            named = self._from_name(PurePath(path), tagged=bool(near))
            return Start(self.zoned(named, near), "name") if named else Start(None)
        except AmbiguousTime as error:
            return Start(None, doubt=f"its start is unknown, since {error}")

    def zoned(self, time: datetime, near: datetime | None = None) -> datetime:
        """With a fixed offset. `near` settles the hour that comes twice when clocks go back."""
        if time.tzinfo:
            return self.shown(time)
        first, second = (
            self.shown(
                datetime.fromtimestamp(time.replace(tzinfo=self.zone, fold=fold).timestamp(), UTC)
            )
            for fold in (0, 1)
        )
        if first == second:
            return first
        if first > second:
            raise AmbiguousTime(f"the clocks skipped {time}: check --timezone")
        for each in (first, second):
            if near and abs(each - near) < _AGREEING:
                return each
        raise AmbiguousTime(
            f"{time} came twice as the clocks went back: give --start with its offset"
        )

    def shown(self, time: datetime) -> datetime:
        """The same moment in this zone. If none was named, only UTC is converted."""
        if self.zone or not time.utcoffset():
            time = time.astimezone(self.zone)
        return datetime.fromisoformat(time.isoformat())

    def _from_tag(self, created: str | None) -> datetime | None:
        with suppress(ValueError, OverflowError):
            time = self.zoned(datetime.fromisoformat(created or ""))
            return time if time > _EARLIEST else None
        return None

    def _from_name(self, path: PurePath, tagged: bool) -> datetime | None:
        text = "/" + (path.parent / path.stem).as_posix()
        for found in (each for pattern in _PATTERNS for each in pattern.finditer(text)):
            fields = {key: value for key, value in found.groupdict().items() if value}
            if "either" in fields:
                fields |= self._day_and_month(fields["either"], fields["other"])
            # 0001, or 000123 with no date beside it, is as likely a count as a time.
            if "mark" not in fields and ("second" not in fields or found.re is _PATTERNS[2]):
                if tagged:
                    continue
                if (
                    fields["hour"] == "00"
                    and fields["minute"] + fields.get("second", "00") != "0000"
                ):
                    raise AmbiguousTime("the number in its name may be a count, not a time")
            if path.name.startswith("PXL_"):  # Google's phones name their files in UTC
                fields["zone"] = "Z"
            with suppress(ValueError):  # digits that only look like a date
                return _assembled(fields)
        seconds = _UNIX_TIME.fullmatch(path.stem)
        return datetime.fromtimestamp(int(seconds[1]), UTC) if seconds else None

    def _day_and_month(self, either: str, other: str) -> dict[str, str]:
        if not self.date_order and int(either) != int(other) and max(int(either), int(other)) <= 12:
            raise AmbiguousTime(
                f"{either}-{other} in its name may be day or month first: give --date-order"
            )
        month_first = self.date_order == "mdy" if self.date_order else int(other) > 12
        return {"month": either, "day": other} if month_first else {"day": either, "month": other}


def time_zone(text: str) -> tzinfo | None:
    name = text.strip().lower().replace(" ", "_")
    for known in available_timezones():
        if known.lower() == name:
            return ZoneInfo(known)
    with suppress(ValueError):
        return datetime.strptime(name.removeprefix("utc"), "%z").tzinfo
    raise ValueError(
        f"{text!r} is neither a zone such as Europe/London nor an offset such as +01:00"
    )


def _assembled(fields: dict[str, str]) -> datetime:
    year, month, day, hour, minute, second, thousandths = (
        int(fields.get(name, 0))
        for name in ("year", "month", "day", "hour", "minute", "second", "thousandths")
    )
    if half := fields.get("half"):
        hour = hour % 12 + 12 * (half.lower() == "p")
    zone = UTC if "zone" in fields else None
    if offset := re.search(r"([-+])(\d\d?)[:_]?(\d\d)?$", fields.get("zone", "")):
        zone = timezone(
            int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        )
    return datetime(year, month, day, hour, minute, second, 1000 * thousandths, zone)
