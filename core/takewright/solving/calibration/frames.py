"""Chooses the frames to calibrate from, and guesses their poses."""

from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array, length, spread_evenly, squared_distances
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.body.layout import Marker
from takewright.solving.estimate import Estimate, estimate
from takewright.solving.settings import CALIBRATION, UNSEEN


def candidate_frames(markers: Sequence[Marker], points: Array, poses: int) -> tuple[Array, Estimate]:
    """Several well-seen frames of `points` (T, M, 3) for each of the `poses` wanted, and the network's estimate."""
    seen = np.isfinite(points[..., 0])
    shown = seen.sum(1)
    full = np.flatnonzero(shown >= UNSEEN.clear_share * np.percentile(shown[shown > 0], 90))
    spread = full[spread_evenly(len(full), CALIBRATION.candidates_per_pose * poses)]
    return estimate(points, markers, np.union1d(spread, seen.argmax(0)))


def is_static(pose: Pose, bones: Array) -> bool:
    """Whether the knees hardly bend; or the elbows, if none of the markers' `bones` is on a leg."""
    has_legs = rig.CARRIES[rig.bones("Leg")][:, bones].any()
    lowest, highest = np.quantile(pose.angles[:, rig.bones("Leg" if has_legs else "ForeArm"), 1], [0.03, 0.97], axis=0)
    return bool((highest - lowest).max() < CALIBRATION.static_range)


def varied_frames(pose: Pose, seen: Array, count: int) -> Array:
    """Frames that show most markers: half spread over time, half by farthest-point sampling, some for rare markers."""
    shown = seen.sum(1)
    usable = np.flatnonzero(shown >= np.percentile(shown, CALIBRATION.fullest_percentile))
    angles = pose.angles[usable, : rig.BODY_BONES].reshape(len(usable), -1)
    chosen = np.linspace(0, len(usable) - 1, count // 2).astype(int).tolist()
    gaps = squared_distances(angles, angles[chosen]).min(1)
    while len(chosen) < count:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, ((angles - angles[chosen[-1]]) ** 2).sum(1))
    frames = usable[chosen]
    for marker in np.flatnonzero(seen.any(0)):
        if seen[frames, marker].sum() < 3:
            there = np.flatnonzero(seen[:, marker])
            frames = np.r_[frames, there[np.linspace(0, len(there) - 1, 5).astype(int)[1:-1]]]
    return np.unique(frames)


def travel(points: Array, frames: Array, rate: float) -> Array:
    """How far the markers go around each of the frames, on average. One that is hidden is not known to be still."""
    reach = max(round(rate * CALIBRATION.still_window / 2), 1)
    before, after = (points[(frames + step).clip(0, len(points) - 1)] for step in (-reach, reach))
    return np.nan_to_num(length(after - before), nan=CALIBRATION.still_travel).mean(1)
