"""Marker data in. Units and axes are converted here, once; working them out runs the body network."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.formats.markers.reading import read_and_warn
from takewright.formats.recording import Recording
from takewright.labelling.orientation.pipeline import find_convention
from takewright.runtime.threads import by_pieces, single_threaded_blas
from takewright.takes import Convention, MarkerCloud


def read_markers(
    path: str | Path,
    *,
    rate: float | None = None,
    units: str | None = None,
    up: str | None = None,
    mirrored: bool | None = None,
) -> MarkerCloud:
    """Read a C3D, TRC, CSV, TSV, CSM or Visual3D file, into metres with Z up.

    Args:
        path: The file, which is never changed.
        rate: Frames a second, of a file that states none.
        units: Of the file's numbers: "mm", "cm", "dm", "m", "in" or "ft".
        up: The file's axis that points up: "X", "Y", "Z", "-X", "-Y" or "-Z".
        mirrored: Whether the file's axes are left-handed.

    Whichever of the last three is left out is worked out from the body, and any doubt is in the cloud's `findings`.
    So is data that is lost or in doubt, as in a file that is cut short, and that also raises a warning.
    """
    return _cloud_of(read_and_warn(path, rate), units, up, mirrored)


def cloud_from_points(
    points: Array,
    rate: float,
    names: Sequence[str] = (),
    *,
    units: str | None = None,
    up: str | None = None,
    mirrored: bool | None = None,
) -> MarkerCloud:
    """A cloud from an array (frames, columns, 3) with NaN where unseen, at `rate` frames a second.

    `names` has one for each column, if they have any. The other arguments are those of `read_markers`.
    """
    unchanged = MarkerCloud(np.asarray(points, float), rate, tuple(names))
    return _cloud_of(Recording(unchanged.points, rate, unchanged.names, None), units, up, mirrored)


@single_threaded_blas()
def _cloud_of(recording: Recording, units: str | None, up: str | None, mirrored: bool | None) -> MarkerCloud:
    units = units and units.lower()
    up = up and up.upper().lstrip("+")
    Convention(units or "m", up or "Z")  # refuses unknown ones before any work is done
    raw = MarkerCloud(recording.points, recording.rate, recording.names)
    convention, findings = find_convention(raw, recording.units, units, up, mirrored)
    convention = replace(convention, first_frame=recording.first_frame)
    findings = (*recording.findings, *findings)
    (points,) = by_pieces(lambda span: [convention.inward(raw.points[span])], len(raw.points))
    return MarkerCloud(points, raw.rate, raw.names, convention, recording.extras, findings, recording.shared)
