"""Moves a timecode on to a later sample. It reads HH:MM:SS:FF, with ; if drop-frame and .N for N samples after it."""

import re

_TIMECODE = re.compile(r"(\d+):(\d+):(\d+)([:;])(\d+)(?:\.(\d+))?")


def timecode_after(timecode: str, samples: int, rate: float, new_rate: float | None = None) -> str:
    """The timecode of the sample that comes `samples` later in a take of `rate` Hz; empty if there was none.

    Files seldom state how many frames a second their timecode counts, so whole seconds move it on, and the rest goes
    into the subframe, which is counted at `new_rate` if that is given. Drop-frame timecode is taken to be 29.97 Hz.
    """
    if not (found := _TIMECODE.fullmatch(timecode)):
        return ""
    hours, minutes, seconds, frames, subframes = (int(one or 0) for one in found.group(1, 2, 3, 5, 6))
    minutes, mark, samples = 60 * hours + minutes, found[4], samples + subframes
    if mark == ";":
        counted = 60 if frames >= 30 else 30
        per_frame = rate * 1.001 / counted
        whole = int(samples / per_frame + 1e-3)
        minutes, seconds, frames = _drop_frame_after(minutes, seconds * counted + frames, whole, counted)
        rest = max(samples - whole * per_frame, 0)
    else:
        whole, rest = divmod(samples, max(round(rate), 1))  # 119.88 Hz has 120 samples in a second of timecode
        minutes, seconds = divmod(60 * minutes + seconds + whole, 60)
    subframes = round(rest * (new_rate or rate) / rate)
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}:{seconds:02}{mark}{frames:02}" + f".{subframes}" * (
        subframes > 0
    )


def _drop_frame_after(minutes: int, number: int, frames: int, counted: int) -> tuple[int, int, int]:
    """`number` counts frames within the minute. Each minute but every tenth skips its first few numbers."""
    number += frames
    while number >= 60 * counted:
        minutes += 1
        number += counted // 15 * (minutes % 10 > 0) - 60 * counted
    return minutes, *divmod(number, counted)
