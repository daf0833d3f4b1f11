"""Fits all frames at once, tied together in time, so that a limb whose markers vanish keeps moving smoothly.

The Hessian of all frames is block-pentadiagonal, and a banded Cholesky factorisation costs the cube of a block's size.
So it is solved one chain of bones at a time, from the trunk outwards. The chains that hang from it are eliminated frame
by frame, as if their neighbours in time hardly moved. The gradient is exact, so the fit has the same minimum.
"""

from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array
from takewright.body import freedoms, rig
from takewright.body.freedoms import ROOT
from takewright.body.kinematics import Pose
from takewright.body.layout import Marker
from takewright.maths.interpolation import fill_linear
from takewright.maths.quaternions import to_rotvec
from takewright.runtime.lapack import solve_banded
from takewright.runtime.progress import Progress
from takewright.runtime.threads import by_pieces
from takewright.solving.braces import brace_collars, brace_neck
from takewright.solving.estimate import estimate
from takewright.solving.frame_fit import interpolate_pose
from takewright.solving.key_frames import choose_keys, space_frames
from takewright.solving.least_squares import Factors, eliminate
from takewright.solving.marker_model import MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import SOLVE
from takewright.solving.visibility import PoseAnchor, Visibility, hold_pose

_FIRST_BONES = rig.bones("Hips", "Neck", "Shoulder", "UpLeg", *(f"Hand{finger}1" for finger in rig.FINGERS))
_CHAINS = np.cumsum(np.isin(np.arange(len(rig.NAMES)), _FIRST_BONES))[freedoms.BONES]  # of each degree of freedom
_ROUNDING = 1e-5, 1e-3, 1e-1  # shares added to the diagonal, each in turn until it is positive definite in float32
_STILLNESS = 0.5  # of an eliminated chain's neighbours in time: at 1 the fit converges slowly, and at 0.1 it rings


def fit_trajectory(
    model: MarkerModel,
    markers: Sequence[Marker],
    points: Array,
    weights: Array,
    view: Visibility,
    progress: Progress,
    usual: Pose | None = None,
) -> Pose:
    """A smooth pose that follows `points` (T, M, 3), whose inverse variances are `weights`, (M,) or (T, M).

    How the joints move together is learned from the `usual` poses, or else from these frames.
    """
    total = len(points)
    spaced = space_frames(view)
    ticks = choose_keys(points[spaced], view.is_clear[spaced])
    frames = spaced[ticks]
    times = frames / view.rate
    view = Visibility(view.is_clear[frames], view.is_blind[frames], view.rate * len(spaced) / total)
    weights = np.broadcast_to(weights, points.shape[:2])[frames]
    points = points[frames]
    # A key counts in the statistics for as long as it lasts.
    typical = np.repeat(np.arange(len(ticks)), np.diff(ticks, append=len(spaced)) * view.is_clear)

    estimated, guess = estimate(points, markers, np.flatnonzero(view.is_clear))
    pose = interpolate_pose(guess.pose(model.joints), frames[estimated], frames, smooth=False)
    _slide_to_markers(model, pose, points, np.isin(frames, frames[estimated]))
    anatomy = PosePrior.anatomical(model, np.zeros(len(model.free[0])))
    for index, loss_scale in enumerate(SOLVE.loss_scales):
        progress("Solving", index / len(SOLVE.loss_scales))
        angles = model.angles(pose)[typical] if usual is None else model.angles(usual)
        prior = anatomy.with_statistics_of(angles, SOLVE.prior_rate / view.rate)
        scaled = weights * min(1, (SOLVE.full_weight_scale / loss_scale) ** 2)
        pose = step_trajectory(model, pose, points, scaled, prior, times, loss_scale, view.anchor(model, pose))
        pose = hold_pose(pose, ~view.is_blind)
    return interpolate_pose(pose, frames, np.arange(total))


