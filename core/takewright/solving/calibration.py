"""Finds an actor's joints and marker spots from the take itself, by fitting them together with a few poses."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, rotate, squared_distances, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.solving.body_prior import BodyPrior
from takewright.solving.marker_model import Linearised, MarkerModel, add_diagonal, normal_equations, weighted_misses
from takewright.solving.pose_prior import PosePrior

FRAMES = 56
_NOISE = 0.005
_INDEPENDENT_FRAMES = 6  # what a take is worth against the prior, since skin errs alike in like poses
_SOFTNESS = (0.06, 0.04, 0.03, 0.02, 0.015, 0.012, 0.01, 0.01, 0.01)  # of each round
_REATTACH_AT = 5
_AT_ELBOW = 0.08  # metres
_LIMIT_STIFFNESS = 1e7


def varied_frames(pose: Pose, seen: Array, count: int) -> Array:
    """Frames that show most markers: half spread over time, half the least alike, and one for each rare marker."""
    shown = seen.sum(1)
    usable = np.flatnonzero(shown >= np.percentile(shown, 35))
    angles = pose.angles[usable, : rig.BODY_BONES].reshape(len(usable), -1)
    chosen = np.linspace(0, len(usable) - 1, count // 2).astype(int).tolist()
    gaps = squared_distances(angles, angles[chosen]).min(1)
    while len(chosen) < count:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, ((angles - angles[chosen[-1]]) ** 2).sum(1))
    frames = usable[chosen]
    for marker in np.flatnonzero(seen.any(0)):
        if seen[frames, marker].sum() < 3:
            there = np.flatnonzero(seen[:, marker])
            frames = np.r_[frames, there[np.linspace(0, len(there) - 1, 5).astype(int)[1:-1]]]
    return np.unique(frames)


def calibrate_model(prior: BodyPrior, points: Array, pose: Pose) -> tuple[MarkerModel, Array, Pose]:
    """The model, each marker's usual miss and the poses, from markers (F, M, 3) and a first guess at those."""
    model, guess = prior.model, pose
    worth = min(_INDEPENDENT_FRAMES / len(points), 1)
    for round_, softness in enumerate(_SOFTNESS):
        if round_ == _REATTACH_AT:
            model = _reattached(model, points, pose)
        state = model.linearise(pose)
        noise = max(_NOISE, softness / 2)
        roots, misses = weighted_misses(points, state.markers, noise**-2, softness)
        matrices, descent = normal_equations(state.jacobian, roots, misses)
        PosePrior.anatomical(model, model.angles(guess)).add_to(matrices, descent, model.angles(pose))
        add_diagonal(matrices, 2 + _LIMIT_STIFFNESS * model.at_limit(pose, descent))

        # Each frame's pose is eliminated, which leaves one small system for the body.
        rows: Array = (_body_jacobian(model, state) * roots[:, None, :, None]).reshape(
            len(points), 3 * len(model.bones), -1
        )
        coupling = state.jacobian.reshape(*rows.shape[:2], -1).swapaxes(1, 2) @ rows
        inverses = np.linalg.inv(matrices)
        responses, alone = inverses @ coupling, rotate(inverses, descent)
        rows, coupling = rows.reshape(-1, rows.shape[-1]), coupling.reshape(-1, rows.shape[-1])
        matrix = worth * (rows.T @ rows - coupling.T @ responses.reshape(coupling.shape)) + prior.precision
        pull = worth * (misses.ravel() @ rows - alone.ravel() @ coupling)
        now, usual = (np.r_[one.joints, one.rest_markers].ravel() for one in (model, prior.model))
        change = np.linalg.solve(matrix, pull + prior.precision @ (usual - now)).astype(np.float32)
        pose = model.stepped(pose, alone - responses @ change)
        joints, rest_markers = np.split((now + change).reshape(-1, 3), [len(model.joints)])
        model = replace(model, joints=joints, rest_markers=rest_markers)
    squares = np.minimum(length(points - model.markers(pose)), 0.04) ** 2
    return model, np.sqrt((np.nansum(squares, axis=0) + _NOISE**2) / (np.isfinite(squares).sum(0) + 1)), pose


def _body_jacobian(model: MarkerModel, state: Linearised) -> Array:
    """(F, 3, M, 3 (J + M)): how the markers move with the rest joints and with their own spots."""
    turns, count, markers = state.turns, len(model.joints), np.arange(len(model.bones))
    jacobian = np.zeros((len(turns), 3, len(markers), count + len(markers), 3), np.float32)
    # Moving a joint matters only as far as it is bent.
    bent = turns[:, rig.PARENTS[:count].clip(0)] - turns
    moved, joints = np.nonzero(rig.CARRIES[:count, model.bones].T)
    jacobian[:, :, moved, joints] = bent[:, joints].swapaxes(1, 2)
    jacobian[:, :, markers, count + markers] = turns[:, model.bones].swapaxes(1, 2)
    jacobian[:, :, :, 0] = -turns[:, 0, :, None]
    return jacobian.reshape(*jacobian.shape[:3], -1)


def _reattached(model: MarkerModel, points: Array, pose: Pose) -> MarkerModel:
    """A marker moves to the bone above or below if that one plainly carries it better."""
    turns, places = pose.world(model.joints)
    local = unrotate(turns[:, None], points[:, :, None] - places[:, None])  # (F, M, J, 3)
    counts = np.maximum(np.isfinite(points[..., 0]).sum(0), 1)
    centres = np.nansum(local, axis=0) / counts[:, None, None]
    scatter = np.nansum(length(local - centres), axis=0) / counts[:, None]
    own, parents = model.bones[:, None], rig.PARENTS[: len(model.joints)]
    neighbour = (parents == own) | (rig.PARENTS[own] == np.arange(len(parents)))
    # On the forearm, an elbow's marker would twist with the wrist, and leave the upper arm's twist open.
    elbows = rig.bones("ForeArm")
    neighbour[:, elbows] &= length(model.rest_markers[:, None] - model.joints[elbows]) > _AT_ELBOW
    markers = np.arange(len(own))
    best = np.where(neighbour, scatter, np.inf).argmin(1)
    better = scatter[markers, best] < 0.8 * scatter[markers, model.bones] - 0.0005
    rest_markers = np.where(better[:, None], centres[markers, best] + model.joints[best], model.rest_markers)
    return MarkerModel(model.joints, np.where(better, best, model.bones), rest_markers.astype(np.float32))
