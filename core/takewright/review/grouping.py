"""Makes the list short: what would not show is only counted, and what takes one decision shares a row."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from takewright.findings import GRADES, Finding, Fix
from takewright.review.evidence import MarkerEvidence
from takewright.review.settings import REVIEW
from takewright.review.verdict import TOTALS, rank

# What one problem of each kind is called when it is counted.
_NOUNS = {
    "swap": "swap",
    "unlabelled": "lost label",
    "doubt": "unsure label",
    "renamed": "changed name",
    "gap": "gap",
    "frozen": "freeze",
    "jump": "body jump",
    "pop": "pop",
    "slip": "marker slip",
    "slipped": "lasting slip",
    "fall": "fallen marker",
    "misfit": "poor fit",
    "sliding": "foot slide",
    "penetration": "floor dip",
    "sunk": "floor dip",
    "reach": "missed touch",
}
# The kinds of which all the problems are one row, with its title.
_CONTACTS = {"sliding": "", "penetration": "Feet", "sunk": "Body", "reach": "Limbs"}


def is_harmless(problem: Finding) -> bool:
    """Whether it would not show in the animation."""
    if problem.grade != "good":
        return False
    if problem.kind in _CONTACTS:
        return problem.size <= REVIEW.foot_error
    return problem.harm < (REVIEW.least_gap_harm if problem.kind == "gap" else REVIEW.least_harm)


def count_harmless(problems: Sequence[Finding]) -> Iterator[Finding]:
    """The note that counts them, if there are any."""
    counts = Counter(_noun_of(problem) for problem in problems)
    if counts:
        totals = ", ".join(_count(number, noun) for noun, number in counts.most_common())
        yield Finding(TOTALS, "good", f"too small to show: {totals}")


def group_problems(problems: Sequence[Finding], evidence: MarkerEvidence | None) -> Iterator[Finding]:
    """A row for each plain fault, one for a fault that keeps coming back in a limb, and one for each kind's rest."""
    for alike in _sort_by_kind(problems):
        kind = alike[0].kind
        if kind in _CONTACTS or evidence is None:
            yield _join_problems(alike, _CONTACTS.get(kind, ""))
            continue
        index_of = {name: index for index, name in enumerate(evidence.names)}
        for group in _group_by_limb(alike, evidence, index_of):
            markers = {index_of[name] for problem in group for name in problem.markers}
            yield _join_problems(group, evidence.title_of(sorted(markers)))


def narrow_group(row: Finding, is_wanted: Callable[[Finding], bool]) -> list[Finding]:
    """The rows that are left of one when only some problems are wanted: usually itself with fewer parts, or none."""
    wanted = [problem for problem in row.parts if is_wanted(problem)]
    if row.parts and row.fix != "TRIM":
        return [_join_problems(wanted, row.title)] if wanted else []
    if is_wanted(row):
        return [replace(row, parts=tuple(wanted))]
    return [_join_problems(alike, row.title) for alike in _sort_by_kind(wanted)]  # the faults within an absence


def _sort_by_kind(problems: Sequence[Finding]) -> list[list[Finding]]:
    by_kind = defaultdict(list)
    for problem in problems:
        by_kind[problem.kind, _noun_of(problem)].append(problem)
    return list(by_kind.values())


def _join_problems(problems: Sequence[Finding], title: str) -> Finding:
    """The row for problems of one kind. It is ranked as the worst of them, whose frame it shows.

    `title` is used unless they all have the same one.
    """
    parts = sorted(problems, key=rank)
    worst = parts[0]
    if len(parts) == 1:
        return worst
    size = max(part.size for part in parts)
    text = _count(len(parts), _noun_of(worst))
    if all(part.size for part in parts):
        text += f" up to {1000 * size:.0f} mm"
    return Finding(
        worst.kind,
        max((part.grade for part in parts), key=GRADES.index),
        text,
        min(part.span.start for part in parts),
        max(part.span.stop for part in parts),
        markers=tuple(dict.fromkeys(name for part in parts for name in part.markers)),
        frame=worst.frame,
        size=size,
        harm=worst.harm,
        fix=choose_fix(parts),
        title=worst.title if all(part.title == worst.title for part in parts) else title,
        parts=tuple(parts),
    )


def choose_fix(parts: Sequence[Finding]) -> Fix:
    """A group's fix, which is for those of its parts that have the same. Sure fills come before guesses."""
    fixes = [part.fix for part in parts if part.fix]
    return "FILL" if "FILL" in fixes else next(iter(fixes), "")


def _group_by_limb(problems: list[Finding], evidence: MarkerEvidence, index_of: dict[str, int]) -> list[list[Finding]]:
    by_limb = defaultdict(list)
    for problem in problems:
        markers = [index_of[name] for name in problem.markers]
        by_limb[evidence.take.owners[markers[0]], evidence.limb_of(markers)].append(problem)

    groups, lesser = [], []
    for in_limb in by_limb.values():
        in_limb.sort(key=rank)
        plain = [problem for problem in in_limb if problem.harm >= REVIEW.plain_harm]
        if len(plain) >= REVIEW.recurring:
            while len(in_limb) > 1 and in_limb[0].harm > REVIEW.standing_out * in_limb[1].harm:
                groups.append([in_limb.pop(0)])
            groups.append(in_limb)
        else:
            groups += [[problem] for problem in plain]
            lesser += [problem for problem in in_limb if problem.harm < REVIEW.plain_harm]
    return [*groups, lesser] if lesser else groups


def _noun_of(problem: Finding) -> str:
    """A pop that is smoothed is another decision than one that is replaced."""
    is_jerk = problem.fix == "SMOOTH" or (problem.kind == "pop" and not problem.size)
    return "jerk" if is_jerk else _NOUNS.get(problem.kind, "problem")


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
