"""Turns each joint towards the ray on which it was detected in the image, as far as the detections deserve."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.egocentric.fisheye import Detections
from takewright.egocentric.grounding.ground import Grounded
from takewright.egocentric.settings import LENS
from takewright.errors import TakewrightError


def aimed(grounded: Grounded, detections: Detections) -> tuple[Grounded, float]:
    """Also the detections' merit: their precision as a multiple of that of the joints' own directions.

    Either is judged by how much the encoder finds to correct in it.
    """
    local, rays = grounded.observations.local, detections.lens.rays(detections.pixels)
    shown = np.isfinite(rays).all(-1) & grounded.observations.seen & (detections.peaks > 0)
    if not shown.any():
        return grounded, 0.0
    rotation = np.where(shown[..., None], rays - unit(local), 0)
    if (apart := np.median(length(rotation)[shown])) > LENS.unrelated:
        raise TakewrightError(
            f"the 2D detections are {np.degrees(apart):.0f} degrees from the 3D joints: are they (column, row), "
            "in this calibration's pixels, and are the joints in this camera's frame?"
        )

    def turned(share: float) -> Grounded:
        observations = replace(
            grounded.observations, local=unit(unit(local) + share * rotation) * length(local)[..., None]
        )
        return grounded.encoded(observations)

    merit = min((_correction(grounded, shown) / _correction(turned(1), shown)) ** 2, LENS.most_merit)
    return turned(merit / (1 + merit)), merit


def _correction(grounded: Grounded, shown: Array) -> float:
    believed = grounded.posterior.joints - grounded.observations.positions[:, None]
    return float(np.median(length(unit(believed) - unit(grounded.observations.relative))[shown])) + 1e-6
