"""The whole service, against a real RTSP server, broker and browser."""

import json
import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing

import cv2
import httpx
import pytest
from helpers import barnface, need, wait_until, write_video
from running_monitor import Running, camera_table, subscriber, webhook
from servers import MqttBroker, Publisher, RtspServer, free_port

from barnface import read_video
from barnface.geometry import scaling
from barnface.video import drawn_horse

PASSWORD = "s3c@r#t%41/x"
ODD_NAME = '<img src=x onerror="alert(1)"> / "Stall" #1'


@pytest.fixture(scope="module")
def stall(tmp_path_factory):
    """A horse that weaves, in a loop of two seconds at 10 frames a second."""
    folder, still = tmp_path_factory.mktemp("stall"), drawn_horse.pose(0)
    shifts = [0, 22, 41, 57, 67, 70, 67, 57, 41, 22]
    poses = [scaling(1, 1, sign * x) @ still for sign in (1, -1) for x in shifts]
    images = [cv2.resize(drawn_horse.picture(each), (320, 240)) for each in poses]
    return write_video(folder / "stall.mp4", images, [n / 10 for n in range(20)], max_b_frames=0)


@pytest.fixture
def rtsp(tmp_path):
    need(shutil.which("mediamtx"), "mediamtx is not on the PATH")
    with RtspServer(tmp_path, PASSWORD) as server:
        yield server


def test_a_camera_is_lost_and_found_while_another_goes_on(tmp_path, rtsp, stall):
    url = f"{rtsp.address}/stall"
    settings = camera_table("net", f"rtsp://vet:${{SECRET}}@{url}") + camera_table("file", stall)
    settings += camera_table("typed", f"rtsp://vet:{PASSWORD}@{url}")
    settings += camera_table("refused", f"rtsp://{url}", 'username = "vet"\npassword = "s3cwrong"')
    with webhook() as hook, Publisher(stall, f"rtsp://{url}") as publisher:
        settings += f'[alerts]\noffline_minutes = 0.05\n[webhook]\nurl = "{hook.url}?key=s3c"'
        with Running(tmp_path, settings, env=os.environ | {"SECRET": PASSWORD}) as monitor:

            def events():
                return [each["event"] for each in hook.events if each["camera"] == "net"]

            wait_until(
                lambda: [each["faces"] for each in monitor.get("cameras")] == [1, 1, 1, None]
            )
            for freeze in (False, True):
                hook.events.clear()
                rtsp.process.send_signal(signal.SIGSTOP) if freeze else rtsp.kill()
                wait_until(lambda: events() == ["start"])
                assert [state == "online" for state in monitor.states()] == [
                    False,
                    True,
                    False,
                    False,
                ]
                rtsp.process.send_signal(signal.SIGCONT) if freeze else rtsp.start()
                wait_until(lambda: events() == ["start", "end"])
            publisher.garbled, before = True, monitor.get("cameras")[1]["frames"]
            wait_until(lambda: monitor.get("cameras")[1]["frames"] > before + 20)
            alerts = monitor.get("alerts", camera="net")
            assert [bool(each["end"] and each["snapshot"]) for each in alerts] == [True, True]
            wait_until(lambda: monitor.get("alerts", camera="net")[1]["clip"])
            assert list(
                read_video(
                    tmp_path / "barnface-data" / monitor.get("alerts", camera="net")[1]["clip"]
                )
            )
            shown = "".join(
                monitor.web.get(path).text for path in ("/metrics", "/api/cameras", "/api/alerts")
            )
            assert 'barnface_camera_online{camera="file"} 1.0' in shown
    assert monitor.process.returncode == 0
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("barnface-data/history*"))
    assert "s3c" not in shown + monitor.log.read_text() + json.dumps(hook.events) + stored.decode(
        "latin-1"
    )
    assert "refused: cannot open the camera" in monitor.log.read_text()


def test_an_alert_outlasts_outages_and_a_kill_and_comes_once(tmp_path):
    need(shutil.which("mosquitto"), "mosquitto is not on the PATH")
    with webhook() as hook, MqttBroker(tmp_path) as broker:
        settings = camera_table(ODD_NAME, f"rtsp://127.0.0.1:{free_port()}/")
        settings += f'[alerts]\noffline_minutes = 0.02\n[webhook]\nurl = "{hook.url}"\n'
        monitor = Running(tmp_path, settings + f'[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}')
        hook.up = False
        broker.kill()
        with monitor:
            wait_until(lambda: hook.tries > 1 and len(monitor.get("problems")) == 2)
            monitor.process.kill()
        broker.start()
        with subscriber(broker.port) as (client, heard), monitor:

            def about(ending):
                return [text for topic, text in heard if topic.endswith(ending)]

            hook.up = True
            wait_until(lambda: hook.events and about("/alerts") and about("/state"))
            entity = json.loads(about("/online/config")[0])
            assert (entity["device"]["name"], entity["availability_topic"]) == (
                ODD_NAME,
                "barnface/status",
            )
            assert json.loads(dict(heard)[entity["state_topic"]])["online"] == "OFF"
            client.publish("homeassistant/status", "online")
            wait_until(lambda: len(about("/online/config")) == 2)
            assert (len(hook.events), len(about("/alerts")), len(monitor.get("alerts"))) == (
                1,
                1,
                1,
            )
            broker.kill()
            broker.start()
            with subscriber(broker.port) as (_, again):
                wait_until(lambda: ("barnface/status", "online") in again)
                monitor.process.kill()
                wait_until(lambda: ("barnface/status", "offline") in again)


