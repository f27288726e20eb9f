"""A process's side of a batch: one model, and one video at a time."""

import errno
import platform
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import cv2

from barnface.batch.messages import Failed, Fatal, Progress, Skipped
from barnface.batch.plan import WORK, Plan, code_digest, model_digest
from barnface.batch.results import Done
from barnface.batch.task import Task
from barnface.batch.videos import Video
from barnface.errors import BarnfaceError
from barnface.geometry import Array
from barnface.model.backend import Backend
from barnface.model.model import Model

_NO_MORE_WRITING = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


class Worker:
    """Its methods answer with values and never raise, since they are called from afar."""

    def __init__(self) -> None:
        self._runner = ThreadPoolExecutor(1, "barnface-task")
        self._current: tuple[Task, Future[Done | None]] | None = None

    def prepare(self, plan: Plan, threads: int, code: str) -> str | Fatal:
        """Load the model, and say which back end runs it."""
        self._plan, self._threads = plan, threads
        cv2.setNumThreads(1)
        try:
            if not (plan.folder.is_dir() and (plan.out / WORK).is_dir()):
                return Fatal(
                    f"{platform.node()} must see {plan.folder} and {plan.out} at those paths"
                )
            if (code_digest(), model_digest(plan.model)) != (code, plan.model_digest):
                return Fatal(f"{platform.node()} has another version of barnface or of the model")
            self._model = Model.load(plan.model, plan.backend, threads)
        except (BarnfaceError, OSError) as error:
            return Fatal(str(error))
        backend = self._model.backend = self._counted = _Counted(self._model.backend)
        return f"Model {self._model.spec.name}, backend {backend.name} ({backend.device})"

    def advance(self, video: Video, seconds: float) -> Progress | Done | Skipped | Failed | Fatal:
        """Start this video or go on with it, and answer when it ends or after `seconds`."""
        if not self._current:
            task = Task(self._plan, video, self._model, self._threads)
            self._current = task, self._runner.submit(task.run)
        task, running = self._current
        if not wait([running], seconds).done:
            activity = task.activity + self._counted.calls
            return Progress(task.resumed_byte, task.byte, task.saved_frames, activity)
        self._current = None
        if running.exception() and not self._plan.folder.is_dir():
            return Fatal(f"{self._plan.folder} is gone: is its disk still there?")
        try:
            return running.result() or Skipped()
        except BarnfaceError as error:
            return Failed(str(error))
        except OSError as error:
            if error.errno in _NO_MORE_WRITING:
                return Fatal(f"cannot write in {self._plan.out}: {error.strerror}")
            return Failed(str(error))
        except Exception as error:  # whatever one file provokes must not stop the others
            return Failed(f"unexpected {type(error).__name__}: {error}")


class _Counted:
    """One search of a large frame can take minutes, and must not be taken for a hang."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self.name, self.device, self.calls = backend, backend.name, backend.device, 0

    def run_finder(self, window: Array) -> Any:
        self.calls += 1
        return self._backend.run_finder(window)

    def run_faces(self, crops: Array) -> Any:
        self.calls += 1
        return self._backend.run_faces(crops)
