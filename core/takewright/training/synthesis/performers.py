"""A random body in a random marker set, posed, and what the cameras miss of it."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, squared_distances, unit
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.body.surface import STATURE, surface
from takewright.training.synthesis.marker_sets import MarkerSet

# For blocking the view, the body is a few balls: (bone, how far along it, radius).
_BALLS = [("Hips", 0, 0.11), ("Spine1", 0, 0.11), ("Spine2", 0.4, 0.11), ("Head", 0, 0.07), ("Arm", 0.5, 0.04),
          ("UpLeg", 0.3, 0.07), ("UpLeg", 0.7, 0.06), ("Leg", 0.4, 0.05)]  # fmt: skip


@dataclass
class Performer:
    markers: Array  # (T, M, 3)
    vertices: Array  # (M,) vertices
    rest_joints: Array  # (J, 3)
    rotations: Array  # (T, J, 3, 3)
    joints: Array  # (T, J, 3)
    rest_markers: Array  # (M, 3)

    @classmethod
    def random(cls, marker_set: MarkerSet, pose: Pose, rng: np.random.Generator) -> "Performer":
        body = surface()
        build = body.builds[rng.integers(len(body.builds))] + rng.normal(0, 0.3, body.builds.shape[1])
        stature = rng.uniform(1.0, 1.55) if rng.random() < 0.13 else rng.normal(1.75, 0.1)
        scale = stature / STATURE * rng.normal(1, (0.015, 0.05, 0.015))
        joints = body.joints + np.tensordot(build, body.joint_modes, 1)
        joints[: rig.BODY_BONES] += rng.normal(0, 0.005, (rig.BODY_BONES, 3))
        joints[rig.bones("UpLeg"), 0] -= rng.uniform(0, 0.025) * np.array([1, -1])
        skin = body.skin[marker_set.carriers] + np.tensordot(build, body.skin_modes[:, marker_set.carriers], 1)
        joints, rest = (joints * scale).astype(np.float32), (skin * scale + marker_set.offsets).astype(np.float32)
        markers = body.carry(marker_set.carriers, rest, joints, pose)
        # Flesh moves; the fingers have little.
        wobble = np.where(body.bones[marker_set.vertices, :1] < rig.BODY_BONES, rng.uniform(0.001, 0.005), 0.001)
        markers += wobble * rng.normal(size=markers.shape)
        return cls(markers, marker_set.vertices, joints, *pose.world(joints), rest)

    def seen(self, rng: np.random.Generator) -> Array:
        """(T, M): the markers that two cameras see past the body, less those lost to props and chance."""
        frames, count, _ = self.markers.shape
        seen = rng.random((frames, count)) > rng.uniform(0, 0.33, (frames, 1)) * (rng.random((frames, 1)) < 0.55)
        for _ in range(2):
            centre = self.markers[np.arange(frames), rng.integers(count, size=frames), None]
            radius = rng.uniform(0.08, 0.3, (frames, 1)) * (rng.random((frames, 1)) < 0.25)
            seen &= squared_distances(self.markers, centre)[..., 0] >= radius**2
        return seen & self._in_line_of_sight(rng) if rng.random() < 0.3 else seen

    def inside_volume(self, rng: np.random.Generator) -> Array:
        """(T, M): at the volume's edge, the cameras lose whatever is beyond a plane, and the head first."""
        frames, count, _ = self.markers.shape
        normals = rng.normal(size=(frames, 3)) * [1, 1, 0.3] + np.outer(rng.uniform(0, 2.5, frames), [0, 0, 1])
        ranks = np.einsum("tma,ta->tm", self.markers, normals).argsort(1).argsort(1) / count
        return ranks < np.where(rng.random((frames, 1)) < 0.05, rng.uniform(0.3, 0.9, (frames, 1)), 1)

    def _in_line_of_sight(self, rng: np.random.Generator) -> Array:
        count = rng.integers(6, 13)
        around = np.linspace(0, 2 * np.pi, count, endpoint=False)
        cameras = unit(np.c_[np.cos(around), np.sin(around), rng.uniform(0.1, 0.9, count)]).astype(np.float32)
        balls = [(bone, along, radius) for name, along, radius in _BALLS for bone in rig.bones(name)]
        bones, along, radii = (np.array(column) for column in zip(*balls, strict=True))
        centres = self.joints[:, bones] + along[:, None] * (self.joints[:, rig.CHILD[bones]] - self.joints[:, bones])
        apart = (centres[:, None] - self.markers[:, :, None]).astype(np.float32)
        depth = apart @ cameras.T
        blocked = (depth > 0) & (((apart**2).sum(-1) - radii**2)[..., None] < depth**2)
        body = surface()
        facing = (self.rotations[:, body.bones[self.vertices, 0]] * body.normals[self.vertices, None]).sum(
            -1
        ) @ cameras.T
        return (~blocked.any(2) & (facing > -0.45)).sum(-1) >= 2