def test_a_weaving_horse_from_the_picture_to_the_page(tmp_path, stall, page):
    settings = camera_table(ODD_NAME, stall, "alerts.weaving_minutes = 0.05") + camera_table(
        "ignored", stall, "ignore = [[0, 0, 320, 240]]"
    )
    monitor, began = Running(tmp_path, settings), time.monotonic()
    with monitor:
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else 1 / 0)
        page.goto(monitor.url)
        page.wait_for_function(
            "() => [...document.images].filter(each => each.naturalWidth).length == 2"
        )
        page.get_by_text(ODD_NAME).click()
        page.get_by_label("Zone's name").fill("door <b>")
        page.get_by_role("button", name="Draw a zone").click()
        box = page.locator(".view").bounding_box()
        page.mouse.move(box["x"] + box["width"] * 0.1, box["y"] + box["height"] * 0.1)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * 0.9, box["y"] + box["height"] * 0.9)
        page.mouse.up()
        page.get_by_role("button", name="Remove").wait_for()
        page.get_by_role("button", name="Reset the baseline").click()
        page.get_by_role("button", name="Acknowledge").click(timeout=90_000)
        page.get_by_text("Acknowledged").wait_for()
        page.get_by_role("button", name="8 hours").click()
        page.get_by_text("snoozed until").wait_for()
        page.wait_for_selector("video", timeout=20_000)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert [each["faces"] for each in monitor.get("cameras")][1] == 0
        monitor.process.kill()
        watched = time.monotonic() - began
        page.get_by_text("the monitor does not answer").wait_for()

    with closing(sqlite3.connect(tmp_path / "barnface-data/history.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    with monitor:
        (day,) = monitor.get("history", camera=ODD_NAME, minutes=2000)
        assert watched - 60 < day["weaving"] <= day["in_view_observed"]
        assert (day["weave_hz"], day["in_zone_door <b>"] > 0) == (
            pytest.approx(0.5, rel=0.05),
            True,
        )
        assert "weaving" in [each["behaviour"] for each in monitor.get("bouts", camera=ODD_NAME)]
        assert monitor.get("zones", camera=ODD_NAME)["drawn"]["zones"]["door <b>"] == pytest.approx(
            [32, 24, 288, 216], abs=2
        )
        state, (alert,) = monitor.get("cameras")[0], monitor.get("alerts")
        assert all([state["snoozed_until"], state["baseline_from"], alert["acknowledged"]])
        table = monitor.web.get("/api/history", params={"camera": ODD_NAME, "format": "csv"}).text
        assert table.startswith("time,local_time,in_view,")
        page.goto(monitor.url)
        page.get_by_text(ODD_NAME).click()
        page.get_by_text("Head at door <b>").wait_for()
        second = barnface("monitor", tmp_path / "barn.toml")
        assert (second.exit_code, "another monitor" in second.stderr) == (1, True)


@pytest.mark.parametrize("password", ["", "hay & öats"])
def test_who_may_use_it(tmp_path, stall, password):
    with Running(tmp_path, camera_table("a", stall), f'password = "{password}"') as monitor:

        def status(path="/api/cameras", method="GET", login=password, **headers):
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            auth = httpx.BasicAuth("anyone", login) if login else None
            return monitor.web.request(method, path, headers=headers, auth=auth).status_code

        snooze, own = "/api/snooze?camera=a&minutes=0", monitor.url.rstrip("/")
        assert (status(), status("/healthz", login=""), status(snooze, "POST", Origin=own)) == (
            200,
            200,
            204,
        )
        assert status("/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document") == 200
        refused = [
            status(Host="rebound.example"),
            status(Origin="null"),
            status(snooze, "POST", Origin="http://127.0.0.1:1"),
            status("/api/picture?camera=a", Sec_Fetch_Site="same-site"),
        ]
        assert refused == [403] * 4
        mistaken = [
            "/api/history?camera=b",
            "/api/history?camera=a&start=2001-01-01",
            "/alerts/../history.sqlite",
        ]
        assert [status(path) for path in mistaken] == [404, 422, 404]
        if password:
            assert {status(path, login="") for path in ("/", "/metrics", "/alerts/1.jpg")} == {401}
            assert [status(login="oats") for _ in range(45)][::44] in ([401, 429], [401, 401])
