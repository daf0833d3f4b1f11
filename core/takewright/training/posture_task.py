"""The posture network: from a calibration's statistics to each bone's constant turn."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from takewright.arrays import Array, unrotate
from takewright.body import rig
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import nearest_rotation
from takewright.solving.calibration.frames import Trial
from takewright.solving.calibration.pipeline import fit_joints
from takewright.solving.calibration.posture import AXIAL, BONES, FEATURES, POLAR, posture_features
from takewright.training.engine.task import Task
from takewright.training.synthesis.corpus import read_corpus
from takewright.training.synthesis.short_takes import ShortTake, draw_short_take, without_conventions

_TAKES = 3400
_BATCH = 64
_TURN = 0.1  # radians: the scale of the output
_MOST_UNTWIST = np.radians(20)
_IS_CENTRAL = rig.SIDE[:BONES] == 0


def _build_mirror_signs(axial: int, polar: int, even: int) -> Tensor:
    """(22, triples, 3). A limb's axes mirror, so only the trunk's values change sign."""
    signs = np.repeat([[-1, 1, -1], [1, -1, 1], [1, 1, 1]], [axial, polar, even], axis=0)
    return torch.tensor(np.where(_IS_CENTRAL[:, None, None], signs, 1), dtype=torch.float32)


class _PerBone(nn.Module):
    """A linear layer for each bone."""

    def __init__(self, inputs: int, outputs: int, scale: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(BONES, inputs, outputs) * scale / inputs**0.5)

    def forward(self, values: Tensor) -> Tensor:
        return (values.transpose(0, 1) @ self.weight).transpose(0, 1)


class PostureNetwork(nn.Module):
    """Bones pass messages to their parents, children and opposites. Left and right are treated exactly alike."""

    def __init__(self, width: int = 32, depth: int = 3) -> None:
        super().__init__()
        self.embed = _PerBone(3 * FEATURES, width, 0.3)
        self.read = _PerBone(width, 3, 0)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Linear(4 * width, 2 * width), nn.SiLU(), nn.Dropout(0.1), nn.Linear(2 * width, width))
            for _ in range(depth)
        )
        itself = np.eye(BONES)
        parent = itself[rig.PARENTS[:BONES].clip(0)]
        mean_child = parent.T / parent.sum(0).clip(1)[:, None]
        links = np.stack([itself, parent, mean_child, itself[rig.OPPOSITE[:BONES]]], 1)
        self.links = nn.Buffer(torch.tensor(links.reshape(-1, BONES), dtype=torch.float32), persistent=False)
        self.opposite = nn.Buffer(torch.tensor(rig.OPPOSITE[:BONES]), persistent=False)
        self.input_signs = nn.Buffer(_build_mirror_signs(AXIAL, POLAR, FEATURES - AXIAL - POLAR), persistent=False)
        self.output_signs = nn.Buffer(_build_mirror_signs(1, 0, 0)[:, 0], persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        """Turns (B, 22, 3), from features (B, 22, FEATURES, 3)."""
        mirrored = self._predict(features[:, self.opposite] * self.input_signs)
        return _TURN * (self._predict(features) + mirrored[:, self.opposite] * self.output_signs) / 2

    def _predict(self, features: Tensor) -> Tensor:
        hidden = self.embed(features.flatten(2)).float()
        for block in self.blocks:
            messages = (self.links @ hidden).unflatten(1, (BONES, 4)).flatten(2)
            hidden = hidden + block(messages)
        return self.read(hidden).float()


def posture_task() -> Task:
    inputs: dict[str, tuple[str, ...]] = {"features": ("takes",)}
    return Task(PostureNetwork(), _draw_batches, _measure_loss, inputs, ("turns",), 1200, _make_examples)


def _make_examples(motion: Path) -> dict[str, Array]:
    """Calibrates made-up takes, which takes most of the training's time."""
    corpus = without_conventions(read_corpus(motion))
    examples = []
    for index in trange(_TAKES, unit="take", mininterval=5):
        rng = np.random.default_rng([0, index])
        examples.append(_make_example(draw_short_take(corpus, rng), rng))
    return {name: np.array([one[name] for one in examples], np.float32) for name in examples[0]}


def _make_example(take: ShortTake, rng: np.random.Generator) -> dict[str, Array]:
    """What the network sees of a calibration, and the turns that would make it true."""
    first = fit_joints(take.markers, [Trial(take.points)])
    model = first.fitted.model
    rotations, _ = first.fitted.pose.world(model.joints)
    true_rotations, _ = take.pose[first.frames].world(take.rest_joints)
    errors = rotations[:, :BONES].swapaxes(2, 3) @ true_rotations
    turns = to_rotvec(nearest_rotation(errors.mean(0)))
    untwist = rng.uniform(0, _MOST_UNTWIST)  # corpora differ by this much on what an untwisted forearm is
    for pose in (first.fitted.pose, first.guess):
        pose.angles[:, rig.bones("ForeArm"), 0] -= untwist
    return {
        "features": posture_features(first.prior, first.fitted, first.guess),
        "turns": unrotate(rig.AXES[:BONES], turns),
        "weights": model.is_marked[:BONES].astype(float),
    }


def _draw_batches(examples: dict[str, Array], rng: np.random.Generator) -> Iterator[dict[str, Array]]:
    while True:
        rows = rng.integers(len(examples["features"]), size=_BATCH)
        yield {name: array[rows] for name, array in examples.items()}


def _measure_loss(network: nn.Module, batch: dict[str, Tensor]) -> Tensor:
    errors = (network(batch["features"]) - batch["turns"]).norm(dim=-1)
    return (batch["weights"] * errors).mean() / _TURN
