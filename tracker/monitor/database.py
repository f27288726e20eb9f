"""The history's SQLite file. Times in it are Unix seconds."""

import logging
import sqlite3
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from barnface.errors import OutputError
from barnface.monitor.stall import MEANS

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
STATES = ("chewing", "head_down", "weaving", "still")
# Each is a sum over a minute, and has beside it the seconds in which it was known.
SUMMED = ("in_view", *STATES, *MEANS)
_MOST_WAITING = 200_000  # writes: about six hours of twelve cameras
_SCHEMA = f"""
CREATE TABLE cameras (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE NOT NULL,
    snoozed_until REAL DEFAULT 0, baseline_from REAL DEFAULT 0, judged_night TEXT, drawn TEXT
);
CREATE TABLE days (day INTEGER PRIMARY KEY);
CREATE TABLE minutes (
    camera INTEGER, time INTEGER,
    {", ".join(f"{name} NUMERIC DEFAULT 0, {name}_observed INTEGER DEFAULT 0" for name in SUMMED)},
    PRIMARY KEY (camera, time)
) WITHOUT ROWID;
CREATE TABLE zone_minutes (
    camera INTEGER, time INTEGER, measure TEXT, seconds INTEGER, observed INTEGER,
    PRIMARY KEY (camera, time, measure)
) WITHOUT ROWID;
CREATE TABLE bouts (
    camera INTEGER, time INTEGER, behaviour TEXT, "end" INTEGER, observed INTEGER, hz REAL,
    PRIMARY KEY (camera, time, behaviour)
) WITHOUT ROWID;
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT, camera INTEGER, kind TEXT, message TEXT,
    time REAL, "end" REAL, acknowledged REAL
);
CREATE TABLE outbox (channel TEXT, event TEXT, PRIMARY KEY (channel, event));
PRAGMA user_version = {FORMAT_VERSION};
"""


class Database:
    """A write waits in memory until `flush` succeeds, so a full disk holds nobody up."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem: str | None = None
        self._waiting: deque[tuple[str, Sequence[Any]]] = deque()
        self._writing = threading.Lock()
        try:
            self._connection = connection = sqlite3.connect(path, 1, check_same_thread=False)
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise OutputError(
                    f"{path} has format version {version}, and this barnface reads version "
                    f"{FORMAT_VERSION}: upgrade barnface"
                )
            if not version:
                connection.executescript(f"PRAGMA auto_vacuum = FULL; BEGIN; {_SCHEMA} COMMIT;")
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4000000;"
            )
        except sqlite3.Error as error:
            raise OutputError(f"cannot open the history in {path}: {error}") from None

    def write(self, statement: str, *values: Any) -> None:
        if len(self._waiting) < _MOST_WAITING:
            self._waiting.append((statement, values))

    def flush(self) -> None:
        with self._writing:
            try:
                while count := min(len(self._waiting), 2000):
                    with self._connection:
                        for index in range(count):
                            self._connection.execute(*self._waiting[index])
                    for _ in range(count):
                        self._waiting.popleft()
                    self._note(None)
            except sqlite3.Error as error:
                self._note(f"the history cannot be saved: {error}")

    def now(self, statement: str, *values: Any) -> None:
        """Ahead of the writes that wait, since it may make room for them."""
        with self._writing, self._connection:
            self._connection.execute(statement, values)

    def read(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        with self._reading() as connection:
            return connection.execute(statement, values).fetchall()

    def close(self) -> None:
        self.flush()
        self._connection.close()

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path)) as connection:
            connection.row_factory = sqlite3.Row
            yield connection

    def _note(self, problem: str | None) -> None:
        if problem != self.problem:
            log.warning("%s", problem or "the history is being saved again")
        self.problem = problem
