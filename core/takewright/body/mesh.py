"""The body as a skinned mesh, in any build. Its geometry derives from the CC0 MakeHuman assets in `anny`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.hands import pose_at_rest
from takewright.body.surface import surface

MESH_FILE = Path(__file__).with_name("mesh.npz")


@dataclass(frozen=True, eq=False)
class Build:
    """A body's shape."""

    size: float  # as a multiple of the template's
    modes: Array  # (K,) the amount of each shape mode, in standard deviations

    def shaped(self, template: Array, modes: Array) -> Array:
        """Points (N, 3) of the template, whose shape modes are (K, N, 3), on this body."""
        return self.size * (template + np.tensordot(self.modes, modes, 1))


@dataclass(frozen=True, eq=False)
class BodyMesh:
    """A mesh for linear blend skinning, in the rest pose of its skeleton, in metres."""

    vertices: Array  # (V, 3)
    faces: Array  # (F, 3) counter-clockwise from outside
    bones: Array  # (V, 4) the skeleton's bones that move each vertex; one may be listed twice
    weights: Array  # (V, 4), which sum to 1

    def posed(self, heads: Array, rotations: Array, joints: Array) -> Array:
        """(V, 3) in one frame, given the rest `heads` (J, 3), and world `rotations` (J, 3, 3) and `joints` (J, 3)."""
        local = self.vertices[:, None] - heads[self.bones]
        moved = np.einsum("vkab,vkb->vka", rotations[self.bones], local) + joints[self.bones]
        return np.einsum("vk,vka->va", self.weights, moved)


def skinned_mesh(build: Build, heads: Array) -> BodyMesh:
    """The mesh of this build, bent to meet the rest joints `heads` (22 or 52, 3).

    With 22, the fingers have no bones to move them, so they are shaped as a relaxed hand's.
    """
    body = surface()
    stored = _load_mesh()
    bones, weights = stored["bones"], stored["weights"]
    shaped = build.shaped(stored["vertices"], stored["modes"])
    joints = build.shaped(body.joints, body.joint_modes)
    if len(heads) == rig.BODY_BONES:
        shaped = BodyMesh(shaped, stored["faces"], bones, weights).posed(joints, *pose_at_rest("relaxed", joints))
    vertices = bend_skin(shaped, bones, weights, joints, heads)
    return BodyMesh(vertices.astype(np.float32), stored["faces"].copy(), rig.within(bones, len(heads)), weights.copy())


def bend_skin(points: Array, bones: Array, weights: Array, joints: Array, heads: Array) -> Array:
    """Skin `points` (N, 3) of a body with these `joints` (52, 3), once those have moved to `heads`.

    A point moves as its `bones` (N, K) do beside it, by their `weights` (N, K).
    """
    moves = (heads - joints[: len(heads)])[rig.within(np.arange(len(joints)), len(heads))]
    along = share_along(points, bones, joints)
    moves_beside = (1 - along) * moves[bones] + along * moves[rig.END[bones]]
    return points + np.einsum("nk,nka->na", weights, moves_beside)


def share_along(points: Array, bones: Array, joints: Array) -> Array:
    """(N, K, 1): how far down each of its `bones` (N, K) a point lies, from 0 to 1."""
    spans = (joints[rig.END] - joints)[bones]
    offsets = points[:, None] - joints[bones]
    shares = (offsets * spans).sum(-1) / ((spans**2).sum(-1) + 1e-9)
    return np.clip(shares, 0, 1)[..., None]


@cache
def _load_mesh() -> dict[str, Array]:
    with np.load(MESH_FILE) as file:
        stored = dict(file)
    for name, array in stored.items():
        stored[name] = array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
    stored["weights"] /= stored["weights"].sum(1, keepdims=True)
    return stored
