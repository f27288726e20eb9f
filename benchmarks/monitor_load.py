"""Twelve RTSP cameras through `barnface monitor`: `python benchmarks/monitor_load.py VIDEO...`

With --soak, the RTSP server and the broker are killed and frozen in turn. It needs mediamtx and
mosquitto, and Linux.
"""

import json
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

import av
import click
import cv2
import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families
from servers import MqttBroker, Publisher, RtspServer, Server, free_port

from barnface import read_video


def camera_clip(video: Path, path: Path) -> Path:
    """At 640x360 and 10 frames a second, forwards and then back so that it loops without a cut."""
    images = []
    for frame in read_video(video, fps=10):
        shrink = min(640 / frame.size[0], 360 / frame.size[1])
        image = cv2.resize(frame.image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        below, beside = 360 - image.shape[0], 640 - image.shape[1]
        images.append(
            cv2.copyMakeBorder(
                image,
                0,
                below,
                beside // 2,
                beside - beside // 2,
                cv2.BORDER_CONSTANT,
                value=(90,) * 3,
            )
        )
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 10, {"preset": "veryfast", "bf": "0", "g": "20"})
        stream.cctx.width, stream.cctx.height = 640, 360
        for image in images + images[::-1]:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        container.mux(stream.encode())
    return path


class Probe:
    def __init__(self, process: psutil.Process, port: int) -> None:
        self.process, self.web = (
            process,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False),
        )

    def seconds_until_online(self) -> float:
        began = time.monotonic()
        while time.monotonic() - began < 120:
            try:
                if all(each["state"] == "online" for each in self.web.get("/api/cameras").json()):
                    return time.monotonic() - began
            except httpx.TransportError:
                pass
            time.sleep(0.2)
        raise TimeoutError("the cameras did not come online")

    def totals(self) -> Counter[str]:
        totals = Counter({"cpu": sum(self.process.cpu_times()[:2]), "time": time.monotonic()})
        for family in text_string_to_metric_families(self.web.get("/metrics").text):
            for sample in family.samples:
                totals[sample.name.removeprefix("barnface_") + sample.labels.get("le", "")] += (
                    sample.value
                )
        return totals

    def steady(self, seconds: float) -> str:
        before = self.totals()
        faces = []
        for _ in range(10):
            time.sleep(seconds / 10)
            faces += [each["faces"] or 0 for each in self.web.get("/api/cameras").json()]
        after = self.totals()
        after.subtract(before)
        frames, dropped = after["frames_total"], after["frames_dropped_total"]
        quick = [after[f"lag_seconds_bucket{bound}"] / frames for bound in (0.025, 0.1)]
        return (
            f"{frames / after['time']:.1f} frames/s, {sum(faces) / len(faces):.2f} faces each, "
            f"{after['cpu'] / after['time']:.2f} cores, "
            f"{dropped / (frames + dropped):.2%} dropped, "
            f"{quick[0]:.1%} within 25 ms and {quick[1]:.2%} within 100 ms, "
            f"{self.process.memory_info().rss / 1e6:.0f} MB, "
            f"{self.process.num_threads()} threads, {self.process.num_fds()} files"
        )


def interrupt(server: Server, freeze: bool) -> None:
    """For long enough that alerts are raised."""
    if freeze:
        server.process.send_signal(signal.SIGSTOP)
    else:
        server.kill()
    time.sleep(25)
    if freeze:
        server.process.send_signal(signal.SIGCONT)
    else:
        server.start()


@click.command()
@click.argument("videos", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--cameras", default=12, show_default=True)
@click.option("--seconds", default=60, show_default=True, help="Of each steady measurement.")
@click.option("--soak", default=0, help="Minutes of faults.")
def main(videos: tuple[Path, ...], cameras: int, seconds: int, soak: int) -> None:
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        clips = [camera_clip(video, folder / f"{index}.mp4") for index, video in enumerate(videos)]
        rtsp, broker = (
            stack.enter_context(RtspServer(folder, "secret")),
            stack.enter_context(MqttBroker(folder)),
        )
        settings = f'[server]\nport = {port}\n[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}\n'
        settings += "[alerts]\noffline_minutes = 0.2\n"
        for number, clip in zip(range(cameras), cycle(clips)):
            stack.enter_context(Publisher(clip, f"rtsp://{rtsp.address}/{number}"))
            source = json.dumps(f"rtsp://vet:secret@{rtsp.address}/{number}")
            settings += f'[[camera]]\nname = "{number}"\nsource = {source}\n'
        (folder / "barn.toml").write_text(settings)
        command = [sys.executable, "-m", "barnface", "monitor", folder / "barn.toml"]
        process = psutil.Popen(command, stderr=subprocess.DEVNULL)
        stack.callback(process.wait)
        stack.callback(process.terminate)

        probe = Probe(process, port)
        print(f"online after {probe.seconds_until_online():.1f} s")
        time.sleep(5)
        print(probe.steady(seconds), flush=True)
        began = time.monotonic()
        for server, freeze in cycle([(rtsp, False), (broker, False), (rtsp, True), (broker, True)]):
            if time.monotonic() - began >= 60 * soak:
                break
            interrupt(server, freeze)
            back = probe.seconds_until_online()
            time.sleep(5)
            fault = f"{server.command[0]} {'frozen' if freeze else 'killed'}, back in {back:.1f} s"
            minute = (time.monotonic() - began) / 60
            print(f"{minute:.0f} min, {fault}: {probe.steady(seconds)}", flush=True)


if __name__ == "__main__":
    main()
