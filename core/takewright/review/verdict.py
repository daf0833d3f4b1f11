"""Sums up a take's problems: good, check or bad, with the reasons."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from takewright.findings import GRADES, Finding, Grade

_MOST_OF_A_KIND = 5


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
        for problem in problems:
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

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict.from_problems(self.problems)
