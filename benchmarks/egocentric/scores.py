"""Held-out motion as a head camera would report it, and the errors that egocentric papers state."""

import csv
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.demo.ego import DemoEgo, record_head_camera
from takewright.egocentric.joints import COUNT, PARENTS, bone_lengths, bone_vectors
from takewright.egocentric.prior.features import RATE
from takewright.maths.rotations import kabsch
from takewright.training.egocentric.corpus import get_head, pose_as_recorded, read_clips

ERRORS = "Global", "PA", "BA", "World", "Acceleration"
_CHUNK = 100  # frames to each fit of the global error


def held_out_takes(data: Path, seconds: float = 0, topic: str = "") -> Iterator[tuple[int, Array]]:
    """The clips that last `seconds`, and whose description starts with `topic`: a number, and (frames, 19, 3)."""
    with (data / "motion" / "clips.tsv").open(encoding="utf-8") as file:
        about = {row["clip"]: row["description"] for row in csv.DictReader(file, delimiter="\t")}
    clips = [clip for clip in read_clips(data / "motion" / "test") if about[clip.title]]  # copies have no description
    for index, clip in enumerate(clips):
        if len(clip.root) >= seconds * clip.rate and about[clip.title].startswith(topic):
            yield index, pose_as_recorded(clip)[:: round(clip.rate / RATE)]


def held_out(data: Path, noise: float, seeds: range, seconds: float = 0, topic: str = "") -> Iterator[DemoEgo]:
    for seed, (index, take) in product(seeds, held_out_takes(data, seconds, topic)):
        yield record_head_camera(take[:, :COUNT], *get_head(take), noise, np.random.default_rng([seed, index]))


def errors(found: Array, true: Array) -> Array:
    """Each of `ERRORS`, in millimetres, over the joints that the truth has."""
    known, lengths = np.isfinite(true[0, :, 0]), np.median(bone_lengths(true), axis=0)
    rebuilt = [_with_bones(joints, lengths)[:, known] for joints in (found, true)]
    found, true = found[:, known], true[:, known]
    chunks = np.array_split(np.arange(len(true)), max(round(len(true) / _CHUNK), 1))
    pairs = [(found[chunk].reshape(-1, 3), true[chunk].reshape(-1, 3)) for chunk in chunks]
    whole = _residuals(found.reshape(-1, 3), true.reshape(-1, 3), may_scale=False).reshape(true.shape)
    residuals = [
        np.concatenate([_residuals(*pair) for pair in pairs]),
        _residuals(found, true),
        _residuals(rebuilt[0], rebuilt[1]),
        whole,
        np.diff(whole, 2, axis=0),
    ]
    return 1000 * np.array([length(part).mean() for part in residuals])


def _residuals(found: Array, true: Array, may_scale: bool = True) -> Array:
    """After the best fit of each set of points (..., N, 3)."""
    found, true = (points - points.mean(-2, keepdims=True) for points in (found, true))
    found = found @ kabsch(found, true, np.ones(true.shape[:-1]))[0].swapaxes(-1, -2)
    scale = (found * true).sum((-1, -2), keepdims=True) / (found * found).sum((-1, -2), keepdims=True)
    return (scale if may_scale else 1) * found - true


def _with_bones(joints: Array, lengths: Array) -> Array:
    bones, rebuilt = unit(bone_vectors(joints)) * lengths[:, None], np.zeros(joints.shape)
    for joint in range(1, COUNT):
        rebuilt[:, joint] = rebuilt[:, PARENTS[joint]] + bones[:, joint - 1]
    return rebuilt
