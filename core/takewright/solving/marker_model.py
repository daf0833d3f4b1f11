"""Markers fixed to the bones of a skeleton: where a pose puts them, and how they move as it changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from takewright.arrays import Array, rotate, unrotate
from takewright.body import freedoms, rig
from takewright.body.freedoms import ROOT
from takewright.body.kinematics import Pose
from takewright.maths.rotations import from_rotvec
from takewright.runtime.networks import Network
from takewright.runtime.threads import by_pieces
from takewright.solving.settings import SOLVE

FRAMES_AT_ONCE = 1024  # smaller pieces suit the cache, but threads then queue for the interpreter lock


@dataclass(frozen=True)
class Linearised:
    """The model at a pose, in the world, and how its markers move with the unknowns."""

    markers: Array  # (T, M, 3)
    rotations: Array  # (T, J, 3, 3)
    spins: Array  # (T, 3, unknowns) the axis about which each unknown turns what it carries
    jacobian: Array  # (T, 3, M, unknowns)

    def __getitem__(self, frames: slice) -> "Linearised":
        return Linearised(self.markers[frames], self.rotations[frames], self.spins[frames], self.jacobian[frames])


@dataclass(frozen=True)
class MarkerModel:
    """The first J bones of the rig, with M markers. Rest positions are in metres, in the T-pose."""

    joints: Array  # (J, 3) at rest
    bones: Array  # (M,) the bone that carries each marker
    rest_markers: Array  # (M, 3) at rest

    @cached_property
    def offsets(self) -> Array:
        """(M, 3): each marker from its bone's joint, at rest."""
        return self.rest_markers - self.joints[self.bones]

    @cached_property
    def is_marked(self) -> Array:
        """(J,): the bones that move a marker. The others are bare."""
        return np.any(rig.CARRIES[: len(self.joints), self.bones], axis=1)

    @property
    def has_fingers(self) -> bool:
        return len(self.joints) > rig.BODY_BONES

    @property
    def has_pelvis_markers(self) -> bool:
        """Whether it has enough to show by themselves where the pelvis is."""
        return bool(np.count_nonzero(self.bones == 0) >= 3)

    @cached_property
    def unknowns(self) -> Array:
        """Which of the skeleton's degrees of freedom can move a marker."""
        moves_marker = rig.CARRIES[np.ix_(freedoms.BONES, self.bones)].any(1)
        return np.flatnonzero(moves_marker | (freedoms.BONES == 0))

    @cached_property
    def free(self) -> tuple[Array, Array]:
        """The bone and axis of each angle among the `unknowns`."""
        angles = self.unknowns[ROOT:] - ROOT
        return freedoms.ANGLE_BONES[angles], freedoms.ANGLE_AXES[angles]

    @cached_property
    def _free_cells(self) -> Array:
        """Where the `free` angles are among a frame's, flattened."""
        bones, axes = self.free
        return 3 * bones + axes

    @cached_property
    def _moved(self) -> Array:
        """(M, unknowns): 1 where the unknown moves the marker."""
        return rig.CARRIES[np.ix_(freedoms.BONES[self.unknowns], self.bones)].T.astype(np.float32)

    @cached_property
    def _attachments(self) -> Array:
        """(M, J, 4): each marker in homogeneous coordinates on its bone's `rig.AXES`, and zero on the other bones."""
        attachments = np.zeros((len(self.bones), len(self.joints), 4), np.float32)
        local = unrotate(rig.AXES[self.bones], self.offsets)
        attachments[np.arange(len(local)), self.bones] = np.c_[local, np.ones(len(local))]
        return attachments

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
        return pose.angles.reshape(len(pose), 3 * pose.angles.shape[1]).take(self._free_cells, 1)

    def place(self, rotations: Array, positions: Array) -> Array:
        """The markers (T, M, 3) on bones with these world rotations and joint positions."""
        return positions[:, self.bones] + rotate(rotations[:, self.bones], self.offsets)

    def kinematics(self, pose: Pose) -> list[Array]:
        """Each bone's `rig.AXES` and joint (J, 4, 3, T), the markers (M, 3, T) and the screws (N, 6, T).

        All are relative to the hips' position. The graph is in training/graphs/fit.py.
        """
        return Network(f"kinematics_{len(self.joints)}")(
            root_rotation=pose.root_rotation, angles=pose.angles, joints=self.joints, attachments=self._attachments
        )

    def markers(self, pose: Pose) -> Array:
        """(T, M, 3) in the world."""

        def place(span: slice) -> list[Array]:
            _, from_hips, _ = self.kinematics(pose[span])
            in_world = from_hips + pose.root[span].T.copy()
            return [in_world.transpose(2, 0, 1).copy()]

        return by_pieces(place, len(pose), FRAMES_AT_ONCE)[0]

    def linearise(self, pose: Pose) -> Linearised:
        """The geometric Jacobian, in closed form."""
        bones, markers, screws = (np.moveaxis(part, -1, 0).copy() for part in self.kinematics(pose))
        rotations = (rig.AXES[: len(self.joints)] @ bones[:, :, :3]).swapaxes(2, 3)
        screws = screws[:, self.unknowns].swapaxes(1, 2)
        # A screw (v, w) moves the point p by v + w x p. The levers are that map, for each marker.
        x, y, z = np.moveaxis(markers, -1, 0)
        levers = np.zeros((len(pose), 3, len(self.bones), 6), np.float32)
        levers[..., :3] = np.eye(3)[:, None]
        for row, column, value in ((0, 4, z), (0, 5, -y), (1, 3, -z), (1, 5, x), (2, 3, y), (2, 4, -x)):
            levers[:, row, :, column] = value
        jacobian = levers.reshape(len(pose), -1, 6) @ screws
        jacobian = jacobian.reshape(len(pose), 3, len(self.bones), -1)
        jacobian *= self._moved
        return Linearised(markers + pose.root[:, None], rotations, screws[:, 3:], jacobian)

    def stepped(self, pose: Pose, step: Array) -> Pose:
        """The pose after a step (T, unknowns), within the joints' limits."""
        largest = np.abs(step).max(1, keepdims=True) + 1e-9
        step = (step * np.minimum(1, SOLVE.largest_step / largest)).astype(np.float32)
        angles = pose.angles.copy()
        moved = np.clip(self.angles(pose) + step[:, ROOT:], rig.LOWER[self.free], rig.UPPER[self.free])
        angles.reshape(len(pose), -1)[:, self._free_cells] = moved
        root_rotation = from_rotvec(step[:, 3:ROOT]) @ pose.root_rotation
        return Pose(pose.root + step[:, :3], root_rotation, angles)

    def stops(self, pose: Pose) -> Array:
        """(T, unknowns): the stiffness that holds each angle that is on its upper limit; negative on the lower."""
        angles = self.angles(pose)
        stops = np.zeros((len(pose), len(self.unknowns)), np.float32)
        stops[:, ROOT:][angles >= rig.UPPER[self.free]] = SOLVE.limit_stiffness
        stops[:, ROOT:][angles <= rig.LOWER[self.free]] = -SOLVE.limit_stiffness
        return stops

    def limit_damping(self, pose: Pose, descent: Array) -> Array:
        """(T, unknowns) to add to the Hessians' diagonals: it holds each angle that `descent` pushes past its limit."""
        stops = self.stops(pose)
        return np.maximum(np.where(descent > 0, stops, -stops), 0)
