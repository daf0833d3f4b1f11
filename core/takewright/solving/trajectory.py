"""Fits all frames at once, tied together in time, so that a limb whose markers vanish keeps moving smoothly.

The Hessian of all frames is block-pentadiagonal, and a banded Cholesky factorisation costs the cube of a block's size.
So it is solved one chain of bones at a time, from the trunk outwards. The chains that hang from it are eliminated frame
by frame, as if their neighbours in time hardly moved. The gradient is exact, so the fit has the same minimum.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from takewright.arrays import Array
from takewright.body import freedoms, rig
from takewright.body.freedoms import ROOT
from takewright.body.kinematics import Pose
from takewright.maths.quaternions import to_rotvec
from takewright.runtime.lapack import solve_banded
from takewright.runtime.threads import by_pieces
from takewright.solving.elimination import Factors, eliminate
from takewright.solving.marker_model import MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import SOLVE

_FIRST_BONES = rig.bones("Hips", "Neck", "Shoulder", "UpLeg", *(f"Hand{finger}1" for finger in rig.FINGERS))
_CHAINS = np.cumsum(np.isin(np.arange(len(rig.NAMES)), _FIRST_BONES))[freedoms.BONES]  # of each degree of freedom
_STENCILS = (-1, 1), (1, -2, 1)  # of a velocity and of an acceleration
_ROUNDING = 1e-5, 1e-3, 1e-1  # shares added to the diagonal, each in turn until it is positive definite in float32
_STILLNESS = 0.5  # of an eliminated chain's neighbours in time: at 1 the fit converges slowly, and at 0.1 it rings


@dataclass(frozen=True)
class Anchor:
    """A pose that each unknown of each frame is drawn towards."""

    pose: Pose
    precision: Array  # (T, unknowns)


def step_trajectory(
    model: MarkerModel,
    pose: Pose,
    points: Array,
    weights: Array,
    prior: PosePrior,
    rate: float,
    loss_scale: float,
    anchor: Anchor | None = None,
) -> Pose:
    """One Gauss-Newton step of a smoother, in which position, angles and their velocities are random walks.

    Args:
        model: the skeleton and its markers.
        pose: the T frames to improve.
        points: (T, M, 3) the measured markers in metres, NaN where unseen.
        weights: (M,) or (T, M), their inverse variances.
        prior: over each frame's angles.
        rate: frames a second.
        loss_scale: of the robust loss, in metres.
        anchor: for frames that show too little.
    """
    weights = np.broadcast_to(weights, points.shape[:2])
    work = partial(_window_step, model, pose, points, weights, prior, rate, loss_scale, anchor)
    return Pose(*by_pieces(work, len(pose), SOLVE.window))


def _window_step(
    model: MarkerModel,
    whole: Pose,
    points: Array,
    weights: Array,
    prior: PosePrior,
    rate: float,
    loss_scale: float,
    anchor: Anchor | None,
    span: slice,
) -> tuple[Array, Array, Array]:
    wide = slice(max(span.start - SOLVE.overlap, 0), span.stop + SOLVE.overlap)
    pose = whole[wide]
    is_angle = np.arange(len(model.unknowns)) >= 3
    stiffnesses = [rate / np.take(SOLVE.value_walk, is_angle), rate**3 / np.take(SOLVE.velocity_walk, is_angle)]
    descent, ties = _random_walks(_difference(model, pose[:-1], pose[1:]), np.array(stiffnesses, np.float32))
    descent[:, ROOT:] += (prior.mean - model.angles(pose)) @ prior.precision
    precision = np.pad(prior.precision, (ROOT, 0))
    diagonal = _STILLNESS * ties[0] + (SOLVE.trajectory_damping + precision.diagonal())
    ties[0] *= 1 - _STILLNESS
    if anchor:
        diagonal += anchor.precision[wide]
        descent += anchor.precision[wide] * _difference(model, pose, anchor.pose[wide])
    factors = eliminate(model, pose, points[wide], weights[wide], loss_scale, descent, diagonal)

    step, chains = np.zeros_like(factors.step), _chains(model)
    for chain in np.unique(chains):
        columns = np.flatnonzero(chains == chain)
        own = model.unknowns[columns]
        hessians, right = _chain_equations(factors, own, step)
        hessians += np.triu(precision[np.ix_(columns, columns)], 1)
        step[:, own] = _solve_in_time(hessians, ties[:, :, columns], right)
    kept = slice(span.start - wide.start, span.stop - wide.start)
    moved = model.stepped(pose[kept], step[kept, model.unknowns])
    return moved.root, moved.root_rotation, moved.angles


def _chains(model: MarkerModel) -> Array:
    """(unknowns,) the chain of each. Where only the limbs tell how the pelvis stands, all but the fingers are one."""
    chains = _CHAINS[model.unknowns]
    is_pelvis_marked = np.count_nonzero(model.bones == 0) >= 3
    return chains if is_pelvis_marked else chains * (freedoms.BONES[model.unknowns] >= rig.BODY_BONES)


def _random_walks(moves: Array, stiffnesses: Array) -> tuple[Array, Array]:
    """Their negative gradient (T, unknowns), and their Hessian (3, T, unknowns) between frames 0, 1 and 2 apart."""
    descent, ties = np.zeros((len(moves) + 1, moves.shape[1]), np.float32), np.zeros((3, len(moves) + 1, 2), np.float32)
    for order, (stencil, changes) in enumerate(zip(_STENCILS, (moves, np.diff(moves, axis=0)), strict=True)):
        for first, one in enumerate(stencil):
            rows = slice(first, first + len(changes))
            descent[rows] -= one * stiffnesses[order] * changes
            for apart, other in enumerate(stencil[first:]):
                ties[apart, rows, order] += one * other
    return descent, ties @ stiffnesses


def _chain_equations(factors: Factors, own: Array, step: Array) -> tuple[Array, Array]:
    """The upper triangles of a chain's Hessians (T, n, n) and its descent (T, n), given the `step` of those above."""
    gains, above = factors.gains[:, own], np.flatnonzero(freedoms.CARRIES[: own[0], own[0]])
    moved = np.einsum("nat,nt->at", factors.screws[above], step.T[above]).T
    count = len(own)
    # Beside the chain's screws stands (-v, 1), so that one product gives both L and each unknown's own step.
    screws = np.zeros((len(step), 7, count + 1), np.float32)
    screws[:, :6, :count], screws[:, :6, count], screws[:, 6, count] = factors.screws[own].T, -moved, 1
    rows = gains @ screws
    rows *= np.c_[freedoms.CARRIES[np.ix_(own, own)].T & ~np.eye(count, dtype=bool), np.ones(count)].astype(np.float32)
    rows += np.eye(count, count + 1, dtype=np.float32)
    products = rows[..., :count].swapaxes(1, 2) @ (rows * factors.pivots[:, own, None])
    return products[..., :count] * np.tri(count, dtype=np.float32).T, products[..., count]


def _solve_in_time(hessians: Array, ties: Array, right: Array) -> Array:
    frames, count = right.shape
    for rounding in _ROUNDING:
        band = np.zeros((frames, count, 2 * count + 1), np.float32)
        # Read as rows that are one shorter, the band has each row's diagonal in its own column.
        band.reshape(frames, -1)[:, :-count].reshape(frames, count, -1)[..., :count] = hessians
        band[..., 0] += ties[0]
        band[..., 0] *= 1 + rounding
        band[..., count], band[..., 2 * count] = ties[1:]
        if (step := solve_banded(band.reshape(frames * count, -1), right.ravel())) is not None:
            return step.reshape(frames, count)
    raise np.linalg.LinAlgError("the trajectory's equations are not positive definite")


def _difference(model: MarkerModel, start: Pose, end: Pose) -> Array:
    """The step (T, unknowns) from one pose to the other."""
    rotation = to_rotvec(end.root_rotation @ start.root_rotation.swapaxes(1, 2))
    return np.c_[end.root - start.root, rotation, model.angles(end) - model.angles(start)].astype(np.float32)
