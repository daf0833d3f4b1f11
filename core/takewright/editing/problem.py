"""What is worth the artist's look in a take."""

from dataclasses import dataclass

from takewright.findings import Finding
from takewright.review.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Review:
    problems: tuple[Finding, ...]  # the most harmful first
    verdict: Verdict | None  # of a take with markers, once it is solved
