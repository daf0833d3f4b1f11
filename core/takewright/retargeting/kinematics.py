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
from takewright.humanoid.t_pose import LEFT, UP, turn_to_t_pose
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec
from takewright.motion import Motion
from takewright.retargeting.settings import REACH

# The first bone of each group, and the standard deviation of its correction.
_CENTRAL = {"Hips": REACH.trunk, "Spine": REACH.trunk, "Neck": REACH.collar}
_SIDED = {"Shoulder": REACH.collar, "Arm": REACH.arm, "UpLeg": REACH.leg}
_GROUPS = _CENTRAL | {side + part: deviation for side in SIDES for part, deviation in _SIDED.items()}
# In the order of `LIMBS`: three joints, and the axis in the T-pose about which the middle one bends.
_HINGES = (
    ("LeftArm LeftForeArm LeftHand", -UP),
    ("RightArm RightForeArm RightHand", UP),
    ("LeftUpLeg LeftLeg LeftFoot", LEFT),
    ("RightUpLeg RightLeg RightFoot", LEFT),
)
_HINGE_PRIOR = 0.02  # mean sine of a joint's bend, below which the T-pose says more of its axis than the motion does


@dataclass(frozen=True, eq=False)
class PosedPoints:
    """A model's points in some frames, with what is needed to tell how they move."""

    points: Array  # (frames, L, 3) the landmarks
    levers: Array  # (frames, 3, L, groups + hinges) the part of each landmark's position that each of those turns
    hinge_axes: Array  # (frames, 3, hinges)

    @property
    def _groups(self) -> int:
        return self.levers.shape[3] - self.hinge_axes.shape[2]

    def linearise(self, coefficients: Array, forces: Array, axes: Array, goals: Array) -> tuple[Array, Array]:
        """The Jacobian (frames, rows, U), and the most torque (frames, U) that the goals could exert on each unknown.

        Args:
            coefficients: (frames, G, L) of the points in each goal.
            forces: (frames, G) how hard each goal pulls.
            axes: (rows,) the axis of each row, in rising order.
            goals: (rows,) the goal of each row.
        """
        groups = self._groups
        levers = np.ascontiguousarray(coefficients)[:, None] @ self.levers
        jacobian = np.zeros((len(levers), len(axes), 3 + 3 * groups + self.hinge_axes.shape[2]), np.float32)
        # A row is one part of the cross product of a rotation and a lever.
        for axis, (second, third) in enumerate(((1, 2), (2, 0), (0, 1))):
            rows = slice(*np.searchsorted(axes, [axis, axis + 1]))
            block = jacobian[:, rows]
            plus = levers[:, third, goals[rows]]
            minus = levers[:, second, goals[rows]]
            block[..., axis] = coefficients[:, goals[rows]].sum(2)
            block[..., 3 + second * groups : 3 + (second + 1) * groups] = plus[..., :groups]
            block[..., 3 + third * groups : 3 + (third + 1) * groups] = -minus[..., :groups]
            by_hinge = self.hinge_axes[:, second, None] * plus[..., groups:]
            block[..., 3 + 3 * groups :] = by_hinge - self.hinge_axes[:, third, None] * minus[..., groups:]
        lever_lengths = np.sqrt((levers * levers).sum(1))
        torques = (forces[:, None] @ lever_lengths)[:, 0]
        on_translation = np.zeros((len(levers), 3), np.float32)
        return jacobian, np.hstack([on_translation, np.tile(torques[:, :groups], 3), torques[:, groups:]])

    def predict_points(self, step: Array) -> Array:
        """(frames, L, 3): where a small step (frames, U) puts the points."""
        first_hinge = 3 + 3 * self._groups
        of_groups = step[:, 3:first_hinge].reshape(len(step), 3, self._groups)
        of_hinges = self.hinge_axes * step[:, None, first_hinge:]
        rotvecs = np.concatenate([of_groups, of_hinges], axis=2)
        products = self.levers @ rotvecs.swapaxes(1, 2)[:, None]  # by frame, lever's axis, point and rotation's axis
        crossed = products[:, [2, 0, 1], :, [1, 2, 0]] - products[:, [1, 2, 0], :, [2, 0, 1]]
        return self.points + step[:, None, :3] + crossed.transpose(1, 2, 0)


class PropModel:
    """One point, which can only travel."""

    def __init__(self, positions: Array, size: float) -> None:
        self.deviations = np.full(3, size * REACH.prop_travel, np.float32)
        self.points = positions[:, None].astype(np.float32)

    def pose(self, frames: Array, unknowns: Array) -> PosedPoints:
        no_levers = np.zeros((len(frames), 3, 1, 0), np.float32)
        return PosedPoints(self.points[frames] + unknowns[:, None], no_levers, no_levers[:, :, 0])

    def find_bounds(self, frames: Array) -> Array:
        unbounded = np.full((len(frames), 3), np.inf, np.float32)
        return np.array([-unbounded, unbounded])