def _slide_to_markers(model: MarkerModel, pose: Pose, points: Array, is_estimated: Array) -> None:
    """Slides the frames that have no estimate of their own along the floor, to where their markers are."""
    is_sliding = ~is_estimated & np.isfinite(points[..., 0]).any(1)
    if is_sliding.any():
        residuals = points[is_sliding] - model.markers(pose[is_sliding])
        slides = np.zeros((len(pose), 2), np.float32)
        slides[is_sliding] = np.nanmedian(residuals, axis=1)[:, :2]
        pose.root[:, :2] += fill_linear(slides, is_estimated | is_sliding)


def step_trajectory(
    model: MarkerModel,
    pose: Pose,
    points: Array,
    weights: Array,
    prior: PosePrior,
    times: Array,
    loss_scale: float,
    anchor: PoseAnchor | None = None,
) -> Pose:
    """One Gauss-Newton step of a smoother, in which position, angles and their velocities are random walks.

    Args:
        model: the skeleton and its markers.
        pose: the T frames to improve.
        points: (T, M, 3) the measured markers in metres, NaN where unseen.
        weights: (M,) or (T, M), their inverse variances.
        prior: over each frame's angles.
        times: (T,) of the frames, in seconds.
        loss_scale: of the robust loss, in metres.
        anchor: for frames that show too little.
    """
    weights = np.broadcast_to(weights, points.shape[:2])
    neck = brace_neck(model)
    precision = np.pad(prior.precision + neck, (ROOT, 0))

    def step_window(span: slice) -> tuple[Array, Array, Array]:
        wide = slice(max(span.start - SOLVE.overlap, 0), span.stop + SOLVE.overlap)
        window = pose[wide]
        descent, ties = _tie_frames(model, window, times[wide])
        angles = model.angles(window)
        descent[:, ROOT:] += (prior.mean - angles) @ prior.precision - angles @ neck
        diagonal = _STILLNESS * ties[0] + (SOLVE.trajectory_damping + precision.diagonal())
        ties[0] *= 1 - _STILLNESS
        to_usual, bracing = brace_collars(model, window)
        descent += to_usual
        diagonal += bracing
        if anchor:
            diagonal += anchor.precision[wide]
            descent += anchor.precision[wide] * _subtract_poses(model, anchor.pose[wide], window)
        factors = eliminate(model, window, points[wide], weights[wide], loss_scale, descent, diagonal)
        step = _solve_chains(model, factors, precision, ties)
        kept = slice(span.start - wide.start, span.stop - wide.start)
        moved = model.stepped(window[kept], step[kept, model.unknowns])
        return moved.root, moved.root_rotation, moved.angles

    return Pose(*by_pieces(step_window, len(pose), SOLVE.window))


def _subtract_poses(model: MarkerModel, end: Pose, start: Pose) -> Array:
    """The step (T, unknowns) from `start` to `end`."""
    rotation = to_rotvec(end.root_rotation @ start.root_rotation.swapaxes(1, 2))
    return np.c_[end.root - start.root, rotation, model.angles(end) - model.angles(start)].astype(np.float32)


def _tie_frames(model: MarkerModel, pose: Pose, times: Array) -> tuple[Array, Array]:
    """The random walks' negative gradient (T, unknowns), and their Hessian (3, T, unknowns) 0, 1 and 2 frames apart."""
    is_angle = np.arange(len(model.unknowns)) >= 3
    stiffnesses = 1 / np.array(
        [np.take(SOLVE.value_walk, is_angle), np.take(SOLVE.velocity_walk, is_angle)], np.float32
    )
    durations = np.diff(times).astype(np.float32)
    rates = 1 / durations
    moves = _subtract_poses(model, pose[1:], pose[:-1])
    # Each walk's changes, the seconds that they took, and their derivatives by the two or three frames involved.
    ones = np.ones_like(rates)
    walks = (
        (moves, durations, [-ones, ones]),
        (
            np.diff(moves * rates[:, None], axis=0),
            (durations[:-1] + durations[1:]) / 2,
            [rates[:-1], -rates[:-1] - rates[1:], rates[1:]],
        ),
    )
    descent = np.zeros((len(pose), len(model.unknowns)), np.float32)
    ties = np.zeros((3, len(pose), len(walks)), np.float32)
    for order, (changes, seconds, stencil) in enumerate(walks):
        pulls = stiffnesses[order] * changes
        for first, factor in enumerate(stencil):
            rows = slice(first, first + len(changes))
            descent[rows] -= (factor / seconds)[:, None] * pulls
            for apart, other_factor in enumerate(stencil[first:]):
                ties[apart, rows, order] += factor * other_factor / seconds
    return descent, ties @ stiffnesses


