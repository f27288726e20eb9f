"""The monitor without its web server: cameras, and the one thread that keeps their books."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from queue import SimpleQueue
from weakref import WeakSet

from filelock import FileLock, Timeout

from barnface.behaviour.signals import Columns
from barnface.errors import OutputError
from barnface.model.model import Model
from barnface.monitor import media, webhook
from barnface.monitor.alerts import Alerts
from barnface.monitor.database import Database
from barnface.monitor.memory import release_memory
from barnface.monitor.mqtt import Broker
from barnface.monitor.outbox import Outbox
from barnface.monitor.post import Post
from barnface.monitor.retention import prune, release_reserve
from barnface.monitor.settings import Settings

log = logging.getLogger(__name__)

_PRUNE_EVERY = 60  # seconds
_STUCK = 30.0  # seconds without a round of the books
_FAREWELL = 6.0  # seconds for the cameras to hand in their last measures


@contextmanager
def running(settings: Settings, model: Model) -> Iterator["Monitor"]:
    folder = settings.storage.folder
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds pictures of a private place
    try:
        lock = FileLock(folder / "lock").acquire(timeout=1)
    except Timeout:
        raise OutputError(f"another monitor is using {folder}") from None
    with lock:
        try:
            monitor = Monitor(settings, model)
        except sqlite3.Error as error:
            raise OutputError(f"cannot use the history in {folder}: {error}") from None
        monitor.start()
        try:
            yield monitor
        finally:
            monitor.stop()


class Monitor:
    def __init__(self, settings: Settings, model: Model) -> None:
        self.settings, self.skeleton = settings, model.skeleton
        self.media = settings.storage.folder / "alerts"
        self.media.mkdir(exist_ok=True)
        for leftover in self.media.glob(".*.part"):
            leftover.unlink()
        release_reserve(self.media)
        self.database = database = Database(settings.storage.folder / "history.sqlite")
        self._tables: SimpleQueue[tuple[Post, Columns]] = SimpleQueue()
        self.posts = {
            own.name: Post(own, settings, model, database, lambda *each: self._tables.put(each))
            for own in settings.camera
        }
        self._broker = settings.mqtt and Broker(settings.mqtt, list(self.posts))
        self.outboxes = (
            [Outbox("MQTT broker", self._broker.deliver, database)] if self._broker else []
        )
        if settings.webhook:
            self.outboxes.append(
                Outbox("webhook", partial(webhook.post, settings.webhook), database)
            )
        ids = {name: post.history.id for name, post in self.posts.items()}
        self.alerts = Alerts(database, ids, self._send)
        self._recorders: WeakSet[threading.Thread] = WeakSet()
        self._stopping, self._last_round = threading.Event(), time.monotonic()
        self._clerk = threading.Thread(target=self._keep_books, name="clerk", daemon=True)

    @property
    def healthy(self) -> bool:
        """A camera that is offline is the monitor's news, not its fault."""
        alive = all(post.camera.thread.is_alive() for post in self.posts.values())
        return alive and time.monotonic() - self._last_round < _STUCK

    @property
    def problems(self) -> list[str]:
        waiting = [
            f"alerts wait for the {each.channel}: {each.problem}"
            for each in self.outboxes
            if each.problem
        ]
        return [*filter(None, [self.database.problem]), *waiting]

    def start(self) -> None:
        for camera, kind in list(self.alerts.open):
            if camera not in self.posts:
                self.alerts.apply(camera, {kind: False}, time.time())
        if self._broker:
            self._broker.start()
        cameras = [post.camera.thread for post in self.posts.values()]
        for thread in (*cameras, *(each.thread for each in self.outboxes), self._clerk):
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        for post in self.posts.values():
            post.camera.stop()
        for outbox in self.outboxes:
            outbox.stop()
        deadline = time.monotonic() + _FAREWELL
        cameras = [post.camera.thread for post in self.posts.values()]
        for thread in chain([self._clerk], self._recorders, cameras):
            thread.join(max(0, deadline - time.monotonic()))
        self._file_tables()
        if self._broker:
            self._broker.stop()
        self.database.close()

    def _send(self, event: str) -> None:
        for outbox in self.outboxes:
            outbox.send(event)

    def _keep_books(self) -> None:
        due, rounds, failure = time.monotonic(), 0, None
        while not self._stopping.wait(due - time.monotonic()):
            due = max(due + 1, time.monotonic() - 1)
            try:
                self._file_tables()
                for post in self.posts.values():
                    self._judge(post)
                self.database.flush()
                self._last_round, rounds = time.monotonic(), rounds + 1
                if rounds % _PRUNE_EVERY == 1:
                    release_memory()
                    prune(self.database, self.media, self.settings.storage)
            except Exception as error:  # the watch goes on, and /healthz tells if it cannot
                if repr(error) != failure:
                    log.error("The history's upkeep failed: %r", error)
                failure = repr(error)

    def _file_tables(self) -> None:
        while not self._tables.empty():
            post, table = self._tables.get()
            post.add(table)

    def _judge(self, post: Post) -> None:
        now, state = time.time(), post.described()
        online, clear = state["state"] == "online", state["picture"] == "clear"
        # A picture that has not changed since the start may be frozen still.
        sure = clear if post.camera.picture.has_changed or not clear else None
        for alert in self.alerts.apply(post.name, post.watch.tick(now, online, sure), now):
            arguments = post.camera, self.skeleton, self.media / str(alert.id)
            recorder = threading.Thread(target=media.record, args=arguments, daemon=True)
            recorder.start()
            self._recorders.add(recorder)
        if self._broker:
            alerted = any(
                each.camera == post.name and not each.acknowledged
                for each in self.alerts.open.values()
            )
            face = state["faces"] > 0 if clear else None
            doing = {key: state[key] for key in ("chewing", "weaving")}
            self._broker.show(
                post.name, {"online": online, "face": face, **doing, "alert": alerted}
            )
