"""Bouts as a spreadsheet of events that BORIS imports."""

from collections.abc import Iterable
from pathlib import Path

from barnface.behaviour.bouts import Bout


def save_boris(path: Path, bouts: Iterable[Bout]) -> None:
    """A state has two rows with one code: its start, then its end."""
    import openpyxl  # slow to import

    events = []
    for bout in bouts:
        subject = "" if bout.track is None else f"track_{bout.track}"
        rate = f", {bout.hz:.2f} Hz" if bout.hz else ""
        events += [
            (bout.start, subject, bout.behaviour, "", f"start{rate}"),
            (bout.end, subject, bout.behaviour, "", "stop"),
        ]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("events")
    for row in [("time", "subject", "code", "modifier", "comment"), *sorted(events)]:
        sheet.append(row)
    book.save(path)
