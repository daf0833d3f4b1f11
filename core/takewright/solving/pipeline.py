"""Solves a whole take."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.arrays import Array, length, spread_evenly
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.errors import TakewrightError
from takewright.feet.contacts import find_contacts
from takewright.motion import Motion
from takewright.runtime.progress import Progress, part_of, silent
from takewright.runtime.threads import by_pieces, single_threaded_blas
from takewright.solving.actor import Actor, load_actor
from takewright.solving.frame_fit import fit_frames, interpolate
from takewright.solving.least_squares import marker_weights
from takewright.solving.marker_model import MarkerModel
from takewright.solving.matching import match_actors
from takewright.solving.observations import Observations
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import SOLVE
from takewright.solving.trajectory import step_trajectory
from takewright.tracks import Labelled


@single_threaded_blas()
def calibrate(take: Labelled, name: str | None = None) -> Actor:
    """The skeleton and marker offsets of the take's actor. The best take starts in a T-pose and bends every joint."""
    return _observed(take, None).calibrate(take.actors[0] if name is None else name, rate=take.rate)


def _observed(take: Labelled, actor: Actor | None) -> Observations:
    if len(take.actors) != 1:
        raise TakewrightError(f"the take has several actors: use solve_all, or take.only() with one of {take.actors}")
    if not take.markers:
        raise TakewrightError("these tracks do not say where their markers are worn: make them from a labelled take")
    if actor and not match_actors([take], [actor])[0]:
        raise TakewrightError(f"the markers in this take are not where they were on {actor.name!r}")
    wanted = np.array([actor is None or marker.name in actor.markers for marker in take.markers])
    return Observations.from_points(take.points, take.markers, wanted)


@single_threaded_blas()
def solve(take: Labelled, actor: Actor | str | Path | None = None, *, progress: Progress = silent) -> Motion:
    """The motion of the take's one actor, who is calibrated from the take itself unless `actor` is given."""
    progress("Calibrating", 0)
    given = actor if actor is None or isinstance(actor, Actor) else load_actor(actor)
    markers = _observed(take, given)
    known = given or markers.calibrate(take.actors[0], rate=take.rate)
    rows = [known.markers.index(take.markers[index].name) for index in markers.indices]
    model = MarkerModel(known.model.joints, known.model.bones[rows], known.model.rest_markers[rows])
    weights = marker_weights(known.residual_rms[rows])
    progress("Solving", 0.15)
    pose = _fit_trajectory(model, markers, weights, take.rate, progress)
    progress("Fitting each frame", 0.7)
    pose = fit_frames(model, pose, markers.points, weights, take.rate)

    def measured(span: slice) -> tuple[Array, Array]:
        placed = np.full(take.points[span].shape, np.nan)
        placed[:, markers.indices] = model.markers(pose[span]) + markers.origin
        return placed.astype(np.float32), length(placed - take.points[span]).astype(np.float32)

    subject = take.actors[0] or known.name
    motion = Motion(known.skeleton(), pose.root + markers.origin, known.rotations(pose), take.rate, actor=subject)
    progress("Finding foot contacts", 0.95)
    motion = replace(motion, contacts=find_contacts(motion))
    placed, residuals = by_pieces(measured, len(pose))
    motion = replace(motion, residuals=residuals, markers=placed)
    progress("Finding foot contacts", 1)
    return motion


def solve_all(
    take: Labelled, actors: Sequence[Actor | str | Path] = (), *, progress: Progress = silent
) -> list[Motion]:
    """A motion for each of `take.actors`. Each of the calibrated `actors` is used for whoever it fits."""
    singles = [take.only(name) for name in take.actors]
    known = [actor if isinstance(actor, Actor) else load_actor(actor) for actor in actors]
    matched = match_actors(singles, known)
    if known and not any(matched):
        raise TakewrightError(
            f"the markers in this take are not where they were on {', '.join(repr(one.name) for one in known)}"
        )
    share = 1 / len(singles)
    return [
        solve(single, actor, progress=part_of(progress, index * share, (index + 1) * share))
        for index, (single, actor) in enumerate(zip(singles, matched, strict=True))
    ]


def _stilled(pose: Pose, model: MarkerModel) -> Pose:
    """The guess for a bone that moves no marker is noise. It stays at rest; an arm hangs as it mostly seems to."""
    unmarked, arms = np.setdiff1d(np.arange(rig.BODY_BONES), model.free[0]), rig.bones("Arm", "ForeArm")
    pose.angles[:, unmarked] = np.median(pose.angles[:, unmarked], axis=0) * np.isin(unmarked, arms)[:, None]
    return pose


def _fit_trajectory(model: MarkerModel, markers: Observations, weights: Array, rate: float, progress: Progress) -> Pose:
    total = len(markers.points)
    frames = spread_evenly(total, -(-(total - 1) // max(int(rate / SOLVE.trajectory_rate), 1)) + 1)
    estimated, guess = markers.estimate(frames)
    pose = interpolate(_stilled(guess.pose(model.joints), model), estimated, frames, smooth=False)
    thin_rate, points = rate * len(frames) / total, markers.points[frames]
    anatomy = PosePrior.anatomical(model, np.zeros(len(model.free[0])))
    for index, loss_scale in enumerate(SOLVE.trajectory_loss_scales):
        progress("Solving", 0.2 + 0.5 * index / len(SOLVE.trajectory_loss_scales))
        prior = anatomy.with_statistics_of(model.angles(pose), SOLVE.prior_rate / thin_rate)
        pose = step_trajectory(
            model,
            pose,
            points,
            weights * min(1, (SOLVE.full_weight_scale / loss_scale) ** 2),
            prior,
            thin_rate,
            loss_scale,
        )
    return interpolate(pose, frames, np.arange(total))
