"""Finds the build whose skin lies under an actor's markers, by point-to-plane ICP in the rest pose."""

import numpy as np

from takewright.arrays import Array, length, squared_distances
from takewright.body import rig
from takewright.body.mesh import Build, bent_to, share_along
from takewright.body.surface import surface

# Metres.
_STAND_OFF, _FINGER_STAND_OFF = 0.011, 0.005  # of a marker's centre
_MARKER_ERROR, _JOINT_ERROR = 0.007, 0.015
_LOSS_SCALES = (0.05, 0.03, 0.02, 0.015)  # of the Cauchy loss: wands and plates stand further off
_AT_JOINT, _AT_SPINE = 0.015, 0.08  # a point this near a joint is a computed centre; systems differ on the spine's
_COMPUTED_JOINT_ERROR = 0.04  # and their bone lengths say less of the flesh


def fit_build(heads: Array, markers: Array | None = None, bones: Array | None = None) -> Build:
    """From rest joints `heads` (22 or 52, 3) and, if there are any, rest `markers` (M, 3) on `bones` (M,)."""
    body = surface()
    # Joints and skin are linear in the size, and in the size times each mode.
    joints, skin = np.r_[body.joints[None], body.joint_modes], np.r_[body.skin[None], body.skin_modes]
    parents, joint_error = rig.PARENTS[1 : len(heads)], _JOINT_ERROR
    if markers is not None and bones is not None:
        apart = length(markers[:, None] - heads[: rig.BODY_BONES])
        on_skin = apart.min(1) > _AT_JOINT
        if (~on_skin).sum() >= 4:
            on_skin &= apart[:, rig.SIDE[: rig.BODY_BONES] == 0].min(1) > _AT_SPINE
            joint_error = _COMPUTED_JOINT_ERROR
        markers, bones = markers[on_skin], bones[on_skin]
    joint_rows = (joints[:, 1 : len(heads)] - joints[:, parents]).reshape(len(joints), -1).T / joint_error
    hessian = joint_rows.T @ joint_rows + np.diag(np.arange(len(joints)) > 0)
    descent = joint_rows.T @ (heads[1:] - heads[parents]).ravel() / joint_error
    amounts = np.linalg.solve(hessian, descent)
    if markers is not None and bones is not None:
        stand_off = np.where(bones < rig.BODY_BONES, _STAND_OFF, _FINGER_STAND_OFF)
        other_side = rig.SIDE[bones, None] * rig.SIDE[body.bones[:, 0]] < 0
        for loss_scale in _LOSS_SCALES:
            own = np.tensordot(amounts, joints, 1)
            bent = bent_to(np.tensordot(amounts, skin, 1), body.bones, body.weights, own, heads)
            vertices = (squared_distances(markers, bent) + other_side).argmin(1)
            normals = body.normals[vertices]
            residuals = ((markers - bent[vertices]) * normals).sum(1) - stand_off
            # The skin is bent to the actor's joints whatever the build, so a mode acts by its flesh alone.
            flesh = skin[:, vertices] - np.einsum("mk,amkx->amx", body.weights[vertices], _beside(joints, vertices))
            rows = (flesh * normals).sum(-1).T
            weights = 1 / (1 + (residuals / loss_scale) ** 2) ** 2 / _MARKER_ERROR**2
            amounts = np.linalg.solve(
                hessian + rows.T * weights @ rows, descent + rows.T * weights @ (residuals + rows @ amounts)
            )
    return Build(float(amounts[0]), (amounts[1:] / amounts[0]).astype(np.float32))


def _beside(joints: Array, vertices: Array) -> Array:
    """(..., M, K, 3): the point beside each vertex on each of its bones, for `joints` (..., 52, 3)."""
    body = surface()
    bones = body.bones[vertices]
    along = share_along(body.skin[vertices], bones, body.joints)
    return (1 - along) * joints[..., bones, :] + along * joints[..., rig.END[bones], :]
