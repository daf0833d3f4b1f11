"""What shows in the solved motion itself: contacts that do not hold, bones that pop, and the solver's own findings."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from takewright.arrays import length
from takewright.body import rig
from takewright.editing.contact_faults import contact_faults
from takewright.editing.review.evidence import Evidence
from takewright.editing.review.stretches import chained, extent, stretches
from takewright.editing.solved import Solved
from takewright.findings import Finding
from takewright.maths.series import frames_in
from takewright.names import join_name, split_name
from takewright.review.body_parts import PART_OF_BONE
from takewright.review.settings import SETTINGS
from takewright.spans import widened


def contact_problems(solved: Solved) -> Iterator[Finding]:
    """A heel and its toe make one problem."""
    for faults in contact_faults(solved):
        limbs = [name.removesuffix("Heel").removesuffix("Toe") for name in faults.names]
        members = np.equal.outer(limbs, list(dict.fromkeys(limbs)))
        sizes = np.stack([faults.sizes[:, points].max(1) for points in members.T], axis=1)
        for one in stretches(sizes > 0, frames_in(SETTINGS.pause, solved.rate)):
            own, points = sizes[one.span, one.column], np.flatnonzero(members[:, one.column])
            peak = one.start + int(own.argmax())
            names = tuple(faults.names[point] for point in points[np.argsort(-faults.sizes[peak, points])])
            is_foot = limbs[points[0]] != names[0]
            yield Finding(
                faults.kind.lower(),
                "good",
                f"{faults.verb} {1000 * own.max():.0f} mm",
                solved.start + one.start,
                solved.start + one.stop,
                names,
                solved.start + peak,
                0,
                SETTINGS.harm(SETTINGS.contact_share * min(own.mean(), SETTINGS.largest), one.length, solved.rate),
                "LOCK" if is_foot and split_name(limbs[points[0]])[1] in ("Left", "Right") else "",
                f"{limbs[points[0]]} Foot" if is_foot else names[0],
            )


def bone_pops(evidence: Evidence, solved: Solved, causes: list[Finding]) -> Iterator[Finding]:
    """Those that no fault of the markers explains."""
    quaternions = solved.quaternions(solved.span)[:, : rig.BODY_BONES]
    kinks = 2 * length(np.diff(quaternions, 2, axis=0))  # in radians
    popped = kinks > SETTINGS.bone_jump + SETTINGS.real_angular_acceleration / solved.rate**2
    for cause in causes:
        if cause.fix in ("SWAP", "REPLACE", "SMOOTH") or cause.harm > SETTINGS.wrong_label:
            popped[solved.rows(widened(cause.span, 3 * evidence.pause, solved.span))] = False
    own = evidence.session.markers_of(solved.owner)
    for group in chained(stretches(popped), lambda *_: True, evidence.pause):
        rows, bones = extent(group)
        bone = bones[kinks[rows, bones].max(0).argmax()]
        markers, angle = own[np.isin(evidence.parts[own], PART_OF_BONE[bones])].tolist(), kinks[rows, bone].max()
        if markers:
            frame = solved.start + rows.start + 1 + kinks[rows, bone].argmax()
            span = widened(slice(solved.start + rows.start, solved.start + rows.stop + 2), evidence.pause, solved.span)
            text, error = f"pops {np.degrees(angle):.0f}°", SETTINGS.bone_length * min(angle, 1)
            problem = evidence.problem("POP", markers, span, text, error, "SMOOTH", frame)
            yield replace(problem, title=join_name(solved.owner, rig.NAMES[bone]))


def allowed_slips(evidence: Evidence, solved: Solved) -> Iterator[Finding]:
    """Markers that moved on the body for good. The solver has given them new offsets, so they only need a look."""
    for finding in solved.findings:
        if finding.kind == "slipped" and finding.marker in evidence.names and finding.start is not None:
            marker, span = evidence.names.index(finding.marker), slice(finding.start, finding.stop)
            yield evidence.problem(
                "SLIP", [marker], span, "slipped, and was allowed for", SETTINGS.renamed, "", finding.start
            )
