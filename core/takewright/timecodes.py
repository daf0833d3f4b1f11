"""Reads a timecode, and moves it on to a later sample.

It is written HH:MM:SS:FF, with ; before the frames if it is drop-frame, and .N for N samples after it.
"""

import re
from typing import NamedTuple

_TIMECODE = re.compile(r"(\d+):(\d+):(\d+)([:;])(\d+)(?:\.(\d+))?")
# The frames in a second of timecode, by a word in the standard's name. "NTSC Film" counts 24, so film comes first.
STANDARDS = {"FILM": 24, "PAL": 25, "NTSC": 30, "ATSC": 30}


class Timecode(NamedTuple):
    minutes: int  # since midnight
    seconds: int
    frames: int
    subframes: int
    is_drop_frame: bool


def parse_timecode(text: str) -> Timecode | None:
    found = _TIMECODE.fullmatch(text.strip())
    if not found:
        return None
    hours, minutes, seconds, frames, subframes = (int(one or 0) for one in found.group(1, 2, 3, 5, 6))
    return Timecode(60 * hours + minutes, seconds, frames, subframes, is_drop_frame=found[4] == ";")


def timecode_after(
    timecode: str, samples: int, rate: float, new_rate: float | None = None, counted: int | None = None
) -> str:
    """The timecode of the sample that comes `samples` later in a take of `rate` Hz; empty if there was none.

    Args:
        new_rate: The rate at which the new subframe is counted, if the take is resampled.
        counted: The frames in a second of timecode. Many files do not state that. Whole seconds then move the timecode
            on and the rest goes into the subframe, except that drop-frame timecode is taken to be 29.97 or 59.94 Hz.
    """
    parsed = parse_timecode(timecode)
    if not parsed:
        return ""
    minutes, seconds, frames, subframes, is_drop_frame = parsed
    samples += subframes
    if is_drop_frame:
        counted = 60 if frames >= 30 else 30
    # At 119.88 Hz a second of timecode has 120 samples.
    in_a_second = rate * 1.001 if is_drop_frame else max(round(rate), 1)
    if counted and frames < counted:
        in_a_frame = in_a_second / counted
        whole = int(samples / in_a_frame + 1e-3)
        rest = max(samples - whole * in_a_frame, 0)
        minutes, number = _carry_minutes(minutes, seconds * counted + frames + whole, counted, is_drop_frame)
        seconds, frames = divmod(number, counted)
    else:
        whole, rest = divmod(samples, round(in_a_second) or 1)
        minutes, seconds = divmod(60 * minutes + seconds + whole, 60)
    subframes = round(rest * (new_rate or rate) / rate)
    return format_timecode(minutes // 60 % 24, minutes % 60, seconds, frames, subframes, is_drop_frame)


def format_timecode(hours: int, minutes: int, seconds: int, frames: int, subframes: int, is_drop_frame: bool) -> str:
    mark = ";" if is_drop_frame else ":"
    text = f"{hours:02}:{minutes:02}:{seconds:02}{mark}{frames:02}"
    return f"{text}.{subframes}" if subframes else text


def _carry_minutes(minutes: int, number: int, counted: int, is_drop_frame: bool) -> tuple[int, int]:
    """`number` counts frames within the minute. With drop-frame, each minute but every tenth skips its first few."""
    while number >= 60 * counted:
        minutes += 1
        number -= 60 * counted
        if is_drop_frame and minutes % 10:
            number += counted // 15
    return minutes, number
