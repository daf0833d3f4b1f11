"""The points of the feet that touch the ground.

A heel is a point fixed to its foot. The ball of a foot is a sphere about the toe joint: it touches straight below
that joint however the foot is tipped, so it does not depend on toe rotations, which few marker sets can show.
"""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, rotate, unrotate
from takewright.errors import TakewrightError
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.humanoid.t_pose import FORWARD, UP, stands_on_ground, turn_to_t_pose
from takewright.motion import Motion

# In leg lengths, for skeletons that do not show them.
_ANKLE_HEIGHT, _HEEL_BEHIND, _BALL_AHEAD = 0.09, 0.04, 0.15
_LEVELLED_FROM = 1000  # frames, at most


@dataclass(frozen=True, eq=False)
class Soles:
    """Where a skeleton's heels and toes are. Rows are in the order of `CONTACT_NAMES`."""

    body: Humanoid
    t_pose: dict[str, Array]
    offsets: Array  # (4, 3) at rest, from the ankle to the heel and to the centre of the ball
    radii: Array  # (4,) from there straight down to the ground; a heel's is only its correction

    @classmethod
    def from_body(cls, body: Humanoid) -> "Soles":
        rest_to_t_pose = turn_to_t_pose(body)
        feet = [_measure_foot(body, side, rest_to_t_pose[side + "Foot"]) for side in SIDES]
        offsets, radii = zip(*feet, strict=True)
        return cls(body, rest_to_t_pose, np.concatenate(offsets), np.concatenate(radii))

    @property
    def hip_height(self) -> float:
        """Metres from the ground to the hip joints, in the T-pose."""
        upright = np.repeat([self.t_pose[side + "Foot"] for side in SIDES], 2, axis=0)
        ankle_heights = self.radii - rotate(upright, self.offsets)[:, 2]
        return self.body.leg_length + float(ankle_heights.mean())

    def leg_bones(self, side: int) -> list[int]:
        """The thigh, the shin, the foot and, if the skeleton has them, the toes. The left side is 0."""
        names = [SIDES[side] + part for part in ("UpLeg", "Leg", "Foot", "ToeBase")]
        return [self.body.bones[name] for name in names if name in self.body.bones]

    def points(self, motion: Motion) -> Array:
        """(frames, 4, 3) in the world."""
        return self.place(*motion.pose_bones(self.body.both("Foot")))

    def place(self, rotations: Array, ankles: Array) -> Array:
        """The `points`, from the feet's `rotations` (frames, 2, 3, 3) and `ankles` (frames, 2, 3) in the world."""
        if not len(ankles):
            raise TakewrightError("the motion has no frames")
        feet = zip(rotations.swapaxes(0, 1), ankles.swapaxes(0, 1), self.offsets.reshape(2, 2, 3), strict=True)
        points = np.stack([ankle + rotate(turn, offset) for turn, ankle, offsets in feet for offset in offsets], axis=1)
        if not np.isfinite(points).all():
            raise TakewrightError("the motion holds numbers that are not finite")
        return points - np.outer(self.radii, UP)

    def levelled(self, motion: Motion, points: Array) -> "Soles":
        """With the heights corrected as they were for `points`, which were found on the same motion."""
        frames = slice(None, None, len(points) // _LEVELLED_FROM + 1)
        found = self.place(*motion.pose_bones(self.body.both("Foot"), frames))
        biases = np.median(found[..., 2] - points[frames, :, 2], axis=0)
        return replace(self, radii=self.radii + biases)


def _measure_foot(body: Humanoid, side: str, to_t_pose: Array) -> tuple[Array, Array]:
    """One foot's `offsets` (2, 3) and `radii` (2,). They are worked out in the T-pose, from the ankle."""
    ankle = body.head(side + "Foot")
    toe = np.zeros(3)
    if side + "ToeBase" in body.bones:
        toe = to_t_pose @ (body.head(side + "ToeBase") - ankle)
    if length(toe[:2]) < 0.02 * body.leg_length:
        toe = body.leg_length * (_BALL_AHEAD * FORWARD - _ANKLE_HEIGHT / 2 * UP)
    if body.skeleton.soles is not None:
        own_soles = body.skeleton.soles.reshape(2, 2, 3)[SIDES.index(side)]
        heel, ball = rotate(to_t_pose, own_soles - ankle)
    else:
        ankle_height = ankle[2] if stands_on_ground(body) else _ANKLE_HEIGHT * body.leg_length
        ground = -max(ankle_height, -toe[2]) * UP
        heel = ground - _HEEL_BEHIND * body.leg_length * FORWARD
        ball = ground + toe * (1 - UP)
    ball_centre = np.r_[ball[:2], toe[2]]
    return unrotate(to_t_pose, np.array([heel, ball_centre])), np.array([0, toe[2] - ball[2]])
