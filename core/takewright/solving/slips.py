"""Finds markers that slip for good or are stuck back on, and gives each a new offset from that frame.

Such a slip is a step in the marker's position in the frame of three rigid neighbours, its triad. Unlike a jump in its
path, that shows also when it happens slowly or in a gap.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, rotate, spread_evenly, unrotate
from takewright.body.kinematics import Pose
from takewright.body.layout import Marker
from takewright.markers.rigidity import Rigidity, locate_in_triad, measure_sides
from takewright.markers.settings import FAULTS, SLIPS
from takewright.maths.series import frames_in
from takewright.solving.marker_model import MarkerModel


@dataclass(frozen=True)
class Slip:
    marker: int
    frame: int  # the first in which it is seen at its new position
    distance: float  # metres
    triad: tuple[int, ...]  # the neighbours that it was measured against
    triad_movement: float  # metres of evidence that it was a neighbour that moved


def find_slips(points: Array, markers: Sequence[Marker], rate: float) -> list[Slip]:
    """The slips among `points` (frames, markers, 3), in order of time."""
    slips: list[Slip] = []
    spans = [(0, len(points))]
    while spans and len(slips) < SLIPS.most:
        start, stop = spans.pop()
        surest = _choose_surest(list(_find_steps(points[start:stop], markers, rate)), rate)
        slips += [replace(slip, frame=start + slip.frame) for slip in surest]
        if surest:
            frames = [start + slip.frame for slip in surest]
            spans += [(start, min(frames)), (max(frames), stop)]
    return sorted(slips, key=lambda slip: slip.frame)


def before_slips(points: Array, slips: Sequence[Slip]) -> Array:
    """The points with each marker only until it first slips."""
    points = points.copy() if slips else points
    for slip in slips:
        points[slip.frame :, slip.marker] = np.nan
    return points


def slip_shifts(model: MarkerModel, pose: Pose, points: Array, slips: Sequence[Slip]) -> dict[int, Array]:
    """For each marker that slips, its offset (frames, 3) from the model's. It is fixed to the bone between slips."""
    if not slips:
        return {}
    rotations, joints = pose.world(model.joints)
    residuals = points - model.place(rotations, joints)
    shifts = {}
    for marker in {slip.marker for slip in slips}:
        bone = rotations[:, model.bones[marker]]
        frames = [slip.frame for slip in slips if slip.marker == marker]
        offsets = unrotate(bone, residuals[:, marker])
        for part in np.split(offsets, frames):
            part[:] = np.nanmedian(part, axis=0)
        shifts[marker] = rotate(bone, offsets)
    return shifts


def _choose_surest(steps: list[Slip], rate: float) -> list[Slip]:
    """One marker's step shows from its neighbours too. This keeps the surest, and unrelated ones at the same time."""
    kept: list[Slip] = []
    for step in sorted(steps, key=lambda one: one.triad_movement):
        is_related = any(one.marker in step.triad or step.marker in one.triad for one in kept)
        is_simultaneous = all(abs(one.frame - step.frame) < SLIPS.least_time * rate for one in kept)
        if is_simultaneous and not is_related:
            kept.append(step)
    return kept


def _find_steps(points: Array, markers: Sequence[Marker], rate: float) -> Iterator[Slip]:
    """Each marker's largest step in its triad, if it is a slip."""
    if len(points) < 2 * SLIPS.least_time * rate:
        return
    frames = spread_evenly(len(points), min(SLIPS.samples, int(len(points) / rate * SLIPS.sample_rate) + 1))
    sample_rate = rate * len(frames) / len(points)
    least = max(3, round(SLIPS.least_time * sample_rate))
    if len(frames) < 2 * least:
        return
    samples = points[frames]
    worn = np.flatnonzero([not marker.joint for marker in markers])
    rigidity = Rigidity.learn(samples[:, worn], lag=3)
    # In a take that mostly stands still, only the rare movements show which markers are on one bone.
    rigidity = replace(rigidity, spread=rigidity.wide_spread)
    groups = worn[np.column_stack(rigidity.triads())]  # (K, 4): each marker, and then its triad
    offsets = locate_in_triad(samples[:, groups[:, 0]], samples[:, groups[:, 1:]])
    cuts, shifts = _find_change_points(offsets, least)

    for index in np.flatnonzero(shifts > 0.75 * SLIPS.least_distance):  # a step in the mean may be larger in the median
        group, cut = groups[index], cuts[index]
        seen = np.flatnonzero(np.isfinite(offsets[:, index, 0]))
        centres, wander = _measure_positions(offsets[seen, index], cut)
        distance = float(length(centres[1] - centres[0]))
        if not max(SLIPS.least_distance, FAULTS.spreads * wander) <= distance <= FAULTS.off_body:
            continue
        if _comes_and_goes(offsets[seen, index], centres, cut):
            continue
        warp = _measure_warp(samples[seen][:, group[1:]], cut)
        if warp > FAULTS.minor_share * distance:
            continue
        nearby = frames[seen[max(cut - 4, 0) : cut + 4]]
        frame, sharpness, neighbours_jump = _inspect_step(points[nearby[0] : nearby[-1] + 1, group], centres, rate)

        # Skin also shifts for good when the posture changes, but gradually, and not on the skull.
        lasts_after_gap = np.isnan(sharpness) and min(cut, len(seen) - cut) > FAULTS.lasting * sample_rate
        is_on_skull = all(markers[member].bone == "Head" for member in group)
        is_firm = distance > SLIPS.firm_spreads * wander and (lasts_after_gap or is_on_skull)
        if is_firm or sharpness > SLIPS.sharpness:
            marker, *triad = group.tolist()
            yield Slip(marker, int(nearby[0]) + frame, distance, tuple(triad), warp + neighbours_jump)


