"""Real servers on loopback, and cameras that publish to one. The tests use them too."""

import base64
import hashlib
import json
import socket
import subprocess
import threading
import time
from contextlib import suppress
from fractions import Fraction
from itertools import count
from pathlib import Path

import av


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Server:
    """A process that can be killed, frozen and started again on the same port."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.log = folder / f"{self.port}.log"
        self.command: list[str] = []

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=log, stderr=log)
        for _ in range(500):
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.02)
        raise TimeoutError(f"{self.command[0]} did not start")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


class RtspServer(Server):
    """Anyone may publish, and the user vet may read."""

    def __init__(self, folder: Path, password: str) -> None:
        super().__init__(folder)
        self.address, self.command = f"127.0.0.1:{self.port}", ["mediamtx", "mediamtx.yml"]
        digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": self.address,
            "rtspTransports": ["tcp"],
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "vet", "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))


class MqttBroker(Server):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.command = ["mosquitto", "-c", "mosquitto.conf"]
        (folder / "mosquitto.conf").write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n"
        )


class Publisher(threading.Thread):
    """Loops a clip without B-frames at 10 frames a second, and reconnects as a camera does."""

    def __init__(self, clip: Path, url: str) -> None:
        super().__init__(daemon=True)
        self._clip, self._url, self._ending = clip, url, threading.Event()
        self.garbled = False

    def run(self) -> None:
        while not self._ending.is_set():
            with suppress(av.FFmpegError, OSError):
                self._publish()
            self._ending.wait(0.2)

    def _publish(self) -> None:
        options = {"rtsp_transport": "tcp"}
        with (
            av.open(self._clip) as clip,
            av.open(self._url, "w", "rtsp", options, timeout=3) as output,
        ):
            stream = output.add_stream_from_template(clip.streams.video[0])
            stored = [(bytes(each), each.is_keyframe) for each in clip.demux() if each.size]
            output.start_encoding()
            began = time.monotonic()
            for number in count():
                if self._ending.wait(began + number / 10 - time.monotonic()):
                    return
                data, key = stored[number % len(stored)]
                if self.garbled:  # the units' lengths stay, so that the server passes them on
                    data = (
                        data[:-40] + bytes(each ^ 0x55 for each in data[-40:])
                        if len(data) > 60
                        else data
                    )
                packet = av.Packet(data)
                packet.stream, packet.is_keyframe, packet.time_base = stream, key, Fraction(1, 10)
                packet.pts = packet.dts = number
                output.mux(packet)

    def __enter__(self) -> "Publisher":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ending.set()
        self.join()
