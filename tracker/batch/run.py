"""A whole batch: what is left to do, who does it, and the account of it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from time import monotonic
from typing import Protocol

from filelock import FileLock, Timeout

from barnface.batch import results
from barnface.batch.crew import Crew, Hiring
from barnface.batch.messages import Failed, Fatal, Progress, Skipped
from barnface.batch.plan import WORK, Plan
from barnface.batch.results import Done
from barnface.batch.summary import Outcomes, check_summary, write_summary
from barnface.batch.videos import Video, find_videos
from barnface.errors import BatchError, OutputError, SourceError

UNFINISHED = Failed("not finished: the batch is still running, or was stopped")
_SUMMARY_INTERVAL = 5.0  # seconds at the least


class Watcher(Protocol):
    def begun(self, videos: list[Video], done_before: int) -> None: ...

    def worker_ready(self, backend: str, workers: int) -> None: ...

    def progressed(self, video: Video, progress: Progress) -> None: ...

    def ended(self, video: Video, outcome: Done | Skipped | Failed) -> None: ...


class Batch:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.stopping = plan, False
        self._videos, self.left_out = find_videos(plan.folder, plan.out)
        if not self._videos:
            raise SourceError(f"{plan.folder} holds no videos")
        if plan.out.exists() and not plan.out.is_dir():
            raise OutputError(f"{plan.out} is a file: name a folder")
        check_summary(plan)
        self._not_video = 0
        self._outcomes: dict[Video, Done | Failed | None] = {}  # None: not known to be a video

    @property
    def outcomes(self) -> Outcomes:
        return {video: each for video, each in self._outcomes.items() if each is not None}

    @property
    def unfinished(self) -> int:
        """Files that may be videos, and have no outcome yet."""
        waiting = sum(each is None or each == UNFINISHED for each in self._outcomes.values())
        return waiting - self._not_video

    def stop(self) -> None:
        """Safe to call from a signal handler."""
        self.stopping = True

    def run(
        self, hiring: Callable[[], AbstractContextManager[Hiring]], timeout: float, watcher: Watcher
    ) -> None:
        with self._locked():
            waiting = self._take_stock()
            self._summarise()
            watcher.begun(waiting, sum(isinstance(each, Done) for each in self._outcomes.values()))
            for video, outcome in self.outcomes.items():
                if video.fault:
                    watcher.ended(video, outcome)
            if not waiting:
                return
            try:
                with hiring() as hired, closing(Crew(self.plan, waiting, hired, timeout)) as crew:
                    self._listen(crew, watcher)
            except BatchError:
                with suppress(OSError):  # on a full disk the last summary stands, and is true
                    self._summarise()
                raise
            self._summarise()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        work = self.plan.out / WORK
        work.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(work / "lock").acquire(timeout=1)
        except Timeout:
            raise OutputError(f"another batch is writing in {self.plan.out}") from None
        with held:
            for leftover in work.glob(".*.part"):
                leftover.unlink()
            yield

    def _take_stock(self) -> list[Video]:
        """The videos that are still to do."""
        waiting = []
        for video in self._videos:
            if video.fault and not video.certain:
                self._leave_out(video)
            elif video.fault:
                self._outcomes[video] = Failed(video.fault)
            elif done := results.finished(self.plan, video):
                self._outcomes[video] = done
            else:
                self._outcomes[video] = UNFINISHED if video.certain else None
                waiting.append(video)
        return waiting

    def _listen(self, crew: Crew, watcher: Watcher) -> None:
        due = monotonic() + _SUMMARY_INTERVAL
        for video, answer in crew.answers():
            if isinstance(answer, Fatal):
                raise BatchError(answer.reason)
            if isinstance(answer, str):
                watcher.worker_ready(answer, crew.size)
            elif video and isinstance(answer, Progress):
                self._outcomes[video] = UNFINISHED
                watcher.progressed(video, answer)
            elif video and isinstance(answer, Done | Skipped | Failed):
                if isinstance(answer, Skipped):
                    self._leave_out(video)
                else:
                    self._outcomes[video] = answer
                watcher.ended(video, answer)
            if self.stopping:
                return
            if (began := monotonic()) > due:
                with suppress(OSError):  # a spreadsheet may hold it open; the last one must succeed
                    self._summarise()
                due = monotonic() + max(_SUMMARY_INTERVAL, 100 * (monotonic() - began))

    def _leave_out(self, video: Video) -> None:
        self._outcomes[video], self._not_video = None, self._not_video + 1
        self.left_out[video.name.suffix.lower() or "with no extension"] += 1

    def _summarise(self) -> None:
        outcomes = self.outcomes
        write_summary(self.plan, outcomes)
        self._outcomes |= outcomes
