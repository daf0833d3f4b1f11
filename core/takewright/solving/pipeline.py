"""Solves a whole take."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.arrays import Array, length, rotate, unrotate
from takewright.body.kinematics import Pose
from takewright.errors import TakewrightError
from takewright.feet.contacts import find_contacts
from takewright.findings import Finding
from takewright.motion import Motion
from takewright.runtime.progress import Progress, part_of, silent
from takewright.runtime.threads import by_pieces, single_threaded_blas
from takewright.solving.actor import Actor, load_actor
from takewright.solving.frame_fit import fit_frames
from takewright.solving.least_squares import marker_weights
from takewright.solving.marker_model import MarkerModel
from takewright.solving.matching import match_actors
from takewright.solving.observations import Observations
from takewright.solving.settings import CALIBRATION
from takewright.solving.slips import Slip, find_slips
from takewright.solving.smoothing import fit_trajectory
from takewright.solving.unseen.holding import Visibility, held
from takewright.solving.unseen.limbs import rest_bare_bones
from takewright.tracks import Labelled, MarkerTracks


@single_threaded_blas()
def calibrate(take: Labelled, name: str | None = None) -> Actor:
    """The skeleton and marker offsets of the take's actor. The best take starts in a T-pose and bends every joint."""
    observed = _observed(take, None)
    slips = find_slips(observed.points, observed.markers, take.rate)
    return _before(observed, slips).calibrate(take.actors[0] if name is None else name, rate=take.rate)


@single_threaded_blas()
def solve(take: Labelled, actor: Actor | str | Path | None = None, *, progress: Progress = silent) -> Motion:
    """The motion of the take's one actor.

    Args:
        take: labelled or repaired markers. A filled sample pulls only as hard as its weight says.
        actor: an `Actor` or their file. By default they are calibrated from the take itself.
        progress: called with the stage's name and the share that is done.

    Returns:
        A pose for each frame, with contacts, residuals, and findings about held frames and faulty markers.
    """
    progress("Calibrating", 0)
    given = actor if actor is None or isinstance(actor, Actor) else load_actor(actor)
    observed = _observed(take, given)
    slips = find_slips(observed.points, observed.markers, take.rate)
    known = given or _before(observed, slips).calibrate(take.actors[0], rate=take.rate)
    rows = [known.markers.index(marker.name) for marker in observed.markers]
    model = MarkerModel(known.model.joints, known.model.bones[rows], known.model.rest_markers[rows])
    is_fitted = known.residual_rms[rows] < CALIBRATION.unfitted
    is_fitted |= 1 - is_fitted.mean() >= CALIBRATION.most_unfitted
    weights = marker_weights(known.residual_rms[rows])

    progress("Solving", 0.15)
    points, trust = _targets(take, observed)
    points[:, ~is_fitted] = np.nan
    view = Visibility.of(np.isfinite(points[..., 0]), model.bones, take.rate)
    points[view.is_blind] = np.nan
    steady = weights * ~np.isin(np.arange(len(rows)), [slip.marker for slip in slips])
    pose = fit_trajectory(
        model, observed.markers, points, steady if trust is None else steady * trust, view, part_of(progress, 0.2, 0.7)
    )
    shifts = _shifts(model, pose, observed.points, slips)
    for marker, shift in shifts.items():
        points[:, marker] -= shift
    progress("Fitting each frame", 0.7)
    pose = held(fit_frames(model, pose, points, weights, take.rate, trust), ~view.is_blind)
    rest_bare_bones(model, pose, observed.origin[2])

    def measured(span: slice) -> tuple[Array, Array]:
        markers = model.markers(pose[span])
        for marker, shift in shifts.items():
            markers[:, marker] += shift[span]
        placed = np.full(take.points[span].shape, np.nan, np.float32)
        residuals = placed[..., 0].copy()
        placed[:, observed.indices] = markers + observed.origin
        residuals[:, observed.indices] = length(markers - observed.points[span])
        residuals[view.is_blind[span]] = np.nan
        return placed, residuals

    progress("Finding foot contacts", 0.95)
    subject, (placed, residuals) = take.actors[0] or known.name, by_pieces(measured, len(pose))
    names = [take.names[index] for index in observed.indices]
    findings = (*view.findings(), *_marker_findings(names, slips, is_fitted, len(pose)))
    root, rotations = pose.root + observed.origin, known.rotations(pose)
    motion = Motion(known.skeleton(), root, rotations, take.rate, None, subject, residuals, placed, findings)
    motion = replace(motion, contacts=find_contacts(motion))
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


def _observed(take: Labelled, actor: Actor | None) -> Observations:
    """The measured samples of the markers that the actor wears."""
    if len(take.actors) != 1:
        raise TakewrightError(f"the take has several actors: use solve_all, or take.only() with one of {take.actors}")
    if not take.markers:
        raise TakewrightError("these tracks do not say where their markers are worn: make them from a labelled take")
    if isinstance(take, MarkerTracks) and take.filled.any():
        take = take.without(take.filled)
    if actor and not match_actors([take], [actor])[0]:
        raise TakewrightError(f"the markers in this take are not where they were on {actor.name!r}")
    wanted = np.array([actor is None or marker.name in actor.markers for marker in take.markers])
    return Observations.from_points(take.points, take.markers, wanted)


def _targets(take: Labelled, observed: Observations) -> tuple[Array, Array | None]:
    """What to fit (T, M, 3): the observations and any fills. With fills, also each sample's weight from 0 to 1."""
    if not isinstance(take, MarkerTracks) or not take.weights[take.filled].any():
        return observed.points.copy(), None
    trust, points = take.weights[:, observed.indices], take.points[:, observed.indices] - observed.origin
    return np.where(trust[..., None] > 0, points, np.nan).astype(np.float32), trust


def _before(observed: Observations, slips: Sequence[Slip]) -> Observations:
    """With each marker only until it first slips."""
    points = observed.points.copy() if slips else observed.points
    for slip in slips:
        points[slip.frame :, slip.marker] = np.nan
    return replace(observed, points=points)


def _shifts(model: MarkerModel, pose: Pose, points: Array, slips: Sequence[Slip]) -> dict[int, Array]:
    """For each marker that slips, its way (T, 3) from the model's, which is fixed to its bone between the slips."""
    if not slips:
        return {}
    rotations, joints = pose.world(model.joints)
    residuals, shifts = points - model.place(rotations, joints), {}
    for marker in {slip.marker for slip in slips}:
        bone = rotations[:, model.bones[marker]]
        parts = np.split(unrotate(bone, residuals[:, marker]), [one.frame for one in slips if one.marker == marker])
        shifts[marker] = rotate(
            bone, np.concatenate([np.tile(np.nanmedian(part, axis=0), (len(part), 1)) for part in parts])
        )
    return shifts


def _marker_findings(names: Sequence[str], slips: Sequence[Slip], is_fitted: Array, frames: int) -> list[Finding]:
    findings = []
    for slip in slips:
        name = names[slip.marker]
        text = f"{name} slipped by {1000 * slip.distance:.0f} mm, and has a new offset from there on"
        findings.append(Finding("slipped", "check", text, slip.frame, frames, name))
    for name in np.array(names)[~is_fitted].tolist():
        findings.append(
            Finding("unfitted", "check", f"{name} does not move with any bone, and is left out", marker=name)
        )
    return findings
