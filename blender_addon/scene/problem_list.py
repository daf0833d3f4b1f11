"""The rows of a take's problem list: filtering them, ignoring some, and keeping the artist's place among them."""

import json
from collections.abc import Sequence
from dataclasses import replace

from bpy.types import PropertyGroup

from takewright.editing.reviewing import find_problems
from takewright.editing.session import Session
from takewright.findings import Finding
from takewright.spans import overlap, size_of

_CATEGORIES = dict.fromkeys(("swap", "unlabelled", "doubt", "renamed"), "LABELS")
_CATEGORIES |= dict.fromkeys(("gap", "frozen", "cut"), "GAPS")
_CATEGORIES |= dict.fromkeys(("pop", "slip", "slipped", "fall", "misfit"), "NOISE")


class Quiet:
    is_on = False  # while the active row changes with no jump to its problem


def category(kind: str) -> str:
    return _CATEGORIES.get(kind, "CONTACTS")


def current(settings: PropertyGroup) -> Finding | None:
    return _at(settings, settings.problem_index)


def refresh(settings: PropertyGroup, session: Session) -> None:
    """The active problem stays active if it is still there. Either way, Next goes on with the one after it."""
    active, place, follower = current(settings), settings.next_index, _at(settings, settings.next_index)
    found = session.review.problems if session.review else find_problems(session)
    ignored, search = [_problem_of(row) for row in settings.ignored], settings.problem_search.casefold()
    categories, show_ignored, listed = settings.problem_filter, settings.show_ignored, []
    settings.problems.clear()
    problems = [problem for problem in found if problem.harm]  # the others stand under Verdict
    for problem in problems:
        if category(problem.kind) in categories and search in " ".join((problem.title, *problem.markers)).casefold():
            is_ignored = _find(ignored, problem) >= 0
            if show_ignored or not is_ignored:
                _add(settings.problems, problem).is_ignored = is_ignored
                listed.append(problem)
    index, following = _find(listed, active), _find(listed, follower)
    place = min(place, following) if following >= 0 else max(place - bool(active and index < 0), 0)
    settings.problem_count, settings.next_index = len(problems), place + (place == index)
    Quiet.is_on = True
    settings.problem_index = index
    Quiet.is_on = False


def toggle_ignored(settings: PropertyGroup, problem: Finding) -> None:
    if (index := _find([_problem_of(row) for row in settings.ignored], problem)) < 0:
        _add(settings.ignored, problem)
    else:
        settings.ignored.remove(index)


def _at(settings: PropertyGroup, index: int) -> Finding | None:
    return _problem_of(settings.problems[index]) if 0 <= index < len(settings.problems) else None


def _find(problems: Sequence[Finding], wanted: Finding | None) -> int:
    """A problem stays the same one when an edit moves its ends a little."""
    for index, one in enumerate(problems if wanted else ()):
        if wanted and one.kind == wanted.kind and not set(one.markers).isdisjoint(wanted.markers):
            shared = size_of(overlap(one.span, wanted.span))
            if 2 * shared > max(size_of(one.span), size_of(wanted.span)):
                return index
    return -1


def _add(rows: PropertyGroup, problem: Finding) -> PropertyGroup:
    row = rows.add()
    row.name, row.text = problem.title, problem.text
    row.kind = problem.kind.upper()
    row.markers = json.dumps(problem.markers)
    row.start, row.stop, row.sample, row.harm, row.fix = (
        problem.start,
        problem.stop,
        problem.frame,
        problem.harm,
        problem.fix,
    )
    return row


def _problem_of(row: PropertyGroup) -> Finding:
    names = tuple(json.loads(row.markers)) if row.markers else (row.name,)
    where = Finding(row.kind.lower(), "good", row.text, row.start, row.stop, names, row.sample)
    return replace(where, harm=row.harm, fix=row.fix, title=row.name)
