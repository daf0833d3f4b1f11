"""Solves a whole take."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from takewright.arrays import Array, length
from takewright.body.kinematics import Pose
from takewright.body.layout import Marker
from takewright.errors import TakewrightError
from takewright.feet.contacts import find_contacts
from takewright.findings import Finding
from takewright.motion import Motion
from takewright.runtime.progress import Progress, part_of, silent
from takewright.runtime.threads import by_pieces, in_parallel, single_threaded_blas
from takewright.solving.actor import Actor, load_actor
from takewright.solving.bare_bones import bend_bare_toes, rest_bare_bones
from takewright.solving.calibration.adaptation import adapt_actor
from takewright.solving.calibration.frames import Trial
from takewright.solving.calibration.pipeline import calibrate_actor, find_unfitted
from takewright.solving.frame_fit import fit_frames
from takewright.solving.least_squares import marker_weights
from takewright.solving.marker_model import FRAMES_AT_ONCE, MarkerModel
from takewright.solving.matching import match_actors
from takewright.solving.observations import Observations
from takewright.solving.palms import turn_palms_as_named
from takewright.solving.slips import Slip, before_slips, find_slips, slip_shifts
from takewright.solving.trajectory import fit_trajectory
from takewright.solving.visibility import Visibility, hold_pose
from takewright.tracks import Labelled, MarkerTracks


@dataclass(frozen=True)
class PreparedTake:
    """One actor's take, with all that `prepare_cast` found out before the fit."""

    take: Labelled
    actor: Actor  # calibrated from this take, or adapted to it
    observed: Observations
    slips: list[Slip]
    usual: Pose | None = None  # some poses of the whole performance, if the take is a short stretch of it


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
    observations = [_observe(single, None) for single in takes]
    markers = {marker.name: marker for observed in observations for marker in observed.markers}
    trials = []
    for single, observed in zip(takes, observations, strict=True):
        slips = find_slips(observed.points, observed.markers, single.rate)
        columns = [list(markers).index(marker.name) for marker in observed.markers]
        points = np.full((len(observed.points), len(markers), 3), np.nan, np.float32)
        points[:, columns] = before_slips(observed.points, slips)
        trials.append(Trial(points, single.rate))
    if name is None:
        name = takes[0].actors[0]
    actor = calibrate_actor(name, list(markers.values()), trials)
    if len(takes) > 1:
        for number, single in enumerate(takes, 1):
            if not match_actors([single], [actor])[0]:
                raise TakewrightError(f"the markers in take {number} are not where they are in the others")
    return actor


def adapt(actor: Actor, take: Labelled) -> Actor:
    """The actor as `solve` uses them on this take, with the same skeleton.

    Marker offsets from a static trial are fitted to a moving take, and so is that of a marker put on another bone.
    Parts of the take that are solved with the result agree with each other.
    """
    return _prepare(take, _check_actor(take, actor)).actor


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
    known = None if actor is None else _check_actor(take, actor)
    return _solve_prepared(_prepare(take, known), progress)


def solve_all(
    take: Labelled, actors: Sequence[Actor | str | Path] = (), *, progress: Progress = silent
) -> list[Motion]:
    """A motion for each of `take.actors`. Each of the calibrated `actors` is used for whoever it fits."""
    cast = match_cast(take, actors)
    progress("Calibrating", 0)
    return solve_cast(prepare_cast(take, cast), progress)


def match_cast(take: Labelled, actors: Sequence[Actor | str | Path]) -> list[Actor | None]:
    """For each of `take.actors`, the one of the calibrated `actors` who fits, or None. Someone must fit."""
    known = [actor if isinstance(actor, Actor) else load_actor(actor) for actor in actors]
    cast = match_actors([take.only(name) for name in take.actors], known)
    if known and not any(cast):
        names = ", ".join(repr(actor.name) for actor in known)
        raise TakewrightError(f"the markers in this take are not where they were on {names}")
    return cast


