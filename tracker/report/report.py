"""From tracks files to a report's files."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from barnface.report.page import render
from barnface.report.recording import Recording
from barnface.report.tables import Tables, table_names

PAGE = "report.html"


def write_report(
    folder: Path,
    title: str,
    recordings: Sequence[Recording],
    notes: Sequence[str] = (),
    on_seconds: Callable[[float], object] = lambda _: None,
) -> None:
    """The files appear only when all are whole."""
    with TemporaryDirectory(prefix=".report-", dir=folder) as name:
        draft = Path(name)
        with Tables(draft, recordings) as tables:
            for recording in recordings:
                reached, bouts = 0.0, []
                for seconds, ended in recording.measured():
                    bouts += ended
                    if seconds:
                        tables.add_seconds(recording, seconds)
                    before, reached = (
                        reached,
                        float(seconds["time"][-1]) if seconds else recording.length,
                    )
                    on_seconds(max(reached - before, 0))
                tables.add_bouts(recording, bouts)
                tables.add_zones(recording)
        (draft / PAGE).write_text(render(title, recordings, notes), "utf-8", "backslashreplace")
        (folder / "zones.csv").unlink(missing_ok=True)  # an earlier report's
        for made in (*table_names(recordings), PAGE):
            (draft / made).replace(folder / made)
