"""`barnface monitor` as a process of its own, and what it talks to."""

import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from helpers import wait_until
from paho.mqtt import client as paho


def camera_table(name, source, more=""):
    return f"[[camera]]\nname = {json.dumps(name)}\nsource = {json.dumps(str(source))}\n{more}\n"


class Running:
    def __init__(self, folder, settings, server="", **popen):
        self.folder, self._popen, self.log = folder, popen, folder / "monitor.log"
        (folder / "barn.toml").write_text(f"{settings}\n[server]\nport = 0\n{server}")

    def __enter__(self):
        command = [sys.executable, "-m", "barnface", "monitor", self.folder / "barn.toml"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self._popen)
        wait_until(lambda: "The page is at" in self.log.read_text() or self.process.poll())
        assert self.process.poll() is None, self.log.read_text()
        self.url = re.search(r"The page is at (\S+)", self.log.read_text())[1]
        self.web = httpx.Client(base_url=self.url, trust_env=False)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(15)
        self.process.kill()
        self.web.close()
        assert "Traceback" not in self.log.read_text()

    def get(self, path, **query):
        return self.web.get(f"/api/{path}", params=query).raise_for_status().json()

    def states(self):
        return [each["state"] for each in self.get("cameras")]


@contextmanager
def webhook():
    """Its `events` are those that it accepted, which it does only while `up`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.tries, accepted = server.tries + 1, server.up
            server.events += [event] * accepted
            self.send_response(204 if accepted else 503)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.events, server.up, server.tries = [], True, 0
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def subscriber(port):
    """Yields the client, and a list of each message's topic and text."""
    client, messages = paho.Client(paho.CallbackAPIVersion.VERSION2), []
    client.on_connect = lambda *_: client.subscribe("#")
    client.on_message = lambda _, __, each: messages.append((each.topic, each.payload.decode()))
    client.connect("127.0.0.1", port)
    client.loop_start()
    try:
        yield client, messages
    finally:
        client.disconnect()
        client.loop_stop()
