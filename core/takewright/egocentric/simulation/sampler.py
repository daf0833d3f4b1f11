"""Random numbers for a batch of windows, each of which gets a device of its own."""

import numpy as np

from takewright.arrays import Array
from takewright.egocentric.prior.features import RATE


class Sampler:
    """Draws one float32 for each window, shaped to multiply arrays of (windows, frames, joints, 3)."""

    def __init__(self, rng: np.random.Generator, windows: int, frames: int) -> None:
        self.rng, self.windows, self.frames = rng, windows, frames

    def uniform(self, low: float, high: float) -> Array:
        return self.rng.uniform(low, high, (self.windows, 1, 1, 1)).astype(np.float32)

    def log_uniform(self, low: float, high: float) -> Array:
        return np.exp(self.uniform(np.log(low), np.log(high)))

    def chance(self, odds: float) -> Array:
        return self.uniform(0, 1) < odds

    def normal(self, *shape: int) -> Array:
        return self.rng.standard_normal((self.windows, *shape), np.float32)

    def gauss_markov(self, seconds: Array, *shape: int) -> Array:
        """A Gauss-Markov process of unit variance."""
        memory = np.exp(-1 / (RATE * seconds[:, 0]))
        path, fresh = self.normal(self.frames, *shape), np.sqrt(1 - memory**2)
        for frame in range(1, self.frames):
            path[:, frame] = memory * path[:, frame - 1] + fresh * path[:, frame]
        return path

    def bursts(self, share: Array, longest: int, columns: int) -> Array:
        """(windows, frames, columns, 1) True in runs that cover about `share` of the frames."""
        shape = self.windows, self.frames, columns, 1
        frames = np.arange(self.frames)[:, None, None]
        begins = self.rng.random(shape, np.float32) < share / (longest / 2 + 1)
        return np.maximum.accumulate(begins * (frames + self.rng.integers(2, longest + 1, shape)), axis=1) > frames


class TypicalSampler(Sampler):
    """The middle of every range, and the likelier side of every chance."""

    def uniform(self, low: float, high: float) -> Array:
        return np.full((self.windows, 1, 1, 1), (low + high) / 2, np.float32)
