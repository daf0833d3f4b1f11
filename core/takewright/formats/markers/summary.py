"""What a recording holds, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from takewright.formats.c3d.numbers import Processor
from takewright.formats.c3d.parameters import Parameters
from takewright.formats.recording import Recording
from takewright.names import split_name

_MOST_LISTED = 100


def summary(recording: Recording) -> Iterator[tuple[str, str]]:
    """Topics, each with a line of text."""
    points, extras, first = recording.points, recording.extras, recording.first_frame
    frames, seen = len(points), np.isfinite(points[..., 0])
    yield "Frames", f"{frames:,}, numbered {first} to {first + frames - 1}"
    for finding in recording.findings:
        yield "Damage", finding.text
    yield "Rate", f"{recording.rate:g} Hz, {frames / recording.rate:.2f} s"
    if extras.timecode:
        yield "Timecode", extras.timecode
    yield "Units", recording.units or "not stated"
    lows, highs = np.nanmin(points, axis=(0, 1)), np.nanmax(points, axis=(0, 1))
    yield "Extent", ", ".join(f"{axis} {lows[index]:.6g} to {highs[index]:.6g}" for index, axis in enumerate("XYZ"))
    yield "Seen", f"{seen.mean():.1%} of the samples; {seen.sum(1).min()} to {seen.sum(1).max()} points in a frame"
    yield "Markers", _listed(recording.names)
    if subjects := list(dict.fromkeys(split_name(name)[0] for name in recording.names if ":" in name)):
        yield "Subjects", _listed(subjects)
    if recording.left_out:
        yield "Computed", _listed(recording.left_out)
    in_a_frame, channels = extras.analog_shape
    if channels:
        platforms = Parameters(Processor.INTEL, extras.parameters).number("FORCE_PLATFORM:USED")
        yield "Analog", f"{channels} channels at {recording.rate * in_a_frame:g} Hz; force platforms: {platforms:g}"
    for event in sorted(extras.events, key=lambda event: event.frame):
        name = " ".join(filter(None, (event.subject, event.context, event.label)))
        yield "Event", f"{name} at frame {first + event.frame:z.1f}"


def _listed(names: Sequence[str]) -> str:
    return f"{len(names)}: {', '.join(names[:_MOST_LISTED])}" + ", ..." * (len(names) > _MOST_LISTED)
