"""Markers and motion out. Markers keep the frames, rate, units and axes of their source unless others are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from takewright.arrays import Array, as_items, take_rows
from takewright.errors import TakewrightError
from takewright.extras import MEASURED, Extras, Residuals
from takewright.formats.bvh.writer import encode_bvh
from takewright.formats.markers.relabelling import Relabelling
from takewright.formats.markers.writing import encode_recording, transform_extras
from takewright.formats.recording import Recording, unnamed
from takewright.maths.euler import ORDERS
from takewright.motion import Motion
from takewright.repair.resampling import resample_markers, resample_motion
from takewright.runtime.threads import by_pieces
from takewright.selection import Frames, frame_range
from takewright.source_columns import SourceColumns
from takewright.storage import limits
from takewright.storage.files import write_whole
from takewright.takes import Convention, LabelledTake, MarkerCloud
from takewright.tracks import Labelled, MarkerTracks


@dataclass(frozen=True)
class Output:
    """How files are written. By default a BVH is in centimetres with Y up, and markers are as their source was.

    Args:
        rate: Frames a second, to resample to.
        up: The axis that points up: "X", "Y", "Z", "-X", "-Y" or "-Z".
        units: "mm", "cm", "dm", "m", "in" or "ft".
        t_pose: Whether a BVH gets one more frame at its start, in the rest pose.
        rotation_order: Of every bone in a BVH, such as "ZXY". By default each has the one that is safest for it.
    """

    rate: float | None = None
    up: str | None = None
    units: str | None = None
    t_pose: bool = False
    rotation_order: str | None = None

    def __post_init__(self) -> None:
        self.convention(Convention())  # refuses unknown units and axes before any work is done
        if self.rate is not None:
            limits.check_rate(self.rate)
        if self.rotation_order and self.rotation_order.upper() not in ORDERS:
            raise TakewrightError(f"unknown rotation order {self.rotation_order!r}: choose from {', '.join(ORDERS)}")

    def convention(self, default: Convention) -> Convention:
        """`default` with the units and axis that were asked for."""
        units = self.units or default.units
        up = self.up or default.up
        return replace(default, units=units.lower(), up=up.upper().lstrip("+"))


_DEFAULT = Output()


def write_bvh(path: str | Path, motion: Motion, output: Output = _DEFAULT, *, frames: Frames = None) -> None:
    """Write a skeleton and its motion as BVH, whole or not at all.

    Args:
        path: The file, which is replaced if it exists.
        motion: From `solve`, `refine`, `retarget` or `read_bvh`.
        output: Another rate, up axis, units or rotation order, or a T-pose as the first frame.
        frames: (start, stop), counted from 0 with the stop left out; by default all.
    """
    write_whole({Path(path): encode_motion(motion, output, frames)})


def write_markers(
    path: str | Path, cloud: MarkerCloud | MarkerTracks, output: Output = _DEFAULT, *, frames: Frames = None
) -> None:
    """Write every column of a cloud, or of tracks, with its source's extras. Filled samples get a residual of 0.

    `path` ends in .c3d or .trc. The other arguments are those of `write_bvh`.
    """
    write_whole({Path(path): encode_markers(cloud, path, output, frames)})


def write_labelled(path: str | Path, take: Labelled, output: Output = _DEFAULT, *, frames: Frames = None) -> None:
    """Write a take, or its repaired tracks, as its source file with better labels.

    Points that are not worn keep their names, and those with none get one that starts with *. `path` ends in .c3d or
    .trc. The other arguments are those of `write_bvh`.
    """
    write_whole({Path(path): encode_labelled(take, path, output, frames)})


def encode_motion(motion: Motion, output: Output = _DEFAULT, frames: Frames = None, on_rig: bool = False) -> bytes:
    """`on_rig` keeps the names and the root's offset exactly, so that the motion binds to an existing rig."""
    span = frame_range(frames, len(motion.root))
    motion = Motion(motion.skeleton, motion.root[span], motion.rotations[span], motion.rate)
    if output.rate and output.rate != motion.rate:
        motion = resample_motion(motion, output.rate)
    target = output.convention(Convention("cm", "Y"))
    order = output.rotation_order and output.rotation_order.upper()
    return encode_bvh(motion, target.up, target.units, t_pose=output.t_pose, root_offset=on_rig, order=order)


def encode_markers(
    cloud: MarkerCloud | MarkerTracks, path: str | Path = "take.c3d", output: Output = _DEFAULT, frames: Frames = None
) -> bytes:
    if isinstance(cloud, MarkerTracks):
        return _columns_of_tracks(cloud, with_others=False).encode(Path(path), output, frames)
    return _FileColumns.of_cloud(cloud).encode(Path(path), output, frames)


def encode_labelled(
    take: Labelled, path: str | Path = "take.c3d", output: Output = _DEFAULT, frames: Frames = None
) -> bytes:
    columns = _columns_of_tracks(take, with_others=True) if isinstance(take, MarkerTracks) else _columns_of_take(take)
    return columns.encode(Path(path), output, frames, is_compact=True)


