"""Keeps the history within its days and its bytes."""

import shutil
from pathlib import Path

from barnface.monitor.database import Database
from barnface.monitor.history import DAY
from barnface.monitor.settings import Storage

_SPARE = 50_000_000  # bytes of the disk that clips give up, so that measures can still be saved
_RESERVE, _RESERVED = "reserve", 2_000_000  # a file, and its bytes
_NIGHTS_KEPT = 15  # days that the bound on size never takes: the baseline needs them


def release_reserve(media: Path) -> None:
    """Opening the history takes a little room, which a full disk would otherwise not have."""
    (media.parent / _RESERVE).unlink(missing_ok=True)


def prune(database: Database, media: Path, storage: Storage) -> None:
    """Days are counted, not dated, so a clock that leaps ahead does not wipe the history."""
    if not (media.parent / _RESERVE).exists() and shutil.disk_usage(media).free > 2 * _RESERVED:
        (media.parent / _RESERVE).write_bytes(bytes(_RESERVED))
    days = [row[0] for row in database.read("SELECT day FROM days ORDER BY day")]
    while len(days) > storage.keep_days + 1:
        _forget(database, days.pop(0))
    oldest = database.read("SELECT min(id) FROM alerts")[0][0] or 0
    files = sorted(
        (int(each.stem), each.suffix, each.stat().st_size)
        for each in media.iterdir()
        if each.stem.isdecimal()
    )
    over = sum(size for *_, size in files) + database.path.stat().st_size - storage.max_gb * 1e9
    over = max(over, _SPARE - shutil.disk_usage(media).free)
    for number, suffix, size in files:
        if over > 0 or number < oldest:
            (media / f"{number}{suffix}").unlink()
            over -= size
    if len(days) > _NIGHTS_KEPT and database.path.stat().st_size > storage.max_gb * 1e9:
        _forget(database, days[0])  # one at a time: the file shrinks only at its next checkpoint
        database.now("PRAGMA wal_checkpoint")


def _forget(database: Database, day: int) -> None:
    for table in ("minutes", "zone_minutes", "bouts"):
        database.now(
            f"DELETE FROM {table} WHERE camera IN (SELECT id FROM cameras) AND time < ?",
            (day + 1) * DAY,
        )
    database.now('DELETE FROM alerts WHERE "end" < ?', (day + 1) * DAY)
    database.now("DELETE FROM days WHERE day = ?", day)
