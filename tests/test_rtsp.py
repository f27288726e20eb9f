"""Against a real RTSP server on loopback, with a password that needs escaping."""

import json
import shutil
import signal
import socket
import threading
from types import SimpleNamespace

import av
import numpy as np
import pytest
from helpers import barnface, need, rows_of, sidecar_of, start_barnface, wait_until
from servers import RtspServer

from barnface import read_video
from barnface.errors import SourceError
from barnface.video import container

PASSWORD = "s3c@r#t"


def publish(url, image, stop, blind):
    with av.open(
        url, "w", "rtsp", {"rtsp_transport": "tcp", "max_interleave_delta": "100000"}, timeout=5
    ) as output:
        options = {"preset": "ultrafast", "tune": "zerolatency", "g": "10"}
        stream = output.add_stream("libx264", rate=25, options=options)
        stream.cctx.height, stream.cctx.width = image.shape[:2]
        sound = output.add_stream("pcm_mulaw", rate=8000, layout="mono")
        while not stop.wait(0.04):
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 320), np.int16), layout="mono")
            silence.sample_rate = 8000
            output.mux(sound.encode(silence))
            if not blind.is_set():
                output.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))


@pytest.fixture
def camera(tmp_path, horse):
    need(shutil.which("mediamtx"), "mediamtx is not on the PATH")
    stop, blind = threading.Event(), threading.Event()
    with RtspServer(tmp_path, PASSWORD) as server:
        url = f"rtsp://{server.address}/stall"
        publisher = threading.Thread(target=publish, args=(url, horse, stop, blind))
        publisher.start()
        try:
            wait_until(lambda: "is publishing" in server.log.read_text(), 10)
            url = url.replace("://", f"://vet:{PASSWORD}@")
            yield SimpleNamespace(url=url, unplug=stop.set, blind=blind.set)
        finally:
            stop.set()
            publisher.join()


def test_tracks_until_ctrl_c_and_shows_no_password(tmp_path, camera):
    tracks = tmp_path / "t.csv"
    process = start_barnface("track", camera.url, "-o", tracks)
    try:
        wait_until(lambda: tracks.exists() and len(rows_of(tracks)) > 25)
    finally:
        process.send_signal(signal.SIGINT)
    output, described = process.communicate(timeout=30)[0], sidecar_of(tracks)
    assert process.returncode == 0
    assert {row["track"] for row in rows_of(tracks)} == {"1"}
    assert described["start"]
    assert "s3c" not in output + json.dumps(described)


def test_a_slow_consumer_skips_frames_and_a_lost_camera_is_an_error(camera):
    reader = read_video(camera.url)
    frames = iter(reader)
    first = next(frames)
    wait_until(lambda: reader.dropped_frames > 10)
    assert next(frames).time - first.time > 0.3
    camera.unplug()
    with pytest.raises(SourceError, match="/stall") as error:
        list(frames)
    assert "s3c" not in str(error.value)


@pytest.mark.parametrize("stopped", [False, True])
def test_sound_without_pictures_does_not_hang(camera, monkeypatch, stopped):
    reader = read_video(camera.url)
    frames = iter(reader)
    next(frames)
    camera.blind()
    if stopped:
        threading.Timer(1, reader.stop).start()
        assert len(list(frames)) < 10
    else:
        monkeypatch.setattr(container, "TIMEOUT", 1.0)
        with pytest.raises(SourceError, match="stopped sending"):
            list(frames)


def test_a_wrong_password_and_backward_smoothing_are_refused(tmp_path, camera):
    wrong = barnface("track", camera.url.replace("@r#t", "@oops"), "-o", tmp_path / "t.csv")
    assert (wrong.exit_code, "401" in wrong.stderr, "s3c" in wrong.output) == (1, True, False)
    live = barnface("track", camera.url, "-o", tmp_path / "t.csv", "--smooth", "backward")
    assert (live.exit_code, "is live" in live.stderr) == (1, True)


def test_a_silent_camera_times_out(monkeypatch):
    monkeypatch.setattr(container, "TIMEOUT", 1.0)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        pytest.raises(SourceError, match="no answer"),
    ):
        read_video(f"rtsp://127.0.0.1:{server.getsockname()[1]}/stall")
