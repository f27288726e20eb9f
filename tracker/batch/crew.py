"""Shares videos among workers, and replaces a worker that dies or hangs."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from queue import Empty, SimpleQueue
from typing import NamedTuple

from barnface.batch.messages import Failed, Fatal, Progress, Remote, Skipped, WorkerLost
from barnface.batch.plan import Plan, code_digest
from barnface.batch.results import Done
from barnface.batch.videos import Video
from barnface.cores import MAX_THREADS

_TRIES = 3  # at one place in a video: a worker also dies for reasons that are not the video's
_STINT = 0.5  # seconds between a worker's answers

Answer = Progress | Done | Skipped | Failed | Fatal


class Hiring(NamedTuple):
    """Where workers come from."""

    hire: Callable[[], Remote]
    places: int
    shared_cores: int  # that the workers divide; 0 where each has a core of its own


class Crew:
    """One thread minds each worker. A worker does nothing new unless it is asked."""

    def __init__(self, plan: Plan, videos: Iterable[Video], hiring: Hiring, timeout: float) -> None:
        self._plan, self._hire, self._timeout = plan, hiring.hire, timeout
        # The largest first, so that no long video is left to run alone at the end.
        self._waiting = deque(sorted(videos, key=lambda video: -video.size))
        self._unfinished = len(self._waiting)
        self.size = min(hiring.places, len(self._waiting))
        self._threads = min(max(1, hiring.shared_cores // max(1, self.size)), MAX_THREADS)
        self._answers: SimpleQueue[tuple[Video | None, Answer | str]] = SimpleQueue()
        self._workers: set[Remote] = set()
        self._hiring, self._closed = threading.Lock(), False

    def answers(self) -> Iterator[tuple[Video | None, Answer | str | None]]:
        """What the workers say until every video has ended. A string names a worker's back end."""
        for _ in range(self.size):
            threading.Thread(target=self._mind, daemon=True).start()
        while self._unfinished:
            try:
                video, answer = self._answers.get(timeout=_STINT)
            except Empty:
                yield None, None
                continue
            self._unfinished -= isinstance(answer, Done | Skipped | Failed)
            yield video, answer

    def close(self) -> None:
        """Workers are simply killed: a checkpoint makes that safe at any moment."""
        with self._hiring:
            self._closed = True
            for worker in self._workers:
                worker.kill()

    def _mind(self) -> None:
        try:
            worker = self._new_worker()
            while video := self._next_video():
                worker = self._see_through(video, worker)
            self._dismiss(worker)
        except Exception as error:  # unheard, it would leave the batch waiting for ever
            self._answers.put((None, Fatal(str(error))))

    def _next_video(self) -> Video | None:
        try:
            return self._waiting.popleft()
        except IndexError:
            return None

    def _see_through(self, video: Video, worker: Remote) -> Remote:
        """Until the video has ended one way or another. Returns the worker that is left."""
        tries, furthest = 0, 0
        while True:
            answer, saved, mishap = self._attempt(video, worker)
            if not mishap:
                self._answers.put((video, answer))
                return worker
            self._dismiss(worker)
            tries, furthest = (1 if saved > furthest else tries + 1), max(saved, furthest)
            if tries == _TRIES:
                self._answers.put((video, Failed(f"{mishap}, {_TRIES} times at one place")))
                return self._new_worker()
            worker = self._new_worker()

    def _attempt(self, video: Video, worker: Remote) -> tuple[Answer, int, str | None]:
        """The last answer, the frames that are safe, and what befell the worker, if anything."""
        last, idle = Progress(0, 0, 0, 0), 0.0
        try:
            # Idleness is counted, not timed, so that a laptop's sleep is no hang.
            while idle < self._timeout:
                answer = worker.call("advance", video, _STINT, timeout=self._timeout + _STINT)
                if not isinstance(answer, Progress):
                    return answer, last.saved_frames, None
                idle, last = (idle + _STINT if answer == last else 0), answer
                self._answers.put((video, answer))
        except TimeoutError:
            pass
        except WorkerLost as error:
            return last, last.saved_frames, f"its worker died ({error})"
        return last, last.saved_frames, f"it hung for {self._timeout:g} s"

    def _new_worker(self) -> Remote:
        for _ in range(_TRIES):
            with self._hiring:
                if self._closed:
                    raise WorkerLost("the batch has ended")
                worker = self._hire()
                self._workers.add(worker)
            try:
                # No time limit: a download, an engine's build or a busy cluster can take long.
                answer = worker.call("prepare", self._plan, self._threads, code_digest())
            except WorkerLost as error:
                self._dismiss(worker)
                cause = error
                continue
            if isinstance(answer, Fatal):
                raise WorkerLost(answer.reason)
            self._answers.put((None, answer))
            return worker
        raise WorkerLost(f"a worker cannot start ({cause})")

    def _dismiss(self, worker: Remote) -> None:
        with self._hiring:
            if not self._closed:
                self._workers.discard(worker)
                worker.kill()
