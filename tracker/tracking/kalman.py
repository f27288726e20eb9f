"""One Kalman filter for each face.

The state has a row for the position of each keypoint and of two corners of the box, then a row for
each one's velocity. Its two columns are x and y, which have the same noise and so share one
covariance. Most of the process noise is common to all rows, so a hidden point moves with its head.
"""

import math
from typing import NamedTuple

import numpy as np
from filterpy.kalman import KalmanFilter

from barnface.geometry import Array, sizes
from barnface.model.reading import Reading

# The network's spread is its whole error. Most of that is a bias that stays from frame to frame.
_NOISE_SHARE = 0.3
_BOX_SPREAD = 0.03  # in head sizes, as are the rest
_MOMENTUM = 0.4  # seconds in which an unobserved head loses most of its speed
_FIRST_SPEED = 0.5
# Densities of random acceleration, in head sizes squared a second cubed, for a head at rest.
_SHIFTING, _TURNING, _TWITCHING = 0.001, 0.002, 0.001
_AGILITY = 6.0  # a second: how much of its speed squared a moving head adds to those
_SHIFT_GATE, _POINT_GATE, _OUTLIER_GATE = 1.0, 2.0, 9.0  # in variances
_KICK = 0.3  # the share of a surprise that is put down to a change of speed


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
        self._observed = np.eye(count, 2 * count)
        self._filter.x = np.vstack([measured, np.zeros_like(measured)])
        self._filter.P[:count, :count] = np.diag(noise)
        speed = _FIRST_SPEED * sizes(reading.box).max()
        self._filter.P[count:, count:] = speed**2 * (1 + 0.05 * np.eye(count))
        self._last_residual = np.zeros_like(measured)
        self.step = Step(self._filter.x, self._filter.P, self._filter.F, self._filter.Q)

    def expected_box(self, time: float) -> Array:
        return positions(self._transition(time - self.time) @ self._filter.x)[1]

    def advance(self, time: float, reading: Reading | None) -> None:
        """Move on to a later `time`, in seconds; without a reading the filter coasts."""
        elapsed, self.time = time - self.time, time
        transition = self._transition(elapsed)
        process_noise = self._process_noise(elapsed)
        if reading is None:
            self._filter.predict(F=transition, Q=process_noise)
            self._last_residual[:] = 0
        else:
            measured, noise = _measurement(reading)
            innovation = measured - transition[: self._count] @ self._filter.x
            surprise, noise = self._explain(innovation, noise, elapsed)
            kick = _KICK / elapsed
            process_noise += _blocks([[1, kick], [kick, 1.5 * kick**2]], surprise)
            self._filter.predict(F=transition, Q=process_noise)
            self._filter.update(measured, R=np.diag(noise), H=self._observed)
        self.step = Step(self._filter.x, self._filter.P, transition, process_noise)

    def _transition(self, elapsed: float) -> Array:
        kept = math.exp(-elapsed / _MOMENTUM)
        return _blocks([[1, _MOMENTUM * (1 - kept)], [0, kept]], np.eye(self._count))

    def _process_noise(self, elapsed: float) -> Array:
        """Small for a head at rest, which steadies its points, and large for one that moves."""
        places, velocities = self._filter.x[: self._count], self._filter.x[self._count :]
        size = max(*(places[-1] - places[-2]), 1.0)
        shape = (places - places.mean(0)) / size
        turning = shape @ shape.T  # any turn or stretch about the middle of the head
        rest = size**2 * (_SHIFTING + _TURNING * turning + _TWITCHING * np.eye(self._count))
        speed_squared = np.square(velocities.mean(0)).sum()
        moving = _AGILITY * speed_squared * (1 + turning + 0.1 * np.eye(self._count))
        return _blocks([[elapsed**3 / 3, elapsed**2 / 2], [elapsed**2 / 2, elapsed]], rest + moving)

    def _explain(self, innovation: Array, noise: Array, elapsed: float) -> tuple[Array, Array]:
        """Sort (N, 2) surprises into real motion, as (N, N) process noise, and outliers, as noise.

        A jump of the whole head is believed at once. One point's jump, such as an ear's flick, is
        believed when the next frame repeats it, and until then is an outlier.
        """
        weight = 1 / noise
        clear = weight >= 0.1 * np.median(weight)
        shift = np.median(innovation[clear], axis=0)
        residual = innovation - shift
        shifted = max(0.0, shift @ shift / 2 - _SHIFT_GATE * clear.sum() / weight.sum())
        repeated = (residual * self._last_residual).sum(1) / 2
        moved = np.where(repeated > _POINT_GATE * noise, np.square(residual).sum(1) / 2, 0)
        self._last_residual = residual

        # What the head's shift leaves unexplained grows with its speed: it also turns.
        speed_squared = np.square(self._filter.x[self._count :].mean(0)).sum()
        allowed = _OUTLIER_GATE * (noise + moved) + 0.25 * (shifted + speed_squared * elapsed**2)
        excess = np.maximum(np.square(residual).sum(1) / 2 / allowed, 1)
        return shifted + np.diag(moved), noise * excess**2


def _measurement(reading: Reading) -> tuple[Array, Array]:
    """(N, 2) positions and their (N,) variances. A hidden point's position is only a guess."""
    box_spread = _BOX_SPREAD * sizes(reading.box).max()
    spread = np.append(reading.spread / np.maximum(reading.visible, 0.05), (box_spread, box_spread))
    return np.vstack([reading.points, reading.box.reshape(2, 2)]), (_NOISE_SHARE * spread) ** 2


def _blocks(factors: list[list[float]], block: Array) -> Array:
    """The Kronecker product, several times quicker than `np.kron` at this size."""
    product = np.array(factors)[:, None, :, None] * block[:, None, :]
    return product.reshape(2 * len(block), -1)
