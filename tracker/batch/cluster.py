"""Workers on a Ray cluster. Its machines must share the videos' folder and the results'."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from barnface.batch.crew import Hiring
from barnface.batch.messages import WorkerLost
from barnface.batch.worker import Worker
from barnface.errors import BatchError

_WORKERS_TO_A_GPU = 8
_CONNECTING = 10  # seconds


@contextmanager
def cluster(address: str, gpu: bool) -> Iterator[Hiring]:
    if not find_spec("ray"):
        raise BatchError("--ray needs Ray: install barnface with its [ray] extra")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    try:
        # Ray itself would go on trying a wrong address for many minutes.
        if (place := urlsplit(address if "//" in address else f"//{address}")).port:
            socket.create_connection((place.hostname, place.port), _CONNECTING).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as error:  # Ray's errors share no narrower base
        raise BatchError(f"cannot join the Ray cluster at {address}: {error}") from error
    try:
        resources = ray.cluster_resources()
        places = int(resources.get("CPU", 0))
        if gpu:
            places = min(places, int(resources.get("GPU", 0) * _WORKERS_TO_A_GPU))
        if not places:
            raise BatchError(f"the Ray cluster at {address} has no {'GPU' if gpu else 'CPU'}")
        actor = ray.remote(num_cpus=1, num_gpus=gpu / _WORKERS_TO_A_GPU)(Worker)
        yield Hiring(partial(_RayWorker, actor), places, shared_cores=0)
    finally:
        ray.shutdown()


class _RayWorker:
    def __init__(self, actor: Any) -> None:
        self._actor = actor.remote()

    def call(self, method: str, *arguments: object, timeout: float | None = None) -> Any:
        import ray

        try:
            return ray.get(getattr(self._actor, method).remote(*arguments), timeout=timeout)
        except TimeoutError:
            raise
        except ray.exceptions.RayError as error:
            raise WorkerLost(
                f"{type(error).__name__}: {str(error).strip().splitlines()[-1]}"
            ) from None

    def kill(self) -> None:
        import ray

        ray.kill(self._actor)
