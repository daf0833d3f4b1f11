"""The training loop: seeded, resumable, on the CPU or CUDA."""

import copy
import ctypes
import os
import platform
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from tqdm import tqdm

from takewright.arrays import Array
from takewright.runtime.threads import CORES, single_threaded_blas
from takewright.training.engine.task import Task

_SAVE_EVERY = 500  # steps
_WARM_UP = 150  # steps over which the learning rate rises
_COOLING_SHARE = 0.5  # of all steps, over which it falls at the end


@dataclass
class _Batches(IterableDataset[dict[str, Tensor]]):
    """Each worker draws from its own seed, and they take turns, so a run repeats on as many cores."""

    batches: Callable[[Any, np.random.Generator], Iterator[dict[str, Array]]]
    source: object
    seed: list[int]

    def __iter__(self) -> Iterator[dict[str, Tensor]]:
        worker = get_worker_info()
        if worker is None:
            yield from map(as_tensors, self.batches(self.source, np.random.default_rng(self.seed)))
        else:
            with single_threaded_blas():
                yield from map(as_tensors, self.batches(self.source, np.random.default_rng([*self.seed, worker.id])))


def fit(task: Task, source: object, checkpoint: Path, steps: int, seed: int, device: str) -> nn.Module:
    """Train up to `steps`, going on from `checkpoint` if it exists. Returns the running average of the weights."""
    _tune_cpu()
    network = task.network.to(device)
    average = copy.deepcopy(network)
    optimisers = _make_optimisers(network)
    parts: dict[str, nn.Module | torch.optim.Optimizer] = {"network": network, "average": average, **optimisers}
    start = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        start = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    stream = _Batches(task.batches, source, [seed, start])
    workers = (os.cpu_count() or 1) if task.is_parallel and CORES > 1 else 0
    batches = iter(DataLoader(stream, batch_size=None, num_workers=workers))
    losses = []
    with tqdm(range(start, steps), initial=start, total=steps, unit="step", mininterval=5, smoothing=0.02) as bar:
        for step in bar:
            batch = {name: value.to(device) for name, value in next(batches).items()}
            with torch.autocast(device, torch.bfloat16, enabled=_has_bfloat16(device)):
                loss = task.loss(network, batch)
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
            warming = (step + 1) / _WARM_UP
            cooling = (steps - step) / (_COOLING_SHARE * steps) + 0.01
            for optimiser in optimisers.values():
                optimiser.param_groups[0]["lr"] = min(warming, 1, cooling) * optimiser.defaults["lr"]
                optimiser.step()
                optimiser.zero_grad()
            with torch.no_grad():
                for mean, value in zip(average.parameters(), network.parameters(), strict=True):
                    mean.lerp_(value, max(0.004, 10 / (step + 10)))
            losses.append(loss.item())
            if (step + 1) % _SAVE_EVERY == 0 or step + 1 == steps:
                bar.set_postfix(loss=f"{np.mean(losses[-_SAVE_EVERY:]):.4f}")
                checkpoint.parent.mkdir(parents=True, exist_ok=True)
                state = {name: part.state_dict() for name, part in parts.items()}
                torch.save({"step": step + 1, **state}, checkpoint.with_suffix(".part"))
                checkpoint.with_suffix(".part").replace(checkpoint)
    return average.cpu()


def as_tensors(batch: dict[str, Array]) -> dict[str, Tensor]:
    return {
        name: torch.tensor(array, dtype=torch.long if array.dtype.kind == "i" else torch.float32)
        for name, array in batch.items()
    }


def _make_optimisers(network: nn.Module) -> dict[str, torch.optim.Optimizer]:
    """Muon for the hidden matrices, which learns about twice as fast here; AdamW for the rest."""
    hidden: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, value in network.named_parameters():
        is_in_block = name.count(".") > 1  # the first and the last layer are not
        if is_in_block and value.ndim == 2 and min(value.shape) >= 32:
            hidden.append(value)
        else:
            rest.append(value)
    return {
        "muon": torch.optim.Muon(hidden, lr=2.5e-3, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        "adam": torch.optim.AdamW(rest, lr=3e-3, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    }


def _has_bfloat16(device: str) -> bool:
    return torch.cuda.is_bf16_supported() if device == "cuda" else torch.cpu._is_avx512_bf16_supported()


def _tune_cpu() -> None:
    """Denormal numbers and page faults otherwise cost five times the arithmetic."""
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_max, 0)
