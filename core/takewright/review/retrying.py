"""Keeps Fix from trying again what did not mend a problem."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from takewright.findings import Finding
from takewright.review.grouping import choose_fix
from takewright.review.lookup import Lookup


def mark_tried(problems: Sequence[Finding], tried: Sequence[Finding]) -> tuple[Finding, ...]:
    """With what there is left to offer for those of the `problems` that outlast the fix of one of the `tried`."""
    return _offer_anew(problems, [replace(one, fix="FORCE" if one.fix == "FILL" else "") for one in tried])


def carry_marks_over(problems: Sequence[Finding], earlier: Sequence[Finding]) -> tuple[Finding, ...]:
    """A new review's `problems`, with the fixes that `mark_tried` left to them in the review before."""
    marked = [one for row in earlier for one in row.singles if one.harm and one.fix in ("", "FORCE")]
    return _offer_anew(problems, marked)


def withdraw_fixes(problems: Sequence[Finding], is_futile: Callable[[Finding], bool]) -> tuple[Finding, ...]:
    """With no fix for those of the `problems` whose fix would change nothing."""
    return _offer_anew(problems, [replace(one, fix="") for row in problems for one in row.singles if is_futile(one)])


def _offer_anew(problems: Sequence[Finding], marked: Sequence[Finding]) -> tuple[Finding, ...]:
    lookup = Lookup(marked)

    def offer(problem: Finding) -> Finding:
        if problem.parts:
            parts = tuple(offer(part) for part in problem.parts)
            return replace(problem, parts=parts, fix="TRIM" if problem.fix == "TRIM" else choose_fix(parts))
        mark = lookup.find(problem) if problem.fix else None
        return replace(problem, fix=mark.fix) if mark else problem

    return tuple(offer(problem) for problem in problems) if marked else tuple(problems)
