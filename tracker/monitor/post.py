"""Everything that belongs to one camera."""

import json
import time
from collections.abc import Callable
from typing import Any

from barnface.behaviour.signals import Columns
from barnface.model.model import Model
from barnface.monitor.alerts import iso
from barnface.monitor.camera import Camera, Regions
from barnface.monitor.database import Database
from barnface.monitor.history import History
from barnface.monitor.settings import CameraSettings, Settings
from barnface.monitor.watch import Watch
from barnface.zones import MAX_ZONES, Zone

_CURRENT = 15.0  # seconds for which the last table still says what the animal is doing


class Post:
    def __init__(
        self,
        own: CameraSettings,
        settings: Settings,
        model: Model,
        database: Database,
        on_seconds: Callable[["Post", Columns], None],
    ) -> None:
        self.name, self._own = own.name, own
        self.camera = Camera(own, model, lambda table: on_seconds(self, table))
        self.history = History(database, own.name)
        self.watch = Watch(settings.rules_of(own), self.history, settings.timezone)
        self._doing: dict[str, bool | None] = {}
        self._told = -_CURRENT
        self._apply(json.loads(self.history.stored["drawn"] or '{"zones": {}, "ignore": []}'))

    def add(self, seconds: Columns) -> None:
        self.history.add(seconds)
        self.watch.add(seconds, time.time())
        last = {state: seconds[state][-1] for state in ("chewing", "weaving")}
        self._doing = {state: bool(each) if each == each else None for state, each in last.items()}
        self._told = time.monotonic()

    def draw(self, zones: dict[str, list[float]], ignore: list[list[float]]) -> None:
        """Replace the regions that were drawn on the page. Raises ValueError."""
        if max(len(zones), len(ignore)) > MAX_ZONES:
            raise ValueError(f"a camera has at most {MAX_ZONES} zones, and as many ignored regions")
        zones = {name.strip(): numbers for name, numbers in zones.items()}
        if taken := zones.keys() & self._own.zones.keys():
            raise ValueError(f"the settings file has a zone named {taken.pop()}")
        self._apply({"zones": zones, "ignore": ignore})
        self.history.set("drawn", json.dumps(self.drawn))

    def regions(self) -> dict[str, Any]:
        return {
            "drawn": self.drawn,
            "fixed": {"zones": self._own.zones, "ignore": self._own.ignore},
        }

    def described(self) -> dict[str, Any]:
        vitals, latest, snooze = self.camera.vitals, self.camera.latest, self.watch.snoozed_until
        state, lag = vitals.state, vitals.lag
        current = state == "online" and time.monotonic() - self._told < _CURRENT
        return {
            "name": self.name,
            "state": state,
            "fps": round(vitals.fps, 1),
            "lag": lag and round(lag, 4),
            "frames": vitals.frames,
            "dropped": vitals.dropped,
            "error": vitals.error,
            "size": latest and latest.frame.size,
            "picture": self.camera.picture.state if state == "online" else None,
            "faces": len(latest.faces) if latest and state == "online" else None,
            **{key: self._doing.get(key) if current else None for key in ("chewing", "weaving")},
            "snoozed_until": iso(snooze) if snooze > time.time() else None,
            "baseline_from": iso(self.watch.baseline_from or None),
        }

    def _apply(self, drawn: dict[str, Any]) -> None:
        self.camera.regions = Regions(
            tuple(Zone.of(name, each) for name, each in (drawn["zones"] | self._own.zones).items()),
            tuple(Zone.of("ignored", each) for each in drawn["ignore"] + self._own.ignore),
        )
        self.drawn = drawn
