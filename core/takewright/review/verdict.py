"""Sums up a take's problems: good, check or bad, with the reasons."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from takewright.findings import GRADES, Finding, Grade

TOTALS = "harmless"  # the kind of the note that counts what is too small for the list
_MOST_OF_A_KIND = 5


def rank(problem: Finding) -> tuple[int, float, int]:
    """The key that puts the reasons of the whole take first, then the problems by their harm, and the notes last."""
    severity = 0 if problem.harm else GRADES.index(problem.grade)
    return -severity, -problem.harm, problem.start or 0


@dataclass(frozen=True)
class Verdict:
    """How far a result can be trusted: "good", "check" if someone should look at it, or "bad" if it is wrong."""

    grade: Grade
    findings: tuple[Finding, ...]  # worst first; those graded "good" only say what was done

    @classmethod
    def from_problems(cls, problems: Sequence[Finding]) -> "Verdict":
        """From a ranked list. Of the problems that have a harm, it keeps the worst few reasons of each kind."""
        findings = []
        counts: Counter[str] = Counter()
        singles = (one for problem in problems if problem.kind != TOTALS for one in problem.singles)
        for problem in sorted(singles, key=rank):
            if not problem.harm:
                findings.append(problem)
            elif problem.grade != "good" and counts[problem.kind] < _MOST_OF_A_KIND:
                counts[problem.kind] += 1
                findings.append(replace(problem, text=problem.line, title=""))
        findings.sort(key=lambda finding: -GRADES.index(finding.grade))
        return cls(findings[0].grade if findings else "good", tuple(findings))

    @property
    def reasons(self) -> tuple[Finding, ...]:
        """The findings that keep it from being good."""
        return tuple(finding for finding in self.findings if finding.grade != "good")


@dataclass(frozen=True, eq=False)
class Review:
    """A take's ranked problems, with their summary."""

    problems: tuple[Finding, ...]

    @property
    def rows(self) -> tuple[Finding, ...]:
        """The problems that an artist works through. The others concern the whole take, or are notes."""
        return tuple(problem for problem in self.problems if problem.harm and problem.start is not None)

    @property
    def totals(self) -> str:
        """One line that counts what is too small to be a row, or "" if nothing is."""
        return next((problem.text for problem in self.problems if problem.kind == TOTALS), "")

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict.from_problems(self.problems)