class BodyModel:
    """Every joint and landmark is the root plus a sum of segments, each of which turns with one bone."""

    def __init__(self, motion: Motion, body: Humanoid) -> None:
        self.body = body
        self.marks = Landmarks.from_body(body)
        self.root = motion.root.astype(np.float32)
        self.joints = motion.joints.astype(np.float32)
        self.world = motion.world_rotations.astype(np.float32, copy=False)
        self.points = self.marks.positions(motion).astype(np.float32)
        self._find_hinges(motion)
        # Bones that take the same shares of the corrections are of one kind.
        self._shares, kinds = np.unique(_find_shares(body, self._hinges), axis=0, return_inverse=True)
        self._kinds = kinds.ravel()
        self._find_segments(self.joints)
        deviations = [body.size * REACH.travel] * 3 + [*_GROUPS.values()] * 3 + [REACH.hinge] * len(self._hinges)
        self.deviations = np.array(deviations, np.float32)

    def _find_hinges(self, motion: Motion) -> None:
        """Finds their bones, their axes in the world, and how far each is bent."""
        self._hinges: list[tuple[int, int]] = []
        self._hinged_limbs = []
        axes, bends = [], []
        for limb, (joints, t_pose_axis) in enumerate(_HINGES):
            names = joints.split()
            if not set(names) <= self.body.bones.keys():
                continue
            top, middle, end = (self.body.bones[name] for name in names)
            upper = unit(motion.joints[:, middle] - motion.joints[:, top])
            lower = unit(motion.joints[:, end] - motion.joints[:, middle])
            normals = np.cross(upper, lower)
            observed = unrotate(self.world[:, top], normals).mean(0)
            own_axis = unit(observed + _HINGE_PRIOR * t_pose_axis @ turn_to_t_pose(self.body)[names[0]])
            axis = self.world[:, top] @ own_axis.astype(np.float32)
            self._hinges.append((top, middle))
            self._hinged_limbs.append(limb)
            axes.append(axis)
            bends.append(np.arctan2((normals * axis).sum(1), (upper * lower).sum(1)))
        self._axes = np.stack(axes, 1)
        self._bends = np.stack(bends, 1).astype(np.float32)

    def _find_segments(self, joints: Array) -> None:
        """Finds the segments from each joint and landmark to the joint that carries it, and which lead to which."""
        count = joints.shape[1]
        carriers = np.r_[np.maximum(self.body.skeleton.parents, 0), self.marks.bones]
        segments = np.concatenate([joints, self.points], axis=1) - joints[:, carriers]
        paths = np.eye(len(carriers), dtype=np.float32)  # the segments that lead to each joint, then to each landmark
        for row in range(1, len(paths)):
            paths[row] += paths[carriers[row]]
        self._joint_paths = paths[:count, :count].T
        self._bone_segments = segments[:, :count]

        # Segments that are of one kind, and lead to the same landmarks, are summed beforehand.
        is_used = paths[count:].any(0)
        roles = np.r_[paths[count:], self._kinds[carriers][None]]
        roles, sums = np.unique(roles[:, is_used], axis=1, return_inverse=True)
        summing = np.eye(roles.shape[1], dtype=np.float32)[:, sums.ravel()]
        self._segments = summing @ segments[:, is_used]
        self._paths = roles[:-1].T.astype(np.float32)
        self._segment_kinds = roles[-1].astype(int)
        self._levers = (self._paths[..., None] * self._shares[self._segment_kinds, None]).reshape(len(self._paths), -1)

    def find_bounds(self, frames: Array) -> Array:
        """(2, frames, U): the least and the most of each unknown."""
        hinges = slice(-len(self._hinges), None)
        bounds = np.full((2, len(frames), len(self.deviations)), np.inf, np.float32)
        bounds[0] = -np.inf
        bounds[0, :, hinges] = np.minimum(np.radians(REACH.straightest) - self._bends[frames], 0)
        bounds[1, :, hinges] = np.maximum(np.radians(REACH.tightest) - self._bends[frames], 0)
        return bounds

    def unlock(self, unknowns: Array, weights: Array) -> None:
        """Bends straight limbs by `weights` (frames, 4), as a start: a straight one cannot tell how to shorten."""
        missing_bends = np.maximum(np.radians(REACH.unlocked) - self._bends, 0)
        unknowns[:, -len(self._hinges) :] = weights[:, self._hinged_limbs] * missing_bends

    def list_limb_unknowns(self, limb: int) -> list[int]:
        """Those that aim one of `LIMBS`: three for its upper bone, and its hinge's if it has one."""
        groups = len(_GROUPS)
        group = list(_GROUPS).index(_HINGES[limb][0].split()[0])
        hinges = [3 + 3 * groups + at for at, hinged in enumerate(self._hinged_limbs) if hinged == limb]
        return [3 + axis * groups + group for axis in range(3)] + hinges

    def pose(self, frames: Array, unknowns: Array) -> PosedPoints:
        count = len(frames)
        corrections = self._find_corrections(frames, unknowns)
        segments = np.einsum("tsab,tsb->tas", corrections[:, self._segment_kinds], self._segments[frames])
        segments = segments.reshape(3 * count, -1)
        root = self.root[frames] + unknowns[:, :3]
        points = root[..., None] + (segments @ self._paths).reshape(count, 3, -1)
        levers = (segments @ self._levers).reshape(count, 3, len(self.marks.bones), -1)
        tops = [top for top, _ in self._hinges]
        axes = rotate(corrections[:, self._kinds[tops]], self._axes[frames])
        return PosedPoints(points.swapaxes(1, 2), levers, axes.swapaxes(1, 2))

    def find_bone_heights(self, frames: Array, unknowns: Array) -> tuple[Array, Array]:
        """The last row of each bone's world rotation (frames, J, 3), and the height of its joint (frames, J)."""
        ups = self._find_corrections(frames, unknowns)[:, self._kinds, 2]
        parents = np.maximum(self.body.skeleton.parents, 0)
        rises = np.einsum("tja,tja->tj", ups[:, parents], self._bone_segments[frames])
        root_height = self.root[frames, 2:] + unknowns[:, 2:3]
        return unrotate(self.world[frames], ups), root_height + rises @ self._joint_paths

    @cached_property
    def corrected_bones(self) -> Array:
        """The bones whose rotation in their parent's frame can change."""
        parents = self.body.skeleton.parents
        turns = self._shares[self._kinds].any(1)
        return np.flatnonzero(np.where(parents < 0, turns, self._kinds != self._kinds[parents]))

    def find_local_corrections(self, frames: Array, unknowns: Array) -> Array:
        """(frames, `corrected_bones`, 3) rotation vectors, each in the frame of the bone's parent."""
        corrections = self._find_corrections(frames, unknowns)
        parents = self.body.skeleton.parents[self.corrected_bones]
        own = corrections[:, self._kinds[self.corrected_bones]]
        inherited = corrections[:, self._kinds[parents]]
        parent_rotations = self.world[frames[:, None], parents]
        inherited[:, parents < 0] = parent_rotations[:, parents < 0] = np.eye(3)
        return unrotate(parent_rotations, to_rotvec(inherited.swapaxes(2, 3) @ own))

    def _find_corrections(self, frames: Array, unknowns: Array) -> Array:
        """(frames, kinds, 3, 3): the rotation that is added to each kind of bone, in the world."""
        groups = len(_GROUPS)
        first_hinge = 3 + 3 * groups
        rotvecs = unknowns[:, 3:first_hinge].reshape(-1, groups) @ self._shares[:, :groups].T
        corrections = from_rotvec(rotvecs.reshape(len(frames), 3, -1).swapaxes(1, 2))
        bends = from_rotvec(self._axes[frames] * unknowns[:, first_hinge:, None])
        kinds, hinges = np.nonzero(self._shares[:, groups:])
        corrections[:, kinds] = corrections[:, kinds] @ bends[:, hinges]
        return corrections


