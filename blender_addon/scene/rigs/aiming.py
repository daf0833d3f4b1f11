"""Where a character performs. Its orientation when it is first keyed counts as neutral, and any later turn aims it."""

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from takewright.arrays import Array
from takewright.errors import TakewrightError

_FOLLOW = "Takewright Take"  # the constraint by which a character moves with its take


def rest_matrix(rig: Object) -> Array:
    """(3, 3) from the rig's own space to the take's: its neutral orientation, at its present size."""
    matrix = np.array(rig.matrix_world.to_3x3())
    size = np.cbrt(np.linalg.det(matrix))
    is_even = size > 0 and np.allclose(matrix.T @ matrix / size**2, np.eye(3), atol=0.01)
    if not is_even:
        raise TakewrightError(f"{rig.name!r} is mirrored or scaled unevenly: apply its scale first")
    neutral = np.reshape(rig.takewright_rig.neutral, (3, 3)) if _has_neutral(rig) else _read_orientation(rig)
    return float(f"{size:.5g}") * neutral  # rounded, so that turning it changes nothing


def settle(rig: Object, matrix: Array | None = None) -> None:
    """Takes its present orientation as the neutral one, unless it has one. Or that of a former `rest_matrix`."""
    if not _has_neutral(rig):
        neutral = _read_orientation(rig) if matrix is None else matrix / np.cbrt(np.linalg.det(matrix))
        rig.takewright_rig.neutral = neutral.ravel()
        rig.takewright_rig.first_bone = _read_first_bone(rig)


def forget(rig: Object) -> None:
    rig.takewright_rig.property_unset("first_bone")


def to_stage(rig: Object) -> Matrix:
    """From the take's space to the rig's own."""
    return Matrix(rest_matrix(rig).tolist()).to_4x4().inverted()


def follow(rig: Object, meshes: list[Object], take: Object, partner: Object | None) -> None:
    """Has it move with the take. It joins its `partner`, or from the world's origin the take; else it stays put."""
    if take in _list_lineage(rig) or rig in _list_lineage(take):
        return
    constraint = rig.constraints.get(_FOLLOW)
    if constraint:
        inverse = constraint.inverse_matrix.copy()
    elif partner:
        moved = partner.matrix_world @ to_stage(partner) @ (rig.matrix_world @ to_stage(rig)).inverted()
        inverse = take.matrix_world.inverted_safe() @ moved
    else:
        inverse = Matrix() if rig.matrix_world.translation.length < 1e-5 else take.matrix_world.inverted_safe()
    loose_meshes = [mesh for mesh in meshes if rig not in _list_lineage(mesh) and not mesh.library]
    for one in (rig, *loose_meshes):
        constraint = one.constraints.get(_FOLLOW)
        if not constraint:
            constraint = one.constraints.new("CHILD_OF")
            constraint.name = _FOLLOW
            constraint.target = take
            constraint.set_inverse_pending = False
            constraint.inverse_matrix = inverse
        if constraint.target != take:
            constraint.target = take


def _list_lineage(one: Object | None) -> list[Object]:
    return [one, *_list_lineage(one.parent)] if one else []


def _read_orientation(rig: Object) -> Array:
    """Without the take's share, and in single precision, as it is stored."""
    matrix = rig.matrix_world
    constraint = rig.constraints.get(_FOLLOW)
    if constraint and constraint.target and constraint.enabled:
        matrix = (constraint.target.matrix_world @ constraint.inverse_matrix).inverted_safe() @ matrix
    return np.array(matrix.to_3x3().normalized(), np.float32).astype(float)


def _read_first_bone(rig: Object) -> Array:
    """Its axes at rest, which change when the object's rotation is applied."""
    return np.ravel(rig.data.bones[0].matrix_local.to_3x3()) if rig.data.bones else np.zeros(9)


def _has_neutral(rig: Object) -> bool:
    return np.allclose(rig.takewright_rig.first_bone, _read_first_bone(rig), atol=1e-4) and bool(rig.data.bones)
