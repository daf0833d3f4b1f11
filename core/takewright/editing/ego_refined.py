"""What refining an egocentric take leaves besides its solve."""

from dataclasses import dataclass

from takewright.arrays import Array
from takewright.editing.solved import Solved


@dataclass(frozen=True, eq=False)
class Refined:
    before: Array  # (frames, 15, 3) the raw joints, carried into the solve's world
    after: Array
    free: Solved  # with no foot locked, for an unlock to go back to
