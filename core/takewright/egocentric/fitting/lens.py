"""Uses the 2D detections of joints in a fisheye's image, as far as they deserve."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.egocentric.fisheye import Detections
from takewright.egocentric.fitting.energy import flatten_terms
from takewright.egocentric.grounding.ground import GroundedTrack
from takewright.egocentric.prior.features import EgoObservations
from takewright.egocentric.settings import LENS
from takewright.errors import TakewrightError


def aim_at_detections(grounded: GroundedTrack, detections: Detections) -> tuple[GroundedTrack, float]:
    """The track with each joint turned towards the ray on which it was detected, and the detections' merit.

    That is their precision as a multiple of that of the joints' own directions. Either is judged by how much the
    encoder finds to correct in it.
    """
    local = grounded.observations.local
    rays = detections.lens.rays(detections.pixels)
    shown = np.isfinite(rays).all(-1) & grounded.observations.seen & (detections.peaks > 0)
    if not shown.any():
        return grounded, 0.0
    to_rays = np.where(shown[..., None], rays - unit(local), 0)
    apart = np.median(length(to_rays)[shown])
    if apart > LENS.unrelated:
        raise TakewrightError(
            f"the 2D detections are {np.degrees(apart):.0f} degrees from the 3D joints: are they (column, row), "
            "in this calibration's pixels, and are the joints in this camera's frame?"
        )

    def turn(share: float) -> GroundedTrack:
        turned = unit(unit(local) + share * to_rays) * length(local)[..., None]
        return grounded.with_observations(replace(grounded.observations, local=turned))

    gain = _measure_correction(grounded, shown) / _measure_correction(turn(1), shown)
    merit = min(gain**2, LENS.most_merit)
    return turn(merit / (1 + merit)), merit


def build_lens_terms(observations: EgoObservations, detections: Detections, weight: float) -> dict[str, Array]:
    """(frames, width) for each of `LENS_TERMS`. The projection is taken to be linear about each detection's ray."""
    lens = detections.lens
    slopes = lens.slopes(lens.rays(detections.pixels)) / detections.spreads[..., None, None]
    peaks = np.where(np.isfinite(slopes).all((-1, -2)), np.nan_to_num(detections.peaks), 0)
    slopes = np.nan_to_num(slopes) @ observations.rotations[:, None].swapaxes(-1, -2)
    return flatten_terms(
        len(peaks),
        camera=observations.positions[:, None],
        to_column=slopes[:, :, 0],
        to_row=slopes[:, :, 1],
        peaks=weight * peaks,
    )


def _measure_correction(grounded: GroundedTrack, shown: Array) -> float:
    """Radians by which the encoder usually turns the `shown` joints about the camera."""
    believed = grounded.posterior.joints - grounded.observations.positions[:, None]
    angles = length(unit(believed) - unit(grounded.observations.relative))
    return float(np.median(angles[shown])) + 1e-6
