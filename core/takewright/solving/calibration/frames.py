"""Chooses the frames to calibrate from, and guesses their poses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, spread_evenly, squared_distances
from takewright.body import rig
from takewright.body.kinematics import Pose, concatenated
from takewright.body.layout import Marker
from takewright.body.surface import surface
from takewright.maths.series import frames_in
from takewright.maths.statistics import known_quantile
from takewright.solving.calibration.posture import Stances, find_t_poses
from takewright.solving.estimate import PoseEstimate, estimate
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import CALIBRATION, UNSEEN


@dataclass(frozen=True)
class Trial:
    """One take's samples of the markers that are calibrated."""

    points: Array  # (T, M, 3)
    rate: float = 0  # without it every frame counts alike


def find_candidates(markers: Sequence[Marker], trial: Trial, poses: int) -> tuple[Array, PoseEstimate]:
    """Several well-seen frames for each of the `poses` wanted, and the network's estimate of them."""
    wanted = CALIBRATION.candidates_per_pose * poses
    seen = np.isfinite(trial.points[..., 0])
    shown = seen.sum(1)
    usual = np.percentile(shown[shown > 0], 90)
    frames = np.flatnonzero(shown >= UNSEEN.clear_share * usual)
    if trial.rate:
        frames = _drop_repeated_poses(trial.points, frames, trial.rate, wanted)
    frames = frames[spread_evenly(len(frames), wanted)]
    first_sightings = seen.argmax(0)
    return estimate(trial.points, markers, np.union1d(frames, first_sightings))


