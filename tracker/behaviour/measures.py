"""The measures and states of each track in each second. docs/behaviour.md defines them."""

import numpy as np
from scipy import ndimage

from barnface.behaviour.rhythm import Band, rhythm_of, windows
from barnface.behaviour.signals import Columns, View, zone_column
from barnface.behaviour.states import rate_during, state_of
from barnface.behaviour.ticks import RATE, Ticks, each_second
from barnface.geometry import Array

CONTEXT = 32  # seconds before and after one that can change its measures
SMALLEST_CHEWING_HEAD = 64  # pixels; on a smaller one compression can erase chewing
TINY_HEAD = 40  # pixels; on a smaller one compression can also fake it
LONGEST_STEP = 20  # seconds between frames, beyond which nothing is measured

_CHEWING, _WEAVING = Band(5, 0.7, 2.5, jerky=True), Band(10, 0.25, 1.5)
_CHEW_GAP, _MOTION_GAP = 1 / 7, 0.35  # the most seconds between frames
_CHEW, _WEAVE = 0.006, 0.1  # the least amplitudes, in head lengths
_NOD_SHARE, _FLICKER_SHARE = 0.25, 0.15  # of their amplitudes, in head lengths
_DROWNING = 0.012  # head lengths a tick: other motion of the muzzle, which would hide chewing
_STILL, _BUSY = 0.05, 0.4  # head lengths a second
_EAR_TURN, _EAR_TICKS = 25, 3  # degrees within so many ticks make a movement
_EAR_WINDOW, _LEAST_EAR_SECONDS = 30, 10  # seconds either way; of which so many must show an ear


def longest_gap(view: View) -> float:
    """Seconds without a face, after which its track has no rows until it is back."""
    return max(3.5, _reach(view))


def measure(signals: Columns, view: View) -> Columns:
    """For every second that the signals span, by track. Those near the ends lack context."""
    ticks = Ticks(signals, _reach(view), longest_gap(view))
    length, x, y = (ticks.of(signals[name]) for name in ("length", "x", "y"))
    quick = np.where(ticks.gap <= _MOTION_GAP, 1, np.nan)
    sideways, upright = (quick * np.diff(each, prepend=np.nan) / length for each in (x, y))
    ears = [ticks.angles(signals[f"{side}_ear"]) for side in ("left", "right")]
    left, right = (abs(np.angle(each, deg=True)) for each in ears)
    # Over three ticks, or the points' jitter would count as activity.
    speed = np.hypot(*(np.convolve(each, np.ones(3) / 3, "same") for each in (sideways, upright)))
    seconds = {
        "time": ticks.second,
        "track": ticks.track,
        "in_view": each_second(1.0 * ~np.isnan(x)),
        "head_x": each_second(x),
        "head_y": each_second(y),
        "head_length": each_second(length),
        **{
            name: each_second(ticks.of(signals[name]))
            for name in ("head_height", "head_pitch", "facing")
        },
        "activity": RATE * each_second(speed),
        "left_ear_angle": each_second(left),
        "right_ear_angle": each_second(right),
        "ear_asymmetry": each_second(abs(left - right)),
        "ear_moves_per_min": _ear_moves([each * quick for each in ears], ticks),
    }
    for name in map(zone_column, view.zones):
        inside = each_second(ticks.of(signals[name]))
        seconds[name] = state_of(inside > 0.9, inside >= 0.5, ~np.isnan(inside), shortest=3)
    height, activity = seconds["head_height"], seconds["activity"]
    seconds["head_down"] = state_of(
        height < view.head_down, height < view.head_down + 0.03, ~np.isnan(height), shortest=5
    )
    seconds["still"] = state_of(
        activity < _STILL, activity < 2 * _STILL, ~np.isnan(activity), shortest=10
    )
    fit = (_window_mean(ticks.gap, _CHEWING) <= _CHEW_GAP) & (seconds["head_length"] >= TINY_HEAD)
    # Only here would chewing surely show, so that finding none is an answer.
    plain = (seconds["head_length"] >= SMALLEST_CHEWING_HEAD) & (
        _window_mean(RATE * speed, _CHEWING) < _BUSY
    )
    muzzle = [ticks.steps(signals[name]) for name in ("along", "across")]
    light = ticks.steps(signals["light"])
    seconds["chewing"], seconds["chew_hz"] = _chewing(
        muzzle, [sideways, upright], light, fit, plain
    )
    seconds["weaving"], seconds["weave_hz"] = _weaving(sideways, upright, length)
    return {name: column[ticks.real] for name, column in seconds.items()}


