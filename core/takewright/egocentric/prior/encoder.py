"""Runs the prior's encoder over a track, for the posterior over the motion."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from takewright.arrays import Array, rotate, unit
from takewright.body.rig import MIRROR
from takewright.egocentric.joints import COUNT, OPPOSITE
from takewright.egocentric.prior.features import STRIDE, SWING, Observations, describe, heading_frames
from takewright.egocentric.prior.windows import blend, cover
from takewright.runtime.networks import Network, batch_size
from takewright.runtime.threads import in_parallel, spans

# Standard deviations of the log of the scale and of the vertical: where they are given, and once they are estimated.
KNOWN, SETTLED = (0.01, 0.005), (0.05, 0.025)
CONTEXT = 192  # frames that the encoder sees at once
_COARSEST = 8  # frames to a step of its coarsest level


@dataclass(frozen=True)
class Posterior:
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


def encode(
    observations: Observations, sigmas: tuple[float, float], overlap: float, on_floor: Array | None = None
) -> Posterior:
    """The posterior over a whole track.

    Args:
        observations: (T, ...) in a world that is about level and about in metres.
        sigmas: by how much the log of its scale, and its vertical in radians, may be off.
        overlap: of the encoder's windows, as a share of one.
        on_floor: (T,) whether the wearer is known to be on a floor at zero.
    """
    count, network = len(observations.local), Network("ego")
    size = min(CONTEXT, count - count % _COARSEST)
    windows = cover(count, size, int(overlap * size), STRIDE)
    headings, origins = heading_frames(observations)

    def run(span: slice) -> list[Array]:
        at = windows[span]
        heights = np.where(on_floor is not None and on_floor[at].all(1, keepdims=True), origins[at, 2], np.nan)
        tiled = np.tile(sigmas, (len(at), 1))
        return network(features=describe(observations[at], headings[at], origins[at], tiled, heights))

    parts = in_parallel(run, spans(len(windows), batch_size(3)))
    latent, poses, hints, scale = map(np.concatenate, zip(*parts, strict=True))
    log_errors, planted, lean, _ = np.split(blend(hints, windows, size // 3), np.cumsum([COUNT, 4, 3]), axis=-1)
    return Posterior(
        headings,
        origins,
        blend(latent, windows[:, ::STRIDE] // STRIDE, size // 3 // STRIDE),
        blend(poses, windows, size // 3) @ headings.swapaxes(1, 2) + origins[:, None],
        0.05 * np.exp(log_errors),
        expit(planted),
        unit(rotate(headings, 0.5 * np.sqrt(sigmas[1]) * lean + [0, 0, 1])),
        windows,
        sigmas[0] * scale[:, 0],
        sigmas[0] * np.exp(scale[:, 1]),
        SWING * np.exp(np.logaddexp(0, scale[:, 3] + 1.5) - 1.5),
    )


def encode_mirrored(
    observations: Observations, sigmas: tuple[float, float], overlap: float, on_floor: Array | None = None
) -> Posterior:
    """The mean of the posteriors of the track and of its mirror image, whose errors partly cancel."""
    flip = np.outer(MIRROR, MIRROR)
    mirrored = Observations(
        observations.local[:, OPPOSITE] * MIRROR,
        observations.seen[:, OPPOSITE],
        observations.confidence[:, OPPOSITE],
        observations.rotations * flip,
        observations.positions * MIRROR,
    )
    own, other = (encode(version, sigmas, overlap, on_floor) for version in (observations, mirrored))
    return replace(
        own,
        joints=(own.joints + other.joints[:, OPPOSITE] * MIRROR) / 2,
        errors=(own.errors + other.errors[:, OPPOSITE]) / 2,
        planted=(own.planted + np.roll(other.planted, 2, axis=1)) / 2,
        ups=unit(own.ups + other.ups * MIRROR),
        scale_errors=(own.scale_errors + other.scale_errors) / 2,
    )
