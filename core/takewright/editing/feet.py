"""The artist's contacts, foot locks and pins. They are kept, and applied again wherever the motion is solved anew."""

from dataclasses import replace

import numpy as np

from takewright.arrays import runs
from takewright.editing.performance import LIMBS, Pin
from takewright.editing.solved import ALL_CONTACTS, Solved
from takewright.errors import TakewrightError
from takewright.feet.locking import lock_feet
from takewright.humanoid.mapping import SIDES
from takewright.maths.series import frames_in
from takewright.motion import CONTACT_NAMES
from takewright.selection import Names, chosen
from takewright.spans import is_empty, overlap, widened, within


def with_contact(solved: Solved, points: Names, planted: bool, span: slice) -> Solved:
    forced = solved.forced.copy()
    forced[solved.rows(solved_part(solved, span)), chosen(points, ALL_CONTACTS, "contact")] = 1 if planted else -1
    return _with_forced_contacts(replace(solved, forced=forced))


def with_pin(solved: Solved, limb: str, pinned: bool, span: slice) -> Solved:
    """A new pin takes the place of what the limb's other pins have in `span`."""
    chosen(limb, LIMBS, "limb")
    span, pins = solved_part(solved, span), [pin for pin in solved.pins if pin.limb != limb]
    for pin in (pin for pin in solved.pins if pin.limb == limb):
        pins += [pin._replace(stop=min(pin.stop, span.start)), pin._replace(start=max(pin.start, span.stop))]
    pins += [Pin(limb, span.start, span.stop)] * pinned
    return replace(solved, pins=tuple(sorted(pin for pin in pins if pin.start < pin.stop)))


def with_lock(solved: Solved, feet: Names, locked: bool, span: slice) -> Solved:
    """Only sets the flag: `with_foot_edits` moves the feet."""
    edited = replace(solved, locked=solved.locked.copy())
    edited.locked[solved.rows(solved_part(solved, span)), chosen(feet, SIDES, "foot")] = locked
    return edited


def with_earlier_edits(solved: Solved, earlier: Solved) -> Solved:
    """A new solve of the same actor, with the artist's contacts, locks and pins from the one before."""
    shared, forced, locked = overlap(solved.span, earlier.span), solved.forced.copy(), solved.locked.copy()
    if not is_empty(shared):
        rows, earlier_rows = solved.rows(shared), earlier.rows(shared)
        forced[rows], locked[rows] = earlier.forced[earlier_rows], earlier.locked[earlier_rows]
    return with_foot_edits(replace(solved, forced=forced, locked=locked, pins=earlier.pins), solved.span)


def with_foot_edits(solved: Solved, span: slice) -> Solved:
    """With the artist's contacts in force, and the feet held wherever they are locked in `span`."""
    solved = _with_forced_contacts(solved)
    span = overlap(span, solved.span)
    locked = solved.locked[solved.rows(span)]
    if not locked.any():
        return solved
    window = widened(span, frames_in(0.5, solved.rate), solved.span)
    motion, offset = solved.motion(window), within(span, window).start
    locks = [(run, side) for index, side in enumerate(SIDES) for run in runs(locked[:, index])]
    for start, stop in dict.fromkeys(run for run, _ in locks):
        feet = [side for run, side in locks if run == (start, stop)]
        motion = lock_feet(motion, (offset + start, offset + stop), feet)
    return solved.patched(window, motion, span)


def _with_forced_contacts(solved: Solved) -> Solved:
    contacts = np.where(solved.forced == 0, np.c_[solved.planted, solved.with_body_contacts().body], solved.forced > 0)
    planted, body = map(np.ascontiguousarray, np.split(contacts, [len(CONTACT_NAMES)], axis=1))
    return replace(solved, planted=planted, body=body)


def solved_part(solved: Solved, span: slice) -> slice:
    part = overlap(span, solved.span)
    if is_empty(part):
        raise TakewrightError("the range lies outside the frames that are solved")
    return part
