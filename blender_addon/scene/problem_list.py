"""The rows of a take's problem list: filtering, opening and ignoring them, and keeping the artist's place."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from bpy.types import PropertyGroup

from takewright.editing.reviewing import find_problems
from takewright.editing.session import Session
from takewright.findings import Finding
from takewright.review.grouping import narrow_group
from takewright.review.lookup import Lookup
from takewright.review.verdict import Review, rank

from .rigs import faults

_CATEGORIES = dict.fromkeys(("swap", "unlabelled", "doubt", "renamed"), "LABELS")
_CATEGORIES |= dict.fromkeys(("gap", "frozen", "jump", "entering", "leaving"), "GAPS")
_CATEGORIES |= dict.fromkeys(("pop", "slip", "slipped", "fall", "misfit"), "NOISE")


class Quiet:
    is_on = False  # while the list is being made, so that changes to its rows set nothing off


def categorise(kind: str) -> str:
    return _CATEGORIES.get(kind, "CONTACTS")


def get_current(settings: PropertyGroup) -> Finding | None:
    return _get_problem(settings, settings.problem_index)


def describe_row(row: PropertyGroup) -> str:
    """What is wrong, and then with what."""
    return _capitalise(Finding(row.kind, "good", row.text, title=row.name).line)


def refresh(settings: PropertyGroup, session: Session) -> None:
    """The active problem stays active if it is still there. Either way, Next goes on with the one after it."""
    active = get_current(settings)
    follower = _get_problem(settings, settings.next_index)
    review = session.review or Review(find_problems(session))
    Quiet.is_on = True
    try:
        listed = _fill_rows(settings, sorted([*review.rows, *faults.read(settings)], key=rank))
        _keep_place(settings, listed, active, follower)
    finally:
        Quiet.is_on = False
    settings.problem_totals = _capitalise(review.totals)


def toggle_ignored(settings: PropertyGroup, problem: Finding) -> None:
    """A group is ignored as its parts, so that a new fault of its kind is still listed."""
    ignored = [_read_row(row) for row in settings.ignored]
    choices = _list_choices(problem)
    among_ignored, among_choices = Lookup(ignored), Lookup(choices)
    fresh = [choice for choice in choices if not among_ignored.find(choice)]
    for choice in fresh:
        _add_row(settings.ignored, choice)
    if not fresh:
        for index in reversed(range(len(ignored))):
            if among_choices.find(ignored[index]):
                settings.ignored.remove(index)


def _list_choices(problem: Finding) -> tuple[Finding, ...]:
    """What ignoring a row ignores. To keep the frames of an absence says nothing of the faults within them."""
    return (replace(problem, parts=()),) if problem.fix == "TRIM" else problem.singles


def _fill_rows(settings: PropertyGroup, problems: Sequence[Finding]) -> list[Finding]:
    """Returns the problem of each row."""
    ignored = Lookup(_read_row(row) for row in settings.ignored)
    opened = [_read_row(row) for row in settings.problems if row.is_open]
    categories, search = settings.problem_filter, settings.problem_search.casefold()

    def is_ignored(problem: Finding) -> bool:
        return all(ignored.find(choice) for choice in _list_choices(problem))

    def is_wanted(problem: Finding) -> bool:
        names = " ".join((problem.title, *problem.markers)).casefold()
        passes = categorise(problem.kind) in categories and search in names
        return passes and (settings.show_ignored or not is_ignored(problem))

    settings.problems.clear()
    settings.problem_count, settings.hidden_count = len(problems), 0
    listed = []
    for problem in problems:
        shown = narrow_group(problem, is_wanted)
        settings.hidden_count += not shown
        for one in shown:
            is_open = bool(one.parts) and _find(opened, one) >= 0
            for member in (one, *one.parts) if is_open else (one,):
                row = _add_row(settings.problems, member)
                row.is_ignored = is_ignored(member)
                row.is_part = member is not one
                row.is_open = is_open and member is one
                listed.append(member)
    return listed


def _keep_place(
    settings: PropertyGroup, listed: Sequence[Finding], active: Finding | None, follower: Finding | None
) -> None:
    index = _find(listed, active)
    next_index = settings.next_index
    follower_index = _find(listed, follower)
    if follower_index >= 0:
        next_index = min(next_index, follower_index)
    elif active and index < 0:  # it has left the list, and the rows after it have moved up
        next_index = max(next_index - 1, 0)
    settings.next_index = next_index + 1 if next_index == index else next_index
    settings.problem_index = index


def _get_problem(settings: PropertyGroup, index: int) -> Finding | None:
    return _read_row(settings.problems[index]) if 0 <= index < len(settings.problems) else None


def _find(problems: Sequence[Finding], wanted: Finding | None) -> int:
    return next((index for index, one in enumerate(problems) if wanted and _is_same_row(one, wanted)), -1)


def _is_same_row(one: Finding, other: Finding) -> bool:
    """A group stays the same one for as long as any of its parts does."""
    if one.kind != other.kind or "TRIM" in (one.fix, other.fix):
        return one.is_like(other)
    if one.parts and other.parts:
        return any(map(Lookup(one.parts).find, other.parts))
    return not (one.parts or other.parts) and one.is_like(other)


def _add_row(rows: PropertyGroup, problem: Finding) -> PropertyGroup:
    row = rows.add()
    row.name = problem.title
    row.text = problem.text
    row.kind = problem.kind.upper()
    row.markers = json.dumps(problem.markers)
    row.start, row.stop = problem.start, problem.stop
    row.sample = problem.start if problem.frame is None else problem.frame
    row.harm = problem.harm
    row.fix = problem.fix
    row.count = len(problem.parts)
    row.parts = json.dumps([part.to_json() for part in problem.parts])
    return row


def _read_row(row: PropertyGroup) -> Finding:
    markers = tuple(json.loads(row.markers)) if row.markers else (row.name,)
    kind = "slipped" if row.kind == "SLIP" and not (row.fix or row.parts) else row.kind.lower()  # one kind in 0.2
    where = Finding(kind, "good", row.text, row.start, row.stop, markers, row.sample)
    return replace(where, harm=row.harm, fix=row.fix, title=row.name, parts=_read_parts(row.parts) if row.count else ())


@lru_cache(maxsize=4)  # every redraw asks for the active row
def _read_parts(text: str) -> tuple[Finding, ...]:
    return tuple(Finding.from_json(part) for part in json.loads(text))


def _capitalise(line: str) -> str:
    return line[:1].upper() + line[1:]
