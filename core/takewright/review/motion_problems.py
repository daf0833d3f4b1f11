"""What shows in the delivered motion itself: contacts that do not hold, and bones that pop."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.findings import Finding
from takewright.markers.faults import MISFIT
from takewright.markers.settings import FAULTS
from takewright.maths.series import frames_in
from takewright.motion import CONTACT_NAMES, LIMBS
from takewright.names import join_name, split_name
from takewright.review.body_parts import LIMB_OF_PART, PART_OF_BONE
from takewright.review.evidence import BodyEvidence, MarkerEvidence, estimate_harm
from takewright.review.settings import REVIEW
from takewright.review.stretches import extent_of, group_successive
from takewright.runtime.threads import by_pieces
from takewright.spans import find_stretches, widened


def find_contact_problems(body: BodyEvidence) -> Iterator[Finding]:
    """A heel and its toe make one problem, and a foot slides at most once in each contact."""
    errors, noticed = body.contacts, REVIEW.foot_error
    for side, points in (("Left", slice(0, 2)), ("Right", slice(2, 4))):
        names = CONTACT_NAMES[points]
        sliding = _describe_errors(body, "sliding", "slides", names, errors.drift[:, points], 0)
        sinking = _describe_errors(body, "penetration", "sinks", names, errors.sinking[:, points], noticed)
        for problem in (*(slide for slide in sliding if slide.size > REVIEW.least_slide), *sinking):
            yield replace(problem, title=join_name(body.owner, f"{side} Foot"), fix="LOCK")
    if errors.mesh_depth is not None:
        beyond_feet = errors.mesh_depth * (errors.mesh_depth > errors.sinking.max(1) + noticed)
        yield from _describe_errors(body, "sunk", "sinks", ["Body"], beyond_feet[:, None], 2 * noticed)
    if errors.shortfall is not None:
        for index, limb in enumerate(LIMBS):
            yield from _describe_errors(body, "reach", "falls short by", [limb], errors.shortfall[:, [index]], MISFIT)


def _describe_errors(
    body: BodyEvidence, kind: str, verb: str, names: Sequence[str], errors: Array, least: float
) -> Iterator[Finding]:
    """A problem for each run of frames in which one of the `errors` (frames, names) is over `least` metres."""
    worst = errors.max(1)
    worst = np.where(worst > least, worst, 0)
    for run in find_stretches(worst[:, None] > 0, frames_in(FAULTS.pause, body.rate)):
        peak = run.start + int(worst[run.span].argmax())
        points = tuple(join_name(body.owner, names[index]) for index in np.argsort(-errors[peak]))
        error = REVIEW.soft_share * min(worst[run.span].mean(), REVIEW.worst_error)
        yield Finding(
            kind,
            "good",
            f"{verb} {1000 * worst[peak]:.0f} mm",
            run.start,
            run.stop,
            markers=points,
            frame=peak,
            size=float(worst[peak]),
            harm=estimate_harm(error, run.span, body.rate),
            title=points[0],
        )


def find_bone_pops(body: BodyEvidence, evidence: MarkerEvidence, causes: Sequence[Finding]) -> Iterator[Finding]:
    """The pops that none of the `causes`, which are the problems of the markers, explains."""
    whole = slice(0, len(body.rotations))
    if whole.stop < 3:
        return
    kinks = _measure_kinks(body.rotations[:, : rig.BODY_BONES])
    real_kink = REVIEW.real_angular_acceleration / body.rate**2
    popped = kinks > REVIEW.bone_jump + real_kink
    limb_of_bone = np.array(LIMB_OF_PART)[PART_OF_BONE[: rig.BODY_BONES]]
    for cause in causes:
        is_wrong_point = cause.fix in ("SWAP", "REPLACE", "SMOOTH")
        if split_name(cause.marker)[0] == body.owner and (is_wrong_point or cause.harm > REVIEW.wrong_label):
            limb = evidence.limb_of(np.flatnonzero(np.isin(evidence.names, cause.markers)).tolist())
            pulled = slice(None) if limb in ("", "Trunk") else limb_of_bone == limb
            popped[widened(cause.span, 3 * evidence.pause, whole), pulled] = False

    own = evidence.markers_of(body.owner)
    for group in group_successive(find_stretches(popped), lambda *_: True, evidence.pause):
        rows, bones = extent_of(group)
        is_moved = rig.CARRIES[bones, : rig.BODY_BONES].any(0) & np.isin(limb_of_bone, limb_of_bone[bones])
        markers = own[np.isin(evidence.parts[own], PART_OF_BONE[: rig.BODY_BONES][is_moved])].tolist()
        if not markers:
            continue
        bone = bones[kinks[rows, bones].max(0).argmax()]
        angle = kinks[rows, bone].max()
        span = widened(slice(rows.start, rows.stop + 2), evidence.pause, whole)
        problem = evidence.describe(
            "pop",
            f"jerks {np.degrees(angle):.0f}°",
            markers,
            span,
            error=REVIEW.bone_length * min(angle - real_kink, 1),
            fix="SMOOTH",
            frame=rows.start + 1 + kinks[rows, bone].argmax(),
        )
        yield replace(problem, title=evidence.with_owner(body.owner, rig.NAMES[bone]))


def _measure_kinks(rotations: Array) -> Array:
    """(frames - 2, bones): the radians by which each bone's turn changes from one frame to the next."""
    is_quaternion = rotations.ndim == 3
    radians_per_unit = 2 if is_quaternion else 0.5**0.5

    def measure(span: slice) -> list[Array]:
        changes = np.diff(rotations[span.start : span.stop + 2], 2, axis=0)
        return [radians_per_unit * length(changes.reshape(*changes.shape[:2], -1))]

    return by_pieces(measure, len(rotations) - 2)[0]
