"""The network that says which way is up, from a few frames of one body."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, mirrored
from takewright.body.surface import STATURE, surface
from takewright.labelling.orientation.up_axis import FEATURES, describe_parts
from takewright.maths.rotations import about_z, from_rotvec
from takewright.training.engine.task import Task
from takewright.training.synthesis.corpus import read_corpus
from takewright.training.synthesis.coverage import choose_coverage, draw_covering, draw_keypoints
from takewright.training.synthesis.performers import SyntheticActor
from takewright.training.synthesis.poses import PoseSampler, draw_postures

_TAKES = 10_000
_FRAMES = 6
_BATCH = 96
_PLACINGS = 3  # of each take in a laboratory
_COVERAGE_ODDS = {
    "whole": 0.42, "legs": 0.16, "no arms": 0.08, "upper": 0.22, "one arm": 0.06, "one leg": 0.02, "keypoints": 0.04,
}  # fmt: skip
_HELD_SHARE = 0.22  # of the takes keep to one uncommon posture
_BENT_SHARE = 0.07  # and of the others, these lean far forwards throughout
_LYING_SHARE = 0.04  # and of the rest, these lie straight
_IS_ARM = rig.CARRIES[rig.bones("ForeArm")].any(0)
_TRUNK = rig.bones("Spine", "Spine1", "Spine2", "Neck", "Head")


class UpNetwork(nn.Module):
    """Scores each axis by itself, from the mean over the frames of what it makes of each."""

    def __init__(self, width: int = 80) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES, width)
        self.frame = nn.Sequential(nn.SiLU(), nn.Dropout(0.1), nn.Linear(width, width), nn.SiLU())
        self.take = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Dropout(0.1), nn.Linear(width, 1))

    def forward(self, features: Tensor) -> Tensor:
        """Scores (takes, axes), from features (takes, axes, frames, FEATURES)."""
        return self.take(self.frame(self.embed(features)).mean(2))[..., 0].float()


def up_task() -> Task:
    inputs: dict[str, tuple[str, ...]] = {"features": ("takes", "axes", "frames")}
    return Task(UpNetwork(), _draw_batches, _measure_loss, inputs, ("scores",), 3000, _make_examples)


def _make_examples(motion: Path) -> Array:
    """Features (examples, axes, frames, FEATURES). The first axis is the one that is up."""
    corpus = read_corpus(motion)
    sampler = PoseSampler(corpus)
    examples = []
    for index in trange(_TAKES, unit="take", mininterval=5):
        rng = np.random.default_rng([0, index])
        coverage = choose_coverage(_COVERAGE_ODDS, rng)
        worn = draw_keypoints(rng) if coverage == "keypoints" else draw_covering(coverage, rng)
        actor = SyntheticActor.random(worn, _draw_take(corpus, sampler, coverage, rng), rng)
        heights = actor.joints[..., 2]
        if (heights[:, ~_IS_ARM].min(1) - heights.min(1)).min() > 0.2:  # nobody rests on a hand alone throughout
            continue
        on_template = surface().skin[worn.vertices]
        if coverage == "keypoints":  # their names give the joints themselves
            on_template = on_template + worn.offsets
        for _ in range(_PLACINGS):
            examples.append(describe_parts(*_observe(actor, on_template, rng)).astype(np.float16))
    return np.array(examples)


def _draw_take(corpus: Pose, sampler: PoseSampler, coverage: str, rng: np.random.Generator) -> Pose:
    """Frames from all over a stretch of the corpus, or of the same gestures about another posture."""
    span = min(np.exp(rng.uniform(np.log(3), np.log(60))), len(corpus)) if rng.random() < 0.85 else 1
    frames = rng.integers(len(corpus) - int(span) + 1) + np.linspace(0, span - 1, _FRAMES).astype(int)
    pose = mirrored(corpus[frames]) if rng.random() < 0.5 else corpus[frames]
    pose.root[:] = (pose.root - pose.root[0]).clip(-3, 3) * (rng.random() < 0.75)  # or else it is on a treadmill
    # A corpus's usual angles of the trunk are its skeleton's convention, and say nothing of people.
    pose.angles[:, _TRUNK] -= rng.random() * np.median(corpus.angles[::500, _TRUNK], axis=0)
    if rng.random() < _HELD_SHARE:
        is_seated = rng.random() < (0.5 if coverage in ("upper", "one arm") else 0.15)
        postures = draw_postures(sampler, rng, 3, coverage == "whole", is_seated)
        held = postures[np.full(_FRAMES, postures.root_rotation[:, 2, 2].argmin())]  # the least upright
        pose = Pose(0 * pose.root, held.root_rotation, held.angles + rng.random() * (pose.angles - pose.angles[0]))
    elif rng.random() < _BENT_SHARE * (1 + (coverage == "upper")):
        _bend(pose, rng)
    elif rng.random() < _LYING_SHARE * (1 + (coverage != "whole")):
        _lay_down(pose, rng)
    pose.angles[:] = np.clip(pose.angles + rng.normal(0, 0.07, pose.angles.shape[1:]), rig.LOWER, rig.UPPER)
    return pose


def _bend(pose: Pose, rng: np.random.Generator) -> None:
    """Leans forwards at the hips and back, in place, as over handlebars or a workbench. The arms mostly still hang."""
    before, _ = pose.world(surface().joints)
    lean = rng.uniform(0.5, 1.6)
    at_hips = lean * rng.uniform(0.5, 1)
    pose.root_rotation[:] = pose.root_rotation @ from_rotvec(np.array([at_hips, 0, 0]))
    pose.angles[:, rig.bones("UpLeg"), 1] += at_hips
    pose.angles[:, _TRUNK[:3], 1] += (lean - at_hips) / 3
    pose.angles[:, _TRUNK[3:], 1] -= lean * rng.uniform(0, 0.4)
    if rng.random() < 0.7:
        after, _ = pose.world(surface().joints)
        for arm in rig.bones("Arm"):
            pose.angles[:, arm] = angles_of(arm, after[:, rig.PARENTS[arm]].swapaxes(1, 2) @ before[:, arm])
    if rng.random() < 0.4:  # or they reach ahead, or push back
        pose.angles[:, rig.bones("Arm"), 1:] += rng.normal(0, 0.7, 2)


def _lay_down(pose: Pose, rng: np.random.Generator) -> None:
    """On the back, front or side, in place, with the legs at rest and the feet drooping."""
    roll = rng.choice([0, np.pi, np.pi / 2, -np.pi / 2], p=[0.55, 0.25, 0.1, 0.1])
    supine = from_rotvec(np.array([-np.pi / 2, 0, 0]) + rng.normal(0, 0.05, 3))
    pose.root_rotation[:] = supine @ about_z(np.array(roll))
    pose.root[:] = 0
    resting = rig.bones("UpLeg", "Leg", "Spine", "Spine1", "Spine2")
    pose.angles[:, resting] = rng.uniform(0, 0.6) * pose.angles[:, resting].mean(0)
    pose.angles[:, rig.bones("Foot"), 1] = rng.uniform(-1.1, -0.3)


def _observe(actor: SyntheticActor, on_template: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The points in some laboratory's axes, and the template positions that the body network might give them."""
    size = (actor.rest_joints[rig.INDEX["Head"], 2] - actor.rest_joints[:, 2].min()) / (0.9 * STATURE)
    lowest = actor.joints[..., 2].min(1)
    is_airborne = rng.random(_FRAMES) < rng.choice([0, 0.3], p=[0.8, 0.2])
    lift = rng.normal(0.03, 0.012) + is_airborne * rng.exponential(0.15, _FRAMES) - lowest
    points = actor.markers + lift[:, None, None] * [0, 0, 1]
    points += rng.normal(0, 0.012 * rng.random(), (_FRAMES, 1, 3))  # alike along each axis, or it would give up away

    # In most laboratories people face along an axis, over a floor at zero, and not far from the origin.
    leftwards = actor.rotations[:, 0, :, 0].mean(0)
    squarely = rng.integers(4) * np.pi / 2 - np.arctan2(leftwards[1], leftwards[0]) + rng.normal(0, 0.08)
    heading = squarely if rng.random() < 0.55 else rng.uniform(0, 2 * np.pi)
    is_lying = np.ptp(actor.joints[..., 2], axis=1).max() < 0.6 * size
    on_bench = 0.4 if is_lying else 0.06
    floor = rng.choice([0, rng.uniform(0.2, 0.9), rng.uniform(-1.6, 1.5)], p=[0.83 - on_bench, on_bench, 0.17])
    where = np.r_[rng.normal(0, rng.choice([0.4, 1.2]), 2), floor]
    points = (points - points.mean((0, 1)) * [1, 1, 0]) @ about_z(np.array(heading)).T + where
    if rng.random() < 0.15:  # the origin is at a corner of the force platform
        points[..., :2] += rng.exponential(0.1, 2) - points[..., :2].min((0, 1))

    errors = rng.normal(0, rng.uniform(0.005, 0.025), on_template.shape) + rng.normal(0, 0.008, points.shape)
    guessed = on_template + errors
    is_mistaken = rng.random(guessed.shape[:2]) < rng.uniform(0, 0.04)
    guessed[is_mistaken] = rng.choice(surface().skin, is_mistaken.sum())
    points[:, 1:][rng.random(points[:, 1:].shape[:2]) < rng.uniform(0, 0.2)] = np.nan
    return points / (size * rng.normal(1, 0.06)), guessed


def _draw_batches(examples: Array, rng: np.random.Generator) -> Iterator[dict[str, Array]]:
    while True:
        yield {"features": examples[rng.integers(len(examples), size=_BATCH)]}


def _measure_loss(network: nn.Module, batch: dict[str, Tensor]) -> Tensor:
    """A little of each answer is spread over the other axes, since real takes are odder than these."""
    scores = network(batch["features"])
    return nn.functional.cross_entropy(scores, torch.zeros_like(scores[:, 0], dtype=torch.long), label_smoothing=5e-4)
