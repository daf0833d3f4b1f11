"""Markers and motion out. Markers keep the frames, rate, units and axes of their source unless others are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from takewright.arrays import Array, take_rows
from takewright.extras import MEASURED, Extras, Residuals
from takewright.formats.bvh.writer import encode_bvh
from takewright.formats.markers.reframing import reframed
from takewright.formats.markers.relabelling import Relabelling
from takewright.formats.markers.writing import encode_recording
from takewright.formats.recording import Recording, unnamed
from takewright.motion import Motion
from takewright.repair.resampling import resample_markers, resample_motion
from takewright.runtime.threads import by_pieces
from takewright.selection import Frames, frame_range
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
    """

    rate: float | None = None
    up: str | None = None
    units: str | None = None
    t_pose: bool = False

    def __post_init__(self) -> None:
        self.convention(Convention())  # refuses unknown units and axes before any work is done
        if self.rate is not None:
            limits.check_rate(self.rate)

    def convention(self, default: Convention) -> Convention:
        units, up = self.units or default.units, self.up or default.up
        return replace(default, units=units.lower(), up=up.upper().lstrip("+"))


_DEFAULT = Output()


def write_bvh(path: str | Path, motion: Motion, output: Output = _DEFAULT, *, frames: Frames = None) -> None:
    """Write a skeleton and its motion as BVH, whole or not at all.

    Args:
        path: The file, which is replaced if it exists.
        motion: From `solve`, `refine`, `retarget` or `read_bvh`.
        output: Another rate, up axis or units, or a T-pose as the first frame.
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
    if output.rate not in (None, motion.rate):
        motion = resample_motion(motion, output.rate or 0)
    target = output.convention(Convention("cm", "Y"))
    return encode_bvh(motion, up=target.up, units=target.units, t_pose=output.t_pose, root_offset=on_rig)


def encode_markers(
    cloud: MarkerCloud | MarkerTracks, path: str | Path = "take.c3d", output: Output = _DEFAULT, frames: Frames = None
) -> bytes:
    if isinstance(cloud, MarkerTracks):
        return _of_tracks(cloud, with_others=False).encode(Path(path), output, frames)
    names = cloud.names or tuple(map(unnamed, range(cloud.points.shape[1])))
    return _Columns(cloud, names, cloud.points.__getitem__, cloud.extras).encode(Path(path), output, frames)


def encode_labelled(
    take: Labelled, path: str | Path = "take.c3d", output: Output = _DEFAULT, frames: Frames = None
) -> bytes:
    columns = _of_tracks(take, with_others=True) if isinstance(take, MarkerTracks) else _of_take(take)
    return columns.encode(Path(path), output, frames)


@dataclass(frozen=True, eq=False)
class _Columns:
    """What a marker file will hold. The points are gathered a piece at a time, so that a long take is not copied."""

    source: MarkerCloud  # for its length, rate and convention
    names: tuple[str, ...]
    points_in: Callable[[slice], Array]
    extras: Extras

    def encode(self, path: Path, output: Output, frames: Frames) -> bytes:
        source, extras, count = self.source, self.extras, len(self.source.points)
        if frames is not None or output.rate not in (None, source.rate):
            cloud = MarkerCloud(self.points_in(slice(count)), source.rate, self.names, source.convention, extras)
            part = _resampled(cloud.excerpt(frame_range(frames, count)), output.rate)
            return encode_markers(part, path, replace(output, rate=None))
        target = output.convention(source.convention)
        if target != source.convention:
            extras = reframed(extras, target.outward(source.convention.inward(np.eye(3))))
        kind = np.float32 if path.suffix.lower() == ".c3d" else float  # as the file holds them
        (points,) = by_pieces(lambda span: [target.outward(self.points_in(span)).astype(kind)], count)
        recording = Recording(points, source.rate, self.names, target.units, target.first_frame, extras=extras)
        return encode_recording(recording, path)


def _resampled(cloud: MarkerCloud, rate: float | None) -> MarkerCloud | MarkerTracks:
    if rate is None or rate == cloud.rate:
        return cloud
    numbered = replace(MarkerTracks.from_cloud(cloud), names=tuple(map(str, range(len(cloud.names)))))  # names repeat
    tracks = replace(resample_markers(numbered, rate), names=cloud.names)
    # An unlabelled column may hop from point to point, and nothing lies between those. It gets its nearest samples.
    nearest = np.rint(np.arange(len(tracks.points)) * cloud.rate / rate).astype(int)
    unlabelled = np.flatnonzero([name.startswith("*") for name in cloud.names])
    tracks.points[:, unlabelled] = cloud.points[nearest[:, None], unlabelled]
    return tracks


def _of_take(take: LabelledTake, relabelling: Relabelling | None = None) -> _Columns:
    cloud, extras, new = take.cloud, take.cloud.extras, relabelling or Relabelling.of(take)
    if extras.residuals and cloud.names:
        old = extras.residuals.of(cloud.names)
        (words,) = by_pieces(lambda span: [take_rows(old[span], new.sources[span], 0)], len(old))
        extras = _with_residuals(extras, new.names, words)
    if described := extras.descriptions:
        # A description follows its point to a new name, unless it only repeats the old one.
        pairs = new.renamed(cloud.names).items()
        moved = {now: described[was] for was, now in pairs if described.get(was, was) != was}
        extras = replace(extras, descriptions=moved | described)
    return _Columns(cloud, new.names, lambda span: take_rows(cloud.points[span], new.sources[span]), extras)


def _of_tracks(tracks: MarkerTracks, with_others: bool) -> _Columns:
    """`with_others` adds the points of the tracks' source that got no label, if it still has the same frames."""
    cloud, take = (
        MarkerCloud(tracks.points, tracks.rate, tracks.names, tracks.convention, tracks.extras),
        tracks.source,
    )
    if not (
        take
        and (take.rate, take.cloud.convention, len(take.columns)) == (cloud.rate, cloud.convention, len(cloud.points))
        and set(tracks.names) <= set(take.names)
    ):
        words = np.where(tracks.filled, np.uint16(0), _words(cloud.extras, tracks.names))
        extras = _with_residuals(cloud.extras, tracks.names, words)
        return _Columns(cloud, tracks.names, tracks.points.__getitem__, extras)
    own = np.flatnonzero(tracks.present.any(0) | (not with_others))
    markers = [tracks.names[index] for index in own]
    new = Relabelling.of(take, markers)
    if not with_others:
        new = Relabelling(tracks.names, new.sources[:, [new.names.index(name) for name in markers]])
    measured, slots = _of_take(take, new), [new.names.index(name) for name in markers]

    def points_in(span: slice) -> Array:
        points = measured.points_in(span)
        points[:, slots] = tracks.points[span][:, own]
        return points

    # To the C3D manual, a filtered sample is no more measured than a filled one.
    (is_kept,) = by_pieces(lambda span: [(points_in(span) == measured.points_in(span)).all(-1)], len(cloud.points))
    extras = replace(cloud.extras, residuals=measured.extras.residuals, descriptions=measured.extras.descriptions)
    words = np.where(is_kept, _words(extras, new.names), np.uint16(0))
    return _Columns(cloud, new.names, points_in, _with_residuals(extras, new.names, words))


def _words(extras: Extras, names: tuple[str, ...]) -> Array:
    return extras.residuals.of(names) if extras.residuals else np.array(MEASURED, np.uint16)


def _with_residuals(extras: Extras, names: tuple[str, ...], words: Array) -> Extras:
    """`words` (frames, names) are the markers' new ones. The computed points keep theirs."""
    old, computed = extras.residuals, extras.computed.names if extras.computed else ()
    others = old.of(computed) if old else np.zeros((len(words), len(computed)), np.uint16)
    return replace(extras, residuals=Residuals(names + computed, np.hstack([words, others]), old.step if old else 0))
