"""The monitor on simulated history: `python benchmarks/monitor_history.py`

First its alerts over months of nights, then its page on a year of twelve cameras. docs/monitor.md
describes the simulation.
"""

import logging
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC
from pathlib import Path

import httpx
import numpy as np
from playwright.sync_api import sync_playwright
from servers import free_port

from barnface.behaviour.signals import Columns
from barnface.monitor.alerts import Alerts
from barnface.monitor.database import SUMMED, Database
from barnface.monitor.history import DAY, History
from barnface.monitor.settings import Rules
from barnface.monitor.watch import Watch

_USUAL_SHARE = 0.37  # of the observed night, in chewing: the simulation's median
FIRST_NOON = 1_767_268_800  # 2026-01-01, UTC


def day_of(rng: np.random.Generator, start: int, appetite: float) -> Columns:
    """From noon: meals and rests of gamma-distributed length, a face that comes and goes, and
    short spells of weaving. `appetite` scales the time spent chewing."""

    def spells(on: float, off: float) -> np.ndarray:
        lengths = rng.gamma(4, np.tile([on, off], int(3 * DAY / (on + off)) + 9) / 4).astype(int)
        return np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)[int(on + off) :][:DAY]

    share, sight = 0.42 * appetite * rng.lognormal(0, 0.08), rng.uniform(0.6, 0.8)
    eating = spells(4200 * share, 4200 * (1 - share))
    # A muzzle in the hay is harder to see.
    seen = np.where(
        eating, spells(100 * sight, 200 * (1 - sight)), spells(200 * sight, 200 * (1 - sight))
    )
    table = {name: np.where(seen, 0.0, np.nan) for name in SUMMED}
    table["chewing"] += eating
    table["weaving"] += spells(90, 7200) & ~eating
    return table | {"time": start + np.arange(DAY), "in_view": 1.0 * seen}


def halved_day(rng: np.random.Generator, start: int) -> Columns:
    """One whose night has 45 to 55% of the usual chewing. Chance alone would give 25 to 70%."""
    while True:
        table = day_of(rng, start, 0.5)
        if 0.45 < np.nanmean(table["chewing"][8 * 3600 : 18 * 3600]) / _USUAL_SHARE < 0.55:
            return table


def alerts_over(days: int, seed: int, halved_every: int = 0) -> Counter[str]:
    """One stall under the default rules, through the monitor's own history, rules and alerts."""
    rng, counts = np.random.default_rng(seed), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder, "history.sqlite"))
        history = History(database, "stall")
        watch, alerts = Watch(Rules(), history, UTC), Alerts(database, {"stall": history.id}, len)
        for day in range(days):
            noon = FIRST_NOON + day * DAY
            halved = bool(halved_every) and day >= 14 and day % halved_every == 0
            table = halved_day(rng, noon) if halved else day_of(rng, noon, 1)
            for first in range(0, DAY, 300):
                portion = {name: column[first : first + 300] for name, column in table.items()}
                now = float(portion["time"][-1])
                history.add(portion)
                watch.add(portion, now)
                if first % 3600 == 0:
                    database.flush()
                for alert in alerts.apply("stall", watch.tick(now, True, True), now):
                    counts[f"{alert.kind} after a halved night" if halved else alert.kind] += (
                        day >= 14
                    )
            counts["halved nights" if halved else "ordinary nights"] += day >= 14
        database.close()
    return counts


def fill_a_year(path: Path, cameras: int) -> None:
    database, today = Database(path), int(time.time()) // DAY * DAY
    for number in range(cameras):
        history = History(database, f"Stall {number + 1}")
        history.add(day_of(np.random.default_rng(number), today - 365 * DAY, 1))
        database.flush()
    columns = ", ".join(f"{name}, {name}_observed" for name in SUMMED)
    for day in range(1, 366):
        copied = f"SELECT camera, time + ?, {columns} FROM minutes"
        copied += " WHERE camera IN (SELECT id FROM cameras)"
        database.now(f"INSERT INTO minutes {copied} AND time < ?", day * DAY, today - 364 * DAY)
        database.now("INSERT INTO days VALUES (?)", today // DAY - 365 + day)
        for camera in range(1, cameras + 1):
            moment = today - (365 - day) * DAY
            database.write(
                "INSERT INTO alerts VALUES (NULL, ?, 'weaving', 'Weaving', ?, ?, ?)",
                camera,
                *[moment] * 3,
            )
    database.close()


def time_the_page(cameras: int = 12) -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, port, nobody = Path(name), free_port(), free_port()
        fill_a_year(folder / "history.sqlite", cameras)
        size = (folder / "history.sqlite").stat().st_size
        print(f"a year of {cameras} cameras: {size / 1e6:.0f} MB")
        settings = f'[server]\nport = {port}\n[storage]\nfolder = "."\n'
        for number in range(cameras):
            settings += (
                f'[[camera]]\nname = "Stall {number + 1}"\nsource = "rtsp://127.0.0.1:{nobody}/"\n'
            )
        (folder / "barn.toml").write_text(settings)
        command = [sys.executable, "-m", "barnface", "monitor", folder / "barn.toml"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                for _ in range(100):
                    with suppress(httpx.TransportError):
                        httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False)
                        break
                    time.sleep(0.2)
                quiet = ["--disable-background-networking", "--disable-component-update"]
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=quiet
                )
                for place, last in (
                    ("", ".card >> nth=11"),
                    ("camera=Stall+7", ".lane >> nth=11"),
                    ("alerts", ".alert"),
                ):
                    page, began = browser.new_page(), time.perf_counter()
                    page.goto(f"http://127.0.0.1:{port}/#{place}")
                    page.wait_for_selector(last)
                    print(f"page #{place}: {time.perf_counter() - began:.2f} s")
                    page.close()
            finally:
                process.terminate()


if __name__ == "__main__":
    logging.disable()
    print(dict(sum((alerts_over(14 + 90, seed) for seed in range(100, 104)), Counter())))
    print(dict(sum((alerts_over(14 + 90, seed, 6) for seed in range(200, 202)), Counter())))
    time_the_page()
