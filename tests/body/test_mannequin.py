import numpy as np
import pytest

from takewright.arrays import unit
from takewright.body import rig
from takewright.body.mesh import Build, skinned_mesh
from takewright.body.surface import surface


def folds(mesh):
    """The angle between the two faces at each edge, and the edge's strongest bone."""
    a, b, c = mesh.vertices[mesh.faces].astype(float).swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    edges = np.sort(np.stack([mesh.faces, np.roll(mesh.faces, 1, 1)], -1).reshape(-1, 2), 1)
    sides = np.lexsort(edges.T).reshape(-1, 2)
    is_visible = (np.linalg.norm(normals, axis=1)[sides // 3] > 1e-5).all(1)
    cosines = np.prod(unit(normals)[sides[is_visible] // 3], 1).sum(1)
    return np.degrees(np.arccos(cosines.clip(-1, 1))), mesh.bones[edges[sides[is_visible, 0], 0], 0]


@pytest.mark.parametrize("build", range(0, 400, 50))
def test_no_build_has_a_face_a_navel_or_a_crease_at_the_elbow(build):
    body = surface()
    shape = Build(1.0, body.builds[build])
    angles, bones = folds(skinned_mesh(shape, shape.shaped(body.joints, body.joint_modes)))
    assert angles[np.isin(bones, rig.bones("Head", "Spine", "Spine1", "Spine2", "Hips"))].max() < 28
    assert angles[np.isin(bones, rig.bones("Arm", "ForeArm"))].max() < 35
