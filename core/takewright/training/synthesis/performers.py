"""A random body in a random marker set, posed, and what the cameras miss of it."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, rotate, squared_distances, unit
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.body.surface import STATURE, surface
from takewright.training.synthesis.marker_sets import MarkerSet
from takewright.training.synthesis.poses import at_times

# For blocking the view, the body is a few balls: (bone, how far along it, radius).
_BALLS = [("Hips", 0, 0.11), ("Spine1", 0, 0.11), ("Spine2", 0.4, 0.11), ("Head", 0, 0.07), ("Arm", 0.5, 0.04),
          ("UpLeg", 0.3, 0.07), ("UpLeg", 0.7, 0.06), ("Leg", 0.4, 0.05)]  # fmt: skip


@dataclass
class SyntheticActor:
    """A made-up person in T poses. Positions are in metres."""

    markers: Array  # (T, M, 3)
    vertices: Array  # (M,) the skin under each marker
    rest_joints: Array  # (J, 3)
    rotations: Array  # (T, J, 3, 3)
    joints: Array  # (T, J, 3)
    rest_markers: Array  # (M, 3)

    @classmethod
    def random(cls, marker_set: MarkerSet, pose: Pose, rng: np.random.Generator) -> "SyntheticActor":
        body = surface()
        build = body.builds[rng.integers(len(body.builds))] + rng.normal(0, 0.3, body.builds.shape[1])
        is_child = rng.random() < 0.13
        stature = rng.uniform(1.0, 1.55) if is_child else rng.normal(1.75, 0.1)
        scale = stature / STATURE * rng.normal(1, (0.015, 0.05, 0.015))

        joints = body.joints + np.tensordot(build, body.joint_modes, 1)
        joints[: rig.BODY_BONES] += rng.normal(0, 0.005, (rig.BODY_BONES, 3))
        joints[rig.bones("UpLeg"), 0] -= rng.uniform(0, 0.025) * np.array([1, -1])
        joints = (joints * scale).astype(np.float32)
        skin = body.skin[marker_set.carriers] + np.tensordot(build, body.skin_modes[:, marker_set.carriers], 1)
        rest_markers = (skin * scale + marker_set.offsets).astype(np.float32)

        markers = body.carry(marker_set.carriers, rest_markers, joints, pose)
        # Flesh moves; the fingers have little.
        is_on_finger = body.bones[marker_set.vertices, :1] >= rig.BODY_BONES
        wobble = np.where(is_on_finger, 0.001, rng.uniform(0.001, 0.005))
        markers += wobble * rng.normal(size=markers.shape)
        return cls(markers, marker_set.vertices, joints, *pose.world(joints), rest_markers)

    def draw_seen(self, rng: np.random.Generator) -> Array:
        """(T, M): the markers that two cameras see past the body, less those lost to props and chance."""
        frames, count, _ = self.markers.shape
        luck = rng.random((frames, count))
        lost_share = at_times(rng.uniform(0, 0.33, (frames, 1)), 0.55, rng)
        seen = luck > lost_share
        for _ in range(2):
            centre = self.markers[np.arange(frames), rng.integers(count, size=frames), None]
            radius = at_times(rng.uniform(0.08, 0.3, (frames, 1)), 0.25, rng)
            seen &= squared_distances(self.markers, centre)[..., 0] >= radius**2
        if rng.random() < 0.3:
            seen &= self._draw_line_of_sight(rng)
        return seen

    def draw_inside_volume(self, rng: np.random.Generator) -> Array:
        """(T, M): at the volume's edge, the cameras lose whatever is beyond a plane, and the head first."""
        frames, count, _ = self.markers.shape
        normals = rng.normal(size=(frames, 3)) * [1, 1, 0.3]
        normals[:, 2] += rng.uniform(0, 2.5, frames)
        ranks = np.einsum("tma,ta->tm", self.markers, normals).argsort(1).argsort(1) / count
        is_at_edge = rng.random((frames, 1)) < 0.05
        return ranks < np.where(is_at_edge, rng.uniform(0.3, 0.9, (frames, 1)), 1)

    def _draw_line_of_sight(self, rng: np.random.Generator) -> Array:
        """(T, M): the markers that at least two of a ring of distant cameras see."""
        count = rng.integers(6, 13)
        around = np.linspace(0, 2 * np.pi, count, endpoint=False)
        to_cameras = unit(np.c_[np.cos(around), np.sin(around), rng.uniform(0.1, 0.9, count)]).astype(np.float32)

        balls = [(bone, along, radius) for name, along, radius in _BALLS for bone in rig.bones(name)]
        bones, along, radii = map(np.array, zip(*balls, strict=True))
        starts, ends = self.joints[:, bones], self.joints[:, rig.CHILD[bones]]
        centres = starts + along[:, None] * (ends - starts)
        to_balls = (centres[:, None] - self.markers[:, :, None]).astype(np.float32)
        depth = to_balls @ to_cameras.T  # (T, M, balls, cameras)
        tangents = (to_balls**2).sum(-1) - radii**2  # squared
        is_blocked = ((depth > 0) & (tangents[..., None] < depth**2)).any(2)

        body = surface()
        normals = rotate(self.rotations[:, body.bones[self.vertices, 0]], body.normals[self.vertices])
        is_facing = normals @ to_cameras.T > -0.45
        return (is_facing & ~is_blocked).sum(-1) >= 2