def _find_change_points(series: Array, least: int) -> tuple[Array, Array]:
    """The least-squares step in each of `series` (frames, K, 3), with at least `least` finite samples on each side.

    Returns:
        The number of finite samples before it (K,), and the distance between the two sides' means (K,).
    """
    before = np.isfinite(series[..., 0]).cumsum(0)
    after = before[-1] - before
    sums = np.nancumsum(series, axis=0)
    sizes = np.maximum(before * after, 1)
    shifts = length(sums * before[-1, :, None] - sums[-1] * before[..., None]) / sizes
    shifts[np.minimum(before, after) < least] = 0
    best = (shifts**2 * sizes).argmax(0), np.arange(series.shape[1])
    return before[best], shifts[best]


def _measure_positions(offsets: Array, cut: int) -> tuple[Array, float]:
    """The centres (2, 3) of the offsets before and after the cut, and the larger median distance from them."""
    sides = np.split(offsets, [cut])
    centres = np.array([np.median(side, axis=0) for side in sides])
    return centres, max(np.median(length(side - centre)) for side, centre in zip(sides, centres, strict=True))


def _measure_progress(offsets: Array, centres: Array) -> Array:
    """How far each of the offsets (frames, 3) is along the step: 0 at the first centre and 1 at the second."""
    step = centres[1] - centres[0]
    return (offsets - centres[0]) @ step / (step @ step)


def _comes_and_goes(offsets: Array, centres: Array, cut: int) -> bool:
    """Whether the marker visits both positions on one side of the cut, as skin does each time that a joint bends."""
    is_moved = _measure_progress(offsets, centres) > 0.5
    return bool(max(is_moved[:cut].mean(), 1 - is_moved[cut:].mean()) > SLIPS.most_strays)


def _measure_warp(triad: Array, cut: int) -> float:
    """The most by which a side of the triad (frames, 3, 3) changes at the cut."""
    sides = measure_sides(triad)
    return float(np.abs(np.median(sides[:cut], axis=0) - np.median(sides[cut:], axis=0)).max())


def _inspect_step(points: Array, centres: Array, rate: float) -> tuple[int, float, float]:
    """Looks closely at the step between two `centres`, given the marker and its triad (frames, 4, 3) at the full rate.

    Returns:
        The first frame after it; its sharpness, which is 1 for a clean jump, 0 for a steady slide and NaN if it
        was hidden; and the metres by which a neighbour jumps further in the world than the marker does.
    """
    offsets = locate_in_triad(points[:, 0], points[:, 1:])
    frames = np.flatnonzero(np.isfinite(offsets[:, 0]))
    progress = _measure_progress(offsets[frames], centres)
    cut = 1 + int(np.cumsum(progress - 0.5)[:-1].argmin())

    # Three moments are compared: the one that holds the cut, and those before and after it.
    reach = frames_in(FAULTS.moment / 2, rate)
    ends = np.clip([cut - 3 * reach, cut - reach, cut + reach - 1, cut + 3 * reach - 1], 0, len(frames) - 1)
    durations = np.maximum(np.diff(frames[ends]), 1)
    if durations[1] > SLIPS.least_time * rate:
        return int(frames[cut]), np.nan, 0.0
    rises = np.diff(progress[ends])
    slide = np.abs(rises / durations)[[0, 2]].max() * durations[1]
    sharpness = float(min(rises[1], 1) - slide)
    if durations[1] >= 4 * reach:  # across a gap, the paths in the world say nothing
        return int(frames[cut]), sharpness, 0.0
    velocities = np.diff(points[frames[ends]], axis=0) / durations[:, None, None]
    jumps = length(velocities[1] - (velocities[0] + velocities[2]) / 2) * durations[1]
    return int(frames[cut]), sharpness, float(max(jumps[1:].max() - jumps[0], 0))