def _solve_chains(model: MarkerModel, factors: Factors, precision: Array, ties: Array) -> Array:
    """The step (T, N) of every degree of freedom. The diagonal of the prior's `precision` is in the `factors`."""
    step = np.zeros_like(factors.step)
    chains = _assign_chains(model)
    for chain in np.unique(chains):
        columns = np.flatnonzero(chains == chain)
        unknowns = model.unknowns[columns]
        hessians, descent = _build_chain_equations(factors, unknowns, step)
        hessians += np.triu(precision[np.ix_(columns, columns)], 1)
        step[:, unknowns] = _solve_in_time(hessians, ties[:, :, columns], descent)
    return step


def _assign_chains(model: MarkerModel) -> Array:
    """(unknowns,) the chain of each. Where only the limbs tell how the pelvis stands, all but the fingers are one."""
    chains = _CHAINS[model.unknowns]
    if model.has_pelvis_markers:
        return chains
    return np.where(freedoms.BONES[model.unknowns] >= rig.BODY_BONES, chains, 0)


def _build_chain_equations(factors: Factors, unknowns: Array, step: Array) -> tuple[Array, Array]:
    """The upper triangles of a chain's Hessians (T, n, n) and its descent (T, n), given the `step` of those above."""
    count = len(unknowns)
    above = np.flatnonzero(freedoms.CARRIES[: unknowns[0], unknowns[0]])
    parent_motion = np.einsum("nat,nt->at", factors.screws[above], step.T[above]).T
    # Beside the chain's screws stands (-v, 1), so that one product gives both L and each unknown's own step.
    screws = np.zeros((len(step), 7, count + 1), np.float32)
    screws[:, :6, :count] = factors.screws[unknowns].T
    screws[:, :6, count] = -parent_motion
    screws[:, 6, count] = 1
    is_ancestor = freedoms.CARRIES[np.ix_(unknowns, unknowns)].T & ~np.eye(count, dtype=bool)
    rows = factors.gains[:, unknowns] @ screws
    rows *= np.c_[is_ancestor, np.ones(count)].astype(np.float32)
    rows += np.eye(count, count + 1, dtype=np.float32)
    products = rows[..., :count].swapaxes(1, 2) @ (rows * factors.pivots[:, unknowns, None])
    upper_triangle = np.tri(count, dtype=np.float32).T
    return products[..., :count] * upper_triangle, products[..., count]


def _solve_in_time(hessians: Array, ties: Array, descent: Array) -> Array:
    """The step (T, n) of one chain in all frames, by a banded Cholesky factorisation."""
    frames, count = descent.shape
    for rounding in _ROUNDING:
        band = np.zeros((frames, count, 2 * count + 1), np.float32)
        # Read as rows that are one shorter, the band has each row's diagonal in its own column.
        sheared = band.reshape(frames, -1)[:, :-count].reshape(frames, count, -1)
        sheared[..., :count] = hessians
        band[..., 0] += ties[0]
        band[..., 0] *= 1 + rounding
        band[..., count] = ties[1]
        band[..., 2 * count] = ties[2]
        step = solve_banded(band.reshape(frames * count, -1), descent.ravel())
        if step is not None:
            return step.reshape(frames, count)
    raise np.linalg.LinAlgError("the trajectory's equations are not positive definite")
