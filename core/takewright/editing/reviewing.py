"""The problem list and the verdict."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length
from takewright.editing import masks
from takewright.editing.contact_faults import contact_position
from takewright.editing.problem import Review
from takewright.editing.review.evidence import Evidence
from takewright.editing.review.lost_markers import lost_markers
from takewright.editing.review.solved_faults import allowed_slips, bone_pops, contact_problems
from takewright.editing.review.uncertain_labels import doubtful_labels, overruled_names
from takewright.editing.review.wrong_points import wrong_points
from takewright.editing.session import Session
from takewright.editing.solved import LARGEST_RESIDUAL
from takewright.findings import Finding
from takewright.review.verdict import Verdict, assess
from takewright.spans import covering, is_empty


def find_problems(session: Session) -> tuple[Finding, ...]:
    """All of them, the most harmful first."""
    found = [problem for solved in session.solves for problem in contact_problems(solved)]
    if session.labels:
        evidence = Evidence(session)
        causes = [*wrong_points(evidence), *lost_markers(evidence)]
        found += [*causes, *doubtful_labels(evidence), *overruled_names(evidence)]
        for solved in session.solves:
            found += [*bone_pops(evidence, solved, causes), *allowed_slips(evidence, solved)]
    return tuple(sorted(found, key=lambda problem: (-problem.harm, problem.start)))


def reviewed(session: Session) -> Session:
    verdict = _verdict(session) if session.labels and session.solves else None
    return replace(session, review=Review(find_problems(session), verdict))


def _verdict(session: Session) -> Verdict:
    take, measured, motions = session.take, masks.measured(session), []
    for solved in map(session.solved, take.actors):
        residuals = np.full((len(measured), solved.residuals_mm.shape[1]), np.nan, np.float32)
        residuals[solved.span] = solved.residuals_mm / np.float32(1000)
        own = session.markers_of(solved.owner)
        if not is_empty(far := covering(solved.residuals_mm == LARGEST_RESIDUAL, solved.start)):  # stored as no more
            residuals[far] = length(session.points(far, own) - solved.markers(far))
        residuals[~measured[:, own]] = np.nan
        one_frame = solved.motion(slice(solved.start, solved.start + 1))  # the verdict reads nothing of the pose
        motions.append(replace(one_frame, residuals=residuals, findings=solved.findings))
    return assess(replace(take, columns=np.where(measured, take.columns, -1)), motions)


def position_of(session: Session, name: str, frame: int) -> Array:
    """Where a marker or a contact point is. A marker in a gap is where the body expects it."""
    for solved in session.solves:
        if (position := contact_position(solved, name, frame)) is not None:
            return position
    marker = session.marker(name)
    column = session.take.columns[frame, marker]
    return session.cloud.points[frame, column] if column >= 0 else session.model_markers(frame)[marker]
