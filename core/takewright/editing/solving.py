"""Labels and solves a session, and solves again only the frames that an edit touched."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from takewright.body.layout import Layout
from takewright.editing.documents import from_text, to_text
from takewright.editing.feet import honoured, inherited
from takewright.editing.label_edits import pins_in, with_labels
from takewright.editing.session import Labels, PropPath, Session
from takewright.editing.solved import Solved
from takewright.editing.spans import covering, is_empty, overlap, widened, within
from takewright.feet.contacts import find_contacts
from takewright.feet.soles import Soles
from takewright.feet.splicing import excerpt, spliced, with_moved_contacts
from takewright.humanoid.mapping import Humanoid
from takewright.labelling.pipeline import label
from takewright.maths.quaternions import continuous_quaternions
from takewright.maths.series import frames_in
from takewright.motion import Motion
from takewright.props.finding import find_props
from takewright.runtime.progress import Progress, part_of, silent
from takewright.selection import fade
from takewright.solving.actor import Actor, load_actor
from takewright.solving.matching import match_actors
from takewright.solving.pipeline import calibrate, solve

_BLEND = 0.2  # seconds on each side of a change, over which the new solve fades into the old
_RUN_UP = 0.3  # seconds beyond those that are solved and thrown away, as a solve is poorest at its ends
_RELOCK = 1.0  # seconds around a change in which locked feet are held anew
_CONTEXT = 3.0  # seconds around it from which the contacts are judged


def labelled(
    session: Session, span: slice, layout: Layout | None = None, actors: int | None = None, progress: Progress = silent
) -> Session:
    """With new labels in `span`. The pins hold, and earlier labels stay in the frames outside it."""
    cloud, earlier = session.cloud, session.labels
    pins = pins_in(earlier, span) if earlier else []
    part = label(cloud.excerpt(span), layout, actors=actors, pins=pins, progress=progress)
    shape = (len(cloud.points), len(part.markers))
    columns, confidence, pinned = np.full(shape, -1, np.int32), np.zeros(shape, np.float32), np.zeros(shape, bool)
    if earlier:
        kept = [index for index, name in enumerate(part.names) if name in earlier.take.names]
        were = [earlier.take.names.index(part.names[index]) for index in kept]
        columns[:, kept], confidence[:, kept] = earlier.take.columns[:, were], earlier.take.confidence[:, were]
        pinned[:, kept] = earlier.pinned[:, were]
    columns[span], confidence[span] = part.columns, part.confidence
    mends = tuple(replace(mend, start=mend.start + span.start, stop=mend.stop + span.start) for mend in part.mends)
    take = replace(part, cloud=cloud, columns=columns, confidence=confidence, mends=mends)
    ghosts = earlier.ghosts if earlier else np.zeros(cloud.points.shape[:2], bool)
    return with_labels(session, Labels(take, pinned, ghosts))


def solved_anew(
    session: Session, span: slice, cast: Sequence[Actor] = (), recalibrate: bool = False, progress: Progress = silent
) -> Session:
    """Each actor is one of the `cast` if their markers agree, or else stays as calibrated before, or is calibrated."""
    take, solves = session.repaired(span), []
    singles = [take.only(owner) for owner in take.actors]
    earlier = {one.owner: one for one in session.solves}
    matched = match_actors(singles, cast) if cast else [None] * len(singles)
    for index, (owner, single, actor) in enumerate(zip(take.actors, singles, matched, strict=True)):
        share = part_of(progress, index / len(singles), (index + 1) / len(singles))
        share("Calibrating", 0)
        if actor is None and owner in earlier and not recalibrate:
            before = from_text(earlier[owner].calibration, load_actor)
            seen = {
                marker.name for marker, shown in zip(single.markers, single.columns.T, strict=True) if shown.max() >= 0
            }
            actor = match_actors([single], [before])[0] if seen <= set(before.markers) else None
        calibration = to_text(actor or calibrate(single))
        motion = solve(single, from_text(calibration, load_actor), progress=share)
        solved = Solved.from_motion(motion, owner, calibration, span.start)
        solves.append(inherited(solved, earlier[owner]) if owner in earlier else solved)
    return replace(session, solves=tuple(solves))


def caught_up(session: Session, earlier: Session, progress: Progress = silent) -> Session:
    """Solved again wherever the labels or the repairs differ from those of `earlier`."""
    changed = session.take.columns != earlier.take.columns
    if session.repairs is not earlier.repairs:
        now, before = (
            np.inf if one is None else np.nan_to_num(one, nan=np.inf) for one in (session.repairs, earlier.repairs)
        )
        changed |= np.not_equal(now, before).any(2)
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
        actor = from_text(solved.calibration, load_actor)
        fresh = solve(session.repaired(outer).only(solved.owner), actor, progress=progress)
    motion = _joined(solved.motion(window), within(inner, window), fresh, within(inner, outer), blend)
    return session.with_solved(honoured(solved.patched(window, motion, inner), relock))


def _joined(old: Motion, span: slice, fresh: Motion, fresh_span: slice, blend: int) -> Motion:
    """The floor stays that of the whole take, which a few seconds might not show."""
    assert old.contacts is not None
    soles = Soles.from_body(Humanoid.from_skeleton(old.skeleton)).levelled(old, old.contacts.points)
    bones = list(range(len(old.skeleton.names)))
    motion = spliced(old, excerpt(fresh, fresh_span), span, bones, fade(span, len(old.root), blend))
    for name in ("markers", "residuals"):
        getattr(motion, name)[span] = getattr(fresh, name)[fresh_span]
    contacts = replace(old.contacts, planted=find_contacts(motion).planted)
    return with_moved_contacts(replace(motion, contacts=contacts), soles)


def with_props(session: Session, span: slice) -> Session:
    """Whatever moves rigidly among the points that got no label."""
    tracks = find_props(session.excerpt(span))
    paths = (PropPath(one.prop.name, span.start, one.places, continuous_quaternions(one.rotations)) for one in tracks)
    return replace(session, props=tuple(paths))
