"""The two labelling networks: attention and EdgeConv over one frame's points, saying where on the body each sits."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from takewright.arrays import Array, squared_distances
from takewright.body.surface import surface
from takewright.training.engine.task import Task
from takewright.training.synthesis import scenes

_INPUTS: dict[str, tuple[str, ...]] = {"points": ("frames", "points"), "seen": ("frames", "points")}
_OUTPUTS = ("logits", "to_centre")
_NEIGHBOURS = 4  # of each point, in the EdgeConv
_BLURRED_OVER = 8  # anchors, in the loss
_BODY_BATCH = {"cuda": 2048, "cpu": 64}  # frames


def _measure_distances(points: Tensor) -> Tensor:
    x, y, z = (axis[:, None] - axis[:, :, None] for axis in points.unbind(-1))
    return (x * x + y * y + z * z).sqrt()


class _Attention(nn.Module):
    """Each head has its own preference for near points, and also reports where it looked."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.locate = nn.Linear(3 * heads, width, bias=False)
        self.log_slope = nn.Parameter(torch.linspace(-1.0, 2.5, heads))

    def forward(self, features: Tensor, points: Tensor, distances: Tensor) -> Tensor:
        projected = self.project(self.norm(features)).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        logits = (query * query.shape[-1] ** -0.5) @ key.transpose(-1, -2)
        slope = self.log_slope.exp()[:, None, None].to(logits.dtype)
        weights = (logits - slope * distances[:, None].to(logits.dtype)).softmax(-1)
        attended = (weights.flatten(1, 2) @ points).unflatten(1, (self.heads, -1))
        to_attended = attended - points[:, None]
        gathered = (weights @ value).transpose(1, 2).flatten(2)
        return self.merge(gathered) + self.locate(4 * to_attended.transpose(1, 2).flatten(2))


class _EdgeConv(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, width)
        self.edge = nn.Linear(4, width // 2, bias=False)
        self.merge = nn.Linear(width // 2, width)

    def forward(self, features: Tensor, chooser: Tensor, edges: Tensor) -> Tensor:
        own, other = self.project(self.norm(features)).chunk(2, -1)
        own = own[:, :, None]
        neighbours = (chooser @ other).unflatten(1, (-1, _NEIGHBOURS))
        messages = own + neighbours + self.edge(edges)
        return self.merge(functional.relu(messages).mean(2))


class PointNetwork(nn.Module):
    """Gives each point logits over `anchors` skin points and a last class for ghosts, and its way to the chest."""

    def __init__(self, anchors: int, width: int, depth: int, heads: int, reach: float) -> None:
        super().__init__()
        self.reach = reach  # metres that count as one unit
        self.embed = nn.Linear(3 + 12 + 4 * _NEIGHBOURS, width)
        self.attention = nn.ModuleList(_Attention(width, heads) for _ in range(depth))
        self.local = nn.ModuleList(_EdgeConv(width) for _ in range(0, depth, 2))
        self.mix = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
            for _ in range(depth)
        )
        self.norm = nn.LayerNorm(width)
        self.place = nn.Linear(width, anchors + 1)  # the shipped weights are stored under these names
        self.centre = nn.Linear(width, 3)

    def forward(self, points: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """Aligned points (B, N, 3) and which are real rather than padding (B, N), as 0 or 1. N is at least 5."""
        points = (points / self.reach).clamp(-3, 3)
        distances = _measure_distances(points) + 1e4 * (1 - seen[:, None])
        nearest = distances.topk(_NEIGHBOURS + 1, largest=False).indices[..., 1:].flatten(1)
        neighbours = points.gather(1, nearest[..., None].expand(-1, -1, 3))
        offsets = neighbours.unflatten(1, (-1, _NEIGHBOURS)) - points[:, :, None]
        apart = offsets.square().sum(-1, keepdim=True).sqrt()
        edges = torch.cat([3 * offsets / (apart + 0.15), (apart + 0.02).log() + 2], -1)
        # Picking neighbours by a matrix product trains much faster on a CPU than indexing does.
        # They are compared as floats, since WebGPU has no 64-bit integers.
        columns = torch.arange(points.shape[1], device=points.device).float()
        chooser = (nearest[..., None].float() == columns).to(points.dtype)
        waves = torch.cat([4 * points, 11 * points], -1)
        inputs = torch.cat([2 * points, waves.sin(), waves.cos(), edges.flatten(2)], -1)
        features = self.embed(inputs).float()
        for layer, (attention, mix) in enumerate(zip(self.attention, self.mix, strict=True)):
            if layer % 2 == 0:
                features = features + self.local[layer // 2](features, chooser, edges)
            features = features + attention(features, points, distances)
            features = features + mix(features)
        features = self.norm(features)
        return self.place(features), 0.2 * self.reach * self.centre(features)


def body_task(device: str = "cpu") -> Task:
    anchors = surface().body_anchors
    return Task(
        PointNetwork(len(anchors), width=192, depth=8, heads=6, reach=1.0),
        partial(scenes.batches, scenes.body_scene, _BODY_BATCH[device]),
        _make_loss(anchors),
        _INPUTS,
        _OUTPUTS,
        steps=29_000,
        is_compact=True,
        is_quantised=True,
        is_parallel=True,
    )


def hand_task() -> Task:
    anchors = surface().hand_anchors
    return Task(
        PointNetwork(len(anchors), width=96, depth=4, heads=4, reach=0.15),
        partial(scenes.batches, scenes.hand_scene, 128),
        _make_loss(anchors),
        _INPUTS,
        _OUTPUTS,
        steps=7_000,
        is_parallel=True,
    )


def _make_loss(anchors: Array) -> Callable[[nn.Module, dict[str, Tensor]], Tensor]:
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
        log_odds = logits.float().log_softmax(-1)
        chosen = log_odds.gather(-1, classes.to(seen.device)[vertices])
        error = -(chosen * targets.to(seen.device)[vertices]).sum(-1)
        if "to_centre" in batch:
            error = error + (to_centre.float() - batch["to_centre"]).abs().sum(-1) * (vertices >= 0)
        return (error * seen).sum() / seen.sum()

    return loss
