"""Follows a prop through a take whose columns may be shuffled or broken."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, take_rows, unrotate
from takewright.errors import TakewrightError
from takewright.labelling.tracking.linking import link_frames
from takewright.labelling.tracking.points import Points
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.maths.interpolation import interpolate, interpolate_rotations
from takewright.maths.rotations import kabsch
from takewright.maths.series import run_totals
from takewright.props.matching import Matches, match_shape
from takewright.props.prop import Prop
from takewright.props.settings import SETTINGS
from takewright.selection import frame_range
from takewright.takes import LabelledTake, MarkerCloud


@dataclass(frozen=True, eq=False)
class PropTrack:
    """A prop's pose in each frame. A marker is at `positions + rotations @ prop.offsets[marker]`."""

    prop: Prop
    positions: Array  # (frames, 3) of the pivot, in metres
    rotations: Array  # (frames, 3, 3)
    seen: Array  # (frames,) False where the pose is interpolated, or held at an end of the take
    columns: Array  # (frames, markers) each marker's column in the cloud, or -1

    @property
    def places(self) -> Array:
        """Another name for `positions`."""
        return self.positions

    def with_pivot_at(self, frame: int, position: Array, rotation: Array | None = None) -> "PropTrack":
        """The same track, of a prop whose pivot is at this world `position` (3,) in that frame.

        Given a `rotation` (3, 3), the prop's axes are changed so that it has that rotation then.
        """
        frame_range((frame, frame + 1), len(self.seen))
        pivot = unrotate(self.rotations[frame], np.asarray(position) - self.positions[frame])
        axes = np.eye(3) if rotation is None else self.rotations[frame].T @ np.asarray(rotation)
        prop = replace(self.prop, offsets=(self.prop.offsets - pivot) @ axes)
        positions = self.positions + self.rotations @ pivot
        return replace(self, prop=prop, positions=positions, rotations=self.rotations @ axes)


def prop_of_points(tracks: Sequence[PropTrack], cloud: MarkerCloud) -> Array:
    """(frames, columns): for each of the cloud's points, the index of the track that it belongs to, or -1."""
    owners = np.full(cloud.points.shape[:2], -1)
    for index, track in enumerate(tracks):
        frames, markers = np.nonzero(track.columns >= 0)
        owners[frames, track.columns[frames, markers]] = index
    return owners


def select_unlabelled(source: LabelledTake | MarkerCloud) -> MarkerCloud:
    """A take's points that have no label, or all of a cloud's."""
    if isinstance(source, MarkerCloud):
        return source
    return MarkerCloud(np.where(source.unlabelled[..., None], source.cloud.points, np.nan), source.rate)


def link_points(cloud: MarkerCloud) -> Tracklets:
    points = Points.from_cloud(cloud)
    return Tracklets.from_links(points, link_frames(points))


def track_prop(prop: Prop, source: LabelledTake | MarkerCloud) -> PropTrack:
    """The prop's position and rotation in every frame, by Kabsch's method on the points that match its shape.

    Args:
        prop: From `define_prop`, `load_prop` or a found track.
        source: A take, of which only the unlabelled points are searched, or a cloud, of which all are.
    """
    cloud = select_unlabelled(source)
    track = follow_prop(prop, cloud, link_points(cloud)) if cloud.seen.any() else None
    if track is None:
        raise TakewrightError(f"the prop {prop.name!r} is not in the take: no frame shows three of its markers")
    return track


def follow_prop(prop: Prop, cloud: MarkerCloud, tracklets: Tracklets) -> PropTrack | None:
    """As `track_prop`, given the cloud's tracklets. It gives None if the prop is not in the cloud."""
    count = len(cloud.points)
    matched = _choose_matches(match_shape(prop.offsets, tracklets.points.xyz), tracklets)
    found = (matched >= 0).sum(1)
    is_lasting = run_totals(found >= 3, found >= 3) >= min(SETTINGS.fewest_frames, count)
    seen = (found > 3) | is_lasting
    if not seen.any():
        return None
    matched[~seen] = -1
    columns = take_rows(tracklets.points.columns, matched, -1)
    points = cloud.points[seen]
    rotations, _ = _fit_poses(prop, points, columns[seen])
    columns[seen] = _remove_flips(prop.offsets, columns[seen], rotations)
    rotations, positions = _fit_poses(prop, points, columns[seen])

    frames = np.arange(count)
    # The markers' centre goes straight across a gap, so that the pivot does not change the motion.
    centres = interpolate(frames, frames[seen], positions - rotations @ prop.pivot)
    rotations = interpolate_rotations(frames, frames[seen], rotations)
    return PropTrack(prop, centres + rotations @ prop.pivot, rotations, seen, columns)


def _fit_poses(prop: Prop, points: Array, columns: Array) -> tuple[Array, Array]:
    return kabsch(prop.offsets, take_rows(points, columns, 0).astype(float), (columns >= 0).astype(float))


def _choose_matches(matches: Matches, tracklets: Tracklets) -> Array:
    """(frames, markers). Where a few markers fit in several ways, what their tracklets were in other frames decides."""
    markers = np.arange(matches.points.shape[1])
    found = matches.points >= 0
    ids = np.where(found, tracklets.ids[matches.frames[:, None], matches.points], len(tracklets))
    strengths = np.maximum(matches.scores - SETTINGS.chance_score, 0.01) ** 3
    scores = matches.scores
    for _ in range(2):
        best = _choose_best_by_frame(matches.frames, scores)
        votes = np.zeros((len(tracklets) + 1, len(markers)))
        np.add.at(votes, (ids[best], markers), found[best] * strengths[best, None])
        shares = votes / (votes.sum(1, keepdims=True) + 1)
        scores = matches.scores + SETTINGS.vote_weight * shares[ids, markers].sum(1)
    best = _choose_best_by_frame(matches.frames, scores)
    matched = np.full((len(tracklets.ids), len(markers)), -1)
    matched[matches.frames[best]] = matches.points[best]
    return matched


def _choose_best_by_frame(frames: Array, scores: Array) -> Array:
    order = np.lexsort((-scores, frames))
    return order[np.diff(frames[order], prepend=-1) > 0]


def _remove_flips(shape: Array, columns: Array, rotations: Array) -> Array:
    """A symmetric prop fits its points in several ways. Each frame takes the one that rotates it least."""
    self_matches = match_shape(shape, shape[None]).points
    is_whole = (self_matches >= 0).all(1)
    symmetries = np.unique(np.vstack([np.arange(len(shape)), self_matches[is_whole]]), axis=0)
    if len(symmetries) == 1:
        return columns
    symmetry_rotations = kabsch(shape, shape[symmetries], np.ones(len(shape)))[0]
    previous = np.concatenate([np.eye(3)[None], rotations[:-1]])
    steps = previous.swapaxes(1, 2) @ rotations
    nearness = np.einsum("tab,sba->ts", steps, symmetry_rotations)  # the trace, which is largest for no rotation
    orders = symmetries[nearness.argmax(1)]
    stride = 1
    while stride < len(orders):  # each pass doubles the number of steps that are composed
        orders[stride:] = np.take_along_axis(orders[stride:], orders[:-stride], 1)
        stride *= 2
    return np.take_along_axis(columns, orders, 1)