@single_threaded_blas()
def prepare_cast(take: Labelled, cast: Sequence[Actor | None]) -> list[PreparedTake]:
    """Adapts the actor that is given for each of `take.actors`, or calibrates one.

    Each keeps only one core busy, so they go side by side.
    """
    roles = list(zip(take.actors, cast, strict=True))
    return list(in_parallel(lambda role: _prepare(take.only(role[0]), role[1]), roles))


def solve_cast(cast: Sequence[PreparedTake], progress: Progress = silent) -> list[Motion]:
    share = 1 / len(cast)
    return [
        _solve_prepared(prepared, part_of(progress, index * share, (index + 1) * share))
        for index, prepared in enumerate(cast)
    ]


def _check_actor(take: Labelled, actor: Actor | str | Path) -> Actor:
    """Refuses an actor whose markers are not those of the take."""
    return next(filter(None, match_cast(take, [actor])))


@single_threaded_blas()
def _prepare(take: Labelled, actor: Actor | None) -> PreparedTake:
    observed = _observe(take, actor)
    slips = find_slips(observed.points, observed.markers, take.rate)
    trial = Trial(before_slips(observed.points, slips), take.rate)
    if actor:
        actor = adapt_actor(actor, observed.markers, trial)
    else:
        actor = calibrate_actor(take.actors[0], observed.markers, [trial])
    return PreparedTake(take, actor, observed, slips)


@single_threaded_blas()
def _solve_prepared(prepared: PreparedTake, progress: Progress) -> Motion:
    take, actor, observed = prepared.take, prepared.actor, prepared.observed
    rows = [actor.rows[marker.name] for marker in observed.markers]
    model = actor.edited_model.of_markers(rows)
    weights, is_unfitted = weigh_markers(actor, observed.markers, rows)
    is_used = weights > 0

    progress("Solving", 0.15)
    pose, view, shifts = _fit_pose(prepared, model, weights, progress)
    leg_findings = rest_bare_bones(model.of_markers(np.flatnonzero(is_used).tolist()), pose, observed.origin[2])

    progress("Finding foot contacts", 0.95)
    markers, residuals = _measure_fit(prepared, model, pose, shifts)
    residuals[view.is_blind] = np.nan
    names = np.array(take.names)[observed.indices]
    is_measured = np.isfinite(observed.points[..., 0])
    findings = (
        *view.find_holds(),
        *view.find_lost_limbs(is_measured[:, is_used], model.bones[is_used], names[is_used]),
        *leg_findings,
        *_describe_markers(names, prepared.slips, is_unfitted, len(pose)),
    )
    marker_bones = np.zeros(len(take.markers), int)
    marker_bones[observed.indices] = model.bones
    motion = Motion(
        actor.skeleton(),
        pose.root + observed.origin,
        actor.rotations(pose),
        take.rate,
        actor=take.actors[0] or actor.name,
        residuals=residuals,
        markers=markers,
        findings=findings,
        marker_bones=marker_bones,
        seen_markers=take.points,
    )
    motion = bend_bare_toes(motion, find_contacts(motion), model.bones[is_used])
    progress("Finding foot contacts", 1)
    return motion


def _observe(take: Labelled, actor: Actor | None) -> Observations:
    """The measured samples of the markers that the actor wears."""
    if len(take.actors) != 1:
        raise TakewrightError(f"the take has several actors: use solve_all, or take.only() with one of {take.actors}")
    if not take.markers:
        raise TakewrightError("these tracks do not say where their markers are worn: make them from a labelled take")
    if isinstance(take, MarkerTracks) and take.filled.any():
        take = take.without(take.filled)
    wanted = np.array([actor is None or marker.name in actor.rows for marker in take.markers])
    return turn_palms_as_named(Observations.from_points(take.points, take.markers, wanted))


