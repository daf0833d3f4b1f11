"""Finds the scene frame at which a take starts, by the timecode or the frame number that its file states."""

import re

import numpy as np

from takewright.errors import TakewrightError
from takewright.takes import MarkerCloud
from takewright.timecodes import parse_timecode

_PRECISION = 1 / 20  # of the time between samples, to which a key's frame must be exact


def hour_of(timecode: str) -> str:
    """The timecode at which its hour began."""
    return re.sub(r":\d\d:\d\d([:;]).*", r":00:00\g<1>00", timecode)


def start_frame(cloud: MarkerCloud, frame_rate: float, origin: str) -> float:
    """`origin` is the timecode of frame 0. Files seldom state the timecode's rate, so it is taken to be the scene's."""
    step = frame_rate / cloud.rate
    timecode = cloud.extras.timecode
    if timecode:
        start = _count_frames(timecode, frame_rate, step) - _count_frames(origin, frame_rate, step)
    else:
        start = (cloud.convention.first_frame - 1) * step
    if np.spacing(np.float32(abs(start))) > _PRECISION * step:  # Blender keeps a key's frame in 32 bits
        advice = f"set Frame 0 nearer to {timecode}" if timecode else "set Start instead"
        raise TakewrightError(f"the take would start at frame {start:,.0f}, too far out for exact keys: {advice}")
    return start


def _count_frames(timecode: str, frame_rate: float, step: float) -> float:
    """The scene's frames from midnight to the timecode, whose subframes are `step` frames each."""
    parsed = parse_timecode(timecode)
    if not parsed:
        raise TakewrightError(f"{timecode!r} is not a timecode such as 01:00:00:00")
    minutes, seconds, frames, subframes, is_drop_frame = parsed
    counted = round(frame_rate)
    if frames >= counted:
        raise TakewrightError(f"timecode {timecode} counts more than {counted} frames a second: set the scene's rate")
    if is_drop_frame:  # drop-frame timecode skips numbers at each minute but every tenth
        frames -= 2 * round(counted / 30) * (minutes - minutes // 10)
    return (60 * minutes + seconds) * counted + frames + subframes * step
