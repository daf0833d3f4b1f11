"""Brings a smooth, thinly sampled solution up to the take's rate, and fits each frame exactly."""

from functools import partial

import numpy as np

from takewright.arrays import Array, rotate, unrotate
from takewright.body.kinematics import Pose
from takewright.maths.rotations import frame_from
from takewright.runtime.threads import by_pieces, in_parallel, spans
from takewright.solving.marker_model import ROOT, MarkerModel, add_diagonal, normal_equations, weighted_misses
from takewright.solving.pose_prior import PosePrior

SOFTNESS = 0.008
_HOLD = 0.2**-2  # ties each angle to the smooth solution
_FADE = 0.12  # seconds over which a hidden marker forgets how it last missed its spot
_MOST_STEPS, _SMALL_STEP = 5, 0.07
_LIMIT_STIFFNESS = 1e7


def marker_weights(residual_rms: Array) -> Array:
    """The say of markers that usually miss their spots by so many metres."""
    return (1 / (0.0015**2 + 0.002 * residual_rms)).astype(np.float32)


def interpolate(pose: Pose, known: Array, wanted: Array, smooth: bool = True) -> Pose:
    """The pose at frames `wanted`, from that at frames `known`: along cubics, or else straight."""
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


def fit_frames(model: MarkerModel, smooth: Pose, points: Array, precision: Array, rate: float) -> Pose:
    targets, say = _with_stand_ins(model, smooth, points, rate)
    say *= precision
    pose, prior = smooth.copy(), PosePrior.anatomical(model, model.angles(smooth))
    pending = np.arange(len(pose))
    for _ in range(_MOST_STEPS):
        work = partial(_step, model, pose, targets, say, prior)
        sizes = np.concatenate(list(in_parallel(work, [pending[span] for span in spans(len(pending), 128)])))
        if not len(pending := pending[sizes > _SMALL_STEP]):
            break
    return pose


def _step(model: MarkerModel, whole: Pose, targets: Array, precision: Array, prior: PosePrior, frames: Array) -> Array:
    """Moves these frames of `whole`, and says how far."""
    pose = whole[frames]
    state = model.linearise(pose)
    matrices, descent = normal_equations(
        state.jacobian, *weighted_misses(targets[frames], state.markers, precision[frames], SOFTNESS)
    )
    hold = prior.precision + _HOLD * np.eye(len(prior.precision), dtype=np.float32)
    PosePrior(prior.mean[frames], hold).add_to(matrices, descent, model.angles(pose))
    add_diagonal(matrices, 1 + _LIMIT_STIFFNESS * model.at_limit(pose, descent))
    step = np.linalg.solve(matrices, descent[..., None])[..., 0]
    whole[frames] = model.stepped(pose, step)
    return np.abs(step[:, ROOT:]).max(1, initial=0)


def _with_stand_ins(model: MarkerModel, pose: Pose, points: Array, rate: float) -> tuple[Array, Array]:
    """The markers with every gap filled from the smooth solution, and each sample's say.

    A stand-in starts and ends exactly where the real marker does, so that nothing jumps as it vanishes or returns.
    """
    targets, say = points.copy(), np.ones(points.shape[:2], np.float32)
    seen = np.isfinite(points[..., 0])
    if seen.all():
        return targets, say

    def posed(span: slice) -> tuple[Array, Array]:
        turns, places = pose[span].world(model.joints)
        return turns, model.place(turns, places)

    turns, markers = by_pieces(posed, len(pose))
    for marker in np.flatnonzero(~seen.all(0)):
        hidden, shown = np.flatnonzero(~seen[:, marker]), np.flatnonzero(seen[:, marker])
        bone_turns, miss, memory = turns[:, model.bones[marker]], np.zeros((len(hidden), 3)), np.zeros(len(hidden))
        if len(shown):
            after = np.searchsorted(shown, hidden)
            edges = shown[np.stack([after - 1, after]).clip(0, len(shown) - 1)]
            apart = np.abs(edges - hidden)
            shares = np.exp(-apart / (_FADE * rate)) * apart[::-1] / apart.sum(0)
            misses = unrotate(bone_turns[edges], points[edges, marker] - markers[edges, marker])
            miss, memory = (shares[..., None] * misses).sum(0), shares.sum(0)
        targets[hidden, marker] = markers[hidden, marker] + rotate(bone_turns[hidden], miss)
        say[hidden, marker] = 0.05 + 0.95 * memory**2
    return targets, say
