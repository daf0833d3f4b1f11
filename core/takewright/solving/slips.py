"""Finds markers that slip or are stuck back on during a take, as steps in their position among rigid neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from takewright.arrays import Array, length, rotate, spread_evenly, unrotate
from takewright.body.kinematics import Pose
from takewright.body.layout import Marker
from takewright.maths.rotations import frame_from
from takewright.maths.series import frames_in
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import SLIPS


@dataclass(frozen=True)
class Slip:
    marker: int
    frame: int  # the first in which it is seen at its new position
    distance: float  # metres
    triad: tuple[int, ...]  # the neighbours that it was measured against
    doubt: float  # metres of evidence that it was a neighbour that moved


def find_slips(points: Array, markers: Sequence[Marker], rate: float) -> list[Slip]:
    """In order of time, among `points` (T, M, 3)."""
    if len(points) < 2 * SLIPS.least_time * rate:
        return []
    is_worn = np.array([not marker.joint for marker in markers])
    on_skull = np.array([marker.bone == "Head" for marker in markers])
    slips: list[Slip] = []
    spans = [(0, len(points))]
    while spans and len(slips) < SLIPS.most:
        start, stop = spans.pop()
        # One marker's step shows from its neighbours too. Each side of the surest is then searched afresh.
        kept: list[Slip] = []
        for slip in sorted(_steps(points[start:stop], is_worn, on_skull, rate), key=lambda one: one.doubt):
            is_apart = not any(one.marker in slip.triad or slip.marker in one.triad for one in kept)
            if is_apart and all(abs(one.frame - slip.frame) < SLIPS.least_time * rate for one in kept):
                kept.append(slip)
        slips += [replace(slip, frame=start + slip.frame) for slip in kept]
        if frames := [start + slip.frame for slip in kept]:
            spans += [(start, min(frames)), (max(frames), stop)]
    return sorted(slips, key=lambda slip: slip.frame)


def before_slips(points: Array, slips: Sequence[Slip]) -> Array:
    """With each marker only until it first slips."""
    points = points.copy() if slips else points
    for slip in slips:
        points[slip.frame :, slip.marker] = np.nan
    return points


def slip_shifts(model: MarkerModel, pose: Pose, points: Array, slips: Sequence[Slip]) -> dict[int, Array]:
    """For each marker that slips, its way (T, 3) from the model's, which is fixed to its bone between the slips."""
    if not slips:
        return {}
    rotations, joints = pose.world(model.joints)
    residuals, shifts = points - model.place(rotations, joints), {}
    for marker in {slip.marker for slip in slips}:
        bone = rotations[:, model.bones[marker]]
        parts = np.split(unrotate(bone, residuals[:, marker]), [one.frame for one in slips if one.marker == marker])
        offsets = np.repeat([np.nanmedian(part, axis=0) for part in parts], list(map(len, parts)), axis=0)
        shifts[marker] = rotate(bone, offsets)
    return shifts


def _steps(points: Array, is_worn: Array, on_skull: Array, rate: float) -> list[Slip]:
    frames = spread_evenly(len(points), min(SLIPS.samples, int(len(points) / rate * SLIPS.sample_rate) + 1))
    least = max(3, round(SLIPS.least_time * rate * len(frames) / len(points)))
    if len(frames) < 2 * least:
        return []
    thin, found = points[frames], []
    quads = _with_triads(thin, is_worn)
    offsets = _in_triad(thin[:, quads])
    cuts, shifts = _change_points(offsets, least)
    for index in np.flatnonzero(shifts > SLIPS.least_distance * 0.75):
        (marker, *triad), cut = quads[index].tolist(), cuts[index]
        rows = np.flatnonzero(np.isfinite(offsets[:, index, 0]))
        parts = np.split(offsets[rows, index], [cut])
        centres = np.array([np.median(part, axis=0) for part in parts])
        distance = length(centres[1] - centres[0])
        spread = max(np.median(length(part - centre)) for part, centre in zip(parts, centres, strict=True))
        if not max(SLIPS.least_distance, SLIPS.spreads * spread) <= distance <= SLIPS.most_distance:
            continue
        sides = length(thin[:, triad] - thin[:, np.roll(triad, 1)])[rows]
        warp = np.abs(np.median(sides[:cut], axis=0) - np.median(sides[cut:], axis=0)).max()
        if warp > SLIPS.warp_share * distance:
            continue
        start, stop = frames[rows[[max(cut - 4, 0), min(cut + 3, len(rows) - 1)]]]
        frame, sharpness, doubt = _step_in(points[start : stop + 1, [marker, *triad]], centres, rate)
        # Skin also shifts for good when the posture changes, but gradually, and not on the skull.
        is_lasting = np.isnan(sharpness) and min(cut, len(rows) - cut) > SLIPS.lasting / SLIPS.least_time * least
        is_firm = distance > SLIPS.firm_spreads * spread and (is_lasting or on_skull[[marker, *triad]].all())
        if is_firm or sharpness > SLIPS.sharpness:
            found.append(Slip(marker, int(start) + frame, float(distance), tuple(triad), float(warp + doubt)))
    return found


