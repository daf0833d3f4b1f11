"""The two labelling networks as training tasks."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from takewright.arrays import Array, squared_distances
from takewright.body.surface import surface
from takewright.training.engine.task import Task
from takewright.training.point_network import PointNetwork
from takewright.training.synthesis import scenes
from takewright.training.synthesis.hand_scenes import hand_scene

_INPUTS: dict[str, tuple[str, ...]] = {"points": ("frames", "points"), "seen": ("frames", "points")}
_OUTPUTS = ("logits", "to_centre")
_BLURRED_OVER = 8
_BODY_BATCH = {"cuda": 2048, "cpu": 64}  # frames


def body_task(device: str = "cpu") -> Task:
    anchors = surface().body_anchors
    return Task(
        PointNetwork(len(anchors), width=192, depth=8, heads=6, reach=1.0),
        partial(scenes.batches, scenes.body_scene, _BODY_BATCH[device]),
        _place_loss(anchors),
        _INPUTS,
        _OUTPUTS,
        steps=29_000,
        is_compact=True,
        is_parallel=True,
    )


def hand_task() -> Task:
    anchors = surface().hand_anchors
    return Task(
        PointNetwork(len(anchors), width=96, depth=4, heads=4, reach=0.15),
        partial(scenes.batches, hand_scene, 128),
        _place_loss(anchors),
        _INPUTS,
        _OUTPUTS,
        steps=7_000,
        is_parallel=True,
    )


def _place_loss(anchors: Array) -> Callable[[nn.Module, dict[str, Tensor]], Tensor]:
    """Cross-entropy against each vertex's nearest anchors, blurred by about half of their spacing."""
    apart = squared_distances(surface().unfolded, surface().unfolded[anchors])
    nearest = np.argsort(apart, axis=1)[:, :_BLURRED_OVER]
    apart = np.take_along_axis(apart, nearest, axis=1)
    shares = np.exp(-2.5 * apart / apart[:, :5].mean(1, keepdims=True))
    # The last row serves vertex -1, a ghost.
    classes = torch.tensor(np.vstack([nearest, np.full(_BLURRED_OVER, len(anchors))]))
    targets = torch.tensor(np.vstack([shares, np.ones(_BLURRED_OVER)]), dtype=torch.float32)
    targets /= targets.sum(1, keepdim=True)

    def loss(network: nn.Module, batch: dict[str, Tensor]) -> Tensor:
        seen, vertices = batch["seen"], batch["vertices"]
        logits, to_centre = network(batch["points"], seen)
        chosen = logits.float().log_softmax(-1).gather(-1, classes.to(seen.device)[vertices])
        error = -(chosen * targets.to(seen.device)[vertices]).sum(-1)
        if "to_centre" in batch:
            error = error + (to_centre.float() - batch["to_centre"]).abs().sum(-1) * (vertices >= 0)
        return (error * seen).sum() / seen.sum()

    return loss
