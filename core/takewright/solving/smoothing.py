"""The trajectory fit from start to end: from the network's guess to a smooth pose at every frame."""

from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array, spread_evenly
from takewright.body.kinematics import Pose
from takewright.body.layout import Marker
from takewright.maths.interpolation import fill_linear
from takewright.runtime.progress import Progress
from takewright.solving.estimate import estimate
from takewright.solving.frame_fit import interpolate
from takewright.solving.marker_model import MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import SOLVE
from takewright.solving.trajectory import step_trajectory
from takewright.solving.unseen.holding import Visibility, held


def fit_trajectory(
    model: MarkerModel, markers: Sequence[Marker], points: Array, weights: Array, view: Visibility, progress: Progress
) -> Pose:
    """The pose that follows `points` (T, M, 3), whose inverse variances are `weights`, (M,) or (T, M)."""
    total = len(points)
    frames = spread_evenly(total, -(-(total - 1) // max(int(view.rate / SOLVE.trajectory_rate), 1)) + 1)
    if not view.is_clear[frames].any():
        frames = np.union1d(frames, view.is_clear.argmax())
    view = view.thinned(frames, view.rate * len(frames) / total)
    points, weights = points[frames], np.broadcast_to(weights, points.shape[:2])[frames]
    estimated, guess = estimate(points, markers, np.flatnonzero(view.is_clear))
    pose = interpolate(guess.pose(model.joints), frames[estimated], frames, smooth=False)
    _follow(model, pose, points, np.isin(frames, frames[estimated]))
    anatomy = PosePrior.anatomical(model, np.zeros(len(model.free[0])))
    for index, loss_scale in enumerate(SOLVE.trajectory_loss_scales):
        progress("Solving", index / len(SOLVE.trajectory_loss_scales))
        prior = anatomy.with_statistics_of(model.angles(pose)[view.is_clear], SOLVE.prior_rate / view.rate)
        scaled = weights * min(1, (SOLVE.full_weight_scale / loss_scale) ** 2)
        pose = step_trajectory(model, pose, points, scaled, prior, view.rate, loss_scale, view.anchor(model, pose))
        pose = held(pose, ~view.is_blind)
    return interpolate(pose, frames, np.arange(total))


def _follow(model: MarkerModel, pose: Pose, points: Array, is_estimated: Array) -> None:
    """Slides the frames that have no estimate of their own along the floor, to where their markers are."""
    if (unsure := ~is_estimated & np.isfinite(points[..., 0]).any(1)).any():
        slides = np.zeros((len(pose), 2), np.float32)
        slides[unsure] = np.nanmedian(points[unsure] - model.markers(pose[unsure]), axis=1)[:, :2]
        pose.root[:, :2] += fill_linear(slides, is_estimated | unsure)
