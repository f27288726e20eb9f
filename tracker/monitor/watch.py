"""One camera's rules, with its schedule, its snooze and its baseline."""

from datetime import date, datetime, timedelta, tzinfo

import numpy as np

from barnface.behaviour.signals import Columns
from barnface.monitor.history import History
from barnface.monitor.nights import BASELINE_NIGHTS, KINDS, Night, judge
from barnface.monitor.rules import Lasting, LongBout, NoChewing, Rule
from barnface.monitor.settings import Rules

_MESSAGES = {
    "offline": "The camera has sent no picture for {} min",
    "blinded": "The picture has been blank or frozen for {} min",
    "no_face": "No face has been seen for {} min",
    "no_chewing": "The animal has been in view for most of {} min, and has not been seen to chew",
    "weaving": "Weaving for {} min",
    "head_down": "Head down for {} min",
}
_SETTLING = 120  # seconds after a night, by when its last measures are stored
_FACE_SEEN = 3  # seconds in a row

Verdicts = dict[str, str | bool | None]  # by kind: a message to raise, False to end, None to leave


class Watch:
    def __init__(self, rules: Rules, history: History, zone: tzinfo | None) -> None:
        self._settings, self._history, self._zone = rules, history, zone
        self.snoozed_until: float = history.stored["snoozed_until"]
        self.baseline_from: float = history.stored["baseline_from"]
        self._judged: str | None = history.stored["judged_night"]
        self._minutes = {kind: getattr(rules, f"{kind}_minutes") for kind in _MESSAGES}
        self._camera_rules = {
            kind: Lasting(60 * self._minutes[kind]) for kind in ("offline", "blinded")
        }
        self._animal_rules = self._fresh_rules()
        self._night: Verdicts = {}

    def snooze(self, until: float) -> None:
        self.snoozed_until = until
        self._history.set("snoozed_until", until)

    def reset_baseline(self, now: float) -> None:
        self.baseline_from, self._night = now, dict.fromkeys(KINDS, False)
        self._history.set("baseline_from", now)

    def add(self, seconds: Columns, now: float) -> None:
        """A `Stall`'s table."""
        if not self._on_duty(now):
            return
        absent = np.where(np.isnan(seconds["in_view"]), np.nan, seconds["in_view"] == 0)
        columns = seconds | {"no_face": absent, "no_chewing": seconds["chewing"]}
        for kind, rule in self._animal_rules.items():
            for value in columns[kind].tolist():
                rule.second(value)

    def tick(self, now: float, online: bool, clear: bool | None) -> Verdicts:
        """Call it once a second."""
        self._camera_rules["offline"].second(not online)
        self._camera_rules["blinded"].second(not clear if online and clear is not None else np.nan)
        on_duty = self._on_duty(now)
        if not on_duty:
            self._animal_rules = self._fresh_rules()
        elif not online:
            self._animal_rules["no_chewing"].second(np.nan)
        self._judge_last_night(now)

        snoozed = now < self.snoozed_until
        verdicts: Verdicts = {}
        for kind, rule in (self._camera_rules | self._animal_rules).items():
            if not self._minutes[kind] or (kind in self._animal_rules and not on_duty):
                verdicts[kind] = False
            elif rule.verdict and not snoozed:
                verdicts[kind] = _MESSAGES[kind].format(f"{self._minutes[kind]:g}")
            else:
                verdicts[kind] = False if rule.verdict is False else None
        night, self._night = self._night, {}
        wanted = self._settings.unusual_night and not snoozed
        return verdicts | (night if wanted else dict.fromkeys(KINDS, False))

    def _on_duty(self, now: float) -> bool:
        hours = self._settings.hours
        scheduled = not hours or any(each.include(now, self._zone) for each in hours)
        return scheduled and now >= self.snoozed_until

    def _fresh_rules(self) -> dict[str, Rule]:
        limit = {kind: 60 * minutes for kind, minutes in self._minutes.items()}
        return {
            "no_face": Lasting(limit["no_face"], _FACE_SEEN),
            "no_chewing": NoChewing(limit["no_chewing"]),
            "weaving": LongBout(limit["weaving"]),
            "head_down": LongBout(limit["head_down"]),
        }

    def _judge_last_night(self, now: float) -> None:
        today = datetime.fromtimestamp(now - _SETTLING, self._zone).date()
        start, end = self._settings.night.on(today, self._zone)
        if self._judged == str(today) or now < end + _SETTLING:
            return
        self._judged = str(today)
        self._history.set("judged_night", self._judged)
        night, *before = (
            self._night_to(today - timedelta(back)) for back in range(BASELINE_NIGHTS + 1)
        )
        self._night = {} if self.snoozed_until > start else judge(night, before)

    def _night_to(self, morning: date) -> Night:
        start, end = self._settings.night.on(morning, self._zone)
        periods = self._history.periods(start, end, 10**6) if start >= self.baseline_from else []
        return Night(
            *(
                sum(each[name] or 0 for each in periods)
                for name in ("chewing", "chewing_observed", "weaving")
            )
        )
