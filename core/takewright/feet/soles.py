"""The points of the feet that touch the ground.

A heel is a point fixed to its foot. The ball of a foot is a sphere about the toe joint: it touches straight below
that joint however the foot is tipped, so it does not depend on toe rotations, which few marker sets can show.
"""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, rotate, unrotate
from takewright.errors import TakewrightError
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.humanoid.t_pose import FORWARD, UP, stands_on_ground, t_pose
from takewright.motion import Motion

# In leg lengths, for skeletons that do not show them.
_ANKLE_HEIGHT, _HEEL_BEHIND, _BALL_AHEAD = 0.09, 0.04, 0.15


@dataclass(frozen=True, eq=False)
class Soles:
    """Rows are in the order of `CONTACT_NAMES`."""

    body: Humanoid
    t_pose: dict[str, Array]
    offsets: Array  # (4, 3) at rest, from the ankle to the heel and to the centre of the ball
    radii: Array  # (4,) from there straight down to the ground; a heel's is only its correction

    @classmethod
    def from_body(cls, body: Humanoid) -> "Soles":
        rest_to_t_pose = t_pose(body)
        feet = [_foot(body, side, rest_to_t_pose[side + "Foot"]) for side in SIDES]
        return cls(body, rest_to_t_pose, *(np.concatenate(parts) for parts in zip(*feet, strict=True)))

    @property
    def hip_height(self) -> float:
        """Above the ground, in the T-pose."""
        upright = np.repeat([self.t_pose[side + "Foot"] for side in SIDES], 2, axis=0)
        return self.body.leg_length + float((self.radii - rotate(upright, self.offsets)[:, 2]).mean())

    def leg_bones(self, side: int) -> list[int]:
        """The thigh, the shin, the foot and, if the skeleton has them, the toes. The left side is 0."""
        names = [SIDES[side] + part for part in ("UpLeg", "Leg", "Foot", "ToeBase")]
        return [self.body.bones[name] for name in names if name in self.body.bones]

    def points(self, motion: Motion) -> Array:
        """(frames, 4, 3) in the world."""
        if not len(motion.root):
            raise TakewrightError("the motion has no frames")
        ankles = np.repeat(self.body.both("Foot"), 2)
        points = motion.joints[:, ankles] + rotate(motion.world_rotations[:, ankles], self.offsets)
        if not np.isfinite(points).all():
            raise TakewrightError("the motion holds numbers that are not finite")
        return points - np.outer(self.radii, UP)

    def levelled(self, motion: Motion, points: Array) -> "Soles":
        """With the heights corrected as they were for `points`, which were found on the same motion."""
        return replace(self, radii=self.radii + np.median((self.points(motion) - points)[..., 2], axis=0))


def _foot(body: Humanoid, side: str, upright: Array) -> tuple[Array, Array]:
    ankle, leg = body.head(side + "Foot"), body.leg_length
    toe = upright @ (body.head(side + "ToeBase") - ankle) if side + "ToeBase" in body.bones else np.zeros(3)
    if length(toe[:2]) < 0.02 * leg:
        toe = leg * (_BALL_AHEAD * FORWARD - _ANKLE_HEIGHT / 2 * UP)
    if body.skeleton.soles is not None:
        heel, ball = rotate(upright, body.skeleton.soles.reshape(2, 2, 3)[SIDES.index(side)] - ankle)
    else:
        height = ankle[2] if stands_on_ground(body) else _ANKLE_HEIGHT * leg
        ground = -max(height, -toe[2]) * UP
        heel, ball = ground - _HEEL_BEHIND * leg * FORWARD, ground + toe * (1 - UP)
    centre = np.r_[ball[:2], toe[2]]
    return unrotate(upright, np.array([heel, centre])), np.array([0, toe[2] - ball[2]])
