"""Opens a marker file of any format that we read, and says what it holds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.errors import TakewrightError
from takewright.formats.c3d.parameters import Parameters, Processor
from takewright.formats.c3d.reader import read_c3d
from takewright.formats.recording import Recording, no_frames, warn_of_damage
from takewright.formats.text.csm import read_csm
from takewright.formats.text.exports import read_export
from takewright.formats.text.trc import read_trc
from takewright.names import split_name
from takewright.storage import limits
from takewright.storage.files import check_readable, naming_faults

READERS = {
    ".c3d": read_c3d,
    ".trc": read_trc,
    ".csv": read_export,
    ".tsv": read_export,
    ".csm": read_csm,
    ".v3d": read_export,
}
_IF_NAMED = {".txt": read_export}  # in a folder of takes, such a file is more likely someone's notes

_MOST_LISTED = 100


def read_recording(path: str | Path, rate: float | None = None) -> Recording:
    """The format goes by the suffix. Every fault is a one-line TakewrightError that names the file.

    `rate` is the frames a second of a file that states none.
    """
    if rate is not None:
        limits.check_rate(rate)
    readers = READERS | _IF_NAMED
    with naming_faults(path):
        check_readable(Path(path), is_streamed=True)
        suffix = Path(path).suffix
        if suffix.lower() not in readers:
            raise TakewrightError(f"unknown file type {suffix!r}: choose from {', '.join(readers)}")
        recording = readers[suffix.lower()](Path(path))
        if not len(recording.points):
            raise no_frames(0)
        if np.isnan(recording.points[..., 0]).all():
            raise TakewrightError("it holds no points: no marker is seen in any frame")
        if math.isnan(recording.rate):
            if rate is None:
                raise TakewrightError("it states no frame rate and has no times in seconds: give the rate (--rate)")
            recording = replace(recording, rate=rate)
        limits.check_rate(recording.rate)
        return recording


def read_and_warn(path: str | Path, rate: float | None = None) -> Recording:
    """As `read_recording`, with a warning for each of its findings."""
    recording = read_recording(path, rate)
    warn_of_damage(path, recording.findings)
    return recording


def summarise(recording: Recording) -> Iterator[tuple[str, str]]:
    """Topics, each with a line of text."""
    points = recording.points
    extras = recording.extras
    first = recording.first_frame
    frames = len(points)
    yield "Frames", f"{frames:,}, numbered {first} to {first + frames - 1}"
    for finding in recording.findings:
        yield "Damage", finding.text
    yield "Rate", f"{recording.rate:g} Hz, {frames / recording.rate:.2f} s"
    if extras.timecode:
        yield "Timecode", extras.timecode
    yield "Units", recording.units or "not stated"
    extents = zip("XYZ", np.nanmin(points, axis=(0, 1)), np.nanmax(points, axis=(0, 1)), strict=True)
    yield "Extent", ", ".join(f"{axis} {low:.6g} to {high:.6g}" for axis, low, high in extents)
    seen = np.isfinite(points[..., 0])
    counts = seen.sum(1)
    names = recording.file_names
    yield "Seen", f"{counts.mean() / len(names):.1%} of the samples; {counts.min()} to {counts.max()} points in a frame"
    yield "Markers", _listed(names)
    subjects = list(dict.fromkeys(split_name(name)[0] for name in names if ":" in name))
    if subjects:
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
    shown = names if len(names) <= _MOST_LISTED else [*names[:_MOST_LISTED], "..."]
    return f"{len(names)}: {', '.join(shown)}"
