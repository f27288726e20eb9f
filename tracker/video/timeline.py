"""Times that always rise, from timestamps that may not, and the gaps among them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from barnface.video.decoder import Picture
from barnface.video.reader import Gap

_LEAST_PAUSE = 1.0  # seconds between two frames that count as a gap
_LEAST_MISSING = 0.5  # seconds at the end; containers' own figures are seldom exact
# A shorter loss counts too, but only amid a steady rate: a variable one has no missing frames.
_STEADY, _RAGGED = 3, 6  # even steps on both sides of a hole, and uneven ones within it
_LEAST_HOLE = 0.25  # seconds
_MOST_STRAYS = 3  # timestamps in a row
_MAX_GAPS = 10_000


@dataclass
class Timeline:
    """Where a video's frames have come to. A shallow copy keeps that moment."""

    usual_step: float  # seconds between frames
    index: int = -1
    time: float = 0.0
    origin: float | None = None  # the timestamp that stands for 0
    gaps: tuple[Gap, ...] = ()
    even_steps: int = _STEADY  # in a row
    last_steady: tuple[int, float] = (0, 0.0)  # the index and time of a frame after enough of them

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
        self._look_for_hole(self.time - before)

    def note_damage(self) -> None:
        self._note(Gap(self.time, self.time + self.usual_step, "damaged data"))

    def end(self, packets_end: float | None, missing: float) -> None:
        """The last packet's timestamp, and the seconds that the container promised beyond it."""
        end = self.time + self.usual_step
        if packets_end is not None and self.origin is not None:
            end = max(end, packets_end - self.origin)
        if self._is_damaged(self.time) or end - self.time > longest_step(self.usual_step):
            self._note(Gap(self.time, end, "no frames"))
        least = 0 if self._is_damaged(self.time) else _LEAST_MISSING
        if missing > least + 2 * self.usual_step:
            self._note(Gap(self.time, end + missing, "the file ends early"), rename=True)

    def _look_for_hole(self, step: float) -> None:
        usual = self.usual_step
        self.even_steps = self.even_steps + 1 if abs(step - usual) < usual / 4 else 0
        if self.even_steps < _STEADY:
            return
        (index, time), self.last_steady = self.last_steady, (self.index, self.time)
        steps = self.index - index
        lost = self.time - time - steps * usual
        near_damage = bool(self.gaps) and self.gaps[-1].end > time - 1
        least = usual / 2 if near_damage else max(_LEAST_HOLE, 2.5 * usual)
        if steps <= _RAGGED + _STEADY and lost > least:
            self._note(Gap(time, self.time - _STEADY * usual, "no frames"))

    def _is_damaged(self, time: float) -> bool:
        return bool(self.gaps) and self.gaps[-1].end > time

    def _note(self, gap: Gap, rename: bool = False) -> None:
        gaps = self.gaps
        if gaps and (gap.start - gaps[-1].end < 1 or len(gaps) >= _MAX_GAPS):
            gaps, last = gaps[:-1], gaps[-1]
            reason = gap.reason if rename else last.reason
            gap = Gap(min(last.start, gap.start), max(last.end, gap.end), reason)
        self.gaps = (*gaps, gap)


def without_stray_stamps(pictures: Iterable[Picture], usual_step: float) -> Iterator[Picture]:
    """A few timestamps out of line with their neighbours are put between those.

    Taken at their word, they would pass for a new clock, and shift every time after them.
    """
    held: deque[Picture] = deque()
    last, longest = None, longest_step(usual_step)
    for picture in pictures:
        held.append(picture)
        while held:
            steps = [(each.stamp or 0) - (last or 0) for each in held]
            sound = next((at for at, step in enumerate(steps) if 0 < step <= longest), None)
            if last is not None and held[0].stamp is not None:
                if sound is None and len(held) <= _MOST_STRAYS:
                    break
                if sound:
                    held[0] = held[0]._replace(stamp=last + steps[sound] / (sound + 1))
            last = held[0].stamp
            yield held.popleft()
    yield from held


def longest_step(usual_step: float) -> float:
    """The most seconds between two frames that are not a gap."""
    return max(_LEAST_PAUSE, 5 * usual_step)
