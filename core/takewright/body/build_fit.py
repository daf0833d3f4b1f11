"""Finds the build whose skin lies under an actor's markers, by point-to-plane ICP in the rest pose."""

import numpy as np

from takewright.arrays import Array, length, squared_distances
from takewright.body import rig
from takewright.body.mesh import Build, bend_skin, share_along
from takewright.body.surface import stand_offs, surface

# Metres.
_MARKER_ERROR, _JOINT_ERROR = 0.007, 0.015
_LOSS_SCALES = (0.05, 0.03, 0.02, 0.015)  # of the Cauchy loss: wands and plates stand further off
_AT_JOINT, _AT_SPINE = 0.015, 0.08  # a point this near a joint is a computed centre; systems differ on the spine's
_COMPUTED_JOINT_ERROR = 0.04  # and their bone lengths say less of the flesh


def fit_build(heads: Array, markers: Array | None = None, bones: Array | None = None) -> Build:
    """From rest joints `heads` (22 or 52, 3) and, if there are any, rest `markers` (M, 3) on `bones` (M,).

    The unknown amounts are the size, and the size times each mode. Joints and skin are linear in those.
    """
    if markers is None or bones is None:
        return _to_build(np.linalg.solve(*_build_joint_equations(heads, _JOINT_ERROR)))
    to_joints = length(markers[:, None] - heads[: rig.BODY_BONES])
    on_skin = to_joints.min(1) > _AT_JOINT
    has_centres = np.count_nonzero(~on_skin) >= 4
    if has_centres:
        on_skin &= to_joints[:, rig.SIDE[: rig.BODY_BONES] == 0].min(1) > _AT_SPINE
    hessian, descent = _build_joint_equations(heads, _COMPUTED_JOINT_ERROR if has_centres else _JOINT_ERROR)
    amounts: Array = np.linalg.solve(hessian, descent)
    for loss_scale in _LOSS_SCALES:
        rows, residuals = _measure_to_skin(amounts, heads, markers[on_skin], bones[on_skin])
        weights = 1 / (1 + (residuals / loss_scale) ** 2) ** 2 / _MARKER_ERROR**2
        weighted = rows.T * weights
        amounts = np.linalg.solve(hessian + weighted @ rows, descent + weighted @ (residuals + rows @ amounts))
    return _to_build(amounts)


def _to_build(amounts: Array) -> Build:
    return Build(float(amounts[0]), (amounts[1:] / amounts[0]).astype(np.float32))


def _build_joint_equations(heads: Array, error: float) -> tuple[Array, Array]:
    """The normal equations that make each bone as it is in `heads`, with a unit prior on each mode."""
    body = surface()
    joints = np.r_[body.joints[None], body.joint_modes]
    parents = rig.PARENTS[1 : len(heads)]
    rows = (joints[:, 1 : len(heads)] - joints[:, parents]).reshape(len(joints), -1).T / error
    hessian = rows.T @ rows + np.diag(np.arange(len(joints)) > 0)
    return hessian, rows.T @ (heads[1:] - heads[parents]).ravel() / error


def _measure_to_skin(amounts: Array, heads: Array, markers: Array, bones: Array) -> tuple[Array, Array]:
    """How each amount moves the skin under the markers (M, amounts), and how much too far out they stand (M,)."""
    body = surface()
    joints = np.r_[body.joints[None], body.joint_modes]
    skin = np.r_[body.skin[None], body.skin_modes]
    shaped = np.tensordot(amounts, skin, 1)
    bent = bend_skin(shaped, body.bones, body.weights, np.tensordot(amounts, joints, 1), heads)
    is_on_other_side = rig.SIDE[bones, None] * rig.SIDE[body.bones[:, 0]] < 0
    vertices = (squared_distances(markers, bent) + is_on_other_side).argmin(1)
    normals = body.normals[vertices]
    residuals = ((markers - bent[vertices]) * normals).sum(1) - stand_offs(bones)

    # The skin is bent to the actor's joints whatever the build, so a mode acts by its flesh alone.
    skin_bones = body.bones[vertices]
    along = share_along(body.skin[vertices], skin_bones, body.joints)
    on_bones = (1 - along) * joints[:, skin_bones] + along * joints[:, rig.END[skin_bones]]
    flesh = skin[:, vertices] - np.einsum("mk,amkx->amx", body.weights[vertices], on_bones)
    return (flesh * normals).sum(-1).T, residuals