def _change_points(series: Array, least: int) -> tuple[Array, Array]:
    """The least-squares step in each of `series` (T, K, 3), with at least `least` finite samples on each side.

    Returns:
        The number of finite samples before it (K,), and the distance between the two sides' means (K,).
    """
    before, sums = np.isfinite(series[..., 0]).cumsum(0), np.nancumsum(series, axis=0)
    after = before[-1] - before
    sizes = np.maximum(before * after, 1)
    shifts = length(sums * before[-1, :, None] - sums[-1] * before[..., None]) / sizes
    shifts[np.minimum(before, after) < least] = 0
    best = (shifts**2 * sizes).argmax(0), np.arange(series.shape[1])
    return before[best], shifts[best]


def _with_triads(points: Array, is_worn: Array) -> Array:
    """(K, 4): markers, each with the three neighbours that move most rigidly with it and are not in a line."""
    # Distances are compared between nearby moments, so that a single step does not count against them.
    rows = spread_evenly(len(points) - 3, SLIPS.rigidity_samples)
    now, later = (length(points[at, :, None] - points[at, None]) for at in (rows, rows + 3))
    changes = np.sort(np.abs(later - now), axis=0)  # NaN sorts last
    counts = np.isfinite(changes).sum(0)
    change = np.take_along_axis(changes, (0.8 * counts[None]).astype(int).clip(0, len(rows) - 1), 0)[0]
    usual = np.nansum(now, axis=0) / np.maximum(np.isfinite(now).sum(0), 1)
    cost = change + SLIPS.distance_cost * usual
    cost[~(cost < np.inf) | (usual > SLIPS.reach) | (counts < 0.3 * len(rows)) | ~is_worn] = np.inf
    np.fill_diagonal(cost, np.inf)
    triads = np.argsort(cost, axis=1)[:, list(combinations(range(min(SLIPS.neighbours, len(cost))), 3))]
    sides = usual[triads, np.roll(triads, 1, -1)]
    half = sides.sum(-1, keepdims=True) / 2
    area = np.sqrt(np.abs(half[..., 0] * (half - sides).prod(-1)))  # Heron's formula
    total = cost[np.arange(len(cost))[:, None, None], triads].sum(-1) + cost[triads, np.roll(triads, 1, -1)].sum(-1)
    total[2 * area <= SLIPS.least_height * sides.max(-1)] = np.inf
    usable = np.flatnonzero(is_worn & np.isfinite(total.min(1)))
    return np.c_[usable, triads[usable, total[usable].argmin(1)]]


def _in_triad(points: Array) -> Array:
    """(..., 3): the first of four points (..., 4, 3), in the frame of the others."""
    own, first, second, third = np.moveaxis(points, -2, 0)
    return unrotate(frame_from(second - first, third - first), own - (first + second + third) / 3)


def _step_in(points: Array, centres: Array, rate: float) -> tuple[int, float, float]:
    """Looks closely at the step between two `centres`, given the marker and its triad (T, 4, 3) at the full rate.

    Returns:
        The first frame after it; its sharpness, which is 1 for a clean jump, 0 for a steady slide and NaN if it
        was hidden; and the metres by which a neighbour jumps further in the world than the marker does.
    """
    local, step = _in_triad(points), centres[1] - centres[0]
    frames = np.flatnonzero(np.isfinite(local[:, 0]))
    progress = (local[frames] - centres[0]) @ step / (step @ step)
    cut, reach = 1 + int(np.cumsum(progress - 0.5)[:-1].argmin()), frames_in(SLIPS.abrupt / 2, rate)
    around = np.clip([cut - 3 * reach, cut - reach, cut + reach - 1, cut + 3 * reach - 1], 0, len(frames) - 1)
    before, rise, after = np.diff(progress[around])
    apart = np.maximum(np.diff(frames[around]), 1)
    if apart[1] > SLIPS.hidden * rate:
        return int(frames[cut]), np.nan, 0.0
    velocities = np.diff(points[frames[around]], axis=0) / apart[:, None, None]
    jumps = length(velocities[1] - (velocities[0] + velocities[2]) / 2) * apart[1]
    drift = max(abs(before) / apart[0], abs(after) / apart[2]) * apart[1]
    return int(frames[cut]), min(rise, 1) - drift, float(max(jumps[1:].max() - jumps[0], 0)) * (apart[1] < 4 * reach)
