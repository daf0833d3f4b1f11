"""What the training loop needs to know about a model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from takewright.arrays import Array
from takewright.training.synthesis.corpus import read_corpus
from takewright.training.synthesis.poses import PoseSampler


def _read_sampler(motion: Path) -> PoseSampler:
    return PoseSampler(read_corpus(motion))


@dataclass(frozen=True)
class Task:
    """A network, where its batches come from, and how it is scored and exported."""

    network: nn.Module
    batches: Callable[[Any, np.random.Generator], Iterator[dict[str, Array]]]
    loss: Callable[[nn.Module, dict[str, Tensor]], Tensor]
    inputs: dict[str, tuple[str, ...]]  # the batch's entries that the network takes, and their free axes
    outputs: tuple[str, ...]
    steps: int  # of the shipped weights
    source: Callable[[Path], Any] = _read_sampler  # reads the corpus into what `batches` draws from
    more_graphs: Callable[[nn.Module], dict[str, bytes]] | None = None  # ONNX files, by the endings of their names
    is_compact: bool = False  # whether the ONNX file stores its weights in half precision
    is_quantised: bool = False  # whether a second ONNX file multiplies in eight bits, for the CPU
    is_parallel: bool = False  # whether batches are made in other processes, which needs `batches` to be picklable
