"""How the egocentric prior learns: noisy windows in, and the true motion, contacts, vertical and scale out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor, nn
from torch.nn import functional

from takewright.arrays import Array, length
from takewright.egocentric.joints import ANKLES, COUNT, FEET, PARENTS, torso_frame
from takewright.egocentric.prior.features import RATE, SWING, EgoObservations, describe, follow_heading
from takewright.egocentric.simulation.devices import (
    Sampler,
    draw_levels,
    place_cameras,
    simulate_estimators,
    simulate_headsets,
    with_hand_rotations,
)
from takewright.egocentric.simulation.pose_errors import misread, with_other_hips
from takewright.maths.rotations import from_rotvec
from takewright.training.egocentric.corpus import HANDS, CorpusClip, draw_take, get_head, read_clips
from takewright.training.egocentric.energy import export_energies
from takewright.training.egocentric.network import EgoPrior
from takewright.training.engine.task import Task

_BATCH_FRAMES = 6144
_LENGTHS = 48, 96, 144, 144, 192, 192, 192  # frames, of a batch's windows
_BATCHES_PER_POOL = 500
# The least and the most standard deviation of the log of the scale, and of the vertical in radians:
# where they are known, once they are estimated, and while they are searched for.
_SIGMAS = np.array([[[0.01, 0.005], [0.01, 0.005]], [[0.03, 0.015], [0.12, 0.06]], [[0.15, 0.03], [1.0, 0.35]]])
_ESTIMATOR_STAGES, _HEADSET_STAGES = (0.08, 0.47, 0.45), (0.88, 0.04, 0.08)  # how often each of the three is drawn
_HEADSET_SHARE, _MISREAD_SHARE = 0.4, 0.3  # of all windows, and of those from estimators that are not clean
_STILL = 0.25  # metres a second, below which a foot's joint counts as planted


class TakePool:
    """One random take of every clip, to draw windows from: rare and lively ones more often."""

    def __init__(self, clips: list[CorpusClip], rng: np.random.Generator) -> None:
        takes = [draw_take(clip, rng) for clip in clips]
        counts = np.array([len(take) for take in takes])
        self._frames = np.concatenate(takes)
        self._stops = np.cumsum(counts)
        self._starts = self._stops - counts
        self._centres = np.arange(4, len(self._frames) - 4, 16)
        self._takes = np.searchsorted(self._stops, self._centres, "right")
        # Moments are clustered by pose, tilt and pace, and those of small clusters are drawn more often.
        now, later = (self._frames[self._centres + ahead, :COUNT] for ahead in (0, 3))
        torso = torso_frame(now)
        pace = length(later - now).clip(max=0.4)
        looks = np.c_[((now - now[:, :1]) @ torso).reshape(len(now), -1), torso[:, 2], 2 * pace]
        _, cluster = kmeans2(looks, min(100, len(looks) // 8 + 1), iter=4, minit="points", seed=0)
        coarse = np.array([clip.rate < 20 for clip in clips])[self._takes]
        self._odds = np.bincount(cluster)[cluster] ** -0.5 * np.where(coarse, 0.5, 1)

    def draw(self, rng: np.random.Generator, count: int, frames: int) -> Array:
        """(count, frames, 23, 3). Takes shorter than that are drawn seldom, and then stand still at their end."""
        starts, stops = self._starts[self._takes], self._stops[self._takes]
        odds = np.cumsum(self._odds * np.where(stops - starts >= frames, 1, 1e-9))
        picks = np.searchsorted(odds, rng.uniform(0, odds[-1], count))
        first = self._centres[picks] - rng.integers(frames, size=count)
        first = np.maximum(np.minimum(first, stops[picks] - frames), starts[picks])
        return self._frames[np.minimum(first[:, None] + np.arange(frames), stops[picks, None] - 1)]


def ego_task() -> Task:
    inputs = {"features": ("windows", "frames")}
    outputs = ("latent", "poses", "hints", "scale")
    return Task(
        EgoPrior(),
        _make_batches,
        _compute_loss,
        {**inputs},
        outputs,
        23_500,
        read_clips,
        export_energies,
        is_compact=True,
    )


def _make_batches(clips: list[CorpusClip], rng: np.random.Generator) -> Iterator[dict[str, Array]]:
    while True:
        pool = TakePool(clips, rng)
        for frames in rng.choice(_LENGTHS, _BATCHES_PER_POOL):
            yield make_batch(pool.draw(rng, _BATCH_FRAMES // frames, frames), rng)


def make_batch(takes: Array, rng: np.random.Generator) -> dict[str, Array]:
    """A batch from `takes` (windows, frames, 23, 3): some seen by pose estimators, and the rest by headsets."""
    worn, filmed = np.split(takes, [round(_HEADSET_SHARE * len(takes))])
    by_headset = simulate_headsets(worn[:, :, :COUNT], *get_head(worn), rng)
    hands = worn[:, :, HANDS:].reshape(*worn.shape[:2], 2, 2, 3)
    by_headset = with_hand_rotations(by_headset, hands, rng)
    headsets = _label(worn, by_headset, _HEADSET_STAGES, rng)
    headsets |= {"weight": np.full(len(worn), 0.8), "swing": np.zeros(len(worn))}
    estimators = _make_estimator_batch(filmed, rng)
    return {name: np.concatenate([headsets[name], estimators[name]]) for name in headsets}


def _make_estimator_batch(takes: Array, rng: np.random.Generator) -> dict[str, Array]:
    takes = takes.copy()
    joints = takes[:, :, :COUNT].copy()
    levels = draw_levels(len(takes), rng)
    swing = np.ones(len(takes))
    weight = 0.13 / (levels + 0.05)
    some = np.flatnonzero((rng.random(len(takes)) < _MISREAD_SHARE) & (levels > 0.04))
    if len(some):
        draw = Sampler(rng, len(some), joints.shape[1])
        takes[some, :, :COUNT] = with_other_hips(joints[some], draw)
        joints[some], swing[some] = misread(takes[some, :, :COUNT], draw)
        levels[some] *= rng.uniform(0.15, 0.7, len(some))  # errors that depend on the pose take the others' place
        weight[some] *= 0.8
    observations = simulate_estimators(joints, *place_cameras(*get_head(takes), rng), levels, rng)
    return _label(takes, observations, _ESTIMATOR_STAGES, rng) | {"weight": weight, "swing": np.log(swing)}


def _label(
    takes: Array, true: EgoObservations, stages: tuple[float, ...], rng: np.random.Generator
) -> dict[str, Array]:
    """The features, after a wrong scale and vertical are laid over the track, and what the network should answer."""
    count = len(takes)
    joints = takes[:, :, :COUNT]
    stage = rng.choice(len(stages), count, p=stages)
    sigmas = np.exp(rng.uniform(*np.log(_SIGMAS[stage]).swapaxes(0, 1)))
    faults = (rng.normal(size=(count, 3)) * sigmas[:, [0, 1, 1]]).astype(np.float32)
    stretch = np.exp(faults[:, :1, None])
    tilt = from_rotvec(np.pad(faults[:, 1:], [(0, 0), (0, 1)]))
    positions = true.positions @ tilt.swapaxes(1, 2) * stretch
    observations = replace(true, rotations=tilt[:, None] @ true.rotations, positions=positions)
    headings, origins = follow_heading(observations)
    true_origins = origins / stretch @ tilt
    to_headings = tilt.swapaxes(1, 2)[:, None] @ headings
    knows_floor = (stage < 2) & ~true.has(ANKLES) & (rng.random(count) < 0.45)
    heights = true_origins[..., 2] + np.where(knows_floor, rng.normal(0, 0.012, count), np.nan)[:, None]
    speeds = length(np.gradient(joints[:, :, FEET], axis=1)) * RATE
    return {
        "features": describe(observations, headings, origins, sigmas, heights),
        "joints": (joints - true_origins[:, :, None]) @ to_headings,
        "heading": headings[..., :2, 0],
        "planted": 1 / (1 + (speeds / _STILL) ** 4),
        "up": to_headings[:, :, 2],
        "height": true_origins[..., 2],
        "scale": faults[:, 0],
        "sigmas": sigmas,
    }


def _norm(vectors: Tensor, dim: int = 2) -> Tensor:
    return (vectors.square().sum(dim) + 1e-8).sqrt()


def _compute_loss(network: nn.Module, batch: dict[str, Tensor]) -> Tensor:
    prior = cast(EgoPrior, network)
    mean, hints, scale = prior.encoder(batch["features"])
    blur = prior.encoder.log_blur
    divergence = (0.5 * (mean.square().mean((0, 1)) + (2 * blur).exp()) - blur).mean()
    with torch.autocast(mean.device.type, enabled=False):  # half precision would round the joints by millimetres
        poses = prior.decoder(mean + blur.exp() * torch.randn_like(mean))
        miss, fit = _compute_pose_loss(poses.transpose(2, 3).contiguous(), batch)
    log_miss, planted, up, height = hints.split([COUNT, 4, 3, 1], -1)
    scale_sigma, tilt_sigma = batch["sigmas"].unbind(-1)
    scale_miss = scale[:, 0] - batch["scale"] / scale_sigma
    swing_spread = functional.softplus(scale[:, 3] + 1.5) - 1.5  # many estimators have no such error at all
    up = 0.5 * tilt_sigma[:, None, None].sqrt() * up + up.new_tensor([0, 0, 1])
    swing_miss = scale[:, 2] - batch["swing"] / SWING
    terms = (  # a weight and a loss each
        (0.004, divergence),
        (0.03, log_miss + (miss.detach() + 0.002) / 0.05 * (-log_miss).exp()),
        (0.25, functional.binary_cross_entropy_with_logits(planted, batch["planted"])),
        (0.06, _norm(up - batch["up"]).mean(1) / (tilt_sigma + 0.03)),
        (0.6, (1.4 + 0.3 * height[..., 0] - batch["height"]).abs()),
        (0.03, _compute_gaussian_loss(swing_miss, swing_spread)),
        (0.45, _norm(scale_miss[:, None], 1) * scale_sigma / (0.5 * scale_sigma + 0.12)),
        (0.04, _compute_gaussian_loss(scale_miss.detach(), scale[:, 1])),
    )
    return sum((weight * term.mean() for weight, term in terms), fit)


def _compute_gaussian_loss(miss: Tensor, log_sigma: Tensor) -> Tensor:
    return 0.5 * miss.square() * (-2 * log_sigma).exp() + log_sigma


def _compute_pose_loss(poses: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Each joint's distance from the truth, and the loss. Poses are (B, frames, 3, 15), which is quicker here."""
    truth = batch["joints"].transpose(2, 3).contiguous()
    to_bones = (torch.eye(COUNT) - torch.eye(COUNT)[PARENTS]).T[:, 1:].to(poses.device)
    bones, true_bones = poses @ to_bones, truth @ to_bones
    bearings = bones / (_norm(bones)[:, :, None] + 0.02) - true_bones / (_norm(true_bones)[:, :, None] + 0.02)
    miss = _norm(poses - truth)
    x, y, z = (poses - truth).unbind(2)
    cos, sin = batch["heading"][..., None].unbind(2)
    slips = torch.stack([cos * x - sin * y, sin * x + cos * y, z], 2).diff(dim=1)
    slip = _norm(slips)
    skating = slip[..., FEET] * batch["planted"][:, 1:]
    terms = ((8, miss), (1.5, _norm(bearings)), (12, slip), (12, _norm(slips.diff(dim=1))), (10, skating))
    return miss, (batch["weight"] * sum(weight * term.mean((1, 2)) for weight, term in terms)).mean()
