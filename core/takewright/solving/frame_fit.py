"""Brings a smooth, thinly sampled solution up to the take's rate, and fits each frame exactly."""

import numpy as np

from takewright.arrays import Array, rotate, unrotate
from takewright.body.freedoms import ROOT
from takewright.body.kinematics import Pose
from takewright.maths.rotations import frame_from
from takewright.maths.series import neighbours
from takewright.runtime.threads import by_pieces, in_parallel, spans
from takewright.solving.braces import brace_collars, brace_neck
from takewright.solving.least_squares import eliminate
from takewright.solving.marker_model import FRAMES_AT_ONCE, MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import SOLVE


def interpolate_pose(pose: Pose, known: Array, wanted: Array, smooth: bool = True) -> Pose:
    """The pose at frames `wanted`, from that at frames `known`: along Hermite cubics, or else straight."""
    if len(known) == 1:
        return pose[np.zeros(len(wanted), int)]
    values = np.c_[pose.root, pose.root_rotation.reshape(-1, 9), pose.angles.reshape(len(pose), -1)]
    slopes = np.gradient(values, known, axis=0).astype(np.float32) if smooth else None

    def evaluate(span: slice) -> tuple[Array, Array, Array]:
        before = np.clip(np.searchsorted(known, wanted[span], "right") - 1, 0, len(known) - 2)
        width = (known[before + 1] - known[before])[:, None].astype(np.float32)
        share = np.clip((wanted[span] - known[before])[:, None] / width, 0, 1).astype(np.float32)
        rise = values[before + 1] - values[before]
        result = values[before] + share * rise
        if slopes is not None:
            leaving = width * slopes[before] - rise
            arriving = width * slopes[before + 1] - rise
            result += share * (1 - share) * ((1 - share) * leaving - share * arriving)
        matrices = result[:, 3:12].reshape(-1, 3, 3)
        root_rotation = frame_from(matrices[..., 0], matrices[..., 1])
        return result[:, :3], root_rotation, result[:, 12:].reshape(len(result), -1, 3)

    return Pose(*by_pieces(evaluate, len(wanted)))


def fit_frames(
    model: MarkerModel, smooth: Pose, points: Array, weights: Array, rate: float, trust: Array | None = None
) -> Pose:
    """The poses near `smooth` that best fit `points` (T, M, 3), whose inverse variances are `weights` (M,).

    `trust` (T, M) scales those, from 1 for a measured sample down to 0.
    """
    targets, sample_weights = _add_stand_ins(model, smooth, points, rate)
    if trust is not None:
        is_given = (trust > 0) & np.isfinite(points[..., 0])
        sample_weights = np.where(is_given, np.maximum(trust, SOLVE.stand_in_weight), sample_weights)
    sample_weights *= weights
    # Elimination takes no prior that couples joints. Near the smooth solution, its diagonal serves as well.
    precision = PosePrior.anatomical(model, np.zeros(0)).precision.diagonal() + SOLVE.frame_deviation**-2
    precision += brace_neck(model).diagonal()
    stiffness = np.pad(precision, (ROOT, 0)) + SOLVE.damping
    pose = smooth.copy()

    def step(frames: Array) -> Array:
        """Moves these frames, and says which need another step."""
        before = pose[frames]
        descent, diagonal = brace_collars(model, before)
        diagonal += stiffness
        angles = model.angles(before)
        descent[:, ROOT:] += precision * (model.angles(smooth[frames]) - angles)
        loss_scale = SOLVE.loss_scales[-1]
        factors = eliminate(model, before, targets[frames], sample_weights[frames], loss_scale, descent, diagonal)
        wanted = factors.step[:, model.unknowns]
        pose[frames] = after = model.stepped(before, wanted)
        # Where a limit stops one joint, those beyond it have turned to make up for a move that did not happen.
        stopped = angles + wanted[:, ROOT:] - model.angles(after)
        return ((np.abs(wanted[:, ROOT:]) > SOLVE.converged_step) | (np.abs(stopped) > SOLVE.stopped_step)).any(1)

    pending = np.arange(len(smooth))
    for _ in range(SOLVE.most_steps):
        pieces = [pending[span] for span in spans(len(pending), FRAMES_AT_ONCE)]
        pending = pending[np.concatenate(list(in_parallel(step, pieces)))]
        if not len(pending):
            break
    return pose


def _add_stand_ins(model: MarkerModel, pose: Pose, points: Array, rate: float) -> tuple[Array, Array]:
    """The markers with every gap filled from the smooth solution, and each sample's weight from 0 to 1.

    A stand-in starts and ends exactly where the real marker does, so that nothing jumps as it vanishes or returns.
    """
    targets = points.copy()
    sample_weights = np.ones(points.shape[:2], np.float32)
    unseen = ~np.isfinite(points[..., 0])
    if not unseen.any():
        return targets, sample_weights
    needed = unseen.copy()  # the gaps, and the samples at their edges
    needed[1:] |= unseen[:-1]
    needed[:-1] |= unseen[1:]
    frames, markers, axes, on_body = _place_samples(model, pose, needed)
    residuals = np.nan_to_num(rotate(axes, points[frames, markers] - on_body))  # in the frame of the bone

    # For each hidden sample, the seen ones (2, hidden) at its gap's edges. At a take's end, one serves as both.
    is_hidden = unseen[frames, markers]
    hidden = np.flatnonzero(is_hidden)
    nearest = np.stack(neighbours(~is_hidden))[:, hidden]
    edges = nearest.clip(0, len(frames) - 1)
    has_edge = (edges == nearest) & (markers[edges] == markers[hidden])
    edges = np.where(has_edge, edges, edges[::-1])

    apart = np.abs(frames[edges] - frames[hidden]).clip(1)
    memory = np.exp(-apart / (SOLVE.stand_in_memory * rate))
    shares = memory * apart[::-1] / apart.sum(0) * has_edge.any(0)
    remembered = (shares[..., None] * residuals[edges]).sum(0)
    cells = frames[hidden], markers[hidden]
    targets[cells] = on_body[hidden] + unrotate(axes[hidden], remembered)
    sample_weights[cells] = SOLVE.stand_in_weight + (1 - SOLVE.stand_in_weight) * shares.sum(0) ** 2
    return targets, sample_weights


def _place_samples(model: MarkerModel, pose: Pose, needed: Array) -> tuple[Array, Array, Array, Array]:
    """The frame, marker, bone's axes and modelled position of each `needed` (T, M) sample, marker by marker."""
    needed_frames = np.flatnonzero(needed.any(1))

    def place(span: slice) -> tuple[Array, Array, Array, Array]:
        bones, from_hips, _ = model.kinematics(pose[needed_frames[span]])
        rows, markers = np.nonzero(needed[needed_frames[span]])
        frames = needed_frames[span][rows]
        axes = bones[model.bones[markers], :3, :, rows]
        return frames, markers, axes, from_hips[markers, :, rows] + pose.root[frames]

    pieces = in_parallel(place, spans(len(needed_frames), FRAMES_AT_ONCE))
    frames, markers, axes, positions = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(markers, kind="stable")
    return frames[order], markers[order], axes[order], positions[order]
