"""The body's skin in the rest pose: one template, the builds it can take, and markers that move with it."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from takewright.arrays import Array, rotate
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.runtime.threads import by_pieces

STATURE = 1.75  # of the template and of every build
SURFACE_FILE = Path(__file__).with_name("surface.npz")

_AT_JOINT = 0.0002  # metres: template positions are stored to a tenth of a millimetre
# Share of a bone's twist that the skin at its near end does not follow.
_TWIST_LAG = {"Arm": 0.7, "ForeArm": 1.0, "UpLeg": 0.6}


@dataclass(frozen=True)
class Surface:
    """In metres, in the T-pose. The second half of the V vertices mirrors the first."""

    joints: Array  # (J, 3)
    skin: Array  # (V, 3)
    normals: Array  # (V, 3)
    bones: Array  # (V, 3) the bones that move each vertex, strongest first
    weights: Array  # (V, 3)
    joint_modes: Array  # (K, J, 3) one standard deviation of each way that builds differ
    skin_modes: Array  # (K, V, 3)
    builds: Array  # (B, K) amounts of the modes in real builds
    body_anchors: Array  # the vertices that the body labeller chooses from
    hand_anchors: Array  # and those of the hand labeller, on the left side

    def nearest(self, positions: Array) -> Array:
        """The vertex nearest to each of the template positions (N, 3)."""
        homogeneous = np.c_[positions, np.ones(len(positions))].astype(np.float32)
        (vertices,) = by_pieces(lambda span: [(homogeneous[span] @ self._remoteness).argmin(1)], len(positions), 64)
        return vertices

    @cached_property
    def _remoteness(self) -> Array:
        """(4, V): times (x, y, z, 1), the squared distance to each vertex, less what is the same for all."""
        return np.vstack([-2 * self.skin.T, (self.skin**2).sum(1)], dtype=np.float32)

    def joint_at(self, positions: Array) -> Array:
        """The joint whose centre each of the template positions (N, 3) is, or -1."""
        offsets = np.abs(positions[:, None] - self.joints).max(2)
        return np.where(offsets.min(1) < _AT_JOINT, offsets.argmin(1), -1)

    @cached_property
    def unfolded(self) -> Array:
        """(V, 6) coordinates in which two vertices are close only if the way over the skin is short."""
        leg_share = (rig.LEG_SIDE[self.bones] * self.weights).sum(1)
        splayed = self.skin + np.outer(leg_share, [0.05, 0, 0])
        return np.c_[splayed, 0.008 * self.normals].astype(np.float32)

    @cached_property
    def twist_lag(self) -> Array:
        """(V, 3): the share of the twist of each of a vertex's bones that it does not follow."""
        lag = np.zeros(len(rig.NAMES), np.float32)
        for name, share in _TWIST_LAG.items():
            lag[rig.bones(name)] = share
        spans = (self.joints[rig.CHILD] - self.joints)[self.bones]
        offsets = self.skin[:, None] - self.joints[self.bones]
        along = (offsets * spans).sum(-1) / (0.9 * (spans**2).sum(-1) + 1e-9)
        return lag[self.bones] * np.clip(1 - along, 0, 1)

    def carry(self, vertices: Array, rest: Array, joints: Array, pose: Pose) -> Array:
        """World positions (T, M, 3) of points at `rest` (M, 3) that move as `vertices` do, on rest `joints`."""
        rotations, positions = pose.world(joints)
        bones = rig.within(self.bones[vertices], pose.angles.shape[1])
        local = rest[:, None] - joints[bones]
        # Each point first turns back about its bone, by as much as it lags.
        lag = (-self.twist_lag[vertices] * pose.angles[:, bones, 0])[..., None]
        axis = rig.AXES[bones, :, 0]
        axial = axis * (axis * local).sum(-1, keepdims=True)
        local = axial + np.cos(lag) * (local - axial) + np.sin(lag) * np.cross(axis, local)
        by_bone = rotate(rotations[:, bones], local) + positions[:, bones]
        return np.einsum("mk,tmka->tma", self.weights[vertices], by_bone)


def stand_offs(bones: Array) -> Array:
    """The usual metres from the skin to the centre of a marker on each of these bones."""
    return np.where(bones < rig.BODY_BONES, 0.014, 0.005)


@cache
def surface() -> Surface:
    with np.load(SURFACE_FILE) as file:
        data = {name: array.astype(np.float32 if array.dtype.kind == "f" else int) for name, array in file.items()}
    joints, skin = np.split(data.pop("template"), [len(rig.NAMES)])
    joint_modes, skin_modes = np.split(data.pop("modes"), [len(rig.NAMES)], axis=1)
    return Surface(joints=joints, skin=skin, joint_modes=joint_modes, skin_modes=skin_modes, **data)
