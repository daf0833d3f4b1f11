"""Keeps a take's events, analog data and timecode in step with its resampled markers."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.extras import INTEGER, Extras, Value
from takewright.maths.interpolation import interpolate
from takewright.timecodes import timecode_after

_BASELINE = "FORCE_PLATFORM:ZERO"  # frame numbers, from 1


def resampled_extras(extras: Extras, span: slice, times: Array, old_rate: float, rate: float) -> Extras:
    """For the old frames in `span`, which are sampled anew at `times`, counted in old frames."""
    part, scale = extras.excerpt(span.start, span.stop), rate / old_rate
    part = replace(part, timecode=timecode_after(extras.timecode, span.start, old_rate, rate))
    if rate == old_rate:
        return part
    parameters = {key: value for key, value in part.parameters.items() if not key.startswith("TIMECODE:SUBFRAME")}
    if (baseline := parameters.get(_BASELINE)) and baseline.kind == INTEGER:
        numbers = np.frombuffer(baseline.data, "<u2")
        parameters[_BASELINE] = Value.of_words(np.where(numbers > 0, (numbers - 1.0) * scale + 1, 0))
    return replace(
        part,
        frames=len(times),
        events=tuple(replace(event, frame=event.frame * scale) for event in part.events),
        analog=None if extras.analog is None else _regrouped(extras.analog, span.start, len(times), scale),
        parameters=parameters,
        residuals=None,
        computed=extras.computed and extras.computed.at(times),
    )


def _regrouped(analog: Array, start: int, frames: int, scale: float) -> Array:
    """C3D wants a whole number of samples in a frame. If the analog rate gives none, it is raised until it does."""
    _, old_count, channels = analog.shape
    samples, exact = analog.reshape(-1, channels), old_count / scale
    count = int(np.ceil(exact - 1e-4))
    wanted = start * old_count + np.arange(frames * count) * (1 if abs(count - exact) < 1e-4 else exact / count)
    return interpolate(wanted, np.arange(len(samples)), samples.astype(np.float32)).reshape(frames, count, channels)
