"""The solving network: from the markers' summary to joint positions, twists and bone lengths."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.surface import surface
from takewright.solving.features import FEATURES, bone_features
from takewright.training.engine.task import Task
from takewright.training.synthesis.marker_sets import random_marker_set
from takewright.training.synthesis.performers import Performer
from takewright.training.synthesis.poses import PoseSampler

_BONES = rig.BODY_BONES
_BATCH, _FRAMES, _BODIES = 512, 64, 256


def _gated(block: nn.Module, hidden: Tensor) -> Tensor:
    norm, expand, merge = block.children()
    gate, value = expand(norm(hidden)).chunk(2, -1)
    return merge(nn.functional.silu(gate) * value)


class SolvingNetwork(nn.Module):
    def __init__(self, width: int = 384, depth: int = 3) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES, width)
        self.blocks = nn.ModuleList(
            nn.ModuleList([nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.Linear(width, width)])
            for _ in range(depth)
        )
        self.read = nn.Linear(width + FEATURES, 10 * _BONES)
        nn.init.zeros_(self.read.weight)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Joints (B, J, 3); each bone's direction and axis of flexion (B, J, 2, 3), which fix its twist; lengths."""
        hidden = self.embed(features).float()
        for block in self.blocks:
            hidden = hidden + _gated(block, hidden)
        out = self.read(torch.cat([hidden, features], -1)).float().unflatten(-1, (_BONES, 10))
        marker_centres = features[:, : 3 * _BONES].unflatten(-1, (3, _BONES)).transpose(1, 2) / 4
        return marker_centres + 0.05 * out[..., :3], 0.3 * out[..., 3:9].unflatten(-1, (2, 3)), 0.05 * out[..., 9]


def solver_task() -> Task:
    return Task(SolvingNetwork(), _batches, _loss, {"features": ("frames",)}, ("joints", "axes", "stretch"), 5_000)


def _examples(sampler: PoseSampler, rng: np.random.Generator) -> dict[str, Array]:
    body, marker_set = surface(), random_marker_set(rng)
    performer = Performer.random(marker_set, sampler.draw(rng, _FRAMES), rng)
    # A layout only says roughly where its markers are worn.
    believed = body.nearest(
        body.skin[marker_set.places] + rng.normal(0, rng.uniform(0.003, 0.016), (len(marker_set.places), 3))
    )
    seen = performer.seen(rng) | (rng.random((_FRAMES, 1)) < 0.3)
    seen |= seen.sum(1, keepdims=True) < 5
    features, turn, centre = bone_features(performer.markers, seen, believed)
    own, usual = (
        length(joints - joints[rig.PARENTS.clip(0)])[:_BONES] for joints in (performer.rest_joints, body.joints)
    )
    return {
        "features": features,
        "joints": (performer.joints[:, :_BONES] - centre[:, None]) @ turn,
        "axes": (performer.turns[:, :_BONES] @ rig.AXES[:_BONES, :, :2]).swapaxes(2, 3) @ turn[:, None],
        "stretch": np.tile(np.log((own + 1e-6) / (usual + 1e-6)), (_FRAMES, 1)),
    }


def _batches(sampler: PoseSampler, rng: np.random.Generator) -> Iterator[dict[str, Array]]:
    while True:
        made = [_examples(sampler, rng) for _ in range(_BODIES)]
        pool = {name: np.concatenate([one[name] for one in made]) for name in made[0]}
        for _ in range(2):  # making an example costs more than learning from it
            for rows in rng.permutation(_BODIES * _FRAMES).reshape(-1, _BATCH):
                yield {name: array[rows] for name, array in pool.items()}


def _loss(network: nn.Module, batch: dict[str, Tensor]) -> Tensor:
    joints, axes, stretch = network(batch["features"])
    return (
        10 * (joints - batch["joints"]).norm(dim=-1).mean()
        + 1.5 * (axes - batch["axes"]).norm(dim=-1).mean()
        + (stretch - batch["stretch"]).abs().mean()
    )
