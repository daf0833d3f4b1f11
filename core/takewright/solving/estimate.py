"""The solving network's estimate of each frame, from whichever markers are seen in it."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, unit
from takewright.runtime.networks import Network
from takewright.runtime.threads import in_parallel, spans
from takewright.solving.features import bone_features


@dataclass(frozen=True)
class Estimate:
    joints: Array  # (T, 22, 3) in the world
    axes: Array  # (T, 22, 2, 3) each bone's axes of twist and flexion in the world
    stretch: Array  # (22,) each joint's distance from its parent, as a multiple of the template's


def estimate(points: Array, vertices: Array) -> Estimate:
    """From markers (T, M, 3), NaN where unseen, that are worn at `vertices` of the template."""
    network = Network("solver")

    def run(span: slice) -> tuple[Array, Array, Array]:
        features, turn, centre = bone_features(points[span], np.isfinite(points[span, :, 0]), vertices)
        joints, axes, stretch = network(features=features)
        back = turn.swapaxes(1, 2)
        return joints @ back + centre[:, None], unit(axes @ back[:, None]), stretch

    joints, axes, stretch = map(np.concatenate, zip(*in_parallel(run, spans(len(points), 512)), strict=True))
    return Estimate(joints, axes, np.exp(np.median(stretch, axis=0)))
