"""One Kalman filter for each face.

The state has a row for the position of each keypoint and of two corners of the box, then a row for
each one's velocity. Its two columns are x and y, which have the same noise and so share one
covariance. Most of the process noise is common to all rows, so a hidden point moves with its head.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from filterpy.kalman import KalmanFilter

from barnface.geometry import Array, sizes
from barnface.model.reading import Reading

# The network's spread is its whole error. Most of that is a bias that stays from frame to frame.
_NOISE_SHARE = 0.4
_BOX_SPREAD = 0.03  # in head sizes, as are the rest
_MOMENTUM = 0.25  # seconds in which an unobserved head loses most of its speed
_FIRST_SPEED = 0.2
# Densities of random acceleration, in head sizes squared a second cubed, for a head at rest.
_SHIFTING, _TURNING, _TWITCHING = 1e-4, 5e-4, 1e-4
_STILL_SPEED = 0.04  # a second; noise alone makes a head seem to move this fast
_AGILITY = 15.0  # a second: how much of its speed squared a moving head adds to those
_SHIFT_GATE, _POINT_GATE, _OUTLIER_GATE = 1.0, 1.5, 9.0  # in variances
_HIDDEN = 0.3  # the visibility below which a point's own jumps are less and less believed
_KICK = 0.3  # the share of a surprise that is put down to a change of speed
_SHORTEST_STEP = 1 / 30  # seconds; frames stamped in bursts were not taken that close together
_MEAN = np.array([0.5, 0.5])  # of x and y


class Step(NamedTuple):
    """The filter after one frame, and how it got there from the frame before."""

    state: Array  # (2N, 2)
    covariance: Array  # (2N, 2N)
    transition: Array
    process_noise: Array


def positions(state: Array) -> tuple[Array, Array]:
    """A state's (K, 2) points and (4,) box."""
    count = len(state) // 2
    return state[: count - 2], state[count - 2 : count].ravel()


class FaceFilter:
    def __init__(self, reading: Reading, time: float) -> None:
        self.time = time
        measured, noise = _measurement(reading)
        count = self._count = len(measured)
        self._filter = KalmanFilter(dim_x=2 * count, dim_z=count)
        self._observed, self._identity = np.eye(count, 2 * count), np.eye(count)
        self._filter.x = np.vstack([measured, np.zeros_like(measured)])
        self._filter.P[:count, :count] = np.diag(noise)
        speed = _FIRST_SPEED * sizes(reading.box).max()
        self._filter.P[count:, count:] = speed**2 * (1 + 0.05 * np.eye(count))
        self._last_residual = np.zeros_like(measured)
        self.step = Step(self._filter.x, self._filter.P, self._filter.F, self._filter.Q)

    def expected_box(self, time: float) -> Array:
        box_rows = _transition(time - self.time, self._count)[self._count - 2 : self._count]
        return (box_rows @ self._filter.x).ravel()

    def advance(self, time: float, reading: Reading | None) -> None:
        """Move on to a later `time`, in seconds; without a reading the filter coasts."""
        elapsed, self.time = time - self.time, time
        transition = _transition(elapsed, self._count)
        acceleration, speed_squared = self._acceleration()
        process_noise = _blocks(
            [[elapsed**3 / 3, elapsed**2 / 2], [elapsed**2 / 2, elapsed]], acceleration
        )
        if reading is None:
            self._filter.predict(F=transition, Q=process_noise)
            self._last_residual[:] = 0
        else:
            measured, noise = _measurement(reading)
            innovation = measured - transition[: self._count] @ self._filter.x
            surprise, noise = self._explain(
                innovation, noise, reading.visible, speed_squared * elapsed**2
            )
            kick = _KICK / max(elapsed, _SHORTEST_STEP)
            process_noise += _blocks([[1, kick], [kick, 1.5 * kick**2]], surprise)
            self._filter.predict(F=transition, Q=process_noise)
            self._filter.update(measured, R=self._identity * noise, H=self._observed)
        self.step = Step(self._filter.x, self._filter.P, transition, process_noise)

    def _acceleration(self) -> tuple[Array, float]:
        """The (N, N) density of random acceleration, and the head's speed squared.

        It is small for a head at rest, which steadies its points, and large for one that moves.
        """
        rows = self._filter.x.reshape(2, self._count, 2)
        middle, velocity = rows.sum(1) / self._count
        size_squared = max(*(rows[0, -1] - rows[0, -2]).tolist(), 1.0) ** 2
        speed_squared = float(velocity @ velocity)
        moving = _AGILITY * max(0.0, speed_squared - _STILL_SPEED**2 * size_squared)
        shape = rows[0] - middle
        turning = shape @ shape.T * (_TURNING + moving / size_squared)  # or stretching
        twitching = self._identity * (_TWITCHING * size_squared + 0.1 * moving)
        return turning + twitching + (_SHIFTING * size_squared + moving), speed_squared

    def _explain(
        self, innovation: Array, noise: Array, visible: Array, travel_squared: float
    ) -> tuple[Array, Array]:
        """Sort (N, 2) surprises into real motion, as (N, N) process noise, and outliers, as noise.

        A jump of the whole head is believed at once. One point's jump, such as an ear's flick, is
        believed when the next frame repeats it, and until then is an outlier.
        """
        clear = innovation[noise <= 10 * _median(noise)]
        shift = _median(clear)
        shifted = max(0.0, shift @ shift / 2 - _SHIFT_GATE * len(clear) / (1 / noise).sum())
        residual = innovation - shift
        squared, repeated = (residual * residual) @ _MEAN, (residual * self._last_residual) @ _MEAN
        self._last_residual = residual
        moved = squared * (repeated > _POINT_GATE * noise)
        moved[:-2] *= np.minimum(visible / _HIDDEN, 1) ** 2

        # What the head's shift leaves unexplained grows with its speed: it also turns.
        allowed = _OUTLIER_GATE * (noise + moved) + 0.25 * (shifted + travel_squared)
        return shifted + self._identity * moved, noise * np.maximum(squared / allowed, 1) ** 2


def _measurement(reading: Reading) -> tuple[Array, Array]:
    """(N, 2) positions and their (N,) variances. A hidden point's position is only a guess."""
    corners = reading.box.reshape(2, 2)
    box_spread = [_BOX_SPREAD * max((corners[1] - corners[0]).tolist())] * 2
    spread = np.concatenate([reading.spread / np.maximum(reading.visible, 0.05), box_spread])
    return np.concatenate([reading.points, corners]), (_NOISE_SHARE * spread) ** 2


@lru_cache(maxsize=64)
def _transition(elapsed: float, count: int) -> Array:
    kept = math.exp(-elapsed / _MOMENTUM)
    return _blocks([[1, _MOMENTUM * (1 - kept)], [0, kept]], np.eye(count))


def _median(values: Array) -> Array:
    """Along the first axis, several times quicker than `np.median` at this size."""
    ordered = np.sort(values, 0)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _blocks(factors: list[list[float]], block: Array) -> Array:
    """The Kronecker product, several times quicker than `np.kron` at this size."""
    product = np.array(factors)[:, None, :, None] * block[:, None, :]
    return product.reshape(2 * len(block), -1)
