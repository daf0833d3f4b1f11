"""Runs the prior's encoder over a track, and reads what it believes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from takewright.arrays import Array, rotate, unit
from takewright.body.rig import MIRROR
from takewright.egocentric.features import STRIDE, Sightings, describe, following_frames
from takewright.egocentric.joints import COUNT, OPPOSITE
from takewright.egocentric.windows import blend, cover
from takewright.runtime.networks import Network, batch_size
from takewright.runtime.threads import in_parallel, spans

SETTLED = 0.05, 0.025  # doubts of the log of the scale, and of the vertical, once they are estimated or given
CONTEXT = 192  # frames that the encoder sees at once
_COARSEST = 8  # frames to a step of its coarsest level


@dataclass(frozen=True)
class Belief:
    frames: Array  # (T, 3, 3) the level frame that the decoder's poses are in
    origins: Array  # (T, 3)
    latent: Array  # (T / STRIDE, C)
    joints: Array  # (T, 15, 3) in the world
    misses: Array  # (T, 15) metres by which the encoder expects each joint to be off
    planted: Array  # (T, 4) the chance that each of `FEET` is still
    ups: Array  # (T, 3) against gravity
    windows: Array  # (W, size) their frames
    scale_errors: Array  # (W,) the log of the factor by which the camera's path is too large
    scale_spreads: Array  # (W,)


def encode(sightings: Sightings, doubts: tuple[float, float], overlap: float) -> Belief:
    """`doubts` are of the log of the scale and of the vertical; `overlap` is a share of a window."""
    count, network = len(sightings.local), Network("ego")
    size = min(CONTEXT, count - count % _COARSEST)
    windows = cover(count, size, int(overlap * size), STRIDE)
    frames, origins = following_frames(sightings)

    def run(span: slice) -> list[Array]:
        at = windows[span]
        return network(features=describe(sightings[at], frames[at], origins[at], np.tile(doubts, (len(at), 1))))

    parts = in_parallel(run, spans(len(windows), batch_size(3)))
    latent, poses, hints, scale = map(np.concatenate, zip(*parts, strict=True))
    log_misses, planted, lean, _ = np.split(blend(hints, windows, size // 3), np.cumsum([COUNT, 4, 3]), axis=-1)
    return Belief(
        frames,
        origins,
        blend(latent, windows[:, ::STRIDE] // STRIDE, size // 3 // STRIDE),
        blend(poses, windows, size // 3) @ frames.swapaxes(1, 2) + origins[:, None],
        0.05 * np.exp(log_misses),
        expit(planted),
        unit(rotate(frames, 0.5 * np.sqrt(doubts[1]) * lean + [0, 0, 1])),
        windows,
        doubts[0] * scale[:, 0],
        doubts[0] * np.exp(scale[:, 1]),
    )


def encode_both_ways(sightings: Sightings, doubts: tuple[float, float], overlap: float) -> Belief:
    """The mean of what is believed of the track and of its mirror image, whose errors partly cancel."""
    flip = np.outer(MIRROR, MIRROR)
    mirrored = Sightings(
        sightings.local[:, OPPOSITE] * MIRROR,
        sightings.seen[:, OPPOSITE],
        sightings.confidence[:, OPPOSITE],
        sightings.turns * flip,
        sightings.places * MIRROR,
    )
    own, other = (encode(version, doubts, overlap) for version in (sightings, mirrored))
    return replace(
        own,
        joints=(own.joints + other.joints[:, OPPOSITE] * MIRROR) / 2,
        misses=(own.misses + other.misses[:, OPPOSITE]) / 2,
        planted=(own.planted + np.roll(other.planted, 2, axis=1)) / 2,
        ups=unit(own.ups + other.ups * MIRROR),
        scale_errors=(own.scale_errors + other.scale_errors) / 2,
    )
