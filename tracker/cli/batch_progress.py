"""What `barnface batch` shows as it goes: a bar on a terminal, and lines that suit a log."""

import sys
from time import monotonic

from tqdm import tqdm

from barnface.batch.messages import Failed, Progress, Skipped
from barnface.batch.results import Done
from barnface.batch.videos import Video

_LOG_INTERVAL = 60.0  # seconds


class BatchProgress:
    """Work is measured in bytes of video, which are known without opening a file."""

    def __init__(self) -> None:
        self._bar = tqdm(
            total=1,
            miniters=0,
            disable=None,
            leave=False,
            dynamic_ncols=True,
            bar_format="{bar} {desc}",
        )
        self._reached: dict[Video, int] = {}
        self._total = self._passed = self._worked = (
            0  # a checkpoint or a failure passes without work
        )
        self._videos = self._ended = 0
        self._began = self._logged = 0.0

    def begun(self, videos: list[Video], done_before: int) -> None:
        self._videos, self._total = len(videos), sum(video.size for video in videos)
        before = f", done before: {done_before}" if done_before else ""
        self._say(f"Files to do: {len(videos)} ({tqdm.format_sizeof(self._total, 'B')}){before}")

    def worker_ready(self, backend: str, workers: int) -> None:
        if not self._began:
            self._began = self._logged = monotonic()
            self._say(f"{backend}, workers: {workers}")

    def progressed(self, video: Video, progress: Progress) -> None:
        if progress.resumed_byte and not self._reached.get(video):
            self._say(f"{video.name}: resumed at {progress.resumed_byte / video.size:.0%}")
            self._reach(video, progress.resumed_byte, worked=False)
        self._reach(video, progress.byte, worked=True)
        if self._bar.disable and monotonic() - self._logged > _LOG_INTERVAL:
            self._say(self._standing())

    def ended(self, video: Video, outcome: Done | Skipped | Failed) -> None:
        self._ended += not video.fault
        self._reach(video, video.size, worked=isinstance(outcome, Done))
        del self._reached[video]
        if isinstance(outcome, Failed):
            self._say(f"{video.name}: failed: {outcome.reason}")
        elif isinstance(outcome, Done):
            gaps = f", gaps: {outcome.gaps} ({outcome.gap_seconds:.1f} s)" if outcome.gaps else ""
            warnings = "".join(f", but {each}" for each in outcome.warnings)
            self._say(f"{video.name}: {outcome.frames} frames{gaps}{warnings} [{self._standing()}]")

    def close(self) -> None:
        self._bar.close()

    def _reach(self, video: Video, byte: int, worked: bool) -> None:
        gained = max(0, min(byte, video.size) - self._reached.setdefault(video, 0))
        self._reached[video] += gained
        self._passed, self._worked = self._passed + gained, self._worked + gained * worked
        self._bar.set_description_str(self._standing(), refresh=False)
        self._bar.update(gained / (self._total or 1) * 0.999)

    def _standing(self) -> str:
        share, left = self._passed / (self._total or 1), "?"
        if self._worked:
            pace = (monotonic() - self._began) / self._worked
            left = tqdm.format_interval(pace * (self._total - self._passed))
        return f"{self._ended} of {self._videos}, {share:.0%}, {left} left"

    def _say(self, line: str) -> None:
        self._logged = monotonic()
        tqdm.write(line, file=sys.stderr)
