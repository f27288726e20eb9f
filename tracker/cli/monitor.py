"""`barnface monitor`."""

import gc
import logging
import socket
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from barnface.cli import common

if TYPE_CHECKING:
    from barnface.monitor.settings import Settings

_PACKAGES = ("fastapi", "httpx", "paho", "prometheus_client", "uvicorn")


@click.command()
@click.argument("settings_file", metavar="SETTINGS", type=common.PATH)
@click.option("--check", is_flag=True, help="Only check the settings file.")
def monitor(settings_file: Path, check: bool) -> None:
    """Watch cameras day and night, with a page and alerts.

    SETTINGS is a TOML file. The least that it needs:

    \b
        [[camera]]
        name = "Stall 1"
        source = "rtsp://admin:password@192.168.1.64/stream2"
    """
    from barnface.monitor.settings import load_settings

    settings = load_settings(settings_file)
    if check:
        common.say(f"The settings are sound. Cameras: {len(settings.camera)}")
        return
    if not all(map(find_spec, _PACKAGES)):
        raise click.ClickException(
            "the monitor needs more packages: install barnface with its [monitor] extra"
        )
    import cv2

    logging.getLogger("barnface").setLevel(logging.INFO)
    cv2.setNumThreads(1)  # each camera has a thread already
    host, port = settings.server.host, settings.server.port
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise click.ClickException(
            f"cannot listen on server.host and server.port: {error}"
        ) from None
    with listener:
        _serve(settings, listener)


def _serve(settings: "Settings", listener: socket.socket) -> None:
    import uvicorn

    from barnface.monitor.service import running
    from barnface.monitor.web import application

    model = common.load_model(settings.model, settings.backend, threads=1)
    options = uvicorn.Config(
        "",  # the application comes with the service
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    server, host = uvicorn.Server(options), settings.server.host
    shown = (
        socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    )
    gc.freeze()  # or each collection would hold up every camera to walk all the modules
    # Outermost, so that a second Ctrl-C cannot cut short the saving of the last measures.
    with (
        common.stopped_by_signals(lambda: setattr(server, "should_exit", True)),
        running(settings, model) as service,
    ):
        options.app = application(service)
        common.say(f"The page is at http://{shown}:{listener.getsockname()[1]}/")
        server.run([listener])
