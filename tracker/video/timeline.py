"""Times that always rise, from timestamps that may not, and the gaps among them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from barnface.video.decoder import Picture
from barnface.video.reader import Gap

_LEAST_PAUSE = 1.0  # seconds between two frames that count as a gap
_LEAST_MISSING = 0.5  # seconds at either end; containers' own figures are seldom exact
_MAX_GAPS = 10_000


@dataclass
class Timeline:
    """Where a video's frames have come to. A shallow copy keeps that moment."""

    usual_step: float  # seconds between frames
    index: int = -1
    time: float = 0.0
    origin: float | None = None  # the timestamp that stands for 0
    gaps: tuple[Gap, ...] = ()

    def begin(self, stamp: float | None, promised: float | None) -> None:
        """The first frame. `promised` is the timestamp of the stream's first packet."""
        self.index, self.origin = 0, stamp
        if stamp is not None and promised is not None and stamp - promised > 3 * self.usual_step:
            self.gaps = (Gap(promised - stamp, 0.0, "the start cannot be decoded"),)

    def advance(self, stamp: float | None) -> None:
        before = self.time
        self.index += 1
        if stamp is not None and self.origin is not None and stamp - self.origin > before + 1e-5:
            self.time = stamp - self.origin
        else:
            self.time += self.usual_step
            # The first timestamp, or a clock that restarts, as in recordings that were joined.
            if stamp is not None and (self.origin is None or stamp - self.origin < before - 1):
                self.origin = stamp - self.time
        if self._is_damaged(before) or self.time - before > longest_step(self.usual_step):
            self._note(Gap(before, self.time, "no frames"))

    def note_damage(self) -> None:
        self._note(Gap(self.time, self.time + self.usual_step, "damaged data"))

    def end(self, packets_end: float | None, missing: float) -> None:
        """The last packet's timestamp, and the seconds that the container promised beyond it."""
        end = self.time + self.usual_step
        if packets_end is not None and self.origin is not None:
            end = max(end, packets_end - self.origin)
        if self._is_damaged(self.time) or end - self.time > longest_step(self.usual_step):
            self._note(Gap(self.time, end, "no frames"))
        if missing > _LEAST_MISSING + 2 * self.usual_step:
            self._note(Gap(self.time, end + missing, "the file ends early"), rename=True)

    def _is_damaged(self, time: float) -> bool:
        return bool(self.gaps) and self.gaps[-1].end > time

    def _note(self, gap: Gap, rename: bool = False) -> None:
        gaps = self.gaps
        if gaps and (gap.start - gaps[-1].end < 1 or len(gaps) >= _MAX_GAPS):
            gaps, gap = (
                gaps[:-1],
                replace(gap if rename else gaps[-1], start=gaps[-1].start, end=gap.end),
            )
        self.gaps = (*gaps, gap)


def without_stray_stamps(pictures: Iterable[Picture], usual_step: float) -> Iterator[Picture]:
    """A lone timestamp far from both of its neighbours is damage, and would shift all after it."""
    last, held, pause = None, None, longest_step(usual_step)
    for picture in pictures:
        if held:
            stray = last is not None and 0 < (picture.stamp or 0) - last <= pause
            yield held._replace(stamp=None) if stray else held
            last, held = last if stray else held.stamp, None
        if last is not None and picture.stamp is not None and abs(picture.stamp - last) > pause:
            held = picture
        else:
            last = picture.stamp
            yield picture
    if held:
        yield held


def longest_step(usual_step: float) -> float:
    """The most seconds between two frames that are not a gap."""
    return max(_LEAST_PAUSE, 5 * usual_step)
