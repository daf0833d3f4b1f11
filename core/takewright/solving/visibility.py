"""Holds the pose where too little is seen to solve it, and reports the frames and limbs that were not captured."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, runs
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.findings import Finding, Grade
from takewright.maths.series import bridged, frames_in, lasting, neighbours, smoothstep
from takewright.solving.frame_fit import interpolate_pose
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import SOLVE, UNSEEN

_TRUNK = rig.bones("Hips", "Spine", "Spine1", "Spine2", "Shoulder")
_UPRIGHT = rig.bones("Spine", "Spine1", "Spine2", "Neck", "Head")
# The upper and the lower bone of each limb.
_LIMBS = {
    "head": rig.bones("Neck", "Head"),
    "left arm": rig.bones("LeftArm", "LeftForeArm"),
    "right arm": rig.bones("RightArm", "RightForeArm"),
    "left leg": rig.bones("LeftUpLeg", "LeftLeg"),
    "right leg": rig.bones("RightUpLeg", "RightLeg"),
}


@dataclass(frozen=True)
class PoseAnchor:
    """A pose that each unknown of each frame is drawn towards."""

    pose: Pose
    precision: Array  # (T, unknowns)


@dataclass(frozen=True)
class Visibility:
    """How well each frame shows the body. Between the two kinds, limbs follow their markers under a held trunk."""

    is_clear: Array  # (T,) the markers alone settle the pose
    is_blind: Array  # (T,) so few are seen that they are ignored, and the whole pose is held
    rate: float

    @classmethod
    def of(cls, seen: Array, bones: Array, rate: float) -> "Visibility":
        """From which markers are `seen` (T, M), and the `bones` (M,) that carry them."""
        shown = seen.sum(1)
        on_trunk = seen[:, np.isin(bones, _TRUNK)].sum(1)
        has_enough = shown >= min(SOLVE.least_markers, shown.max())
        usual = np.percentile(shown[has_enough], 90)
        usual_on_trunk = np.percentile(on_trunk[has_enough], 90)

        has_trunk = on_trunk >= np.clip(usual_on_trunk, 3, UNSEEN.fixing_markers)
        needed_share = np.where(has_trunk, UNSEEN.trunk_share, UNSEEN.clear_share)
        is_clear = has_enough & (shown >= needed_share * usual)

        has_few = ~is_clear & (shown < max(UNSEEN.fixing_markers, UNSEEN.blind_share * usual))
        before, after = neighbours(~has_few)
        is_at_end = (before < 0) | (after == len(has_few))
        is_blind = is_at_end | lasting(has_few, frames_in(UNSEEN.coasting, rate))
        return cls(is_clear, is_blind, rate)

    def anchor(self, model: MarkerModel, pose: Pose) -> PoseAnchor | None:
        """Draws each unclear frame's height, tilt and angles to those of the clear frames on either side."""
        if self.is_clear.all():
            return None
        frames = np.arange(len(pose))
        before, after = neighbours(self.is_clear)
        since_clear = np.where(before < 0, np.inf, frames - before)
        until_clear = np.where(after == len(pose), np.inf, after - frames)
        strength = smoothstep(np.minimum(since_clear, until_clear) / (UNSEEN.coasting * self.rate))

        position = np.inf, np.inf, UNSEEN.held_height  # it is free to slide along the floor
        rotation = UNSEEN.held_tilt, UNSEEN.held_tilt, UNSEEN.held_limb
        angles = np.where(np.isin(model.free[0], _UPRIGHT), UNSEEN.held_tilt, UNSEEN.held_limb)
        precision = np.outer(strength, np.r_[position, rotation, angles] ** -2)
        return PoseAnchor(hold_pose(pose, self.is_clear), precision.astype(np.float32))

    def find_holds(self) -> list[Finding]:
        """A finding for each stretch in which the whole body is held."""
        # Before the first clear frame and after the last, the actor has not entered yet or has left.
        is_present = bridged(self.is_clear, len(self.is_clear))
        held_share = 1 - self.is_clear[is_present].mean() if is_present.any() else 0
        findings = []
        for start, stop in runs(~self.is_clear):
            seconds = (stop - start) / self.rate
            if seconds >= UNSEEN.coasting or self.is_blind[start:stop].any():
                grade = _grade_loss(seconds, held_share) if is_present[start] else "good"
                findings.append(Finding("held", grade, "too few markers are in view, so the pose is held", start, stop))
        return findings

    def find_lost_limbs(self, seen: Array, bones: Array, names: Array) -> list[Finding]:
        """A finding for each long stretch in which the body is in view, and a limb that wears markers is not.

        Args:
            seen: (T, M) the samples that were measured.
            bones: (M,) the bone that carries each marker.
            names: (M,) the markers' names.
        """
        coasting = frames_in(UNSEEN.coasting, self.rate)
        findings = []
        for limb, (upper, lower) in _LIMBS.items():
            # A marker on the upper bone says nothing of the lower, so it counts only if the limb has no other.
            is_on_limb = rig.CARRIES[lower, bones]
            if not is_on_limb.any():
                is_on_limb = bones == upper
            is_unseen = self.is_clear & ~seen[:, is_on_limb].any(1)
            if not is_on_limb.any() or not is_unseen.any():
                continue
            # A glimpse between two gaps does not capture the limb's motion.
            is_lost = bridged(lasting(is_unseen, coasting), coasting)
            lost_share = is_lost[self.is_clear].mean()
            text = f"the {limb} is out of view, so its motion is a guess"
            markers = tuple(names[is_on_limb].tolist())
            for start, stop in runs(is_lost):
                grade = _grade_loss((stop - start) / self.rate, lost_share)
                if grade != "good":
                    findings.append(Finding("held", grade, text, start, stop, markers))
        return findings


def _grade_loss(seconds: float, lost_share: float) -> Grade:
    """Of one stretch without markers, in a take of which that share is lost in all."""
    if lost_share > 1 / 2:
        return "bad"
    return "good" if seconds < UNSEEN.harmless_hold else "check"


def hold_pose(pose: Pose, known: Array) -> Pose:
    """The pose of the `known` (T,) frames, joined by straight lines and held beyond the first and the last."""
    if known.all():
        return pose
    frames = np.flatnonzero(known)
    held = pose.copy()
    held[~known] = interpolate_pose(pose[frames], frames, np.flatnonzero(~known), smooth=False)
    return held
