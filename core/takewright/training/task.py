"""What the training loop needs to know about a model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from takewright.arrays import Array
from takewright.training.poses import PoseSampler


@dataclass(frozen=True)
class Task:
    network: nn.Module
    batches: Callable[[PoseSampler, np.random.Generator], Iterator[dict[str, Array]]]
    loss: Callable[[nn.Module, dict[str, Tensor]], Tensor]
    inputs: dict[str, tuple[str, ...]]  # the batch's entries that the network takes, and their free axes
    outputs: tuple[str, ...]
    steps: int  # of the shipped weights
