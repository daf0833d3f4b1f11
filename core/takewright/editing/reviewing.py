"""The problem list and the verdict of a take that is being edited."""

from dataclasses import replace
from typing import Any

import numpy as np

from takewright.arrays import Array, fill_where, length, runs
from takewright.body import rig
from takewright.editing import masks
from takewright.editing.performance import unpack_rotations
from takewright.editing.session import Session
from takewright.editing.solved import LARGEST_RESIDUAL, Solved
from takewright.findings import Finding
from takewright.maths.statistics import known_median
from takewright.motion import CONTACT_NAMES, LIMBS
from takewright.names import join_name, split_name
from takewright.review.evidence import BodyEvidence, ContactErrors, MarkerEvidence
from takewright.review.gap_problems import find_gaps
from takewright.review.problems import rank_problems
from takewright.review.retrying import carry_marks_over, withdraw_fixes
from takewright.review.verdict import Review
from takewright.review.volume_problems import find_absences, without_gaps_of
from takewright.runtime.threads import meanwhile
from takewright.spans import covering, cut_findings, is_empty, overlap, shifted, within

# The joint that stands for each name in the problems of a character.
_JOINTS = dict(zip(("Body", *LIMBS), ("Hips", "LeftHand", "RightHand", "LeftFoot", "RightFoot"), strict=True))


def with_review(session: Session) -> Session:
    return replace(session, review=Review(find_problems(session)) if session.solves else None)


def find_problems(session: Session) -> tuple[Finding, ...]:
    """Those of the frames that are solved, worst first."""
    span = masks.reviewed_span(session)
    bodies = meanwhile(lambda: [_gather_body(solved) for solved in session.solves])
    markers = _gather_markers(session, span) if session.labels else None
    problems = shifted(rank_problems(markers, bodies.result()), span.start)
    problems = withdraw_fixes(problems, lambda problem: _is_pinned_already(session, problem))
    return carry_marks_over(problems, session.review.problems if session.review else ())


def find_open_gaps(session: Session) -> tuple[Finding, ...]:
    """The problems for which Fill would be offered, at a part of the cost of a whole review."""
    if session.labels is None:
        return ()
    span = masks.reviewed_span(session)
    markers = _gather_markers(session, span)
    gaps = find_gaps(without_gaps_of(find_absences(markers), markers))
    return shifted(tuple(gap for gap in gaps if gap.fix == "FILL"), span.start)


def find_foot(problem: Finding) -> tuple[str, int]:
    """The owner of the foot that slides or sinks, and 0 for their left or 1 for their right."""
    owner, sole = split_name(problem.marker)
    return owner, CONTACT_NAMES.index(sole) // 2


def describe_take(session: Session) -> dict[str, Any]:
    """What a batch's report holds of a take that is solved in full."""
    from takewright.batch.quality import describe_entry  # only the worker may wait for the solver's imports
    from takewright.workflow import Result

    motions = [session.solved(owner).motion() for owner in session.take.actors]
    return describe_entry(Result(session.take, motions, reviewed=session.review or Review(find_problems(session))))


def find_position(session: Session, name: str, frame: int) -> Array:
    """Where a marker, a contact point or a limb's end is. A marker in a gap is where the body expects it."""
    for solved in session.solves:
        for index, point in enumerate(CONTACT_NAMES):
            if name == join_name(solved.owner, point):
                return solved.soles[frame - solved.start, index]
        for part, joint in _JOINTS.items():
            if name == join_name(solved.owner, part):
                pose = solved.motion(slice(frame, frame + 1))
                return pose.joints[0, solved.skeleton.names.index(joint)]
    marker = session.marker(name)
    column = session.take.columns[frame, marker]
    return session.cloud.points[frame, column] if column >= 0 else session.model_markers(frame)[marker]


def _is_pinned_already(session: Session, problem: Finding) -> bool:
    if problem.fix != "LOCK":
        return False
    owner, side = find_foot(problem)
    solved = session.solved(owner)
    return bool(solved.exact[solved.rows(problem.span), side].all())


def _gather_markers(session: Session, span: slice) -> MarkerEvidence:
    mends = []
    for mend in session.take.mends:
        part = within(overlap(slice(mend.start, mend.stop), span), span)
        if not is_empty(part):
            mends.append(replace(mend, start=part.start, stop=part.stop))
    take = session.excerpt(span)
    cloud = replace(take.cloud, findings=shifted(cut_findings(take.cloud.findings, span), -span.start))
    findings = shifted(cut_findings(take.findings, span), -span.start)
    take = replace(take, cloud=cloud, mends=tuple(mends), findings=findings)

    measured = masks.measured(session)[span]
    points = session.points(span, dtype=np.float32)
    fill_where(points, ~measured, np.nan)
    residuals = np.full(measured.shape, np.nan, np.float32)
    for solved in session.solves:
        own = session.markers_of(solved.owner)
        residuals[:, own] = solved.residuals(span)
        far = covering(solved.residuals_mm == LARGEST_RESIDUAL)  # these are stored as no more than that
        if not is_empty(far):
            model_markers = solved.markers(slice(span.start + far.start, span.start + far.stop))
            residuals[far, own] += length(points[far][:, own] - model_markers) - residuals[far, own]
    residuals[~measured] = np.nan

    labels = session.labelled
    gaps, unpinned = masks.gaps(session)[span], _discount_pins(session, points, residuals)
    return MarkerEvidence(take, points, gaps, residuals, labels.pinned[span], labels.ghosts[span], unpinned)


def _discount_pins(session: Session, points: Array, residuals: Array) -> Array:
    """The residuals without the shift that all of an actor's markers share where the hips give way to a pinned foot."""
    if not any(solved.exact.any() for solved in session.solves):
        return residuals
    residuals = residuals.copy()
    for solved in session.solves:
        own = session.markers_of(solved.owner)
        for start, stop in runs(solved.exact[:, 0] | solved.exact[:, 1]):
            offsets = points[start:stop, own] - solved.markers(slice(solved.start + start, solved.start + stop))
            shift = known_median(offsets.swapaxes(1, 2))
            residuals[start:stop, own] = np.minimum(residuals[start:stop, own], length(offsets - shift[:, None]))
    return residuals


def _gather_body(solved: Solved) -> BodyEvidence:
    if played := solved.character:
        sinking = np.maximum(played.floor - played.soles[..., 2], 0)
        contacts = ContactErrors(played.drift, sinking, played.depth, played.misses)
    else:
        contacts = ContactErrors(solved.feet.drift, solved.feet.penetration)
    findings = tuple(one.shifted(-solved.start) for one in solved.findings)
    quaternions = unpack_rotations(solved.rotations[:, : rig.BODY_BONES])
    return BodyEvidence(solved.owner, solved.rate, quaternions, contacts, findings)
