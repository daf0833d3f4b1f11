"""Solves a whole take."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.arrays import Array, length
from takewright.errors import TakewrightError
from takewright.feet.contacts import find_contacts
from takewright.findings import Finding
from takewright.motion import Motion
from takewright.runtime.progress import Progress, part_of, silent
from takewright.runtime.threads import by_pieces, in_parallel, single_threaded_blas
from takewright.solving.actor import Actor, load_actor
from takewright.solving.calibration.adaptation import adapt_actor
from takewright.solving.calibration.pipeline import Trial, calibrate_actor
from takewright.solving.frame_fit import fit_frames
from takewright.solving.least_squares import marker_weights
from takewright.solving.matching import match_actors
from takewright.solving.observations import Observations
from takewright.solving.settings import CALIBRATION
from takewright.solving.slips import Slip, before_slips, find_slips, slip_shifts
from takewright.solving.smoothing import fit_trajectory
from takewright.solving.unseen.holding import Visibility, held
from takewright.solving.unseen.limbs import rest_bare_bones
from takewright.solving.unseen.toes import bend_bare_toes
from takewright.tracks import Labelled, MarkerTracks


@single_threaded_blas()
def calibrate(take: Labelled | Sequence[Labelled], name: str | None = None) -> Actor:
    """The skeleton, build and marker offsets of one actor. The best take starts in a T-pose and bends every joint.

    Args:
        take: one take of the actor, or several in which the markers stay where they are. Some may lack markers.
        name: by default, the subject's in the first take.
    """
    takes = take if isinstance(take, Sequence) else [take]
    if not takes:
        raise TakewrightError("calibration needs a take")
    observed = [_observed(single, None) for single in takes]
    markers = {marker.name: marker for one in observed for marker in one.markers}
    trials = []
    for single, one in zip(takes, observed, strict=True):
        points = np.full((len(one.points), len(markers), 3), np.nan, np.float32)
        columns = [list(markers).index(marker.name) for marker in one.markers]
        points[:, columns] = before_slips(one.points, find_slips(one.points, one.markers, single.rate))
        trials.append(Trial(points, single.rate))
    name = takes[0].actors[0] if name is None else name
    actor = calibrate_actor(
        name, list(markers.values()), trials, max(CALIBRATION.poses // len(takes), CALIBRATION.least_poses)
    )
    for number, single in enumerate(takes if len(takes) > 1 else [], 1):
        if not match_actors([single], [actor])[0]:
            raise TakewrightError(f"the markers in take {number} are not where they are in the others")
    return actor


@single_threaded_blas()
def adapt(actor: Actor, take: Labelled) -> Actor:
    """The actor as `solve` uses them on this take, with the same skeleton.

    Marker offsets from a static trial are fitted to a moving take, and so is that of a marker put on another bone.
    Parts of the take that are solved with the result agree with each other.
    """
    observed = _observed(take, actor)
    slips = find_slips(observed.points, observed.markers, take.rate)
    return adapt_actor(actor, observed.markers, before_slips(observed.points, slips))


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
    return _solved(take, *_prepared(take, actor), progress)


def _prepared(take: Labelled, actor: Actor | str | Path | None) -> tuple[Observations, list[Slip], Actor]:
    """All that comes before the fit. It keeps only one core busy, so actors go through it side by side."""
    given = actor if actor is None or isinstance(actor, Actor) else load_actor(actor)
    observed = _observed(take, given)
    slips = find_slips(observed.points, observed.markers, take.rate)
    if given:
        known = adapt_actor(given, observed.markers, before_slips(observed.points, slips))
    else:
        known = replace(observed, points=before_slips(observed.points, slips)).calibrate(take.actors[0], rate=take.rate)
    return observed, slips, known


def _solved(take: Labelled, observed: Observations, slips: list[Slip], known: Actor, progress: Progress) -> Motion:
    rows = [known.rows[marker.name] for marker in observed.markers]
    model, (weights, is_unfitted) = known.edited_model.of_markers(rows), _weights(known, rows)

    progress("Solving", 0.15)
    points, trust = _targets(take, observed)
    points[:, weights == 0] = np.nan
    if not np.isfinite(points).any():
        raise TakewrightError("every marker has a weight of 0, so there is nothing to solve")
    view = Visibility.of(np.isfinite(points[..., 0]), model.bones, take.rate)
    points[view.is_blind] = np.nan
    steady = weights * ~np.isin(np.arange(len(rows)), [slip.marker for slip in slips])
    pose = fit_trajectory(
        model, observed.markers, points, steady if trust is None else steady * trust, view, part_of(progress, 0.2, 0.7)
    )
    shifts = slip_shifts(model, pose, observed.points, slips)
    for marker, shift in shifts.items():
        points[:, marker] -= shift
    progress("Fitting each frame", 0.7)
    pose = held(fit_frames(model, pose, points, weights, take.rate, trust), ~view.is_blind)
    del points, trust
    rest_bare_bones(model.of_markers(np.flatnonzero(weights).tolist()), pose, observed.origin[2])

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
    findings = (*view.findings(), *_marker_findings(names, slips, is_unfitted, len(pose)))
    root, rotations = pose.root + observed.origin, known.rotations(pose)
    motion = Motion(known.skeleton(), root, rotations, take.rate, None, subject, residuals, placed, findings)
    marker_bones = np.zeros(len(take.markers), int)
    marker_bones[observed.indices] = model.bones
    motion = replace(motion, marker_bones=marker_bones, seen_markers=take.points)
    motion = bend_bare_toes(motion, find_contacts(motion), model.bones[weights > 0])
    progress("Finding foot contacts", 1)
    return motion


@single_threaded_blas()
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
    progress("Calibrating", 0)
    prepared = list(in_parallel(lambda index: _prepared(singles[index], matched[index]), range(len(singles))))
    share = 1 / len(singles)
    return [
        _solved(single, *ready, part_of(progress, index * share, (index + 1) * share))
        for index, (single, ready) in enumerate(zip(singles, prepared, strict=True))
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
    wanted = np.array([actor is None or marker.name in actor.rows for marker in take.markers])
    return Observations.from_points(take.points, take.markers, wanted)


def _targets(take: Labelled, observed: Observations) -> tuple[Array, Array | None]:
    """What to fit (T, M, 3): the observations and any fills. With fills, also each sample's weight from 0 to 1."""
    if not isinstance(take, MarkerTracks) or not take.weights[take.filled].any():
        return observed.points.copy(), None
    trust, points = take.weights[:, observed.indices], take.points[:, observed.indices] - observed.origin
    return np.where(trust[..., None] > 0, points, np.nan).astype(np.float32), trust


def _weights(actor: Actor, rows: Sequence[int]) -> tuple[Array, Array]:
    """The inverse variances of these markers, and which of them are left out because they fit no bone."""
    chosen = np.array([row.weight for row in actor.marker_rows()], np.float32)[rows]
    is_unfitted = (actor.residual_rms[rows] >= CALIBRATION.unfitted) & (chosen > 0)
    is_unfitted &= is_unfitted.mean() < CALIBRATION.most_unfitted
    return marker_weights(actor.residual_rms[rows]) * chosen * ~is_unfitted, is_unfitted


def _marker_findings(names: Sequence[str], slips: Sequence[Slip], is_unfitted: Array, frames: int) -> list[Finding]:
    findings = []
    for slip in slips:
        name = names[slip.marker]
        text = f"{name} slipped by {1000 * slip.distance:.0f} mm, and has a new offset from there on"
        findings.append(Finding("slipped", "check", text, slip.frame, frames, (name,)))
    for name in np.array(names)[is_unfitted].tolist():
        findings.append(
            Finding("unfitted", "check", f"{name} does not move with any bone, and is left out", markers=(name,))
        )
    return findings
