"""What a text table's frame numbers and times say: its rate, its first frame, and whether rows are missing."""

import math
from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.formats.recording import RATE_TOLERANCE, rate_conflict
from takewright.formats.text.marker_rows import FrameRows
from takewright.storage import limits

_SLOWEST_CAMERA = 5  # Hz; times that give less are in another unit than seconds


def settle_rate(rows: FrameRows, stated: float, where: str, others: Sequence[float]) -> tuple[float, list[Finding]]:
    """The `stated` rate, unless the Time column gives another that the frame numbers or the `others` bear out."""
    frames, times = rows.frames, rows.times
    if frames is None or times is None or not _is_clock(frames) or not _is_clock(times):
        return stated, []
    duration = float(times[-1] - times[0])
    if duration <= 0 or _has_rate(times, stated):  # some writers leave every time at zero
        return stated, []
    claims = {where: stated, "its Time column": (len(times) - 1) / duration}
    candidates = list(others)
    steps = np.diff(frames)
    if steps[0] > 1 and (steps == steps[0]).all():  # only every so many rows were kept
        candidates.append(stated / float(steps[0]))
    for rate in candidates:
        if limits.is_rate(rate) and _has_rate(times, rate):
            return rate, [rate_conflict(claims, rate)]
    return stated, [rate_conflict(claims)]


def measure_rate(rows: FrameRows) -> float:
    """From the Time column of a file that states no rate. NaN if it has none that counts seconds."""
    times = rows.times
    if times is None or not _is_clock(times) or times[-1] <= times[0]:
        return math.nan
    rate = (len(times) - 1) / float(times[-1] - times[0])
    if rate < _SLOWEST_CAMERA:
        return math.nan
    uneven = np.flatnonzero(_find_uneven(times, rate))
    if len(uneven):
        row = uneven[np.abs(np.diff(times)[uneven] * rate - 1).argmax()] + 1
        raise TakewrightError(
            f"line {rows.line_numbers[row]}: the time {times[row]:g} follows {times[row - 1]:g}, "
            "so rows are missing, repeated or out of order"
        )
    # The times are rounded, so a round rate that explains them as well is the true one.
    is_exact = np.ptp(np.diff(times)) < 1e-9
    doubt = 1e-9 if is_exact else _last_digit(times, 7)
    for rounded in (round(rate, -1), round(rate), round(rate, 2)):
        if rounded and abs(times[-1] - times[0] - (len(times) - 1) / rounded) <= doubt:
            return float(rounded)
    return rate


def _last_digit(times: Array, most_decimals: int) -> float:
    """The step to which the times were rounded, or 0 if it is finer than `most_decimals`."""
    for decimals in range(most_decimals + 1):
        if np.allclose(times, times.round(decimals), rtol=0, atol=1e-9):
            return 10.0**-decimals
    return 0


def _has_rate(times: Array, rate: float) -> bool:
    """Whether `times` in seconds are those of frames at `rate`, apart from their rounding."""
    last_digit = _last_digit(times, 3)  # finer ones are within the tolerance
    duration = (len(times) - 1) / rate
    if abs(times[-1] - times[0] - duration) <= last_digit + RATE_TOLERANCE * duration:
        return True
    # Some writers round the step to a millisecond and add that up.
    return bool(np.allclose(np.diff(times), round(1 / rate, 3), rtol=0, atol=1e-6))


def find_first_frame(rows: FrameRows, rate: float) -> int:
    """Also checks that the rows follow one another, since a lost or repeated row would shift all later ones."""
    frames = rows.frames
    if frames is None:
        return 1
    numbered = (np.abs(frames) < 2**31) & (frames == np.rint(frames))
    if not numbered.all():
        line_number = rows.line_numbers[numbered.argmin()]
        raise TakewrightError(f"line {line_number}: it does not start with a whole frame number")
    jumps = np.flatnonzero(np.diff(frames) != 1)
    # A resampled take may keep its old frame numbers, and then its times show that no row is lost.
    if len(jumps) and (rows.times is None or _find_uneven(rows.times, rate).any()):
        row = jumps[0] + 1
        raise TakewrightError(
            f"line {rows.line_numbers[row]}: frame {frames[row]:.0f} follows frame {frames[row - 1]:.0f}, "
            "so rows are missing, repeated or out of order"
        )
    return int(frames[0])


def _find_uneven(times: Array, rate: float) -> Array:
    """Which steps between the times are nearer to no frame, or to two, than to one."""
    with np.errstate(all="ignore"):
        return ~(np.abs(np.diff(times) * rate - 1) < 0.5)


def _is_clock(values: Array) -> bool:
    return len(values) > 1 and bool((np.abs(values) < 1e12).all())
