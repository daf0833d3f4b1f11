"""Solves a session, and solves again only the frames that an edit touched."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.editing import masks
from takewright.editing.feet import apply_foot_edits, carry_edits_over
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.editing.set_up import with_earlier_set_up, with_marker_names
from takewright.editing.solved import Solved
from takewright.feet.contacts import find_contacts
from takewright.feet.soles import Soles
from takewright.humanoid.mapping import Humanoid
from takewright.maths.series import frames_in
from takewright.motion import Contacts
from takewright.props.finding import track_props
from takewright.props.prop import Prop
from takewright.runtime.progress import Progress, part_of, silent
from takewright.solving.actor import Actor
from takewright.solving.matching import match_actors
from takewright.solving.pipeline import calibrate, match_cast, prepare_cast, solve_cast
from takewright.solving.stretches import ChangedStretch, find_changed_stretches
from takewright.spans import widened
from takewright.tracks import MarkerTracks

_RELOCK = 1.0  # seconds around a change in which locked feet are held anew
_CONTEXT = 3.0  # seconds around it from which the contacts are judged


def solve_whole(
    session: Session, span: slice, known: Sequence[Actor] = (), recalibrate: bool = False, progress: Progress = silent
) -> Session:
    """Each actor is one of the `known` if their markers agree, or else stays as calibrated before, or is calibrated."""
    take = session.working_tracks(span)
    earlier = {solved.owner: solved for solved in session.solves}
    singles = [take.only(owner) for owner in take.actors]
    matched = match_actors(singles, known) if known else [None] * len(singles)
    cast = []
    for single, actor in zip(singles, matched, strict=True):
        before = earlier.get(single.actors[0])
        cast.append(_choose_actor(single, actor, Actor.from_json(before.calibration), recalibrate) if before else actor)

    progress("Calibrating", 0)
    prepared = prepare_cast(take, cast)
    fresh = {
        owner: Solved.from_motion(motion, owner, one.actor.to_json(), span.start)
        for owner, one, motion in zip(take.actors, prepared, solve_cast(prepared, progress), strict=True)
    }
    # Each person keeps their place among the solves, and with it their armature and their rig.
    solves = tuple(fresh[owner] for owner in dict.fromkeys([*earlier, *fresh]) if owner in fresh)
    session = replace(session, solves=solves)
    for owner in earlier.keys() & fresh.keys():
        session = apply_foot_edits(session, carry_edits_over(fresh[owner], earlier[owner]), span)
    return with_marker_names(session)


def _choose_actor(single: MarkerTracks, known: Actor | None, before: Actor, recalibrate: bool) -> Actor:
    """For someone who was solved before, and whose set-up is kept."""
    if known is None and not recalibrate:
        seen = {single.markers[index].name for index in np.flatnonzero(single.present.any(0))}
        if seen <= set(before.rows) and match_actors([single], [before])[0]:
            return before
    return with_earlier_set_up(known or calibrate(single), before)


def solve_with_actor(session: Session, solved: Solved, actor: Actor, progress: Progress = silent) -> Session:
    """With one of its actors solved again in full, as `actor`."""
    session = with_marker_names(session, as_set_up=False)
    single = session.working_tracks(solved.span).only(solved.owner)
    (prepared,) = prepare_cast(single, match_cast(single, [actor]))
    (motion,) = solve_cast([prepared], progress)
    fresh = Solved.from_motion(motion, solved.owner, prepared.actor.to_json(), solved.start)
    return with_marker_names(apply_foot_edits(session, carry_edits_over(fresh, solved), solved.span))


def resolve_changes(session: Session, earlier: Session, progress: Progress = silent) -> Session:
    """Solved again wherever the labels or the repairs differ from those of `earlier`."""
    changed = session.changed_since(earlier)
    for solved in session.solves:
        frames = np.any(changed.take(session.markers_of(solved.owner), axis=1), axis=1)
        session = _resolve_frames(session, solved, frames, progress)
    return session


def resolve_span(session: Session, solved: Solved, span: slice, progress: Progress = silent) -> Session:
    """With one actor's frames `span` solved again, and joined to the rest without a seam."""
    frames = np.zeros(session.span.stop, bool)
    frames[span] = True
    return _resolve_frames(session, solved, frames, progress)


def _resolve_frames(session: Session, solved: Solved, frames: Array, progress: Progress) -> Session:
    """`frames` is a mask over the whole take."""
    if not frames.any():
        return session
    unseen = masks.gaps(session) if session.ego else ~masks.measured(session)[:, session.markers_of(solved.owner)]
    stretches = find_changed_stretches(frames, unseen, solved.rate, solved.span)
    for index, stretch in enumerate(stretches):
        share = part_of(progress, index / len(stretches), (index + 1) / len(stretches))
        relock = widened(stretch.replaced, frames_in(_RELOCK, solved.rate), solved.span)
        session = apply_foot_edits(session, _resolve_stretch(session, solved, stretch, share), relock)
        solved = next(one for one in session.solves if one.owner == solved.owner)
    return session


def _resolve_stretch(session: Session, solved: Solved, stretch: ChangedStretch, progress: Progress) -> Solved:
    if session.refined:
        fresh = session.refined.free.motion(stretch.solved)
    else:
        usual = None if stretch.usual is None else solved.bone_rotations(stretch.usual - solved.start)
        actor = Actor.from_json(solved.calibration)
        fresh = stretch.solve(session.working_tracks(stretch.solved).only(solved.owner), actor, usual, progress)
        if stretch.replaced == solved.span and stretch.weights.all():
            whole = carry_edits_over(Solved.from_motion(fresh, solved.owner, solved.calibration, solved.start), solved)
            return replace(whole, name=solved.name, character=solved.character)

    window = widened(stretch.replaced, frames_in(_CONTEXT, solved.rate), solved.span)
    motion = solved.motion(window)
    assert motion.contacts is not None
    # The floor stays that of the whole take, which a few seconds might not show.
    soles = Soles.from_body(Humanoid.from_skeleton(motion.skeleton)).levelled(motion, motion.contacts.points)
    stretch.blend(fresh, motion, window)
    del fresh
    found = find_contacts(motion)
    contacts = Contacts(found.planted, soles.points(motion), solved.floor, found.body)
    return solved.patched(window, replace(motion, contacts=contacts), stretch.replaced)


def with_props(session: Session, span: slice, known: Sequence[str] = (), find: bool = True) -> Session:
    """Tracks props among the points that got no label.

    Args:
        known: The texts of prop files. Those that the artist defined in this take are looked for as well.
        find: Whether to look for whatever else moves rigidly.
    """
    texts = (*(one.text for one in session.props if one.is_defined), *known)
    defined = {prop.name: prop for prop in (Prop.from_json(text) for text in texts)}
    tracks = track_props(session.excerpt(span), list(defined.values()), find) if defined or find else []
    paths = (PropPath.from_track(track, span.start, track.prop.name in defined) for track in tracks)
    return replace(session, props=tuple(paths))