def _drop_repeated_poses(points: Array, frames: Array, rate: float, memory: int) -> Array:
    """The `frames` without those of a pose that has had its `pose_time`, so that idling does not crowd out action.

    Frames are kept in short blocks, each judged by its first frame against the last `memory` blocks. Poses are compared
    by distances between markers, which do not depend on where the actor stands or faces.
    """
    block_length = frames_in(CALIBRATION.still_window, rate)
    most_repeats = round(CALIBRATION.pose_time / CALIBRATION.still_window)
    # Layouts list their markers limb by limb, so one that is a third of the list away is on another limb.
    partners = np.roll(np.arange(points.shape[1]), points.shape[1] // 3)
    kept_poses = np.empty((0, len(partners)), np.float32)
    kept_frames = []
    while len(frames):
        first = points[frames[0]]
        pose = length(first - first.take(partners, 0))
        repeats = kept_poses[_is_same_pose(pose, kept_poses)]
        if len(repeats) < most_repeats:
            kept_poses = np.concatenate([kept_poses[1 - memory :], pose[None]])
            kept_frames.append(frames[:block_length])
            frames = frames[block_length:]
        else:
            # The next block starts just where the pose changes, however long it was held.
            block = points[frames[:block_length]]
            poses = length(block - block.take(partners, 1))
            is_repeated = _is_same_pose(poses[:, None], repeats).sum(1) >= most_repeats
            frames = frames[np.append(is_repeated, False).argmin() :]
    return np.concatenate(kept_frames)


def _is_same_pose(distances: Array, others: Array) -> Array:
    """Whether no more of the distances (..., M) differ than the two that one stray marker changes."""
    differs = np.abs(distances - others) > CALIBRATION.still_travel
    return differs @ np.ones(differs.shape[-1], np.float32) <= 2  # twice as quick as counting


def choose_frames(
    model: MarkerModel, trials: Sequence[Trial], candidates: Sequence[tuple[Array, PoseEstimate]], poses: int
) -> tuple[Array, Pose, Stances]:
    """The markers, guessed poses and stances of about `poses` of each trial's candidates, and of any T-pose."""
    samples, guesses, planted, t_poses = [], [], [], []
    for trial, (frames, guess) in zip(trials, candidates, strict=True):
        pose = guess.pose(model.joints)
        points = trial.points[frames]
        # Beside a moving trial, a static one's frames are all alike.
        count = max(poses // 8, 2) if len(trials) > 1 and is_static(pose, model.bones) else poses
        chosen = choose_varied_frames(pose, np.isfinite(points[..., 0]), count)
        is_t_pose = find_t_poses(pose, model.joints) & find_still_frames(trial.points, frames, trial.rate)
        held = np.flatnonzero(is_t_pose)
        chosen = np.union1d(chosen, held[spread_evenly(len(held), 2)])
        samples.append(points[chosen])
        guesses.append(pose[chosen])
        planted.append(find_planted_feet(points, model.bones)[chosen])
        t_poses.append(is_t_pose[chosen])
    return np.concatenate(samples), concatenated(guesses), Stances(np.concatenate(planted), np.concatenate(t_poses))


def choose_varied_frames(pose: Pose, seen: Array, count: int) -> Array:
    """About `count` of the frames that show most markers, given which are `seen` (T, M).

    Half are spread evenly, and half are found by farthest-point sampling. A few are added for rare markers.
    """
    shown = seen.sum(1)
    usable = np.flatnonzero(shown >= np.percentile(shown, CALIBRATION.fullest_percentile))
    angles = pose.angles[usable, : rig.BODY_BONES].reshape(len(usable), -1)
    chosen = np.linspace(0, len(usable) - 1, count // 2).astype(int).tolist()
    to_chosen = squared_distances(angles, angles[chosen]).min(1)
    while len(chosen) < count:
        farthest = int(to_chosen.argmax())
        chosen.append(farthest)
        to_chosen = np.minimum(to_chosen, ((angles - angles[farthest]) ** 2).sum(1))
    frames = usable[chosen]
    for marker in np.flatnonzero(seen.any(0)):
        if seen[frames, marker].sum() < 3:
            sightings = np.flatnonzero(seen[:, marker])
            quartiles = np.linspace(0, len(sightings) - 1, 5).astype(int)[1:-1]
            frames = np.r_[frames, sightings[quartiles]]
    return np.unique(frames)


def is_static(pose: Pose, bones: Array) -> bool:
    """Whether the knees hardly bend; or the elbows, if none of the markers' `bones` is on a leg."""
    has_legs = rig.CARRIES[rig.bones("Leg")][:, bones].any()
    flexion = pose.angles[:, rig.bones("Leg" if has_legs else "ForeArm"), 1]
    lowest, highest = np.quantile(flexion, [0.03, 0.97], axis=0)
    return bool((highest - lowest).max() < CALIBRATION.straight)


def is_guessed_static(guess: PoseEstimate, bones: Array) -> bool:
    """By the network's estimate alone, so that calibration and adaptation agree about one take."""
    return is_static(guess.pose(surface().joints), bones)


def find_still_frames(points: Array, frames: Array, rate: float) -> Array:
    """Which of the `frames` the markers hardly move around. A hidden marker is not known to be still."""
    reach = frames_in(CALIBRATION.still_window / 2, rate)
    before = points[np.maximum(frames - reach, 0)]
    after = points[np.minimum(frames + reach, len(points) - 1)]
    travel = np.nan_to_num(length(after - before), nan=CALIBRATION.still_travel)
    return travel.mean(1) < CALIBRATION.still_travel


def find_planted_feet(points: Array, bones: Array) -> Array:
    """(F, 2): the frames of `points` (F, M, 3) in which each foot's markers are all as low as they usually get."""
    planted = np.zeros((len(points), 2), bool)
    is_ever_seen = np.isfinite(points[..., 2]).any(0)
    for side, foot in enumerate(rig.bones("Foot")):
        heights = points[:, rig.CARRIES[foot, bones] & is_ever_seen, 2]
        if not heights.size:
            continue
        is_low = (np.abs(heights - known_quantile(heights.T, 0.15)) < CALIBRATION.planted_height).all(1)
        is_usual = (np.abs(heights - known_quantile(heights.T, 0.5)) < CALIBRATION.planted_height).all(1)
        # A foot that is lowest while it is tipped, as a skate pushing off, is flat at its usual height.
        is_tipped = is_low.mean() < CALIBRATION.rarely_planted < is_usual.mean()
        planted[:, side] = is_usual if is_tipped else is_low
    return planted
