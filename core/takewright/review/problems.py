"""The ranked list of all that is wrong with a take, and the verdict on it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from takewright.arrays import fill_where
from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.motion import Motion
from takewright.names import split_name
from takewright.review.capture_problems import find_capture_faults
from takewright.review.evidence import BodyEvidence, ContactErrors, MarkerEvidence, estimate_harm
from takewright.review.gap_problems import find_gaps
from takewright.review.grouping import count_harmless, group_problems, is_harmless
from takewright.review.label_problems import find_doubts, find_overruled_names, gather_residuals
from takewright.review.motion_problems import find_bone_pops, find_contact_problems
from takewright.review.point_problems import find_wrong_points, judge_fit
from takewright.review.settings import REVIEW
from takewright.review.verdict import Verdict, rank
from takewright.review.volume_problems import absorb_problems, find_absences, without_gaps_of
from takewright.runtime.threads import meanwhile
from takewright.tracks import Labelled, MarkerTracks, as_tracks

if TYPE_CHECKING:  # it brings in SciPy, which Blender should not wait for as it starts
    from takewright.retargeting.character import Retargeted


def find_problems(
    take: Labelled | Motion, motions: Motion | Sequence[Motion] = (), characters: "Retargeted | None" = None
) -> tuple[Finding, ...]:
    """All that is wrong with a take and its motion, worst first.

    The reasons that concern the whole take come first, then the problems by their `harm`, and last the notes on
    what was done. Problems that take one decision are the `parts` of one. Those that would not show in the animation
    are only counted, in a note of the kind "harmless".

    Args:
        take: From `label`, or the repaired tracks of one. For an egocentric take, the motion from `refine`.
        motions: One for each actor, over the same frames, as they are delivered. Without them only the markers
            are judged.
        characters: From `retarget_take`. Their contacts are then judged in place of the actors' own.
    """
    if isinstance(take, Motion):
        markers, owners, motions = None, [take.actor], [take]
    else:
        motions = [motions] if isinstance(motions, Motion) else motions
        markers, owners = _gather_markers(take, motions), list(take.actors)

    bodies = []
    for index, motion in enumerate(motions):
        if characters:
            contacts = ContactErrors.from_motion(characters.motions[index], characters.misses[index])
        else:
            contacts = ContactErrors.from_motion(motion)
        bodies.append(BodyEvidence(owners[index], motion.rate, motion.rotations, contacts, motion.findings))
    return rank_problems(markers, bodies)


def assess(
    take: Labelled | Motion, motions: Motion | Sequence[Motion] = (), characters: "Retargeted | None" = None
) -> Verdict:
    """The verdict on a take and its motion. It sums up `find_problems`, and takes the same arguments."""
    return Verdict.from_problems(find_problems(take, motions, characters))


def rank_problems(markers: MarkerEvidence | None, bodies: Sequence[BodyEvidence]) -> tuple[Finding, ...]:
    problems = [_weigh_slip(finding, body.rate) for body in bodies for finding in body.findings]
    absences = []
    if markers:
        problems += [*markers.take.cloud.findings, *markers.take.findings]
        # The points take long array operations and the gaps take Python, so the two share the cores well.
        wrong_points = meanwhile(partial(_judge_points, markers, tuple(problems)))
        absences = find_absences(markers)
        gaps = list(find_gaps(without_gaps_of(absences, markers)))
        problems += [*wrong_points.result(), *gaps]
        causes = [problem for problem in (*problems, *absences) if problem.harm and not is_harmless(problem)]
        for body in bodies:
            problems += find_bone_pops(body, markers, causes)
        problems += [*find_doubts(markers), *find_overruled_names(markers), *judge_fit(markers)]
        problems += _refute_units(tuple(problems))
    for body in bodies:
        for problem in find_contact_problems(body):
            problems.append(problem if len(bodies) > 1 else replace(problem, title=split_name(problem.title)[1]))

    notes, harmless, noticed = [], [], []
    for problem in problems:
        if not problem.harm:
            notes.append(problem)
        elif is_harmless(problem):
            harmless.append(problem)
        else:
            noticed.append(problem)
    absences, noticed = absorb_problems(absences, noticed)
    listed = sorted([*notes, *absences, *group_problems(noticed, markers)], key=rank)
    return (*listed, *count_harmless(harmless))


def _judge_points(markers: MarkerEvidence, known: Sequence[Finding]) -> list[Finding]:
    of_capture = list(find_capture_faults(markers))
    return [*of_capture, *find_wrong_points(markers, [*known, *of_capture])]


def _refute_units(problems: Sequence[Finding]) -> Iterator[Finding]:
    """A doubtful guess at the units is taken to be wrong if the solve does not bear it out."""
    reasons = {problem.kind for problem in problems if problem.grade != "good"}
    if "units" in reasons and reasons & {"fit", "misfit"}:
        yield Finding("reading", "bad", "the body does not fit its markers in the units that were guessed: give them")


def _weigh_slip(finding: Finding, rate: float) -> Finding:
    """The solver has given a marker that slipped a new offset, so it does little harm and only needs a look."""
    if finding.kind != "slipped":
        return finding
    if finding.size:  # which a solve that was stored by an earlier release lacks
        finding = replace(finding, text=f"slipped {1000 * finding.size:.0f} mm for good", title=finding.marker)
    return replace(finding, frame=finding.start, harm=estimate_harm(REVIEW.wrong_label / 2, finding.span, rate))


def _gather_markers(given: Labelled, motions: Sequence[Motion]) -> MarkerEvidence:
    take = given.source if isinstance(given, MarkerTracks) else given
    if take is None or (take.names, len(take.columns)) != (given.names, len(given.points)):
        raise TakewrightError("only a labelled take can be judged, or repairs of one with its frames and markers")
    if motions and [len(motion.root) for motion in motions] != [len(take.columns)] * len(take.actors):
        raise TakewrightError(f"give one motion of {len(take.columns)} frames for each of the take's actors")
    tracks = as_tracks(given)
    points = tracks.points.astype(np.float32, order="C")
    fill_where(points, tracks.filled, np.nan)
    gaps = ~tracks.present & tracks.present.any(0)  # a marker that is never seen was not worn
    return MarkerEvidence(take, points, gaps, gather_residuals(take, motions))
