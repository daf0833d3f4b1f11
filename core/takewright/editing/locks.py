"""The artist's edits to an actor's contacts, foot locks and pins."""

from dataclasses import replace

from takewright.editing.feet import apply_foot_edits, apply_forced_contacts, clip_to_solve
from takewright.editing.performance import StoredPin
from takewright.editing.session import Session
from takewright.editing.solved import ALL_CONTACTS, Solved
from takewright.editing.solving import resolve_span
from takewright.humanoid.mapping import SIDES
from takewright.motion import LIMBS
from takewright.runtime.progress import Progress, silent
from takewright.selection import Names, find_indices


def lock_feet(
    session: Session, actor: str, sides: Names, span: slice, exact: bool, progress: Progress = silent
) -> Session:
    """Holds the feet in `span`: gently, so that only creep stops, or with each contact pinned `exact`ly."""
    progress("Locking feet", 0)
    solved = session.solved(actor)
    flags = ("locked", "exact") if exact else ("locked",)
    return apply_foot_edits(session, _set_flags(solved, flags, sides, span, True), span)


def unlock_feet(session: Session, actor: str, sides: Names, span: slice, progress: Progress = silent) -> Session:
    solved = _set_flags(session.solved(actor), ("locked", "exact"), sides, span, False)
    return resolve_span(session.with_solved(solved), solved, span, progress)


def set_contact(
    session: Session, actor: str, points: Names, planted: bool, span: slice, progress: Progress = silent
) -> Session:
    """Adds or removes contacts of `ALL_CONTACTS`. A foot that is locked there follows its new contacts."""
    solved = session.solved(actor)
    span = clip_to_solve(solved, span)
    rows, columns = solved.rows(span), find_indices(points, ALL_CONTACTS, "contact")
    forced = solved.forced.copy()
    forced[rows, columns] = 1 if planted else -1
    solved = apply_forced_contacts(replace(solved, forced=forced))
    session = session.with_solved(solved)
    is_foot = any(column < solved.planted.shape[1] for column in columns)
    return resolve_span(session, solved, span, progress) if is_foot and solved.locked[rows].any() else session


def pin_limb(session: Session, actor: str, limb: str, pinned: bool, span: slice) -> Session:
    """A new pin takes the place of what the limb's other pins have in `span`."""
    find_indices(limb, LIMBS, "limb")
    solved = session.solved(actor)
    span = clip_to_solve(solved, span)
    pins = [StoredPin(limb, span.start, span.stop)] if pinned else []
    for pin in solved.pins:
        if pin.limb == limb:
            pins.append(pin._replace(stop=min(pin.stop, span.start)))
            pins.append(pin._replace(start=max(pin.start, span.stop)))
        else:
            pins.append(pin)
    kept = sorted(pin for pin in pins if pin.start < pin.stop)
    return session.with_solved(replace(solved, pins=tuple(kept)))


def _set_flags(solved: Solved, flags: tuple[str, ...], sides: Names, span: slice, value: bool) -> Solved:
    rows, feet = solved.rows(clip_to_solve(solved, span)), find_indices(sides, SIDES, "foot")
    series = {name: getattr(solved, name).copy() for name in flags}
    for mask in series.values():
        mask[rows, feet] = value
    return replace(solved, **series)
