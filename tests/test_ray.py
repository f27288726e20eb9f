"""Against a real Ray cluster of one machine, on loopback."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from helpers import barnface, need, reading, start_barnface, summary_of, wait_until
from servers import free_port


@pytest.fixture
def cluster():
    need(find_spec("ray"), "Ray is not installed")
    # A short path, since Ray's sockets lie under it.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:
        # Without this file Ray asks the clouds' metadata servers where it is, statistics or not.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        environment = os.environ | {
            "HOME": home,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray on loopback
        }
        port, log = free_port(), Path(home, "log")
        command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--head", "--block"]
        command += ["--node-ip-address=127.0.0.1", f"--port={port}", f"--temp-dir={home}"]
        command += ["--num-cpus=2", "--object-store-memory=80000000", "--include-dashboard=false"]
        with log.open("w") as output:
            head = psutil.Popen(
                [*command, "--disable-usage-stats"],
                stdout=output,
                stderr=subprocess.STDOUT,
                env=environment | {"PYTHONUNBUFFERED": "1"},
            )
        try:
            wait_until(lambda: "runtime started" in log.read_text())
            yield SimpleNamespace(address=f"127.0.0.1:{port}", head=head, environment=environment)
        finally:
            for process in [*head.children(recursive=True), head]:
                with suppress(psutil.Error):
                    process.kill()
            head.wait()


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(
    tmp_path, cluster, long_video, clip
):
    videos, out = tmp_path / "in", tmp_path / "out"
    videos.mkdir()
    os.link(long_video, videos / "long.ts")
    os.link(clip, videos / "short.mp4")
    (videos / "bad.mp4").write_text("?")
    options = ("--format", "csv", "--ray", cluster.address)
    process = start_barnface("batch", videos, "-o", out, *options, env=cluster.environment)
    try:
        wait_until(lambda: list(out.glob(".barnface/*/checkpoint")), 120)
        (worker,) = reading(cluster.head.children(recursive=True), videos / "long.ts")
        processes = cluster.head.children(recursive=True)
        listening = [
            each
            for owner in processes
            for each in owner.net_connections()
            if each.status == "LISTEN"
        ]
        assert {each.laddr.ip for each in listening} <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
        worker.kill()
        output = process.communicate(timeout=120)[0]
    finally:
        process.kill()
    assert (process.returncode, "Traceback" in output, "workers: 2" in output) == (1, False, True)
    assert [row["status"] for row in summary_of(out).values()] == ["failed", "done", "done"]
    assert (out / "long.ts.csv").read_bytes() == long_video.with_name("long.csv").read_bytes()
    barnface("track", clip, "-o", tmp_path / "t.csv", "--backend", "cpu")
    assert (out / "short.mp4.csv").read_bytes() == (tmp_path / "t.csv").read_bytes()


def test_a_wrong_address_is_an_error(tmp_path, clip):
    need(find_spec("ray"), "Ray is not installed")
    result = barnface("batch", clip.parent, "-o", tmp_path, "--ray", f"127.0.0.1:{free_port()}")
    assert (result.exit_code, "cannot join the Ray cluster" in result.stderr) == (1, True)
