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
from takewright.training.synthesis.coverage import LIMB_JOINTS, choose_coverage, draw_covering, draw_skin_keypoints
from takewright.training.synthesis.marker_sets import MarkerSet
from takewright.training.synthesis.performers import SyntheticActor
from takewright.training.synthesis.poses import PoseSampler, draw_postures
from takewright.training.synthesis.scenes import join_examples

_BONES = rig.BODY_BONES
_BATCH = 512  # frames
_FRAMES = 64  # of each body
_BODIES = 256  # whose frames are shuffled together
_COVERAGE_ODDS = {
    "whole": 0.58, "legs": 0.09, "no arms": 0.07, "upper": 0.08, "one arm": 0.05, "one leg": 0.02, "centres": 0.11,
}  # fmt: skip
_CENTRE_ODDS = {
    "Hips": 0.6, "Spine": 0.25, "Spine1": 0.25, "Spine2": 0.25, "Neck": 0.6, "Head": 0.45, "Shoulder": 0.15,
    "ToeBase": 0.35,
}  # fmt: skip
_UNMARKED_WEIGHT = 0.1  # in the loss, of a bone that moves no marker


def _run_gated_block(block: nn.Module, hidden: Tensor) -> Tensor:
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
            hidden = hidden + _run_gated_block(block, hidden)
        out = self.read(torch.cat([hidden, features], -1)).float()
        out = out.unflatten(-1, (_BONES, 10))
        marker_centres = features[:, : 3 * _BONES].unflatten(-1, (3, _BONES)).transpose(1, 2) / 4
        joints = marker_centres + 0.05 * out[..., :3]
        axes = 0.3 * out[..., 3:9].unflatten(-1, (2, 3))
        return joints, axes, 0.05 * out[..., 9]


def solver_task() -> Task:
    outputs = "joints", "axes", "stretch"
    return Task(
        SolvingNetwork(), _draw_batches, _measure_loss, {"features": ("frames",)}, outputs, 10_000, is_parallel=True
    )


def _draw_examples(sampler: PoseSampler, rng: np.random.Generator) -> dict[str, Array]:
    """The features and the true answers for some frames of one made-up actor."""
    body = surface()
    coverage = choose_coverage(_COVERAGE_ODDS, rng)
    if coverage == "centres":
        vertices = body.nearest(draw_skin_keypoints(rng))
        if rng.random() < 0.25:
            vertices = vertices[:0]
        worn = MarkerSet(vertices, vertices, rng.normal(0, 0.01, (len(vertices), 3)))
    else:
        worn = draw_covering(coverage, rng)
    is_seated = rng.random() < (0.4 if coverage in ("upper", "one arm") else 0.03)
    is_whole = coverage in ("whole", "centres")
    actor = SyntheticActor.random(worn, draw_postures(sampler, rng, _FRAMES, is_whole, is_seated), rng)

    # A layout only says roughly where its markers are worn.
    believed = body.nearest(rng.normal(body.skin[worn.vertices], rng.uniform(0.003, 0.016)))
    is_marked: Array = np.any(rig.CARRIES[:_BONES, body.bones[believed, 0]], axis=1)
    centres = _choose_joint_centres(coverage, is_marked, rng)
    is_marked |= rig.CARRIES[:_BONES, centres].any(1)
    points = np.concatenate([actor.markers, _add_errors(actor.joints[:, centres], rng)], axis=1)

    seen = rng.random(points.shape[:2]) > 0.1 * rng.random((_FRAMES, 1)) ** 4
    if coverage != "centres":
        in_view = actor.draw_seen(rng) & actor.draw_inside_volume(rng)
        is_flawless = rng.random((_FRAMES, 1)) < 0.3
        seen[:, : len(believed)] = in_view | is_flawless
    seen |= seen.sum(1, keepdims=True) < 5

    features, rotation, centre = bone_features(points, seen, np.r_[body.skin[believed], body.joints[centres]])
    axes = (actor.rotations[:, :_BONES] @ rig.AXES[:_BONES, :, :2]).swapaxes(2, 3)
    stretch = np.log(_measure_bones(actor.rest_joints) / _measure_bones(body.joints))
    return {
        "features": features,
        "joints": (actor.joints[:, :_BONES] - centre[:, None]) @ rotation,
        "axes": axes @ rotation[:, None],
        "stretch": np.tile(stretch, (_FRAMES, 1)),
        "weights": np.tile(np.where(is_marked, 1, _UNMARKED_WEIGHT), (_FRAMES, 1)),
    }


def _measure_bones(joints: Array) -> Array:
    """Each joint's distance from its parent, which is never quite zero."""
    return length(joints - joints[rig.PARENTS.clip(0)])[:_BONES] + 1e-6


def _choose_joint_centres(coverage: str, is_marked: Array, rng: np.random.Generator) -> Array:
    """The joints that are given as points: in place of markers, or at times among them."""
    if coverage != "centres":
        limbs = np.array(LIMB_JOINTS)
        is_given = rng.random(len(limbs)) < rng.choice([0, 0.4, 1], p=[0.92, 0.04, 0.04])
        return limbs[is_marked[limbs] & is_given]
    others = [name for name, odds in _CENTRE_ODDS.items() if rng.random() < odds]
    centres = np.array(LIMB_JOINTS + rig.bones(*others))
    if rng.random() < 0.1:  # the lower body alone
        return centres[surface().joints[centres, 2] < 1.1]
    return centres


def _add_errors(centres: Array, rng: np.random.Generator) -> Array:
    """Each system has its own idea of where the joints are, and some jitter."""
    bias = rng.normal(0, rng.uniform(0.002, 0.012), centres.shape[1:])
    return rng.normal(centres + bias, rng.uniform(0, 0.008))


def _draw_batches(sampler: PoseSampler, rng: np.random.Generator) -> Iterator[dict[str, Array]]:
    while True:
        pool = join_examples([_draw_examples(sampler, rng) for _ in range(_BODIES)])
        for _ in range(2):  # making an example costs more than learning from it
            for rows in rng.permutation(_BODIES * _FRAMES).reshape(-1, _BATCH):
                yield {name: array[rows] for name, array in pool.items()}


def _measure_loss(network: nn.Module, batch: dict[str, Tensor]) -> Tensor:
    joints, axes, stretch = network(batch["features"])
    joint_errors = (joints - batch["joints"]).norm(dim=-1)
    axis_errors = (axes - batch["axes"]).norm(dim=-1).mean(-1)
    stretch_errors = (stretch - batch["stretch"]).abs()
    return (batch["weights"] * (10 * joint_errors + 1.5 * axis_errors) + stretch_errors).mean()
