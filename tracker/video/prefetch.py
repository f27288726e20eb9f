"""Runs a decoder on its own thread, a few frames ahead."""

import atexit
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from math import prod

from barnface.frame import Frame

_DEPTH, _LIVE_DEPTH = 12, 4  # frames
_HELD_PIXELS = 12_000_000  # and so fewer large ones


class Prefetcher:
    def __init__(self, frames: Generator[Frame, None, None], drop_oldest: bool) -> None:
        self.dropped = 0
        self._drop_oldest = drop_oldest
        self._ready: deque[Frame] = deque(maxlen=_LIVE_DEPTH if drop_oldest else _DEPTH)
        self._changed = threading.Condition()
        self._ended = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._fill, args=(frames,), daemon=True)
        self._thread.start()
        # A thread that is still inside FFmpeg when Python shuts down can crash the process.
        atexit.register(self.close)

    def __iter__(self) -> Iterator[Frame]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._ready or self._ended)
                if not self._ready:
                    break
                frame = self._ready.popleft()
                self._changed.notify()
            yield frame
        if self._error:
            raise self._error

    def close(self) -> None:
        atexit.unregister(self.close)
        self._end()
        if self._thread is not threading.current_thread():
            self._thread.join()

    def _fill(self, frames: Generator[Frame, None, None]) -> None:
        try:
            with closing(frames):
                for frame in frames:
                    with self._changed:
                        self._changed.wait_for(
                            lambda: self._drop_oldest or self._ended or not self._is_full()
                        )
                        if self._ended:
                            return
                        self.dropped += len(self._ready) == self._ready.maxlen
                        self._ready.append(frame)
                        self._changed.notify()
        except Exception as error:  # raised again for the consumer, after the frames before it
            self._error = error
        finally:
            self._end()

    def _is_full(self) -> bool:
        count = len(self._ready)
        return count == _DEPTH or (count > 0 and count * prod(self._ready[-1].size) > _HELD_PIXELS)

    def _end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()
