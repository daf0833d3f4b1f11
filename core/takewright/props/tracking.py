"""Follows a prop through a take whose columns may be shuffled or broken."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, take_rows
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
from takewright.takes import LabelledTake, MarkerCloud


@dataclass(frozen=True, eq=False)
class PropTrack:
    """A prop's pose in each frame. A marker is at `positions + rotations @ prop.offsets[marker]`."""

    prop: Prop
    positions: Array  # (frames, 3) in metres
    rotations: Array  # (frames, 3, 3)
    seen: Array  # (frames,) False where the pose is interpolated, or held at an end of the take
    columns: Array  # (frames, markers) each marker's column in the cloud, or -1

    @property
    def places(self) -> Array:
        """Another name for `positions`."""
        return self.positions


def unlabelled_points(source: LabelledTake | MarkerCloud) -> MarkerCloud:
    """A take's points that have no label, or all of a cloud's."""
    if isinstance(source, MarkerCloud):
        return source
    return MarkerCloud(np.where(source.unlabelled[..., None], source.cloud.points, np.nan), source.rate)


def tracklets_of(cloud: MarkerCloud) -> Tracklets:
    points = Points.from_cloud(cloud)
    return Tracklets.from_links(points, link_frames(points))


def track_prop(prop: Prop, source: LabelledTake | MarkerCloud) -> PropTrack:
    """The prop's position and rotation in every frame, by Kabsch's method on the points that match its shape.

    Args:
        prop: From `define_prop`, `load_prop` or a found track.
        source: A take, of which only the unlabelled points are searched, or a cloud, of which all are.
    """
    cloud = unlabelled_points(source)
    track = tracked(prop, cloud, tracklets_of(cloud)) if cloud.seen.any() else None
    if track is None:
        raise TakewrightError(f"the prop {prop.name!r} is not in the take: no frame shows three of its markers")
    return track


def tracked(prop: Prop, cloud: MarkerCloud, tracklets: Tracklets) -> PropTrack | None:
    count = len(cloud.points)
    matched = _best_matches(match_shape(prop.offsets, tracklets.points.xyz), tracklets)
    found = (matched >= 0).sum(1)
    seen = (found > 3) | (run_totals(found >= 3, found >= 3) >= min(SETTINGS.fewest_frames, count))
    if not seen.any():
        return None
    columns = take_rows(tracklets.points.columns, np.where(seen[:, None], matched, -1), -1)
    columns[seen] = _without_flips(prop.offsets, columns[seen], _poses(prop, cloud.points[seen], columns[seen])[0])
    rotations, positions = _poses(prop, cloud.points[seen], columns[seen])

    frames = np.arange(count)
    positions = interpolate(frames, frames[seen], positions)
    return PropTrack(prop, positions, interpolate_rotations(frames, frames[seen], rotations), seen, columns)


def _poses(prop: Prop, points: Array, columns: Array) -> tuple[Array, Array]:
    return kabsch(prop.offsets, take_rows(points, columns, 0).astype(float), (columns >= 0).astype(float))


def _best_matches(matches: Matches, tracklets: Tracklets) -> Array:
    """(frames, markers). Where a few markers fit in several ways, what their tracklets were in other frames decides."""
    markers = np.arange(matches.points.shape[1])
    found = matches.points >= 0
    ids = np.where(found, tracklets.ids[matches.frames[:, None], matches.points], len(tracklets))
    scores = matches.scores
    for _ in range(2):
        best = _best_of_each_frame(matches.frames, scores)
        votes = np.zeros((len(tracklets) + 1, len(markers)))
        np.add.at(
            votes,
            (ids[best], markers),
            found[best] * np.maximum(matches.scores[best, None] - SETTINGS.chance_score, 0.01) ** 3,
        )
        shares = votes / (votes.sum(1, keepdims=True) + 1)
        scores = matches.scores + SETTINGS.vote_weight * shares[ids, markers].sum(1)
    best = _best_of_each_frame(matches.frames, scores)
    matched = np.full((len(tracklets.ids), len(markers)), -1)
    matched[matches.frames[best]] = matches.points[best]
    return matched


def _best_of_each_frame(frames: Array, scores: Array) -> Array:
    order = np.lexsort((-scores, frames))
    return order[np.diff(frames[order], prepend=-1) > 0]


def _without_flips(shape: Array, columns: Array, rotations: Array) -> Array:
    """A symmetric prop fits its points in several ways. Each frame takes the one that rotates it least."""
    symmetries = match_shape(shape, shape[None]).points
    symmetries = np.unique(np.r_[np.arange(len(shape))[None], symmetries[(symmetries >= 0).all(1)]], axis=0)
    if len(symmetries) == 1:
        return columns
    symmetry_rotations = kabsch(shape, shape[symmetries], np.ones(len(shape)))[0]
    steps = np.r_[np.eye(3)[None], rotations[:-1]].swapaxes(1, 2) @ rotations
    orders = symmetries[np.einsum("tab,sba->ts", steps, symmetry_rotations).argmax(1)]
    stride = 1
    while stride < len(orders):  # each pass doubles the number of steps that are composed
        orders[stride:] = np.take_along_axis(orders[stride:], orders[:-stride], 1)
        stride *= 2
    return np.take_along_axis(columns, orders, 1)
