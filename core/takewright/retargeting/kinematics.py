"""A pose with small corrections, and how its landmarks move with them.

The unknowns are a translation, then the x, the y and the z of a rotation vector in the world for each group of bones,
then an angle for each hinge. Groups do not inherit corrections, and hands and feet keep their aim whatever moves.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from takewright.arrays import Array, length, rotate, unit, unrotate
from takewright.humanoid.bone_names import ancestors
from takewright.humanoid.landmarks import Landmarks
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.humanoid.t_pose import LEFT, UP, t_pose
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec
from takewright.motion import Motion
from takewright.retargeting.settings import SOLVE

_SIDED = {"Shoulder": SOLVE.clavicle, "Arm": SOLVE.arm, "UpLeg": SOLVE.leg}
_GROUPS = {"Hips": SOLVE.pelvis, "Spine": SOLVE.spine, "Neck": SOLVE.neck} | {
    side + part: deviation for side in SIDES for part, deviation in _SIDED.items()
}
# In the order of `LIMBS`: three joints, and the axis in the T-pose about which the middle one bends.
_HINGES = (
    ("LeftArm LeftForeArm LeftHand", -UP), ("RightArm RightForeArm RightHand", UP),
    ("LeftUpLeg LeftLeg LeftFoot", LEFT), ("RightUpLeg RightLeg RightFoot", LEFT),
)  # fmt: skip
_HINGE_PRIOR = 0.02  # mean sine of a joint's bend, below which the T-pose says more of its axis than the motion does


@dataclass(frozen=True, eq=False)
class Posed:
    points: Array  # (frames, L, 3) the landmarks
    levers: Array  # (frames, 3, L, groups + hinges) the part of each landmark's position that each of those turns
    axes: Array  # (frames, 3, hinges)


class PropModel:
    """One point, which can only travel."""

    def __init__(self, positions: Array, size: float) -> None:
        self.deviations = np.full(3, size * SOLVE.prop_travel, np.float32)
        self.points = positions[:, None].astype(np.float32)

    def pose(self, frames: Array, unknowns: Array) -> Posed:
        nothing = np.zeros((len(frames), 3, 1, 0), np.float32)
        return Posed(self.points[frames] + unknowns[:, None], nothing, nothing[:, :, 0])

    def bounds(self, frames: Array) -> Array:
        return np.broadcast_to(np.array([-np.inf, np.inf], np.float32)[:, None, None], (2, len(frames), 3))


class BodyModel:
    """Every joint and landmark is the root plus a sum of segments, each of which turns with one bone."""

    def __init__(self, motion: Motion, body: Humanoid) -> None:
        self.body, self.marks, joints = body, Landmarks.from_body(body), motion.joints
        self.root, self.world = motion.root.astype(np.float32), motion.world_rotations.astype(np.float32, copy=False)
        self.points = self.marks.positions(motion).astype(np.float32)
        self._find_hinges(motion)
        # Bones that turn alike are of one kind, and their segments are summed beforehand.
        self._shares, kinds = np.unique(_shares(body, self._hinges), axis=0, return_inverse=True)
        self._kinds, parents = kinds.ravel(), np.maximum(body.skeleton.parents, 0)
        owners = np.r_[parents, self.marks.bones]
        paths = np.eye(len(owners), dtype=np.float32)  # the segments that lead to each joint, then to each landmark
        for row in range(1, len(paths)):
            paths[row] += paths[owners[row]]
        segments = np.concatenate([joints, self.points], axis=1, dtype=np.float32) - joints[:, owners].astype(
            np.float32
        )
        self._joint_paths, self._bone_segments = paths[: len(parents), : len(parents)].T, segments[:, : len(parents)]
        uses = np.r_[paths[len(parents) :], self._kinds[owners][None]]
        uses, sums = np.unique(uses[:, uses[:-1].any(0)], axis=1, return_inverse=True)
        summing = np.eye(uses.shape[1], dtype=np.float32)[:, sums.ravel()]
        self._segments = summing @ segments[:, paths[len(parents) :].any(0)]
        self._paths, self._segment_kinds = uses[:-1].T.astype(np.float32), uses[-1].astype(int)
        self._levers = (self._paths[..., None] * self._shares[self._segment_kinds, None]).reshape(len(self._paths), -1)
        deviations = [body.size * SOLVE.travel] * 3 + [*_GROUPS.values()] * 3 + [SOLVE.hinge] * len(self._hinges)
        self.deviations = np.array(deviations, np.float32)

    def _find_hinges(self, motion: Motion) -> None:
        """Their axes in the world, and how far each is bent."""
        self._hinges, self._hinged_limbs, axes, bends, to_t_pose = [], [], [], [], t_pose(self.body)
        for limb, (joints, nominal) in enumerate(_HINGES):
            if set(names := joints.split()) <= self.body.bones.keys():
                top, middle, end = (self.body.bones[name] for name in names)
                upper, lower = (
                    unit(motion.joints[:, b] - motion.joints[:, a]) for a, b in ((top, middle), (middle, end))
                )
                normals, frames = np.cross(upper, lower), self.world[:, top]
                axis = unit(unrotate(frames, normals).mean(0) + _HINGE_PRIOR * nominal @ to_t_pose[names[0]])
                self._hinges.append((top, middle))
                self._hinged_limbs.append(limb)
                axes.append(frames @ axis.astype(np.float32))
                bends.append(np.arctan2((normals * axes[-1]).sum(1), (upper * lower).sum(1)))
        self._axes, self._bends = np.stack(axes, 1), np.stack(bends, 1).astype(np.float32)

    def bounds(self, frames: Array) -> Array:
        """(2, frames, U): the least and the most of each unknown."""
        bounds = np.full((2, len(frames), len(self.deviations)), np.inf, np.float32)
        bounds[0, :, : -len(self._hinges)] = -np.inf
        bounds[0, :, -len(self._hinges) :] = np.minimum(np.radians(SOLVE.straightest) - self._bends[frames], 0)
        bounds[1, :, -len(self._hinges) :] = np.maximum(np.radians(SOLVE.tightest) - self._bends[frames], 0)
        return bounds

    def unlock(self, unknowns: Array, weights: Array) -> None:
        """Bends straight limbs by `weights` (frames, 4), as a start: a straight one cannot tell how to shorten."""
        unknowns[:, -len(self._hinges) :] = weights[:, self._hinged_limbs] * (
            np.radians(SOLVE.unlocked) - self._bends
        ).clip(0)

    def pose(self, frames: Array, unknowns: Array) -> Posed:
        count, corrections = len(frames), self._corrections(frames, unknowns)
        segments = np.einsum("tsab,tsb->tas", corrections[:, self._segment_kinds], self._segments[frames])
        segments = segments.reshape(3 * count, -1)
        points = (self.root[frames] + unknowns[:, :3])[..., None] + (segments @ self._paths).reshape(count, 3, -1)
        axes = rotate(corrections[:, self._kinds[[top for top, _ in self._hinges]]], self._axes[frames])
        levers = (segments @ self._levers).reshape(count, 3, len(self.marks.bones), -1)
        return Posed(points.swapaxes(1, 2), levers, axes.swapaxes(1, 2))

    def bone_heights(self, frames: Array, unknowns: Array) -> tuple[Array, Array]:
        """The last row of each bone's world rotation (frames, J, 3), and the height of its joint (frames, J)."""
        ups = self._corrections(frames, unknowns)[:, self._kinds, 2]
        rises = np.einsum("tja,tja->tj", ups[:, np.maximum(self.body.skeleton.parents, 0)], self._bone_segments[frames])
        return unrotate(self.world[frames], ups), self.root[frames, 2:] + unknowns[:, 2:3] + rises @ self._joint_paths

    @cached_property
    def corrected_bones(self) -> Array:
        """Those whose rotation in their parent's frame can change."""
        kinds, parents = self._kinds, self.body.skeleton.parents
        return np.flatnonzero(np.where(parents < 0, self._shares[kinds].any(1), kinds != kinds[parents]))

    def local_corrections(self, frames: Array, unknowns: Array) -> Array:
        """(frames, `corrected_bones`, 3) rotation vectors, each in the frame of the bone's parent."""
        corrections, bones = self._corrections(frames, unknowns), self.corrected_bones
        parents = self.body.skeleton.parents[bones]
        above, frame = corrections[:, self._kinds[parents]], self.world[frames[:, None], parents]
        above[:, parents < 0] = frame[:, parents < 0] = np.eye(3)
        return unrotate(frame, to_rotvec(above.swapaxes(2, 3) @ corrections[:, self._kinds[bones]]))

    def _corrections(self, frames: Array, unknowns: Array) -> Array:
        """(frames, kinds, 3, 3) in the world."""
        groups = len(_GROUPS)
        rotvecs = unknowns[:, 3 : 3 + 3 * groups].reshape(-1, groups)
        corrections = from_rotvec((rotvecs @ self._shares[:, :groups].T).reshape(len(frames), 3, -1).swapaxes(1, 2))
        bends = from_rotvec(self._axes[frames] * unknowns[:, 3 + 3 * groups :, None])
        kinds, hinges = np.nonzero(self._shares[:, groups:])
        corrections[:, kinds] = corrections[:, kinds] @ bends[:, hinges]
        return corrections


