"""The rows of a take's problem list: filtering them, ignoring some, and keeping the artist's place among them."""

import json
from collections.abc import Sequence

from bpy.types import PropertyGroup

from takewright.editing.problem import Problem
from takewright.editing.review.listing import find_problems
from takewright.editing.session import Session
from takewright.editing.spans import overlap

_CATEGORIES = dict.fromkeys(("SWAP", "UNLABELLED", "DOUBT", "RENAMED"), "LABELS") | {"GAP": "GAPS"}
_CATEGORIES |= dict.fromkeys(("POP", "SLIP", "MISFIT"), "NOISE")


class Quiet:
    is_on = False  # while the active row changes with no jump to its problem


def category(kind: str) -> str:
    return _CATEGORIES.get(kind, "CONTACTS")


def current(settings: PropertyGroup) -> Problem | None:
    return _at(settings, settings.problem_index)


def refresh(settings: PropertyGroup, session: Session) -> None:
    """The active problem stays active if it is still there. Either way, Next goes on with the one after it."""
    active, place, follower = current(settings), settings.next_index, _at(settings, settings.next_index)
    problems = session.review.problems if session.review else find_problems(session)
    ignored, search = [_problem_of(row) for row in settings.ignored], settings.problem_search.casefold()
    categories, show_ignored, listed = settings.problem_filter, settings.show_ignored, []
    settings.problems.clear()
    for problem in problems:
        if category(problem.kind) in categories and search in " ".join((problem.title, *problem.names)).casefold():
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


def toggle_ignored(settings: PropertyGroup, problem: Problem) -> None:
    if (index := _find([_problem_of(row) for row in settings.ignored], problem)) < 0:
        _add(settings.ignored, problem)
    else:
        settings.ignored.remove(index)


def _at(settings: PropertyGroup, index: int) -> Problem | None:
    return _problem_of(settings.problems[index]) if 0 <= index < len(settings.problems) else None


def _find(problems: Sequence[Problem], wanted: Problem | None) -> int:
    """A problem stays the same one when an edit moves its ends a little."""
    for index, one in enumerate(problems if wanted else ()):
        if (
            wanted
            and one.start < wanted.stop
            and one.stop > wanted.start
            and one.kind == wanted.kind
            and not set(one.names).isdisjoint(wanted.names)
        ):
            shared = overlap(one.span, wanted.span)
            if 2 * (shared.stop - shared.start) > max(one.stop - one.start, wanted.stop - wanted.start):
                return index
    return -1


def _add(rows: PropertyGroup, problem: Problem) -> PropertyGroup:
    row = rows.add()
    row.name, row.kind, row.text, row.markers = problem.title, problem.kind, problem.text, json.dumps(problem.names)
    row.start, row.stop, row.sample, row.harm, row.fix = (
        problem.start,
        problem.stop,
        problem.frame,
        problem.harm,
        problem.fix,
    )
    return row


def _problem_of(row: PropertyGroup) -> Problem:
    names = tuple(json.loads(row.markers)) if row.markers else (row.name,)
    return Problem(row.kind, row.name, row.text, names, row.start, row.stop, row.sample, row.harm, row.fix)
