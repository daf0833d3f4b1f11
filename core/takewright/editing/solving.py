"""Solves a session, and solves again only the frames that an edit touched."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import runs
from takewright.editing.feet import apply_foot_edits, carry_edits_over
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.editing.set_up import with_earlier_set_up, with_marker_names
from takewright.editing.solved import Solved
from takewright.feet.contacts import find_contacts
from takewright.feet.soles import Soles
from takewright.feet.splicing import excerpt, splice, with_moved_contacts
from takewright.humanoid.mapping import Humanoid
from takewright.maths.series import bridged, frames_in
from takewright.motion import Motion
from takewright.props.finding import track_props
from takewright.props.prop import Prop
from takewright.runtime.progress import Progress, part_of, silent
from takewright.selection import make_fade
from takewright.solving.actor import Actor
from takewright.solving.matching import match_actors
from takewright.solving.pipeline import calibrate, match_cast, prepare_cast, solve_cast
from takewright.spans import is_empty, overlap, widened, within
from takewright.tracks import MarkerTracks

_BLEND = 0.2  # seconds on each side of a change, over which the new solve fades into the old
_RUN_UP = 0.3  # seconds beyond those that are solved and thrown away, as a solve is poorest at its ends
_RELOCK = 1.0  # seconds around a change in which locked feet are held anew
_CONTEXT = 3.0  # seconds around it from which the contacts are judged


def solve_whole(
    session: Session, span: slice, known: Sequence[Actor] = (), recalibrate: bool = False, progress: Progress = silent
) -> Session:
    """Each actor is one of the `known` if their markers agree, or else stays as calibrated before, or is calibrated."""
    take = session.tracks(span)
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
    single = session.tracks(solved.span).only(solved.owner)
    (prepared,) = prepare_cast(single, match_cast(single, [actor]))
    (motion,) = solve_cast([prepared], progress)
    fresh = Solved.from_motion(motion, solved.owner, prepared.actor.to_json(), solved.start)
    return with_marker_names(apply_foot_edits(session, carry_edits_over(fresh, solved), solved.span))


def resolve_changes(session: Session, earlier: Session, progress: Progress = silent) -> Session:
    """Solved again wherever the labels or the repairs differ from those of `earlier`."""
    changed = session.changed_since(earlier)
    for solved in session.solves:
        frames = changed[:, session.markers_of(solved.owner)].sum(1) > 0
        stretches = runs(bridged(frames, frames_in(2 * _CONTEXT, session.rate)))
        for index, (start, stop) in enumerate(stretches):
            share = part_of(progress, index / len(stretches), (index + 1) / len(stretches))
            latest = next(one for one in session.solves if one.owner == solved.owner)
            session = resolve_span(session, latest, slice(start, stop), share)
    return session


def resolve_span(session: Session, solved: Solved, span: slice, progress: Progress = silent) -> Session:
    """With one actor's frames `span` solved again, and joined to the rest without a seam."""
    if is_empty(span := overlap(span, solved.span)):
        return session
    blend = frames_in(_BLEND, solved.rate)
    inner = widened(span, blend, solved.span)
    outer = widened(inner, frames_in(_RUN_UP, solved.rate), solved.span)
    relock = widened(inner, frames_in(_RELOCK, solved.rate), solved.span)
    window = widened(inner, frames_in(_CONTEXT, solved.rate), solved.span)
    if session.refined:
        fresh = session.refined.free.motion(outer)
    else:
        single = session.tracks(outer).only(solved.owner)
        (fresh,) = solve_cast(prepare_cast(single, [Actor.from_json(solved.calibration)]), progress)
    motion = _splice(solved.motion(window), within(inner, window), fresh, within(inner, outer), blend)
    return apply_foot_edits(session, solved.patched(window, motion, inner), relock)


def _splice(old: Motion, span: slice, fresh: Motion, fresh_span: slice, blend: int) -> Motion:
    """The floor stays that of the whole take, which a few seconds might not show."""
    assert old.contacts is not None
    soles = Soles.from_body(Humanoid.from_skeleton(old.skeleton)).levelled(old, old.contacts.points)
    bones = list(range(len(old.skeleton.names)))
    motion = splice(old, excerpt(fresh, fresh_span), span, bones, make_fade(span, len(old.root), blend))
    for name in ("markers", "residuals"):
        getattr(motion, name)[span] = getattr(fresh, name)[fresh_span]
    found = find_contacts(motion)
    contacts = replace(old.contacts, planted=found.planted, body=found.body)
    return with_moved_contacts(replace(motion, contacts=contacts), soles)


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