def _find_shares(body: Humanoid, hinges: list[tuple[int, int]]) -> Array:
    """(J, groups + hinges): how much of each correction a bone takes."""
    skeleton, bones = body.skeleton, body.bones
    rows = np.eye(len(_GROUPS) + len(hinges), dtype=np.float32)
    of_group = dict(zip(_GROUPS, rows, strict=False))
    nothing = np.zeros_like(rows[0])
    own = {bones[name]: row for name, row in of_group.items() if name in bones}
    for name in ("LeftHand", "RightHand", "LeftFoot", "RightFoot"):
        if name in bones:
            own[bones[name]] = nothing
    for (top, middle), row in zip(hinges, rows[len(_GROUPS) :], strict=True):
        own[middle] = own[top] + row
    if "Head" in bones and "Neck" not in bones:
        own[bones["Head"]] = of_group["Neck"]
    # The spine turns with the pelvis, and takes more of its own bend the higher it is.
    spine = [bones[name] for name in ("Spine", "Spine1", "Spine2") if name in bones]
    rises = length(skeleton.heads[spine] - skeleton.heads[bones["Hips"]])
    for bone, rise in zip(spine, rises, strict=True):
        own[bone] = of_group["Hips"] + rise / max(*rises, 1e-6) * of_group["Spine"]
    shares = []
    for bone in range(len(skeleton.names)):
        line = (bone, *ancestors(skeleton, bone))
        shares.append(next((own[one] for one in line if one in own), nothing))
    return np.array(shares, np.float32)
