"""One alert for each episode, with its end."""

import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from barnface.monitor.database import Database
from barnface.monitor.watch import Verdicts

log = logging.getLogger(__name__)

_SELECT = (
    'SELECT alerts.id, name, kind, message, time, "end", acknowledged FROM alerts '
    "JOIN cameras ON cameras.id = camera"
)


def iso(time: float | None) -> str | None:
    return None if time is None else datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")


@dataclass
class Alert:
    id: int
    camera: str
    kind: str
    message: str
    start: float
    end: float | None = None
    acknowledged: float | None = None

    def described(self) -> dict[str, Any]:
        return vars(self) | {
            key: iso(getattr(self, key)) for key in ("start", "end", "acknowledged")
        }


class Alerts:
    """Those that go on are held in memory, so that they are raised and sent on a full disk too."""

    def __init__(
        self, database: Database, ids: Mapping[str, int], send: Callable[[str], None]
    ) -> None:
        self._database, self._ids, self._send = database, ids, send
        self._last = sum(row[0] for row in database.read("SELECT seq FROM sqlite_sequence"))
        unended = (Alert(*row) for row in database.read(f'{_SELECT} WHERE "end" IS NULL'))
        self.open = {(alert.camera, alert.kind): alert for alert in unended}

    def apply(self, camera: str, verdicts: Verdicts, now: float) -> list[Alert]:
        """Returns those that are new."""
        raised = []
        for kind, verdict in verdicts.items():
            if verdict is False and (alert := self.open.pop((camera, kind), None)):
                alert.end = max(now, alert.start)
                self._database.write(
                    'UPDATE alerts SET "end" = ? WHERE id = ?', alert.end, alert.id
                )
                self._announce(alert, "end", f"{camera}: over: {alert.message}")
            elif isinstance(verdict, str) and (camera, kind) not in self.open:
                self._last += 1
                alert = self.open[camera, kind] = Alert(self._last, camera, kind, verdict, now)
                values = alert.id, self._ids[camera], kind, verdict, now
                self._database.write(
                    "INSERT INTO alerts VALUES (?, ?, ?, ?, ?, NULL, NULL)", *values
                )
                self._announce(alert, "start", f"{camera}: {verdict}")
                raised.append(alert)
        return raised

    def acknowledge(self, number: int, now: float) -> bool:
        for alert in list(self.open.values()):
            if alert.id == number:
                alert.acknowledged = alert.acknowledged or now
        self._database.write(
            "UPDATE alerts SET acknowledged = ? WHERE id = ? AND acknowledged IS NULL", now, number
        )
        return 0 < number <= self._last

    def newest(self, camera: str | None, before: int, count: int) -> list[Alert]:
        """All that go on come first, unless `before` asks for a later page."""
        chosen = f'{_SELECT} WHERE "end" IS NOT NULL AND alerts.id < ?1 AND coalesce(name = ?2, 1)'
        ended = self._database.read(
            f"{chosen} ORDER BY 1 DESC LIMIT ?3", before or self._last + 1, camera, count
        )
        going = [
            each
            for each in list(self.open.values())
            if not before and camera in (None, each.camera)
        ]
        return [*reversed(going), *(Alert(*row) for row in ended)]

    def _announce(self, alert: Alert, event: str, text: str) -> None:
        log.warning("Alert: %s", text)
        # Chat services read `text` as markup, in which these would ping people or make links.
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        self._send(json.dumps({"event": event, "text": text, **alert.described()}))
