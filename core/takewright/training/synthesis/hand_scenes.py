"""Training examples for the hand labeller: left hands, roughly in their own frame, among intruders."""

import numpy as np

from takewright.arrays import Array, unit
from takewright.body import rig
from takewright.body.surface import surface
from takewright.labelling.perception.alignment import WRIST, align_hand, near_hand
from takewright.maths.rotations import from_rotvec
from takewright.training.synthesis.marker_sets import random_marker_set
from takewright.training.synthesis.performers import Performer
from takewright.training.synthesis.poses import PoseSampler
from takewright.training.synthesis.scenes import Scene

_FRAMES = 48


def hand_scene(sampler: PoseSampler, rng: np.random.Generator) -> Scene:
    skin = surface().skin
    whole = random_marker_set(rng, fingers=1)
    arms = whole[np.abs(skin[whole.vertices, 0]) > 0.5]
    if (skin[arms.vertices, 0] > WRIST).sum() < 3 or (skin[arms.vertices, 0] < -WRIST).sum() < 3:
        return hand_scene(sampler, rng)
    markers = Performer.random(arms, sampler.draw(rng, _FRAMES), rng).markers
    left, half = skin[arms.vertices, 0] > 0, len(skin) // 2
    hands = [
        _one_hand(markers[:, left], arms.vertices[left], markers[:, ~left], rng),
        _one_hand(markers[:, ~left] * rig.MIRROR, arms.vertices[~left] - half, markers[:, left] * rig.MIRROR, rng),
    ]
    return {name: np.concatenate([hand[name] for hand in hands]) for name in hands[0]}


def _one_hand(markers: Array, vertices: Array, other: Array, rng: np.random.Generator) -> Scene:
    frames, count, _ = markers.shape
    places = surface().skin[vertices]
    other = other - other.mean(1, keepdims=True) + markers.mean(1, keepdims=True)
    other += unit(rng.normal(size=(frames, 1, 3))) * rng.uniform(0.07, 0.2, (frames, 1, 1))
    glints = markers[:, rng.integers(count, size=3)] + rng.normal(0, 0.06, (frames, 3, 3))

    def sometimes(number: int, chance: float, most: float) -> Array:
        return rng.random((frames, number)) < rng.uniform(0, most, (frames, 1)) * (rng.random((frames, 1)) < chance)

    seen = np.c_[~sometimes(count, 0.5, 0.3), sometimes(other.shape[1], 0.15, 0.8), sometimes(3, 0.3, 0.7)]
    points = np.concatenate([markers, other, glints], axis=1)
    # The body labeller's guess at the places is noisy, and often blind to the hand's roll.
    guess, weights = np.zeros_like(points), np.zeros(seen.shape)
    guess[:, :count] = places + rng.normal(size=markers.shape) * rng.uniform(0.005, 0.025, (frames, 1, 1))
    weights[:, :count] = seen[:, :count] + 1e-3
    roll = rng.normal(size=(frames, 3)) * [0.25, 0.1, 0.1]
    roll[:, 0] += (rng.random(frames) < 0.2) * rng.uniform(-np.pi, np.pi, frames)
    aligned = align_hand(points, guess, weights) @ from_rotvec(roll).astype(np.float32)
    truth = np.r_[vertices, np.full(other.shape[1] + 3, -1)]
    return {"points": aligned, "seen": seen & near_hand(aligned), "vertices": np.tile(truth, (frames, 1))}