def _shares(body: Humanoid, hinges: list[tuple[int, int]]) -> Array:
    """(J, groups + hinges): how much of each correction a bone takes."""
    skeleton, bones = body.skeleton, body.bones
    columns = np.eye(len(_GROUPS) + len(hinges), dtype=np.float32)
    own = {bones[name]: row for name, row in zip(_GROUPS, columns, strict=False) if name in bones and name != "Spine"}
    own |= {bones[side + end]: 0 * columns[0] for side in SIDES for end in ("Hand", "Foot") if side + end in bones}
    own |= {middle: own[top] + row for (top, middle), row in zip(hinges, columns[len(_GROUPS) :], strict=True)}
    if "Head" in bones and "Neck" not in bones:
        own[bones["Head"]] = columns[2]
    spine = [bones[name] for name in ("Spine", "Spine1", "Spine2") if name in bones]
    rises = length(skeleton.heads[spine] - skeleton.heads[bones["Hips"]])
    own |= {bone: columns[0] + rise / max(*rises, 1e-6) * columns[1] for bone, rise in zip(spine, rises, strict=True)}
    lines = ((bone, *ancestors(skeleton, bone)) for bone in range(len(skeleton.names)))
    return np.array([next((own[one] for one in line if one in own), 0 * columns[0]) for line in lines], np.float32)
