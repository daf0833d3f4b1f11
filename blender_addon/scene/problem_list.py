"""The rows of a take's problem list: filtering them, ignoring some, and keeping the artist's place among them."""

import json
from collections.abc import Sequence
from dataclasses import replace

from bpy.types import PropertyGroup

from takewright.editing.reviewing import find_problems
from takewright.editing.session import Session
from takewright.findings import Finding
from takewright.spans import count_frames, overlap

_CATEGORIES = dict.fromkeys(("swap", "unlabelled", "doubt", "renamed"), "LABELS")
_CATEGORIES |= dict.fromkeys(("gap", "frozen", "jump"), "GAPS")
_CATEGORIES |= dict.fromkeys(("pop", "slip", "slipped", "fall", "misfit"), "NOISE")


class Quiet:
    is_on = False  # while the active row changes with no jump to its problem


def categorise(kind: str) -> str:
    return _CATEGORIES.get(kind, "CONTACTS")


def get_current(settings: PropertyGroup) -> Finding | None:
    return _get_problem(settings, settings.problem_index)


def refresh(settings: PropertyGroup, session: Session) -> None:
    """The active problem stays active if it is still there. Either way, Next goes on with the one after it."""
    active = get_current(settings)
    follower = _get_problem(settings, settings.next_index)
    found = session.review.problems if session.review else find_problems(session)
    problems = [problem for problem in found if problem.harm and problem.start is not None]  # or it is under Verdict
    ignored = [_read_row(row) for row in settings.ignored]
    categories = settings.problem_filter
    search = settings.problem_search.casefold()

    settings.problems.clear()
    listed = []
    for problem in problems:
        names = " ".join((problem.title, *problem.markers)).casefold()
        if categorise(problem.kind) not in categories or search not in names:
            continue
        is_ignored = _find(ignored, problem) >= 0
        if not is_ignored or settings.show_ignored:
            _add_row(settings.problems, problem).is_ignored = is_ignored
            listed.append(problem)
    settings.problem_count = len(problems)

    index = _find(listed, active)
    next_index = settings.next_index
    follower_index = _find(listed, follower)
    if follower_index >= 0:
        next_index = min(next_index, follower_index)
    elif active and index < 0:  # it has left the list, and the rows after it have moved up
        next_index = max(next_index - 1, 0)
    settings.next_index = next_index + 1 if next_index == index else next_index
    Quiet.is_on = True
    settings.problem_index = index
    Quiet.is_on = False


def toggle_ignored(settings: PropertyGroup, problem: Finding) -> None:
    index = _find([_read_row(row) for row in settings.ignored], problem)
    if index < 0:
        _add_row(settings.ignored, problem)
    else:
        settings.ignored.remove(index)


def _get_problem(settings: PropertyGroup, index: int) -> Finding | None:
    return _read_row(settings.problems[index]) if 0 <= index < len(settings.problems) else None


def _find(problems: Sequence[Finding], wanted: Finding | None) -> int:
    """A problem stays the same one when an edit moves its ends a little."""
    if wanted is None:
        return -1
    for index, one in enumerate(problems):
        if one.kind != wanted.kind or (one.markers and set(one.markers).isdisjoint(wanted.markers)):
            continue
        shared = count_frames(overlap(one.span, wanted.span))
        if 2 * shared > max(count_frames(one.span), count_frames(wanted.span)):
            return index
    return -1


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
    return row


def _read_row(row: PropertyGroup) -> Finding:
    markers = tuple(json.loads(row.markers)) if row.markers else (row.name,)
    kind = "slipped" if row.kind == "SLIP" and not row.fix else row.kind.lower()  # release 0.2 had one kind for both
    where = Finding(kind, "good", row.text, row.start, row.stop, markers, row.sample)
    return replace(where, harm=row.harm, fix=row.fix, title=row.name)
