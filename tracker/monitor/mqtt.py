"""Alerts and each stall's state over MQTT, announced as Home Assistant expects."""

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from zlib import crc32

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion

from barnface import __version__
from barnface.monitor.outbox import Undelivered
from barnface.monitor.settings import Mqtt

log = logging.getLogger(__name__)

_HOME_ASSISTANT = "homeassistant"
_SENSORS = {  # a key of the state: its name and its class
    "online": ("Camera", "connectivity"),
    "face": ("Face in view", "occupancy"),
    "chewing": ("Chewing", None),
    "weaving": ("Weaving", None),
    "alert": ("Alert", "problem"),
}
_CONFIRMATION = 5.0  # seconds


def slug(name: str) -> str:
    """Fit for a topic, and as distinct as the name."""
    plain = re.sub("[^a-z0-9]+", "_", name.lower()).strip("_") or "camera"
    return f"{plain}_{crc32(name.encode()):08x}"


class Broker:
    def __init__(self, settings: Mqtt, cameras: Sequence[str]) -> None:
        self._settings, self._cameras, self._status = settings, cameras, f"{settings.topic}/status"
        self._states: dict[str, str] = {}
        self._sent: tuple[str, paho.MQTTMessageInfo] | None = None
        self._reached = True
        client = self._client = paho.Client(CallbackAPIVersion.VERSION2)
        if settings.username:
            client.username_pw_set(settings.username, settings.password.get_secret_value())
        if settings.tls:
            client.tls_set()
        client.will_set(self._status, "offline", retain=True)
        client.reconnect_delay_set(1, 5)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_connect_fail = lambda *_: self._note(False, "it cannot be reached")

    @property
    def connected(self) -> bool:
        return self._client.is_connected()

    def start(self) -> None:
        self._client.connect_async(self._settings.host, self._settings.port, keepalive=15)
        self._client.loop_start()

    def stop(self) -> None:
        self._client.publish(self._status, "offline", retain=True)
        self._client.disconnect()

    def deliver(self, event: str) -> None:
        """The client sends an unconfirmed message again by itself, so it is handed over once."""
        if not self.connected:
            raise Undelivered("it is not connected")
        if not self._sent or self._sent[0] != event or self._sent[1].rc:
            self._sent = event, self._client.publish(f"{self._settings.topic}/alerts", event, qos=1)
        try:
            self._sent[1].wait_for_publish(_CONFIRMATION)
            if not self._sent[1].is_published():
                raise Undelivered("it did not confirm")
        except (RuntimeError, ValueError):
            raise Undelivered("the connection was lost") from None

    def show(self, camera: str, state: Mapping[str, bool | None]) -> None:
        """Publishes only a change. Home Assistant takes null as unknown."""
        text = json.dumps(
            {key: each if each is None else "ON" if each else "OFF" for key, each in state.items()}
        )
        if self.connected and self._states.get(camera) != text:
            self._states[camera] = text
            self._client.publish(self._state_topic(camera), text, retain=True)

    def _state_topic(self, camera: str) -> str:
        return f"{self._settings.topic}/{slug(camera)}/state"

    def _on_connect(self, client: paho.Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        self._note(not reason.is_failure, f"it refused: {reason}")
        if not reason.is_failure:
            client.subscribe(f"{_HOME_ASSISTANT}/status")
            self._announce()

    def _on_message(self, _: paho.Client, __: Any, message: paho.MQTTMessage) -> None:
        if message.payload == b"online":
            self._announce()

    def _announce(self) -> None:
        self._client.publish(self._status, "online", retain=True)
        for topic, entity in self._entities() if self._settings.discovery else ():
            self._client.publish(topic, json.dumps(entity), retain=True)
        self._states = {}

    def _entities(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for camera in self._cameras:
            node = f"{self._settings.topic.replace('/', '_')}_{slug(camera)}"
            device = {
                "identifiers": [node],
                "name": camera,
                "model": "barnface",
                "sw_version": __version__,
            }
            for key, (name, kind) in _SENSORS.items():
                entity = {
                    "name": name,
                    "unique_id": f"{node}_{key}",
                    "state_topic": self._state_topic(camera),
                    "value_template": f"{{{{ value_json.{key} }}}}",
                    "availability_topic": self._status,
                    "device": device,
                }
                yield (
                    f"{_HOME_ASSISTANT}/binary_sensor/{node}/{key}/config",
                    entity | ({"device_class": kind} if kind else {}),
                )

    def _note(self, reached: bool, why_not: str) -> None:
        if reached != self._reached:
            log.warning("MQTT: %s", "connected" if reached else why_not)
        self._reached = reached