def weigh_markers(actor: Actor, markers: Sequence[Marker], rows: Sequence[int]) -> tuple[Array, Array]:
    """The inverse variances of these markers, and which of them are left out because they fit no bone."""
    artist_weights = np.array([row.weight for row in actor.marker_rows()], np.float32)[rows]
    residual_rms = actor.residual_rms[rows]
    is_unfitted = find_unfitted(markers, residual_rms * (artist_weights > 0))
    return marker_weights(residual_rms) * artist_weights * ~is_unfitted, is_unfitted


def _fit_pose(
    prepared: PreparedTake, model: MarkerModel, weights: Array, progress: Progress
) -> tuple[Pose, Visibility, dict[int, Array]]:
    """The pose, how well each frame showed it, and how far (T, 3) each marker that slipped is from the model's."""
    observed, rate = prepared.observed, prepared.take.rate
    points, trust = _collect_targets(prepared.take, observed)
    points[:, weights == 0] = np.nan
    if not np.isfinite(points).any():
        raise TakewrightError("every marker has a weight of 0, so there is nothing to solve")
    view = Visibility.of(np.isfinite(points[..., 0]), model.bones, rate)
    points[view.is_blind] = np.nan

    # Markers that slip sit out the first fit, which then shows where they went.
    steady_weights = weights.copy()
    steady_weights[[slip.marker for slip in prepared.slips]] = 0
    if trust is not None:
        steady_weights = steady_weights * trust
    share = part_of(progress, 0.2, 0.7)
    pose = fit_trajectory(model, observed.markers, points, steady_weights, view, share, prepared.usual)
    shifts = slip_shifts(model, pose, observed.points, prepared.slips)
    for marker, shift in shifts.items():
        points[:, marker] -= shift

    progress("Fitting each frame", 0.7)
    pose = fit_frames(model, pose, points, weights, rate, trust)
    return hold_pose(pose, ~view.is_blind), view, shifts


def _collect_targets(take: Labelled, observed: Observations) -> tuple[Array, Array | None]:
    """What to fit (T, M, 3): the observations and any fills. With fills, also each sample's weight from 0 to 1."""
    if not isinstance(take, MarkerTracks) or not take.weights[take.filled].any():
        return observed.points.copy(), None
    trust = take.weights[:, observed.indices]
    points = (take.points[:, observed.indices] - observed.origin).astype(np.float32)
    points[trust == 0] = np.nan
    return points, trust


def _measure_fit(prepared: PreparedTake, model: MarkerModel, pose: Pose, shifts: dict[int, Array]) -> list[Array]:
    """Where the body puts each of the take's markers (T, markers, 3), and the metres from there to its sample."""
    observed = prepared.observed
    origins = np.tile(observed.origin, (len(observed.indices), 1))
    # For each of the take's markers, its place among the observed ones, or -1.
    places = np.full(len(prepared.take.markers), -1)
    places[observed.indices] = np.arange(len(observed.indices))

    def measure(span: slice) -> tuple[Array, Array]:
        on_body = model.markers(pose[span])
        for marker, shift in shifts.items():
            on_body[:, marker] += shift[span]
        residuals = length(on_body - observed.points[span]).take(places, 1)
        on_body += origins
        markers = on_body.take(places, 1)
        markers[:, places < 0] = residuals[:, places < 0] = np.nan
        return markers, residuals

    return by_pieces(measure, len(pose), FRAMES_AT_ONCE)


def _describe_markers(names: Array, slips: Sequence[Slip], is_unfitted: Array, frames: int) -> list[Finding]:
    findings = []
    for slip in slips:
        name = str(names[slip.marker])
        text = f"{name} slipped by {1000 * slip.distance:.0f} mm, and has a new offset from there on"
        findings.append(Finding("slipped", "check", text, slip.frame, frames, (name,), size=slip.distance))
    for name in names[is_unfitted].tolist():
        text = f"{name} does not move with any bone, and is left out"
        findings.append(Finding("unfitted", "check", text, markers=(name,)))
    return findings
