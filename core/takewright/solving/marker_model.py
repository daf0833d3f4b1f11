"""Markers fixed to the bones of a skeleton: where a pose puts them, and how they move as it changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from takewright.arrays import Array, rotate
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.maths.rotations import from_rotvec
from takewright.solving.settings import SOLVE

ROOT = 6  # unknowns for the hips' translation and rotation, which come before the joints' angles


@dataclass(frozen=True)
class Linearised:
    """The model at a pose, in the world, and how its markers move with the unknowns."""

    markers: Array  # (T, M, 3)
    rotations: Array  # (T, J, 3, 3)
    spins: Array  # (T, 3, unknowns) the axis about which each unknown turns what it carries
    jacobian: Array  # (T, 3, M, unknowns)


@dataclass(frozen=True)
class MarkerModel:
    """The first J bones of the rig, with M markers. Rest positions are in metres, in the T-pose."""

    joints: Array  # (J, 3) at rest
    bones: Array  # (M,) the bone that carries each marker
    rest_markers: Array  # (M, 3) at rest

    @cached_property
    def free(self) -> tuple[Array, Array]:
        """The bone and axis of each angle that can move a marker."""
        count = len(self.joints)
        moves: Array = np.any(rig.CARRIES[:count, self.bones], axis=1)
        bones, axes = np.nonzero(rig.FREE[:count] & moves[:, None])
        return bones, axes

    @cached_property
    def _moved(self) -> Array:
        """(M, unknowns): 1 where the unknown moves the marker."""
        return np.c_[np.ones((len(self.bones), ROOT)), rig.CARRIES[np.ix_(self.free[0], self.bones)].T].astype(
            np.float32
        )

    def of_markers(self, rows: Sequence[int]) -> "MarkerModel":
        return MarkerModel(self.joints, self.bones[rows], self.rest_markers[rows])

    @property
    def rest_positions(self) -> Array:
        """(3 (J + M),): the joints and then the markers, flattened."""
        return np.r_[self.joints, self.rest_markers].ravel()

    def at_rest(self, positions: Array) -> "MarkerModel":
        """With these `rest_positions`."""
        joints, rest_markers = np.split(positions.reshape(-1, 3), [len(self.joints)])
        return MarkerModel(joints, self.bones, rest_markers)

    def angles(self, pose: Pose) -> Array:
        """(T, angles): those of the pose that are `free`."""
        return pose.angles[:, *self.free]

    def place(self, rotations: Array, positions: Array) -> Array:
        """The markers (T, M, 3) on bones with these world rotations and joint positions."""
        return positions[:, self.bones] + rotate(rotations[:, self.bones], self.rest_markers - self.joints[self.bones])

    def markers(self, pose: Pose) -> Array:
        """(T, M, 3) in the world."""
        return self.place(*pose.world(self.joints))

    def linearise(self, pose: Pose) -> Linearised:
        """The geometric Jacobian, in closed form."""
        rotations, positions = pose.world(self.joints)
        markers = self.place(rotations, positions)
        bones, _ = self.free
        # Each unknown is a screw motion: a point at p moves by spin x p + slide.
        screws = np.zeros((len(pose), 6, ROOT + len(bones)), np.float32)
        screws[:, :, :ROOT] = np.eye(6)
        spins = self._spins(pose, rotations)
        screws[:, 3:, ROOT:] = spins.swapaxes(1, 2)
        screws[:, :3, ROOT:] = np.cross(positions[:, bones] - pose.root[:, None], spins).swapaxes(1, 2)
        x, y, z = np.moveaxis(markers - pose.root[:, None], -1, 0)
        levers = np.zeros((len(pose), 3, len(self.bones), 6), np.float32)
        levers[..., :3] = np.eye(3)[:, None]
        for row, column, value in ((0, 4, z), (0, 5, -y), (1, 3, -z), (1, 5, x), (2, 3, y), (2, 4, -x)):
            levers[:, row, :, column] = value
        jacobian = (levers.reshape(len(pose), -1, 6) @ screws).reshape(*levers.shape[:3], -1)
        jacobian *= self._moved
        return Linearised(markers, rotations, screws[:, 3:], jacobian)

    def _spins(self, pose: Pose, rotations: Array) -> Array:
        """(T, angles, 3): the world axis about which each angle turns its bone."""
        bones, axes = self.free
        twist, flex, side = np.moveaxis(pose.angles[:, bones], -1, 0)
        size = np.sqrt(flex * flex + side * side) + 1e-3
        lean, bend = (1 - np.cos(size)) / size**2, (1 - np.sin(size) / size) / size**2
        # The right Jacobian of the swing, seen from the twisted bone.
        is_flex = axes == 1
        across = np.where(is_flex, side, -flex)
        x, y, z = lean * across, is_flex - bend * across * side, ~is_flex + bend * across * flex
        cos, sin = np.cos(twist), np.sin(twist)
        local = np.stack([x, cos * y + sin * z, cos * z - sin * y], axis=-1)
        local[:, axes == 0] = 1, 0, 0
        return rotate((rotations @ rig.AXES[: len(self.joints)])[:, bones], local)

    def stepped(self, pose: Pose, step: Array) -> Pose:
        """The pose after a step (T, unknowns), within the joints' limits."""
        largest = np.abs(step).max(1, keepdims=True) + 1e-9
        step = (step * np.minimum(1, SOLVE.largest_step / largest)).astype(np.float32)
        angles = pose.angles.copy()
        angles[:, *self.free] = np.clip(self.angles(pose) + step[:, ROOT:], rig.LOWER[self.free], rig.UPPER[self.free])
        return Pose(pose.root + step[:, :3], from_rotvec(step[:, 3:ROOT]) @ pose.root_rotation, angles)

    def limit_damping(self, pose: Pose, descent: Array) -> Array:
        """(T, unknowns) to add to the Hessians' diagonals: it holds each angle that `descent` pushes past its limit."""
        angles, push = self.angles(pose), descent[:, ROOT:]
        active = np.where(push > 0, angles >= rig.UPPER[self.free], angles <= rig.LOWER[self.free])
        return SOLVE.limit_stiffness * np.pad(active, ((0, 0), (ROOT, 0)))
