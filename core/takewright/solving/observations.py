"""One actor's labelled markers, made ready for solving."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.body.layout import Marker
from takewright.errors import TakewrightError
from takewright.runtime.threads import by_pieces
from takewright.solving.calibration.pipeline import Sketch, sketch_actor
from takewright.solving.estimate import PoseEstimate, estimate
from takewright.solving.settings import SOLVE

LEAST_MARKERS = SOLVE.least_markers


@dataclass(frozen=True)
class Observations:
    """The markers that are ever seen, about an origin near them."""

    indices: Array  # among all that were offered
    markers: tuple[Marker, ...]
    points: Array  # (frames, M, 3) float32
    origin: Array  # (3,) in the world, subtracted so that float32 is exact enough

    @classmethod
    def from_points(cls, points: Array, markers: Sequence[Marker], wanted: Array | bool = True) -> "Observations":
        """From `points` (frames, markers, 3) in metres. Only the `wanted` markers are kept."""
        seen = np.isfinite(points[..., 0]) & wanted
        if seen.sum(1).max(initial=0) < LEAST_MARKERS:
            raise TakewrightError(f"no frame has {LEAST_MARKERS} usable markers, so there is nothing to solve")
        indices = np.flatnonzero(seen.any(0))
        first = indices[0]
        origin = np.nanmean(points[seen[:, first], first], axis=0)
        origins = np.tile(origin, (len(indices), 1))  # broadcasting over threes is slower

        def centre(span: slice) -> list[Array]:
            return [(points[span].take(indices, 1) - origins).astype(np.float32)]

        (centred,) = by_pieces(centre, len(points))
        return cls(indices, tuple(markers[index] for index in indices.tolist()), centred, origin)

    def estimate(self, frames: Array) -> tuple[Array, PoseEstimate]:
        """For those of the frames that show enough, or else for the frame that shows most."""
        return estimate(self.points, self.markers, frames)

    def sketch(self, poses: int) -> Sketch:
        """A quick calibration from about `poses` varied frames, with those poses."""
        return sketch_actor(self.markers, self.points, self.origin, poses)
