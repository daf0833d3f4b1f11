"""Runs the prior's encoder over a track, in overlapping windows, for the posterior over the motion."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from takewright.arrays import Array, rotate, unit
from takewright.body.rig import MIRROR
from takewright.egocentric.joints import COUNT, OPPOSITE
from takewright.egocentric.prior.features import STRIDE, SWING, EgoObservations, describe, follow_heading
from takewright.maths.series import per_frame, smoothstep
from takewright.runtime.networks import Network, batch_size
from takewright.runtime.threads import in_parallel, spans

WINDOW, OVERLAP = 32, 8  # frames, of the windows that the optimiser works on
_CONTEXT = 192  # frames that the encoder sees at once
_COARSEST = 8  # frames to a step of its coarsest level


class Sigmas(NamedTuple):
    """By how much a track may be off, as standard deviations."""

    scale: float  # of the log of its scale
    tilt: float  # of its vertical, in radians


KNOWN = Sigmas(0.01, 0.005)  # where they are given
SETTLED_TILT = 0.025  # once the vertical is estimated


@dataclass(frozen=True)
class Posterior:
    """What the encoder believes of T frames, which it saw in W windows."""

    headings: Array  # (T, 3, 3) the level frame that the decoder's poses are in
    origins: Array  # (T, 3)
    latent: Array  # (T / STRIDE, C)
    joints: Array  # (T, 15, 3) in the world
    errors: Array  # (T, 15) metres by which the encoder expects each joint to be off
    planted: Array  # (T, 4) the chance that each of `FEET` is still
    ups: Array  # (T, 3) against gravity
    windows: Array  # (W, size) their frames
    scale_errors: Array  # (W,) the log of the factor by which the camera's path is too large
    scale_sigmas: Array  # (W,)
    swing_sigmas: Array  # (W,) of the log of the share of the legs' swing that the estimator shows


def encode(observations: EgoObservations, sigmas: Sigmas, overlap: float, on_floor: Array | None = None) -> Posterior:
    """The posterior over a whole track.

    Args:
        observations: (T, ...) in a world that is about level and about in metres.
        sigmas: by how much its scale and its vertical may be off.
        overlap: of the encoder's windows, as a share of one.
        on_floor: (T,) whether the wearer is known to be on a floor at zero.
    """
    network = Network("ego")
    count = len(observations.local)
    size = min(_CONTEXT, count - count % _COARSEST)
    windows = cover(count, size, int(overlap * size), STRIDE)
    headings, origins = follow_heading(observations)

    def run(batch: slice) -> list[Array]:
        frames = windows[batch]
        knows_floor = False if on_floor is None else on_floor[frames].all(1, keepdims=True)
        heights = np.where(knows_floor, origins[frames, 2], np.nan)
        tiled = np.tile(sigmas, (len(frames), 1))
        return network(features=describe(observations[frames], headings[frames], origins[frames], tiled, heights))

    batches = in_parallel(run, spans(len(windows), batch_size(3)))
    latent, poses, hints, gauges = map(np.concatenate, zip(*batches, strict=True))
    fade = size // 3
    log_errors, planted, lean, _ = np.split(blend(hints, windows, fade), np.cumsum([COUNT, 4, 3]), axis=-1)
    # These undo the units in which the loss in training/egocentric/task.py asks for each output.
    return Posterior(
        headings=headings,
        origins=origins,
        latent=blend(latent, windows[:, ::STRIDE] // STRIDE, fade // STRIDE),
        joints=blend(poses, windows, fade) @ headings.swapaxes(1, 2) + origins[:, None],
        errors=0.05 * np.exp(log_errors),
        planted=expit(planted),
        ups=unit(rotate(headings, 0.5 * np.sqrt(sigmas.tilt) * lean + [0, 0, 1])),
        windows=windows,
        scale_errors=sigmas.scale * gauges[:, 0],
        scale_sigmas=sigmas.scale * np.exp(gauges[:, 1]),
        swing_sigmas=SWING * np.exp(np.logaddexp(0, gauges[:, 3] + 1.5) - 1.5),
    )


def encode_mirrored(
    observations: EgoObservations, sigmas: Sigmas, overlap: float, on_floor: Array | None = None
) -> Posterior:
    """The mean of the posteriors of the track and of its mirror image, whose errors partly cancel."""
    mirror_image = EgoObservations(
        local=observations.local[:, OPPOSITE] * MIRROR,
        seen=observations.seen[:, OPPOSITE],
        confidence=observations.confidence[:, OPPOSITE],
        rotations=observations.rotations * np.outer(MIRROR, MIRROR),
        positions=observations.positions * MIRROR,
        hands=None if observations.hands is None else observations.hands[:, ::-1] * MIRROR,
    )
    own = encode(observations, sigmas, overlap, on_floor)
    other = encode(mirror_image, sigmas, overlap, on_floor)
    return replace(
        own,
        joints=(own.joints + other.joints[:, OPPOSITE] * MIRROR) / 2,
        errors=(own.errors + other.errors[:, OPPOSITE]) / 2,
        planted=(own.planted + np.roll(other.planted, 2, axis=1)) / 2,
        ups=unit(own.ups + other.ups * MIRROR),
        scale_errors=(own.scale_errors + other.scale_errors) / 2,
    )


def cover(count: int, size: int, overlap: int, stride: int = 1) -> Array:
    """(windows, size) the frames of windows that start on multiples of `stride` and leave none of `count` out."""
    last_start = (count - size) // stride
    advances = int(np.ceil(last_start * stride / (size - overlap)))
    starts = np.linspace(0, last_start, advances + 1).round().astype(int)
    return stride * starts[:, None] + np.arange(size)


def blend(pieces: Array, frames: Array, overlap: int) -> Array:
    """The whole from `pieces` (windows, size, ...) that lie at `frames`, each fading over `overlap` at its ends."""
    middles = np.arange(frames.shape[1]) + 0.5
    fade = smoothstep(np.minimum(middles, middles[::-1]) / overlap)
    weight = np.zeros(frames.max() + 1)
    total = np.zeros((len(weight), *pieces.shape[2:]))
    for piece, window in zip(pieces, frames, strict=True):
        span = slice(window[0], window[-1] + 1)
        total[span] += per_frame(fade, piece) * piece
        weight[span] += fade
    return total / per_frame(weight, total)
