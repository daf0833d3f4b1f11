"""Markers and motion out, in the units and axes that the source had."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from takewright.arrays import Array, take_rows
from takewright.formats.bvh.writer import encode_bvh
from takewright.formats.markers.writing import encode_recording, written_suffix
from takewright.formats.recording import Recording, unnamed
from takewright.motion import Motion
from takewright.runtime.threads import by_pieces
from takewright.storage.files import write_whole
from takewright.takes import LabelledTake, MarkerCloud
from takewright.tracks import Labelled, MarkerTracks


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


def write_markers(path: str | Path, cloud: MarkerCloud | MarkerTracks) -> None:
    write_whole({Path(path): encode_markers(cloud.to_cloud() if isinstance(cloud, MarkerTracks) else cloud, path)})


def write_labelled(path: str | Path, take: Labelled) -> None:
    if isinstance(take, MarkerTracks):
        write_markers(path, take)
    else:
        write_whole({Path(path): encode_labelled(take, path)})


def write_bvh(path: str | Path, motion: Motion) -> None:
    write_whole({Path(path): encode_bvh(motion)})
