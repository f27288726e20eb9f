"""A daily span of local time, such as 20:00-06:00."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Self

_TIME = r"\s*(\d\d?)(?:[:.h]?([0-5]\d))?\s*(am|pm)?\s*"
_SPAN = re.compile(rf"{_TIME}(?:-|\N{{EN DASH}}|to){_TIME}", re.IGNORECASE)


@dataclass(frozen=True)
class Hours:
    """An end at or before the start is on the next day."""

    start: time
    end: time

    @classmethod
    def parse(cls, text: object) -> Self:
        found = _SPAN.fullmatch(text) if isinstance(text, str) else None
        if not found or max(int(found[1]), int(found[4])) > 24 or bool(found[3]) != bool(found[6]):
            raise ValueError('write hours as "20:00-06:00"')
        return cls(_time(*found.group(1, 2, 3)), _time(*found.group(4, 5, 6)))

    def on(self, day: date, zone: tzinfo | None) -> tuple[float, float]:
        """The span that ends on `day`, in Unix time."""
        first = day - timedelta(days=self.end <= self.start)
        start, end = (
            datetime.combine(first, self.start, zone),
            datetime.combine(day, self.end, zone),
        )
        return start.timestamp(), end.timestamp()

    def include(self, moment: float, zone: tzinfo | None) -> bool:
        now = datetime.fromtimestamp(moment, zone).time()
        if self.start < self.end:
            return self.start <= now < self.end
        return now >= self.start or now < self.end


def _time(hour: str, minute: str | None, half: str | None) -> time:
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour) % 24
    return time(hours, int(minute or 0))
