"""Finds markers that slip or are stuck back on during a take, as steps in their position among rigid neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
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
        found = _steps(points[start:stop], is_worn, on_skull, rate)
        if found:
            # One marker's step shows from its neighbours too. Each side of it is then searched afresh.
            slip = min(found, key=lambda one: one.doubt)
            slips.append(Slip(slip.marker, start + slip.frame, slip.distance, slip.doubt))
            spans += [(start, start + slip.frame), (start + slip.frame, stop)]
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
    for marker, triad in _triads(thin, is_worn):
        local = _in_triad(thin[:, [marker, *triad]])
        rows = np.flatnonzero(np.isfinite(local[:, 0]))
        if len(rows) < 2 * least:
            continue
        # The least-squares change point, by cumulative sums.
        counts = np.arange(1, len(rows))
        gains = length(np.cumsum(local[rows] - local[rows].mean(0), axis=0)[:-1]) ** 2 / (counts * counts[::-1])
        cut = least + int(gains[least - 1 : len(rows) - least].argmax())
        parts = np.split(local[rows], [cut])
        if length(parts[1].mean(0) - parts[0].mean(0)) < SLIPS.least_distance / 2:
            continue
        centres = np.array([np.median(part, axis=0) for part in parts])
        distance = length(centres[1] - centres[0])
        spread = max(np.median(length(part - centre)) for part, centre in zip(parts, centres, strict=True))
        sides = length(thin[rows][:, triad] - thin[rows][:, np.roll(triad, 1)])
        warp = np.abs(np.median(sides[:cut], axis=0) - np.median(sides[cut:], axis=0)).max()
        if distance < max(SLIPS.least_distance, SLIPS.spreads * spread, warp / SLIPS.warp_share):
            continue
        start, stop = frames[rows[[max(cut - 4, 0), min(cut + 3, len(rows) - 1)]]]
        frame, sharpness, doubt = _step_in(points[start : stop + 1, [marker, *triad]], centres, rate)
        # Skin also shifts for good when the posture changes, but gradually, and not on the skull.
        is_lasting = np.isnan(sharpness) and min(cut, len(rows) - cut) > SLIPS.lasting / SLIPS.least_time * least
        is_firm = distance > SLIPS.firm_spreads * spread and (is_lasting or on_skull[[marker, *triad]].all())
        if is_firm or sharpness > SLIPS.sharpness:
            found.append(Slip(marker, int(start) + frame, float(distance), float(warp + doubt)))
    return found


def _triads(points: Array, is_worn: Array) -> list[tuple[int, Array]]:
    """For each marker that has them, the three neighbours that move most rigidly with it and are not in a line."""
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
    return [(int(marker), triads[marker, total[marker].argmin()]) for marker in usable]


def _in_triad(points: Array) -> Array:
    """(T, 3): the first of four points (T, 4, 3), in the frame of the others."""
    axes = frame_from(points[:, 2] - points[:, 1], points[:, 3] - points[:, 1])
    return unrotate(axes, points[:, 0] - points[:, 1:].mean(1))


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
