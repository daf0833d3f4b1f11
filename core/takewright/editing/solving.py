"""Solves a session, and solves again only the frames that an edit touched."""

from collections.abc import Sequence
from dataclasses import replace

from takewright.editing.feet import with_earlier_edits, with_foot_edits
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.editing.set_up import with_earlier_set_up, with_marker_names
from takewright.editing.solved import Solved
from takewright.feet.contacts import find_contacts
from takewright.feet.soles import Soles
from takewright.feet.splicing import excerpt, spliced, with_moved_contacts
from takewright.humanoid.mapping import Humanoid
from takewright.maths.series import frames_in
from takewright.motion import Motion
from takewright.props.finding import track_props
from takewright.props.prop import Prop
from takewright.runtime.progress import Progress, part_of, silent
from takewright.selection import fade
from takewright.solving.actor import Actor
from takewright.solving.matching import match_actors
from takewright.solving.pipeline import adapt, calibrate, solve
from takewright.spans import covering, is_empty, overlap, widened, within
from takewright.tracks import MarkerTracks

_BLEND = 0.2  # seconds on each side of a change, over which the new solve fades into the old
_RUN_UP = 0.3  # seconds beyond those that are solved and thrown away, as a solve is poorest at its ends
_RELOCK = 1.0  # seconds around a change in which locked feet are held anew
_CONTEXT = 3.0  # seconds around it from which the contacts are judged


def solved_whole(
    session: Session, span: slice, known: Sequence[Actor] = (), recalibrate: bool = False, progress: Progress = silent
) -> Session:
    """Each actor is one of the `known` if their markers agree, or else stays as calibrated before, or is calibrated."""
    take, solves = session.tracks(span), []
    earlier = {one.owner: one for one in session.solves}
    # Each person keeps their place among the solves, and with it their armature and their rig.
    owners = [one for one in dict.fromkeys([*earlier, *take.actors]) if one in take.actors]
    singles = [take.only(owner) for owner in owners]
    matched = match_actors(singles, known) if known else [None] * len(singles)
    for index, (owner, single, actor) in enumerate(zip(owners, singles, matched, strict=True)):
        share = part_of(progress, index / len(singles), (index + 1) / len(singles))
        share("Calibrating", 0)
        before = Actor.from_json(earlier[owner].calibration) if owner in earlier else None
        if actor is None and before and not recalibrate:
            seen = {marker.name for marker, shown in zip(single.markers, single.present.T, strict=True) if shown.any()}
            actor = match_actors([single], [before])[0] if seen <= set(before.rows) else None
        actor = actor or calibrate(single)
        actor = with_earlier_set_up(actor, before) if before and actor is not before else actor
        solved = _solved(single, actor, owner, span.start, share)
        solves.append(with_earlier_edits(solved, earlier[owner]) if before else solved)
    return with_marker_names(replace(session, solves=tuple(solves)))


def solved_as(session: Session, solved: Solved, actor: Actor, progress: Progress = silent) -> Session:
    """With one of its actors solved again in full, as `actor`."""
    session = with_marker_names(session, as_set_up=False)
    fresh = _solved(session.tracks(solved.span).only(solved.owner), actor, solved.owner, solved.start, progress)
    return with_marker_names(session.with_solved(with_earlier_edits(fresh, solved)))


def _solved(single: MarkerTracks, actor: Actor, owner: str, start: int, progress: Progress) -> Solved:
    """The actor is stored as adapted to the whole take, so that a range that is solved again agrees with the rest."""
    calibration = adapt(actor, single).to_json()
    motion = solve(single, Actor.from_json(calibration), progress=progress)
    return Solved.from_motion(motion, owner, calibration, start)


def resolved_where_changed(session: Session, earlier: Session, progress: Progress = silent) -> Session:
    """Solved again wherever the labels or the repairs differ from those of `earlier`."""
    changed = session.changed_since(earlier)
    for solved in session.solves:
        session = resolved(session, solved, covering(changed[:, session.markers_of(solved.owner)]), progress)
    return session


def resolved(session: Session, solved: Solved, span: slice, progress: Progress = silent) -> Session:
    """With one actor's frames `span` solved again, and joined to the rest without a seam."""
    if is_empty(span := overlap(span, solved.span)):
        return session
    blend = frames_in(_BLEND, solved.rate)
    inner = widened(span, blend, solved.span)
    outer, relock, window = (
        widened(inner, frames_in(time, solved.rate), solved.span) for time in (_RUN_UP, _RELOCK, _CONTEXT)
    )
    if session.refined:
        fresh = session.refined.free.motion(outer)
    else:
        actor = Actor.from_json(solved.calibration)
        fresh = solve(session.tracks(outer).only(solved.owner), actor, progress=progress)
    motion = _joined(solved.motion(window), within(inner, window), fresh, within(inner, outer), blend)
    return session.with_solved(with_foot_edits(solved.patched(window, motion, inner), relock))


def _joined(old: Motion, span: slice, fresh: Motion, fresh_span: slice, blend: int) -> Motion:
    """The floor stays that of the whole take, which a few seconds might not show."""
    assert old.contacts is not None
    soles = Soles.from_body(Humanoid.from_skeleton(old.skeleton)).levelled(old, old.contacts.points)
    bones = list(range(len(old.skeleton.names)))
    motion = spliced(old, excerpt(fresh, fresh_span), span, bones, fade(span, len(old.root), blend))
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
