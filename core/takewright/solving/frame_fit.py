"""Brings a smooth, thinly sampled solution up to the take's rate, and fits each frame exactly."""

import numpy as np

from takewright.arrays import Array, rotate, unrotate
from takewright.body.freedoms import ROOT
from takewright.body.kinematics import Pose
from takewright.maths.rotations import frame_from
from takewright.maths.series import neighbours
from takewright.runtime.threads import by_pieces, in_parallel, spans
from takewright.solving.elimination import eliminate
from takewright.solving.marker_model import FRAMES_AT_ONCE, MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import SOLVE


def interpolate(pose: Pose, known: Array, wanted: Array, smooth: bool = True) -> Pose:
    """The pose at frames `wanted`, from that at frames `known`: along Hermite cubics, or else straight."""
    values = np.c_[pose.root, pose.root_rotation.reshape(-1, 9), pose.angles.reshape(len(pose), -1)]
    if len(known) == 1:
        return pose[np.zeros(len(wanted), int)]
    slopes = np.gradient(values, known, axis=0).astype(np.float32) if smooth else None
    return Pose(*by_pieces(lambda span: _between(values, slopes, known, wanted[span]), len(wanted)))


def _between(values: Array, slopes: Array | None, known: Array, wanted: Array) -> tuple[Array, Array, Array]:
    at = np.clip(np.searchsorted(known, wanted, "right") - 1, 0, len(known) - 2)
    width = (known[at + 1] - known[at])[:, None].astype(np.float32)
    along = np.clip((wanted - known[at])[:, None] / width, 0, 1).astype(np.float32)
    rise = values[at + 1] - values[at]
    result = values[at] + along * rise
    if slopes is not None:
        result += (
            along * (1 - along) * ((1 - along) * (width * slopes[at] - rise) - along * (width * slopes[at + 1] - rise))
        )
    root_rotation = result[:, 3:12].reshape(-1, 3, 3)
    return (
        result[:, :3],
        frame_from(root_rotation[..., 0], root_rotation[..., 1]),
        result[:, 12:].reshape(len(wanted), -1, 3),
    )


def fit_frames(
    model: MarkerModel, smooth: Pose, points: Array, weights: Array, rate: float, trust: Array | None = None
) -> Pose:
    """The poses near `smooth` that best fit `points` (T, M, 3), whose inverse variances are `weights` (M,).

    `trust` (T, M) scales those, from 1 for a measured sample down to 0.
    """
    targets, sample_weights = _with_stand_ins(model, smooth, points, rate)
    if trust is not None:
        sample_weights = np.where(
            (trust > 0) & np.isfinite(points[..., 0]), np.maximum(trust, SOLVE.stand_in_weight), sample_weights
        )
    sample_weights *= weights
    pose, pending = smooth.copy(), np.arange(len(smooth))
    # Elimination takes no prior that couples joints. Near the smooth solution, its diagonal serves as well.
    precision = PosePrior.anatomical(model, np.zeros(0)).precision.diagonal() + SOLVE.frame_deviation**-2
    precision = np.pad(precision, (ROOT, 0))

    def step(frames: Array) -> Array:
        """Moves these frames, and says how far."""
        before, descent = pose[frames], np.zeros((len(frames), len(precision)), np.float32)
        descent[:, ROOT:] = precision[ROOT:] * (model.angles(smooth[frames]) - model.angles(before))
        diagonal = precision + SOLVE.frame_damping
        factors = eliminate(
            model, before, targets[frames], sample_weights[frames], SOLVE.frame_loss_scale, descent, diagonal
        )
        pose[frames] = model.stepped(before, factors.step[:, model.unknowns])
        return np.abs(factors.step[:, ROOT:]).max(1)

    for _ in range(SOLVE.most_steps):
        sizes = np.concatenate(list(in_parallel(step, [pending[span] for span in spans(len(pending), FRAMES_AT_ONCE)])))
        if not len(pending := pending[sizes > SOLVE.converged_step]):
            break
    return pose


def _with_stand_ins(model: MarkerModel, pose: Pose, points: Array, rate: float) -> tuple[Array, Array]:
    """The markers with every gap filled from the smooth solution, and each sample's weight from 0 to 1.

    A stand-in starts and ends exactly where the real marker does, so that nothing jumps as it vanishes or returns.
    """
    targets, sample_weights = points.copy(), np.ones(points.shape[:2], np.float32)
    unseen = ~np.isfinite(points[..., 0])
    needed = unseen.copy()  # the gaps, and the samples at their edges
    needed[1:] |= unseen[:-1]
    needed[:-1] |= unseen[1:]
    if not len(posed := np.flatnonzero(needed.any(1))):
        return targets, sample_weights

    def samples(span: slice) -> tuple[Array, Array, Array, Array]:
        bones, placed, _ = model.kinematics(pose[posed[span]])
        rows, columns = np.nonzero(needed[posed[span]])
        frames = posed[span][rows]
        return frames, columns, bones[model.bones[columns], :3, :, rows], placed[columns, :, rows] + pose.root[frames]

    parts = [
        np.concatenate(part) for part in zip(*in_parallel(samples, spans(len(posed), FRAMES_AT_ONCE)), strict=True)
    ]
    order = np.argsort(parts[1], kind="stable")
    frames, markers, axes, placed = (part[order] for part in parts)
    hidden = np.flatnonzero(unseen[frames, markers])
    residuals = np.nan_to_num(rotate(axes, points[frames, markers] - placed))
    sides = np.stack(neighbours(~unseen[frames, markers]))[:, hidden]
    edges = sides.clip(0, len(frames) - 1)
    exists = (edges == sides) & (markers[edges] == markers[hidden])
    edges = np.where(exists, edges, edges[::-1])
    apart = np.abs(frames[edges] - frames[hidden]).clip(1)
    shares = np.exp(-apart / (SOLVE.stand_in_memory * rate)) * apart[::-1] / apart.sum(0) * exists.any(0)
    at = frames[hidden], markers[hidden]
    targets[at] = placed[hidden] + unrotate(axes[hidden], (shares[..., None] * residuals[edges]).sum(0))
    sample_weights[at] = SOLVE.stand_in_weight + (1 - SOLVE.stand_in_weight) * shares.sum(0) ** 2
    return targets, sample_weights
