"""Applies the artist's contacts and foot locks, which are kept so that they hold wherever a take is solved anew."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, runs
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.errors import TakewrightError
from takewright.feet.locking import lock_feet_where
from takewright.feet.settings import LOCK
from takewright.maths.series import frames_in
from takewright.motion import CONTACT_NAMES, Motion
from takewright.solving.actor import Actor
from takewright.spans import is_empty, overlap, widened

_CONTEXT = 1.0  # seconds on each side of a lock that show how the foot comes and goes


def carry_edits_over(solved: Solved, earlier: Solved) -> Solved:
    """A new solve of the same actor, with the contacts, locks, pins and hand poses of the last. No foot is moved."""
    shared = overlap(solved.span, earlier.span)
    edits = {name: getattr(solved, name).copy() for name in ("forced", "locked", "exact")}
    if not is_empty(shared):
        for name, series in edits.items():
            series[solved.rows(shared)] = getattr(earlier, name)[earlier.rows(shared)]
    return replace(solved, **edits, pins=earlier.pins, hands=earlier.hands)


def apply_foot_edits(session: Session, solved: Solved, span: slice) -> Session:
    """The session with this solve in it, its forced contacts in force, and its locked feet held in `span`."""
    solved = apply_forced_contacts(solved)
    span = overlap(span, solved.span)
    if solved.locked[solved.rows(span)].any():
        window = widened(span, frames_in(_CONTEXT, solved.rate), solved.span)
        ease = _fit_ease(solved, span)
        held, pinned = (_inset(mask, solved.rows(span), ease) for mask in (solved.locked, solved.exact))
        rows = solved.rows(window)
        motion = _read_with_markers(session, solved, window)
        motion = lock_feet_where(motion, held[rows], pinned[rows], ease / solved.rate)
        solved = solved.patched(window, motion, span)
    return session.with_solved(solved)


def apply_forced_contacts(solved: Solved) -> Solved:
    found = np.c_[solved.planted, solved.with_body_contacts().body]
    contacts = np.where(solved.forced == 0, found, solved.forced > 0)
    feet = len(CONTACT_NAMES)
    return replace(solved, planted=contacts[:, :feet].copy(), body=contacts[:, feet:].copy())


def clip_to_solve(solved: Solved, span: slice) -> slice:
    part = overlap(span, solved.span)
    if is_empty(part):
        raise TakewrightError("the range lies outside the frames that are solved")
    return part


def _fit_ease(solved: Solved, span: slice) -> int:
    """The frames over which a lock fades. It does so inside its own range, which may be short."""
    rows = solved.rows(span)
    ease = frames_in(LOCK.ease, solved.rate)
    for foot in np.c_[solved.locked, solved.exact].T:
        for start, stop in runs(foot):
            if start < rows.stop and stop > rows.start:
                ease = min(ease, (stop - start - 1) // 2)
    return ease


def _inset(mask: Array, rows: slice, ease: int) -> Array:
    """The runs of a mask (frames, 2) within `rows`, less the frames in which they fade in and out."""
    inner = np.zeros_like(mask)
    for side, foot in enumerate(mask[rows].T):
        for start, stop in runs(foot):
            start, stop = rows.start + start, rows.start + stop
            first = start + ease if start > 0 else 0
            last = stop - ease if stop < len(mask) else stop
            inner[first : max(last, first), side] = True
    return inner


def _read_with_markers(session: Session, solved: Solved, window: slice) -> Motion:
    """With what it takes to measure the residuals again once the feet have moved."""
    motion = solved.motion(window)
    if session.labels is None:
        return motion
    actor, own = Actor.from_json(solved.calibration), session.markers_of(solved.owner)
    bone_of = {name: actor.edited_model.bones[row] for name, row in actor.rows.items()}
    bones = np.array([bone_of.get(session.take.markers[index].name, 0) for index in own])
    return replace(motion, marker_bones=bones, seen_markers=session.points(window, own, np.float32))
