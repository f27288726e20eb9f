"""Workers on this machine. A new process imports this first, so it must import little."""

import multiprocessing
import os
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from barnface.batch.messages import WorkerLost


class LocalWorker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit threads and the lock
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        with theirs:
            self._process.start()

    def call(self, method: str, *arguments: object, timeout: float | None = None) -> Any:
        try:
            self._pipe.send((method, arguments))
            if self._pipe.poll(timeout):
                return self._pipe.recv()
        except (EOFError, OSError):
            self._process.join(5)
            code = self._process.exitcode or 0
            raise WorkerLost(
                signal.strsignal(-code) if code < 0 else f"exit status {code}"
            ) from None
        raise TimeoutError

    def kill(self) -> None:
        self._process.kill()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us too, but is for the batch
    from barnface.batch.worker import Worker

    worker = Worker()
    with suppress(EOFError, OSError):
        while True:
            method, arguments = pipe.recv()
            pipe.send(getattr(worker, method)(*arguments))
    os._exit(0)  # the batch is gone: do not wait for the video in hand
