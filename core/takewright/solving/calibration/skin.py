"""Markers that move with skin: a blend of rigid attachment and linear blend skinning, whose share calibration finds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from takewright.arrays import Array, unrotate
from takewright.body import freedoms, rig
from takewright.body.kinematics import Pose
from takewright.body.surface import surface
from takewright.solving.calibration.body_jacobian import BodyJacobian
from takewright.solving.marker_model import MarkerModel


@dataclass(frozen=True)
class SkinnedModel(MarkerModel):
    """Its markers are placed as rigid ones, to which `share` times `deformation` adds. Its Jacobians are the sum's."""

    vertices: Array  # (M,) the skin under each marker, or -1
    share: float  # of the template's deformation

    @classmethod
    def of(cls, model: MarkerModel, vertices: Array, share: float) -> "SkinnedModel":
        return cls(model.joints, model.bones, model.rest_markers, vertices, share)

    def deformation(self, pose: Pose, rigid: Array) -> Array:
        """(F, M, 3) in the world: how far the template's skin would carry the markers from their `rigid` positions."""
        skinned = surface().carry(self.vertices, self.rest_markers, self.joints, pose)
        return (self.vertices[:, None] >= 0) * (skinned - rigid)

    def to_rigid(self, pose: Pose) -> MarkerModel:
        """With each marker fixed to its bone where the skin holds it on average over these poses."""
        rotations, positions = pose.world(self.joints)
        deformation = self.deformation(pose, self.place(rotations, positions))
        mean_shifts = unrotate(rotations[:, self.bones], deformation).mean(0)
        rest_markers = self.rest_markers + self.share * mean_shifts
        return MarkerModel(self.joints, self.bones, rest_markers.astype(np.float32))

    def body_jacobian(
        self, rotations: Array, deformation: Array, sqrt_weights: Array, holds_joints: bool
    ) -> BodyJacobian:
        """At bones' `rotations` (F, J, 3, 3), whitened by `sqrt_weights` (F, M)."""
        frames, bone_count = rotations.shape[:2]
        free = np.arange(0 if holds_joints else bone_count)
        bends = rotations[:, rig.PARENTS[free]] - rotations[:, free]  # moving a joint matters as far as it is bent
        bends[:, :1] = -rotations[:, :1]
        carried = self._influences @ rig.CARRIES[free, :bone_count].T
        blended = self._influences @ rotations.reshape(frames, bone_count, 9)
        whitening = sqrt_weights[..., None]
        turns = (whitening * blended).reshape(frames, -1, 3, 3)
        return BodyJacobian(whitening * carried, bends, turns, (whitening * deformation).swapaxes(1, 2))

    @cached_property
    def _influences(self) -> Array:
        """(M, J): each bone's share in moving each marker."""
        rigid = np.eye(len(self.joints), dtype=np.float32)[self.bones]
        skinned = self._sum_by_bone(1)
        return skinned + (1 - skinned.sum(1, keepdims=True)) * rigid

    @cached_property
    def _moved(self) -> Array:
        bones = freedoms.BONES[self.unknowns]
        moved = self._influences @ rig.CARRIES[bones, : len(self.joints)].T
        twists = freedoms.ROOT + np.flatnonzero(self.free[1] == 0)
        lags = self._sum_by_bone(surface().twist_lag[self.vertices])
        moved[:, twists] -= lags[:, bones[twists]]
        return moved

    def _sum_by_bone(self, factors: Array | float) -> Array:
        """(M, J): the share of each vertex's skinning weights, times `factors` (M, 3), by bone."""
        body = surface()
        is_on_skin = self.vertices[:, None] >= 0
        weights = np.float32(self.share) * is_on_skin * body.weights[self.vertices] * factors
        bones = rig.within(body.bones[self.vertices], len(self.joints))
        return np.einsum("mk,mkj->mj", weights, np.eye(len(self.joints), dtype=np.float32)[bones])
