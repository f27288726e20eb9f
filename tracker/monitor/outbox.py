"""Delivers events in order, however long an outage or a restart comes between."""

import logging
import threading
from collections import deque
from collections.abc import Callable

from barnface.monitor.database import Database

log = logging.getLogger(__name__)

_MOST_WAITING = 1000
_FIRST_WAIT, _LONGEST_WAIT = 1.0, 15.0  # seconds


class Undelivered(Exception):
    """Its message is safe to show."""


class Outbox:
    def __init__(self, channel: str, deliver: Callable[[str], None], database: Database) -> None:
        self.channel, self._deliver, self._database = channel, deliver, database
        stored = database.read("SELECT event FROM outbox WHERE channel = ? ORDER BY rowid", channel)
        self.waiting: deque[str] = deque(row[0] for row in stored)
        self.problem: str | None = None
        self._changed, self._stopping = threading.Condition(), False
        self.thread = threading.Thread(target=self._run, name=channel, daemon=True)

    def send(self, event: str) -> None:
        with self._changed:
            if len(self.waiting) >= _MOST_WAITING:
                self._forget(self.waiting[0])
            self._database.write("INSERT OR IGNORE INTO outbox VALUES (?, ?)", self.channel, event)
            self.waiting.append(event)
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()

    def _run(self) -> None:
        wait = 0.0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopping, wait)
                self._changed.wait_for(lambda: self._stopping or self.waiting)
                if self._stopping:
                    return
                event = self.waiting[0]
            try:
                self._deliver(event)
            except Undelivered as error:
                if not self.problem:
                    log.warning("Alerts wait for the %s: %s", self.channel, error)
                self.problem, wait = str(error), min(max(2 * wait, _FIRST_WAIT), _LONGEST_WAIT)
            else:
                self.problem, wait = None, 0.0
                with self._changed:
                    self._forget(event)

    def _forget(self, event: str) -> None:
        if event in self.waiting:
            self.waiting.remove(event)
            self._database.write(
                "DELETE FROM outbox WHERE channel = ? AND event = ?", self.channel, event
            )
