"""Turns each joint towards the ray on which it was detected in the image, as far as the detections deserve."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.egocentric.fisheye import Detections
from takewright.egocentric.grounding import OVERLAP, Grounded
from takewright.egocentric.prior import SETTLED, encode_both_ways
from takewright.errors import TakewrightError

_UNRELATED = 0.5  # radians, usually, between a joint and its detection
_MOST_MERIT = 8.0


def aimed(grounded: Grounded, detections: Detections) -> tuple[Grounded, float]:
    """Also the detections' merit: their precision as a multiple of that of the joints' own directions.

    Either is judged by how much the encoder finds to correct in it.
    """
    local, rays = grounded.sightings.local, detections.lens.rays(detections.pixels)
    shown = np.isfinite(rays).all(-1) & grounded.sightings.seen & (detections.peaks > 0)
    if not shown.any():
        return grounded, 0.0
    turn = np.where(shown[..., None], rays - unit(local), 0)
    if (apart := np.median(length(turn)[shown])) > _UNRELATED:
        raise TakewrightError(
            f"the 2D detections are {np.degrees(apart):.0f} degrees from the 3D joints: are they (column, row), "
            "in this calibration's pixels, and are the joints in this camera's frame?"
        )

    def turned(share: float) -> Grounded:
        sightings = replace(grounded.sightings, local=unit(unit(local) + share * turn) * length(local)[..., None])
        return replace(grounded, sightings=sightings, belief=encode_both_ways(sightings, SETTLED, OVERLAP))

    merit = min((_correction(grounded, shown) / _correction(turned(1), shown)) ** 2, _MOST_MERIT)
    return turned(merit / (1 + merit)), merit


def _correction(grounded: Grounded, shown: Array) -> float:
    believed = grounded.belief.joints - grounded.sightings.places[:, None]
    return float(np.median(length(unit(believed) - unit(grounded.sightings.around))[shown])) + 1e-6
