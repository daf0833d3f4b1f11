"""Between files and our own types. Units and axes are converted here, once."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from takewright.arrays import Array, take_rows
from takewright.formats.bvh import encode_bvh
from takewright.formats.files import write_whole
from takewright.formats.reading import read_and_warn
from takewright.formats.recording import Recording, unnamed
from takewright.formats.writing import encode_recording, written_suffix
from takewright.labelling.orientation import find_units, find_up, sample_frames
from takewright.motion import Motion
from takewright.runtime.threads import by_pieces, single_threaded_blas
from takewright.takes import METRES, Convention, LabelledTake, MarkerCloud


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


def encode_labelled(take: LabelledTake, path: str | Path = "take.c3d") -> bytes:
    """As `encode_markers`. Points with no label follow the markers, under names that start with *."""
    cloud, spare = take.cloud, take.unlabelled
    columns = np.flatnonzero(spare.any(0))
    names = [cloud.names[column].lstrip("*") if cloud.names else "" for column in columns]
    names = [
        name if name and names.count(name) == 1 and len(name.encode()) < 100 else f"{name[:25]}#{column}"
        for name, column in zip(names, columns, strict=True)
    ]

    def points(span: slice) -> Array:
        return take_rows(cloud.points[span], np.c_[take.columns[span], np.where(spare[span, columns], columns, -1)])

    return _encode(cloud, points, (*take.names, *(f"*{name}" for name in names)), Path(path))


def encode_markers(cloud: MarkerCloud, path: str | Path = "take.c3d") -> bytes:
    """A C3D or a TRC file, by the path's suffix, in the source's units and axes."""
    names = cloud.names or tuple(map(unnamed, range(cloud.points.shape[1])))
    return _encode(cloud, cloud.points.__getitem__, names, Path(path))


def _encode(cloud: MarkerCloud, points_in: Callable[[slice], Array], names: tuple[str, ...], path: Path) -> bytes:
    source, kind = cloud.convention, np.float32 if written_suffix(path) == ".c3d" else float  # as the file holds them
    (points,) = by_pieces(lambda span: [source.outward(points_in(span)).astype(kind)], len(cloud.points))
    recording = Recording(points, cloud.rate, names, source.units, source.first_frame, extras=cloud.extras)
    return encode_recording(recording, path)


def write_markers(path: str | Path, cloud: MarkerCloud) -> None:
    write_whole({Path(path): encode_markers(cloud, path)})


def write_labelled(path: str | Path, take: LabelledTake) -> None:
    write_whole({Path(path): encode_labelled(take, path)})


def write_bvh(path: str | Path, motion: Motion) -> None:
    write_whole({Path(path): encode_bvh(motion)})
