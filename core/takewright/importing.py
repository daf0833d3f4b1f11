"""Marker data in. Units and the up axis are converted here, once; finding them runs the body network."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.formats.markers.reading import read_and_warn
from takewright.formats.recording import Recording
from takewright.labelling.orientation.conventions import find_units, find_up, sample_frames
from takewright.runtime.threads import single_threaded_blas
from takewright.takes import METRES, Convention, MarkerCloud


def read_markers(path: str | Path, *, units: str | None = None, up: str | None = None) -> MarkerCloud:
    """Read a C3D, TRC, Motive CSV, Vicon CSV or Qualisys TSV file.

    Its units ("mm", "m", ...) and up axis ("Z", "-Y", ...) are worked out unless given.
    """
    return _cloud_of(read_and_warn(path), units, up)


def cloud_from_points(
    points: Array, rate: float, names: Sequence[str] = (), *, units: str | None = None, up: str | None = None
) -> MarkerCloud:
    """From an array (frames, columns, 3) with NaN where unseen. Units and up axis are worked out unless given."""
    unchanged = MarkerCloud(np.asarray(points, float), rate, tuple(names))
    return _cloud_of(Recording(unchanged.points, rate, unchanged.names, None), units, up)


@single_threaded_blas()
def _cloud_of(recording: Recording, units: str | None, up: str | None) -> MarkerCloud:
    given = Convention(units.lower() if units else "m", up.upper().lstrip("+") if up else "Z")
    sample = sample_frames(recording.points)
    units = given.units if units else find_units(sample, recording.units)
    convention = Convention(units, given.up if up else find_up(sample * METRES[units]), recording.first_frame)
    points = convention.inward(recording.points)
    return MarkerCloud(points, recording.rate, recording.names, convention, recording.extras)
