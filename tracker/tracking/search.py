"""When and where the finder runs.

Each level of the pyramid gets one window a turn, a few turns a second, so a frame of any size
costs about the same. Large heads, on the levels of one window, are found soonest.
"""

import numpy as np

from barnface.geometry import Array, inside, sizes
from barnface.model.windows import Window, pyramid
from barnface.tracking.scene import Scene

_ROUTINE, _URGENT = 0.4, 0.2  # seconds between one level's turns, and twice that where it has tiles
_LIVE, _LIVE_AND_CALM = 1.0, 3.0  # for the routine: while anything moves outside the tracks, or not
_LOOKING = 0.3  # seconds between scans for a face that is lost or in doubt
_KNOWN_SIZES = (20, 110)  # of the heads that a window finds well, in its own pixels


class _Level:
    def __init__(self, windows: tuple[Window, ...], last_turn: float, live: bool) -> None:
        self.windows, self.last_turn = windows, last_turn
        self._live, self.moved = live, np.zeros(len(windows), bool)
        self.boxes = np.array([window.box for window in windows])
        self.scanned = np.full(len(windows), last_turn)
        self.urgent = np.full(len(windows), live)

    def take_turn(self, time: float) -> list[Window]:
        routine = (_LIVE if self.moved.any() else _LIVE_AND_CALM) if self._live else _ROUTINE
        wait = (_URGENT if self.urgent.any() else routine) * min(len(self.windows), 2)
        if time - self.last_turn < wait - 1e-6:
            return []
        # Urgency multiplies the wait rather than overrides it, so that no window starves.
        index = ((time - self.scanned) * np.where(self.urgent, 8, 1)).argmax()
        self.last_turn = time
        return [self.scan(index, time)]

    def scan(self, index: np.intp, time: float) -> Window:
        self.scanned[index], self.urgent[index], self.moved[index] = time, False, False
        if len(self.windows) == 1:
            self.last_turn = time
        return self.windows[index]


class Search:
    def __init__(self, size: tuple[int, int], time: float, live: bool) -> None:
        """Where it is `live`, no whole search has gone before, so every window is urgent."""
        levels = pyramid(size)
        # Staggered, so that the levels do not all fall on one frame.
        self._levels = [
            _Level(level, time - _ROUTINE * index / len(levels), live)
            for index, level in enumerate(levels)
        ]
        self._wanted: list[Window] = []

    def due(self, time: float) -> list[Window]:
        wanted, self._wanted = self._wanted, []
        turns = [window for level in self._levels for window in level.take_turn(time)]
        return wanted + turns

    def notice_motion(self, scene: Scene) -> None:
        for level in self._levels:
            level.urgent |= [scene.stirs_in(box) for box in level.boxes]
            level.moved |= [scene.moves_in(box) for box in level.boxes]

    def look_for(self, box: Array, time: float) -> None:
        """Scan the window that would best show a head at `box`, unless that was just done."""
        level = min(
            self._levels,
            key=lambda each: abs(np.log(sizes(box).max() * each.windows[0].scale / 50)),
        )
        index = inside(box[None], level.boxes)[0].argmax()
        if time - level.scanned[index] >= _LOOKING:
            self._wanted.append(level.scan(index, time))


def would_show(window: Window, box: Array) -> bool:
    """Whether a head at `box` is whole in a window, and of a size that the finder knows."""
    size = sizes(box).max() * window.scale
    return (
        _KNOWN_SIZES[0] < size < _KNOWN_SIZES[1]
        and inside(box[None], window.box[None])[0, 0] > 0.99
    )
