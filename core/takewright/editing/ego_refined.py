"""The parts of an egocentric take that Blender handles itself, without SciPy."""

from dataclasses import dataclass

from takewright.arrays import Array
from takewright.editing.solved import Solved


@dataclass(frozen=True, eq=False)
class Refined:
    """What refining leaves besides the solve."""

    before: Array  # (frames, 15, 3) the raw joints, carried into the solve's world
    after: Array
    free: Solved  # with no foot locked, for an unlock to go back to


@dataclass(frozen=True)
class SceneCamera:
    """An animated camera of the scene."""

    times: Array  # (samples,) seconds
    matrices: Array  # (samples, 3, 4) in metres
