"""The solving network: from the markers' summary to joint positions, twists and bone lengths."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.surface import surface
from takewright.solving.estimate import FEATURES, bone_features
from takewright.training.engine.task import Task
from takewright.training.synthesis.coverage import LIMB_JOINTS, covering, skin_keypoints
from takewright.training.synthesis.marker_sets import MarkerSet
from takewright.training.synthesis.performers import Performer
from takewright.training.synthesis.poses import PoseSampler
from takewright.training.synthesis.postures import draw_postures

_BONES = rig.BODY_BONES
_BATCH, _FRAMES, _BODIES = 512, 64, 256
_COVERAGE_ODDS = {
    "whole": 0.58, "legs": 0.09, "no arms": 0.07, "upper": 0.08, "one arm": 0.05, "one leg": 0.02, "centres": 0.11,
}  # fmt: skip
_CENTRE_ODDS = {
    "Hips": 0.6, "Spine": 0.25, "Spine1": 0.25, "Spine2": 0.25, "Neck": 0.6, "Head": 0.45, "Shoulder": 0.15,
    "ToeBase": 0.35,
}  # fmt: skip
_UNMARKED_WEIGHT = 0.1  # in the loss, of a bone that moves no marker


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
    outputs = "joints", "axes", "stretch"
    return Task(SolvingNetwork(), _batches, _loss, {"features": ("frames",)}, outputs, 10_000, is_parallel=True)


def _examples(sampler: PoseSampler, rng: np.random.Generator) -> dict[str, Array]:
    body = surface()
    coverage = rng.choice(list(_COVERAGE_ODDS), p=list(_COVERAGE_ODDS.values()))
    if coverage == "centres":
        vertices = body.nearest(skin_keypoints(rng))[: rng.choice([0, 99], p=[0.25, 0.75])]
        worn = MarkerSet(vertices, vertices, rng.normal(0, 0.01, (len(vertices), 3)))
    else:
        worn = covering(coverage, rng)
    is_seated = rng.random() < (0.4 if coverage in ("upper", "one arm") else 0.03)
    is_whole = coverage in ("whole", "centres")
    performer = Performer.random(worn, draw_postures(sampler, rng, _FRAMES, is_whole, is_seated), rng)
    # A layout only says roughly where its markers are worn.
    believed = body.nearest(rng.normal(body.skin[worn.vertices], rng.uniform(0.003, 0.016)))
    carried: Array = np.any(rig.CARRIES[:_BONES, body.bones[believed, 0]], axis=1)
    centres = _joint_centres(coverage, carried, rng)
    points = np.concatenate([performer.markers, _measured(performer.joints[:, centres], rng)], axis=1)
    seen = rng.random(points.shape[:2]) > 0.1 * rng.random((_FRAMES, 1)) ** 4
    if coverage != "centres":
        seen[:, : len(believed)] = performer.seen(rng) & performer.inside_volume(rng) | (rng.random((_FRAMES, 1)) < 0.3)
    seen |= seen.sum(1, keepdims=True) < 5
    features, rotation, centre = bone_features(points, seen, np.r_[body.skin[believed], body.joints[centres]])
    own, usual = (
        length(joints - joints[rig.PARENTS.clip(0)])[:_BONES] for joints in (performer.rest_joints, body.joints)
    )
    carried |= rig.CARRIES[:_BONES, centres].any(1)
    return {
        "features": features,
        "joints": (performer.joints[:, :_BONES] - centre[:, None]) @ rotation,
        "axes": (performer.rotations[:, :_BONES] @ rig.AXES[:_BONES, :, :2]).swapaxes(2, 3) @ rotation[:, None],
        "stretch": np.tile(np.log((own + 1e-6) / (usual + 1e-6)), (_FRAMES, 1)),
        "weights": np.tile(np.where(carried, 1, _UNMARKED_WEIGHT), (_FRAMES, 1)),
    }


def _joint_centres(coverage: str, carried: Array, rng: np.random.Generator) -> Array:
    """The joints that are given as points: in place of markers, or at times among them."""
    if coverage != "centres":
        limbs = np.array(LIMB_JOINTS)
        return limbs[carried[limbs] & (rng.random(len(limbs)) < rng.choice([0, 0.4, 1], p=[0.92, 0.04, 0.04]))]
    others = [bone for name, odds in _CENTRE_ODDS.items() if rng.random() < odds for bone in rig.bones(name)]
    centres = np.array(LIMB_JOINTS + others)
    return centres[surface().joints[centres, 2] < 1.1] if rng.random() < 0.1 else centres


def _measured(centres: Array, rng: np.random.Generator) -> Array:
    """Each system has its own idea of where the joints are, and some jitter."""
    bias = rng.normal(0, rng.uniform(0.002, 0.012), centres.shape[1:])
    return rng.normal(centres + bias, rng.uniform(0, 0.008))


def _batches(sampler: PoseSampler, rng: np.random.Generator) -> Iterator[dict[str, Array]]:
    while True:
        made = [_examples(sampler, rng) for _ in range(_BODIES)]
        pool = {name: np.concatenate([one[name] for one in made]) for name in made[0]}
        for _ in range(2):  # making an example costs more than learning from it
            for rows in rng.permutation(_BODIES * _FRAMES).reshape(-1, _BATCH):
                yield {name: array[rows] for name, array in pool.items()}


def _loss(network: nn.Module, batch: dict[str, Tensor]) -> Tensor:
    joints, axes, stretch = network(batch["features"])
    errors = 10 * (joints - batch["joints"]).norm(dim=-1) + 1.5 * (axes - batch["axes"]).norm(dim=-1).mean(-1)
    return (batch["weights"] * errors + (stretch - batch["stretch"]).abs()).mean()
