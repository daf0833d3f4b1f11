"""Holds the pose where too little is seen to solve it: as the actor enters or leaves, and through long dropouts."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, runs
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.findings import Finding
from takewright.maths.series import frames_in, lasting, neighbours, smoothstep
from takewright.solving.frame_fit import interpolate
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import SOLVE, UNSEEN
from takewright.solving.trajectory import Anchor

_CORE = rig.bones("Hips", "Spine", "Spine1", "Spine2", "Shoulder")
_UPRIGHT = rig.bones("Spine", "Spine1", "Spine2", "Neck", "Head")


@dataclass(frozen=True)
class Visibility:
    """How well each frame shows the body. Between the two kinds, limbs follow their markers under a held trunk."""

    is_clear: Array  # (T,) the markers alone settle the pose
    is_blind: Array  # (T,) so few are seen that they are ignored, and the whole pose is held
    rate: float

    @classmethod
    def of(cls, seen: Array, bones: Array, rate: float) -> "Visibility":
        """From which markers are `seen` (T, M), and the `bones` (M,) that carry them."""
        shown, core = seen.sum(1), seen[:, np.isin(bones, _CORE)].sum(1)
        enough = shown >= min(SOLVE.least_markers, shown.max())
        usual, usual_core = np.percentile(np.c_[shown, core][enough], 90, axis=0)
        has_trunk = (core >= np.clip(usual_core, 3, UNSEEN.trunk_markers)) & (shown >= UNSEEN.trunk_share * usual)
        is_clear = enough & (has_trunk | (shown >= UNSEEN.clear_share * usual))
        few = ~is_clear & (shown < max(UNSEEN.blind_markers, UNSEEN.blind_share * usual))
        before, after = neighbours(~few)
        at_end = (before < 0) | (after == len(few))
        return cls(is_clear, at_end | lasting(few, frames_in(UNSEEN.coasting, rate)), rate)

    def thinned(self, frames: Array, rate: float) -> "Visibility":
        return Visibility(self.is_clear[frames], self.is_blind[frames], rate)

    def anchor(self, model: MarkerModel, pose: Pose) -> Anchor | None:
        """Draws each unclear frame's height, tilt and angles to those of the clear frames on either side."""
        if self.is_clear.all():
            return None
        frames, (before, after) = np.arange(len(pose)), neighbours(self.is_clear)
        apart = np.minimum(
            np.where(before < 0, np.inf, frames - before), np.where(after > frames[-1], np.inf, after - frames)
        )
        strength = smoothstep(apart / (UNSEEN.coasting * self.rate))
        angles = np.where(np.isin(model.free[0], _UPRIGHT), UNSEEN.held_spine, UNSEEN.held_limb)
        root = np.inf, np.inf, UNSEEN.held_height, UNSEEN.held_tilt, UNSEEN.held_tilt, UNSEEN.held_limb
        return Anchor(held(pose, self.is_clear), np.outer(strength, np.r_[root, angles] ** -2).astype(np.float32))

    def findings(self) -> list[Finding]:
        found = []
        for start, stop in runs(~self.is_clear):
            seconds, at_end = (stop - start) / self.rate, start == 0 or stop == len(self.is_clear)
            if seconds >= UNSEEN.coasting or self.is_blind[start:stop].any():
                is_harmless = at_end or seconds < UNSEEN.harmless_hold
                text = "too few markers are in view, so the pose is held"
                found.append(Finding("held", "good" if is_harmless else "check", text, start, stop))
        return found


def held(pose: Pose, known: Array) -> Pose:
    """The pose of the `known` (T,) frames, joined by straight lines and held beyond the first and the last."""
    if known.all():
        return pose
    whole, frames = pose.copy(), np.flatnonzero(known)
    whole[~known] = interpolate(pose[frames], frames, np.flatnonzero(~known), smooth=False)
    return whole