@dataclass(frozen=True, eq=False)
class _FileColumns:
    """What a marker file will hold. The points are gathered a piece at a time, so that a long take is not copied."""

    source: MarkerCloud  # for its length, rate and convention
    names: tuple[str, ...]
    points_in: Callable[[slice], Array]
    extras: Extras
    shared: SourceColumns | None = None

    @classmethod
    def of_cloud(cls, cloud: MarkerCloud) -> "_FileColumns":
        names = cloud.names or tuple(map(unnamed, range(cloud.points.shape[1])))
        return cls(cloud, names, lambda span: cloud.points[span], cloud.extras, cloud.shared)

    def encode(self, path: Path, output: Output, frames: Frames, is_compact: bool = False) -> bytes:
        source = self.source
        extras = self.extras
        count = len(source.points)
        if frames is not None or output.rate not in (None, source.rate):
            cloud = replace(source, points=self.points_in(slice(count)), names=self.names)
            cloud = replace(cloud, extras=extras, shared=self.shared).excerpt(frame_range(frames, count))
            return _resample(cloud, output.rate).encode(path, replace(output, rate=None), None, is_compact)
        target = output.convention(source.convention)
        if target != source.convention:
            extras = transform_extras(extras, target.outward(source.convention.inward(np.eye(3))))
        dtype = np.float32 if path.suffix.lower() == ".c3d" else float  # as the file holds them
        (points,) = by_pieces(lambda span: [target.outward(self.points_in(span)).astype(dtype)], count)
        recording = Recording(points, source.rate, self.names, target.units, target.first_frame, extras=extras)
        return encode_recording(replace(recording, shared=self.shared), path, is_compact)


def _resample(cloud: MarkerCloud, rate: float | None) -> _FileColumns:
    if rate is None or rate == cloud.rate:
        return _FileColumns.of_cloud(cloud)
    numbered = replace(cloud, names=tuple(map(str, range(len(cloud.names)))))  # names repeat
    tracks = replace(resample_markers(MarkerTracks.from_cloud(numbered), rate), names=cloud.names)
    # An unlabelled column may hop from point to point, and nothing lies between those. It gets its nearest samples.
    nearest = np.rint(np.arange(len(tracks.points)) * cloud.rate / rate).astype(int)
    starred = {column for name, column, _ in cloud.source_columns.turns() if name.startswith("*")}
    unlabelled = np.array(sorted(starred - {-1}), int)
    tracks.points[:, unlabelled] = cloud.points[nearest[:, None], unlabelled]
    shared = cloud.shared and cloud.shared.of_frames(nearest)
    return replace(_columns_of_tracks(tracks, with_others=False), shared=shared)


def _columns_of_take(take: LabelledTake, relabelling: Relabelling | None = None) -> _FileColumns:
    cloud = take.cloud
    extras = cloud.extras
    new = relabelling or Relabelling.of(take)
    if extras.residuals and cloud.names:
        old = extras.residuals.of(cloud.names)
        (words,) = by_pieces(lambda span: [take_rows(old[span], new.sources[span], 0)], len(old))
        extras = _with_residuals(extras, new.names, words)
    described = extras.descriptions
    if described:
        # A description follows its point to a new name, unless it only repeats the old one.
        renamed = new.renamed()
        moved = {renamed[name]: described[name] for name in renamed if described.get(name, name) != name}
        extras = replace(extras, descriptions=moved | described)
    return _FileColumns(
        cloud, new.names, lambda span: take_rows(cloud.points[span], new.sources[span]), extras, new.shared
    )


def _columns_of_tracks(tracks: MarkerTracks, with_others: bool) -> _FileColumns:
    """`with_others` adds the points of the tracks' source that got no label, if it still has the same frames."""
    cloud = MarkerCloud(tracks.points, tracks.rate, tracks.names, tracks.convention, tracks.extras)
    take = tracks.source
    if take is None or not _is_in_step(tracks, take):
        words = np.where(tracks.filled, np.uint16(0), _residual_words(cloud.extras, tracks.names))
        extras = _with_residuals(cloud.extras, tracks.names, words)
        return _FileColumns(cloud, tracks.names, lambda span: tracks.points[span], extras)

    written = np.flatnonzero(tracks.present.any(0)) if with_others else np.arange(len(tracks.names))
    markers = [tracks.names[index] for index in written]
    new = Relabelling.of(take, markers)
    if not with_others:
        new = Relabelling(take.cloud, tracks.names, new.sources[:, [new.names.index(name) for name in markers]])
    measured = _columns_of_take(take, new)
    columns = [new.names.index(name) for name in markers]

    def points_in(span: slice) -> Array:
        points = measured.points_in(span)
        as_items(points, 2)[:, columns] = as_items(tracks.points[span].take(written, 1).astype(points.dtype), 2)
        return points

    extras = replace(cloud.extras, residuals=measured.extras.residuals, descriptions=measured.extras.descriptions)
    words = np.broadcast_to(_residual_words(extras, new.names), new.sources.shape).copy()
    # To the C3D manual, a filtered sample is no more measured than a filled one.
    own = [take.names.index(name) for name in markers]

    def find_kept(span: slice) -> list[Array]:
        x, y, z = np.moveaxis(tracks.points[span].take(written, 1) == take.points[span].take(own, 1), -1, 0)
        return [x & y & z]

    words[:, columns] *= by_pieces(find_kept, len(words))[0]
    return _FileColumns(cloud, new.names, points_in, _with_residuals(extras, new.names, words), new.shared)


def _is_in_step(tracks: MarkerTracks, take: LabelledTake) -> bool:
    """Whether the tracks still have the frames of the take that they came from, and only its markers."""
    return (
        take.rate == tracks.rate
        and take.cloud.convention == tracks.convention
        and len(take.columns) == len(tracks.points)
        and set(tracks.names) <= set(take.names)
    )


def _residual_words(extras: Extras, names: tuple[str, ...]) -> Array:
    return extras.residuals.of(names) if extras.residuals else np.array(MEASURED, np.uint16)


def _with_residuals(extras: Extras, names: tuple[str, ...], words: Array) -> Extras:
    """`words` (frames, names) are the markers' new ones. The computed points keep theirs."""
    old = extras.residuals
    computed = extras.computed.names if extras.computed else ()
    others = old.of(computed) if old else np.zeros((len(words), len(computed)), np.uint16)
    residuals = Residuals(names + computed, np.hstack([words, others]), old.step if old else 0)
    return replace(extras, residuals=residuals)