def _reach(view: View) -> float:
    return max(0.5, 1.5 * min(view.step, LONGEST_STEP))


def _window_mean(ticks: Array, band: Band) -> Array:
    around = windows(ticks, band.seconds)
    return np.nansum(around, 1) / (~np.isnan(around)).sum(1).clip(1)


def _chewing(
    muzzle: list[Array], head: list[Array], light: Array, fit: Array, plain: Array
) -> tuple[Array, Array]:
    jaw = rhythm_of(muzzle, _CHEWING)
    weak = (jaw.purity > 0.3) & (jaw.amplitude > 0.6 * _CHEW) & (jaw.presence > 0.25)
    # A nod drags the muzzle over the background, and a flicker burns out its highlights. Each then
    # shows as a smaller motion of the muzzle, in step.
    for cause, share in ((head, _NOD_SHARE), ([light], _FLICKER_SHARE)):
        other = rhythm_of(cause, _CHEWING)
        in_step = abs(other.hz - jaw.hz) < 1 / _CHEWING.seconds
        weak &= ~(in_step & (share * other.amplitude > jaw.amplitude))
    # A slow rhythm has few cycles in a window, and aimless motion can fit those by chance.
    convincing = np.interp(jaw.hz, (0.8, 1.4), (0.76, 0.58))
    strong = weak & (jaw.purity > convincing) & (jaw.amplitude > _CHEW) & (jaw.coverage > 0.8)
    observed = fit & ~np.isnan(jaw.hz + each_second(muzzle[0], least=5))
    observed &= weak | (plain & (jaw.unexplained < _DROWNING))
    state = state_of(strong, weak, observed, shortest=4)
    state[(state == 0) & (~plain | (weak & (jaw.coverage <= 0.8)))] = np.nan
    return state, rate_during(state, jaw.hz, weak)


def _weaving(sideways: Array, upright: Array, length: Array) -> tuple[Array, Array]:
    sway = rhythm_of([sideways], _WEAVING)
    growth = np.diff(np.log(length), prepend=np.nan)
    travel, approach = (
        abs(_window_mean(each, _WEAVING)) * RATE * _WEAVING.seconds for each in (sideways, growth)
    )
    on_the_spot = (travel < 0.5 + 2.5 * sway.amplitude) & (approach < 0.35)
    level = _window_mean(sideways**2, _WEAVING) > _window_mean(upright**2, _WEAVING)
    weak = (sway.purity > 0.45) & (sway.amplitude > 0.4 * _WEAVE) & (sway.presence > 0.15)
    weak &= on_the_spot & level
    strong = weak & (sway.purity > 0.65) & (sway.amplitude > 0.8 * _WEAVE) & (sway.coverage > 0.8)
    observed = ~np.isnan(sway.hz + each_second(sideways, least=5))
    state = state_of(strong, weak, observed, shortest=8)
    return state, rate_during(state, sway.hz, weak)


def _ear_moves(ears: list[Array], ticks: Ticks) -> Array:
    """A flick out and back, or of both ears at once, is one movement."""
    turns = np.fmax(
        *(abs(np.angle(each * np.roll(each, _EAR_TICKS).conj(), deg=True)) for each in ears)
    )
    moving = ndimage.binary_closing(turns > _EAR_TURN, np.ones(_EAR_TICKS + 1))
    onsets, seen = moving & ~np.roll(moving, 1), ~np.isnan(turns)
    line = np.arange(len(ticks.real))
    first, last = (
        np.maximum(line - _EAR_WINDOW, ticks.bounds[0]),
        np.minimum(line + _EAR_WINDOW, ticks.bounds[1]),
    )
    totals = (np.r_[0, np.cumsum(each.reshape(-1, RATE).sum(1))] for each in (onsets, seen))
    count, watched = (each[last] - each[first] for each in totals)
    enough = (watched >= _LEAST_EAR_SECONDS * RATE) & ~np.isnan(each_second(turns))
    return 60 * RATE * count / np.where(enough, watched, np.nan)
