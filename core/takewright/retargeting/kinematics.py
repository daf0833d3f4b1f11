"""A pose with small corrections, and how its landmarks move with them.

The unknowns are a translation, a rotation vector in the world for each group of bones, and an angle for each hinge.
Groups do not inherit corrections: when the trunk leans, the head, hands and feet keep their aim.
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

_GROUPS = {"Hips": SOLVE.pelvis, "Spine": SOLVE.spine, "Neck": SOLVE.neck} | {
    side + part: deviation
    for side in SIDES
    for part, deviation in (
        ("Shoulder", SOLVE.clavicle),
        ("Arm", SOLVE.limb),
        ("Hand", SOLVE.hand),
        ("UpLeg", SOLVE.limb),
    )
}
# Three joints, and the axis in the T-pose about which the middle one bends.
_HINGES = (
    ("LeftArm LeftForeArm LeftHand", -UP), ("RightArm RightForeArm RightHand", UP),
    ("LeftUpLeg LeftLeg LeftFoot", LEFT), ("RightUpLeg RightLeg RightFoot", LEFT),
)  # fmt: skip
_HINGE_PRIOR = 0.02  # mean sine of a joint's bend, below which the T-pose says more of its axis than the motion does


@dataclass(frozen=True, eq=False)
class Posed:
    points: Array  # (frames, L, 3) the landmarks
    jacobian: Array | None  # (frames, L, 3, U)
    up_rows: Array | None = None  # (frames, J, 3) of the bones' world rotations, and
    joint_heights: Array | None = None  # (frames, J), for a skin


class PropModel:
    """One point, which can only travel."""

    deviations = np.full(3, SOLVE.prop_travel, np.float32)

    def __init__(self, positions: Array) -> None:
        self.points = positions[:, None].astype(np.float32)

    def pose(self, frames: Array, unknowns: Array, skinned: bool, jacobian: bool) -> Posed:
        identity = np.broadcast_to(np.eye(3, dtype=np.float32), (len(frames), 1, 3, 3))
        return Posed(self.points[frames] + unknowns[:, None], identity)

    def limited(self, frames: Array, unknowns: Array) -> Array:
        return unknowns


class BodyModel:
    """Every joint and landmark is the root plus a sum of segments, each of which turns with one bone."""

    def __init__(self, motion: Motion, body: Humanoid) -> None:
        self.body, self.marks, skeleton = body, Landmarks.from_body(body), body.skeleton
        self.root, self.world = motion.root.astype(np.float32), motion.world_rotations.astype(np.float32)
        self.points = self.marks.positions(motion).astype(np.float32)
        count, parents = len(skeleton.names), np.maximum(skeleton.parents, 0)
        self._segments = np.concatenate(
            [motion.joints - motion.joints[:, parents], self.points - motion.joints[:, self.marks.bones]],
            axis=1,
            dtype=np.float32,
        )
        self._paths = np.eye(count + len(self.marks.bones), dtype=np.float32)  # the joints', then the landmarks'
        self._owners = np.r_[parents, self.marks.bones]
        for row in range(1, len(self._paths)):
            self._paths[row] += self._paths[self._owners[row]]
        self._find_hinges(motion)
        # Bones that turn alike are worked out once.
        self._shares, kinds = np.unique(_shares(body, self._hinges), axis=0, return_inverse=True)
        self._kinds = kinds.ravel()
        moves = self._paths[count:, None] * self._shares[self._kinds[self._owners]].T
        self._levers = moves.reshape(-1, len(self._paths))
        self.deviations = np.repeat(
            np.array([SOLVE.travel, *_GROUPS.values(), *[SOLVE.hinge] * len(self._hinges)], np.float32),
            [3] * (1 + len(_GROUPS)) + [1] * len(self._hinges),
        )

    def _find_hinges(self, motion: Motion) -> None:
        """Their axes in the world, and how far each may open and close."""
        self._hinges, axes, bends, to_t_pose = [], [], [], t_pose(self.body)
        for joints, nominal in _HINGES:
            if set(names := joints.split()) <= self.body.bones.keys():
                top, middle, end = (self.body.bones[name] for name in names)
                upper, lower = (
                    unit(motion.joints[:, b] - motion.joints[:, a]) for a, b in ((top, middle), (middle, end))
                )
                normals, frames = np.cross(upper, lower), self.world[:, top]
                axis = unit(unrotate(frames, normals).mean(0) + _HINGE_PRIOR * nominal @ to_t_pose[names[0]])
                self._hinges.append((top, middle))
                axes.append(frames @ axis.astype(np.float32))
                bends.append(np.arctan2((normals * axes[-1]).sum(1), (upper * lower).sum(1)))
        self._axes, bend = np.stack(axes, 1), np.stack(bends, 1).astype(np.float32)
        self._least = np.minimum(np.radians(SOLVE.straightest) - bend, 0)
        self._most = np.maximum(np.radians(SOLVE.tightest) - bend, 0)

    def limited(self, frames: Array, unknowns: Array) -> Array:
        hinges = unknowns[:, -len(self._hinges) :]
        np.clip(hinges, self._least[frames], self._most[frames], out=hinges)
        return unknowns

    def pose(self, frames: Array, unknowns: Array, skinned: bool, jacobian: bool) -> Posed:
        bones, corrections = self.world.shape[1], self._corrections(frames, unknowns)
        segments = rotate(corrections[:, self._kinds[self._owners]], self._segments[frames])
        positions = (self.root[frames] + unknowns[:, :3])[:, None] + self._paths @ segments
        return Posed(
            positions[:, bones:],
            self._jacobian(frames, corrections, segments) if jacobian else None,
            unrotate(self.world[frames], corrections[:, self._kinds, 2]) if skinned else None,
            positions[:, :bones, 2],
        )

    def _jacobian(self, frames: Array, corrections: Array, segments: Array) -> Array:
        groups, levers = len(_GROUPS), (self._levers @ segments).reshape(len(frames), len(self.marks.bones), -1, 3)
        jacobian = np.zeros((*levers.shape[:2], 3, len(self.deviations)), np.float32)
        jacobian[..., :3] = np.eye(3)
        for row, (second, third) in enumerate(((1, 2), (2, 0), (0, 1))):  # the cross product of an axis and a lever
            jacobian[:, :, row, 3 + second : 3 + 3 * groups : 3] = levers[:, :, :groups, third]
            jacobian[:, :, row, 3 + third : 3 + 3 * groups : 3] = -levers[:, :, :groups, second]
        axes = rotate(corrections[:, self._kinds[[top for top, _ in self._hinges]]], self._axes[frames])
        jacobian[..., 3 + 3 * groups :] = np.cross(axes[:, None], levers[:, :, groups:]).swapaxes(2, 3)
        return jacobian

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
        corrections = from_rotvec(self._shares[:, :groups] @ unknowns[:, 3 : 3 + 3 * groups].reshape(-1, groups, 3))
        bends = from_rotvec(self._axes[frames] * unknowns[:, 3 + 3 * groups :, None])
        kinds, hinges = np.nonzero(self._shares[:, groups:])
        corrections[:, kinds] = corrections[:, kinds] @ bends[:, hinges]
        return corrections


def _shares(body: Humanoid, hinges: list[tuple[int, int]]) -> Array:
    """(J, groups + hinges): how much of each correction a bone takes."""
    skeleton, bones = body.skeleton, body.bones
    columns = np.eye(len(_GROUPS) + len(hinges), dtype=np.float32)
    own = {bones[name]: row for name, row in zip(_GROUPS, columns, strict=False) if name in bones and name != "Spine"}
    own |= dict.fromkeys(body.both("Foot"), 0 * columns[0])
    own |= {middle: own[top] + row for (top, middle), row in zip(hinges, columns[len(_GROUPS) :], strict=True)}
    if "Head" in bones and "Neck" not in bones:
        own[bones["Head"]] = columns[2]
    spine = [bones[name] for name in ("Spine", "Spine1", "Spine2") if name in bones]
    rises = length(skeleton.heads[spine] - skeleton.heads[bones["Hips"]])
    own |= {bone: columns[0] + rise / max(*rises, 1e-6) * columns[1] for bone, rise in zip(spine, rises, strict=True)}
    lines = ((bone, *ancestors(skeleton, bone)) for bone in range(len(skeleton.names)))
    return np.array([next((own[one] for one in line if one in own), 0 * columns[0]) for line in lines], np.float32)
