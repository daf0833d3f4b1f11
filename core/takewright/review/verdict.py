"""Says whether a result can be trusted: good, check or bad, with the reasons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.findings import Finding, Grade
from takewright.labelling.doubts import confidence_after, residuals_of
from takewright.maths.series import bridged, frames_in, lasting
from takewright.motion import Motion
from takewright.takes import LabelledTake

_GRADES: tuple[Grade, ...] = ("good", "check", "bad")


@dataclass(frozen=True)
class VerdictSettings:
    """Each pair is the limit of "good" and then that of "check"."""

    fit: tuple[float, float] = (0.015, 0.035)  # metres, an actor's mean residual
    centre_factor: float = 2.0  # on the limits in metres, for joint centres: estimators of those keep no bone rigid
    marker_fit: float = 0.05  # metres, a marker's residual for `misfit_time`
    misfit_time: float = 0.25  # seconds, or a tenth of a short take
    doubted: tuple[float, float] = (0.04, 0.2)  # share of an actor's labels with a confidence under a half
    most_markers: int = 5  # that are reported one by one


VERDICT = VerdictSettings()


@dataclass(frozen=True)
class Verdict:
    """How far a result can be trusted: "good", "check" if someone should look at it, or "bad" if it is wrong."""

    grade: Grade
    findings: tuple[Finding, ...]  # worst first; those graded "good" only say what was done

    @property
    def reasons(self) -> tuple[Finding, ...]:
        """The findings that keep it from being good."""
        return tuple(finding for finding in self.findings if finding.grade != "good")


def assess(take: LabelledTake, motions: Motion | Sequence[Motion] = ()) -> Verdict:
    """The verdict on a labelled take and its solve.

    Args:
        take: From `label`.
        motions: From `solve` or `solve_all`, over the same frames. Without them only the labels are judged.
    """
    motions = [motions] if isinstance(motions, Motion) else motions
    findings = [*take.cloud.findings, *take.findings, *(finding for motion in motions for finding in motion.findings)]
    confidence, residuals = confidence_after(take, motions), residuals_of(take, motions) if motions else None
    for actor in take.actors:
        own, who = np.flatnonzero(np.array(take.owners) == actor), f" of {actor}" * bool(actor)
        findings += _doubted_labels(confidence[:, own], take.columns[:, own] >= 0, who)
        if residuals is not None:
            slack = VERDICT.centre_factor if any(take.markers[index].joint for index in own) else 1
            findings += _poor_fit(residuals[:, own], slack, who)
            misfits = _misfit_markers(residuals[:, own], slack, [take.names[index] for index in own], take.rate)
            findings += [one for one in misfits if one.marker not in {told.marker for told in findings}]
    findings.sort(key=lambda finding: -_GRADES.index(finding.grade))
    return Verdict(findings[0].grade if findings else "good", tuple(findings))


def _grade(value: float, limits: tuple[float, float]) -> Grade:
    return _GRADES[sum(not value <= limit for limit in limits)]


def _extent(mask: Array) -> tuple[int, int]:
    frames = np.flatnonzero(mask)
    return int(frames[0]), int(frames[-1]) + 1


def _doubted_labels(confidence: Array, labelled: Array, who: str) -> Iterator[Finding]:
    doubted = labelled & (confidence < 0.5)
    share = doubted.sum() / max(labelled.sum(), 1)
    if (grade := _grade(share, VERDICT.doubted)) != "good":
        yield Finding("doubted", grade, f"{share:.0%} of the labels{who} are in doubt", *_extent(doubted.sum(1)))


def _poor_fit(residuals: Array, slack: float, who: str) -> Iterator[Finding]:
    mean = float(np.nanmean(residuals))
    if (grade := _grade(mean / slack, VERDICT.fit)) != "good":
        yield Finding("fit", grade, f"the skeleton{who} misses the markers by {1000 * mean:.0f} mm on average")


def _misfit_markers(residuals: Array, slack: float, names: list[str], rate: float) -> list[Finding]:
    findings, off = [], residuals > slack * VERDICT.marker_fit
    frames = min(frames_in(VERDICT.misfit_time, rate), max(len(residuals) // 10, 1))
    for marker in np.flatnonzero(off.sum(0) >= frames):
        held = lasting(bridged(off[:, marker], frames), frames) & off[:, marker]
        if held.sum() >= frames:
            size = float(np.median(residuals[held, marker]))
            text = f"{names[marker]} is {100 * size:.0f} cm off the body"
            findings.append((size * held.sum(), Finding("misfit", "check", text, *_extent(held), (names[marker],))))
    return [finding for _, finding in sorted(findings, key=lambda pair: -pair[0])[: VERDICT.most_markers]]
