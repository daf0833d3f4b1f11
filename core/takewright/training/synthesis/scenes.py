"""Training examples for the labellers: frames of points, with the vertex under each or -1 for a ghost."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, unit
from takewright.body import rig
from takewright.body.surface import surface
from takewright.labelling.perception.alignment import WRIST, align, align_hand, near_hand
from takewright.maths.rotations import from_rotvec
from takewright.training.synthesis import clutter
from takewright.training.synthesis.coverage import choose_coverage, draw_covering, draw_keypoints
from takewright.training.synthesis.marker_sets import draw_marker_set
from takewright.training.synthesis.performers import SyntheticActor
from takewright.training.synthesis.poses import PoseSampler, draw_postures

Scene = dict[str, Array]  # each (frames, points, ...); holds "seen"

_FRAMES = 32  # of each body
_HAND_FRAMES = 48
_POOLED_FRAMES = 6144  # that are sorted by their number of points, at least
_COVERAGE_ODDS = {
    "whole": 0.6, "legs": 0.15, "no arms": 0.1, "upper": 0.075, "one arm": 0.035, "one leg": 0.015,
    "keypoints": 0.015, "nobody": 0.01,
}  # fmt: skip


def body_scene(sampler: PoseSampler, rng: np.random.Generator) -> Scene:
    """One body or part of one, at times with a second beside it, among the things that laboratories also mark."""
    coverage = choose_coverage(_COVERAGE_ODDS, rng)
    if coverage == "nobody":
        points, seen = clutter.draw_props_alone(_FRAMES, rng)
        return _align_scene(points, seen, np.full(seen.shape[1], -1), 0 * points)
    worn = draw_keypoints(rng) if coverage == "keypoints" else draw_covering(coverage, rng)
    is_seated = rng.random() < (0.4 if coverage in ("upper", "one arm") else 0.03)
    first = SyntheticActor.random(worn, draw_postures(sampler, rng, _FRAMES, coverage == "whole", is_seated), rng)
    cast = [first]
    if len(worn.vertices) < 58 and rng.random() < 0.11:
        second = SyntheticActor.random(worn, sampler.draw(rng, _FRAMES), rng)
        cast.append(_move_beside(first, second, rng))
    markers = np.concatenate([actor.markers for actor in cast], axis=1)

    things = [clutter.draw_ghosts(markers, rng)]
    for draw, chance in (
        (clutter.draw_floor_markers, 1),
        (clutter.draw_chair, 1 if is_seated else 0),
        (clutter.draw_computed_points, 0 if coverage == "keypoints" else 0.07),
        (clutter.draw_held_prop, 0.08),
    ):
        if rng.random() < chance:
            things.append(draw(first, rng))
    others = np.concatenate([points for points, _ in things], axis=1)
    others_seen = np.concatenate([there for _, there in things], axis=1)

    seen = np.concatenate([actor.draw_seen(rng) & actor.draw_inside_volume(rng) for actor in cast], axis=1)
    seen &= seen.sum(1, keepdims=True) >= 4
    vertices = [actor.vertices for actor in cast]
    to_chest = [actor.joints[:, rig.bones("Spine1")] - actor.markers for actor in cast]
    return _align_scene(
        np.concatenate([markers, others], axis=1),
        np.c_[seen, others_seen],
        np.concatenate([*vertices, np.full(others.shape[1], -1)]),
        np.concatenate([*to_chest, 0 * others], axis=1),
    )


def _align_scene(points: Array, seen: Array, vertices: Array, to_chest: Array) -> Scene:
    points, heading = align(points, seen)
    return {
        "points": points,
        "seen": seen,
        "vertices": np.tile(vertices, (len(points), 1)),
        "to_centre": (to_chest @ heading).astype(np.float32),
    }


def _move_beside(first: SyntheticActor, second: SyntheticActor, rng: np.random.Generator) -> SyntheticActor:
    """The second, near the first and on the same floor."""
    direction = unit(rng.normal(size=(_FRAMES, 1, 3)) * [1, 1, 0])
    shift = direction * (0.3 + rng.exponential(0.45, (_FRAMES, 1, 1)))
    shift[:, 0, 2] = first.joints[..., 2].min(1) - second.joints[..., 2].min(1)
    return replace(second, markers=second.markers + shift, joints=second.joints + shift)


def hand_scene(sampler: PoseSampler, rng: np.random.Generator) -> Scene:
    """Left hands, roughly in their own frame, among intruders. Half are right hands in a mirror."""
    skin = surface().skin
    whole = draw_marker_set(rng, fingers=1)
    arms = whole[np.abs(skin[whole.vertices, 0]) > 0.5]
    leftwards = skin[arms.vertices, 0]
    if (leftwards > WRIST).sum() < 3 or (leftwards < -WRIST).sum() < 3:
        return hand_scene(sampler, rng)
    markers = SyntheticActor.random(arms, sampler.draw(rng, _HAND_FRAMES), rng).markers
    is_left = leftwards > 0
    left, right = markers[:, is_left], markers[:, ~is_left]
    mirrored_vertices = arms.vertices[~is_left] - len(skin) // 2
    left_scene = _draw_hand(left, arms.vertices[is_left], right, rng)
    right_scene = _draw_hand(right * rig.MIRROR, mirrored_vertices, left * rig.MIRROR, rng)
    return join_examples([left_scene, right_scene])


def _draw_hand(markers: Array, vertices: Array, other: Array, rng: np.random.Generator) -> Scene:
    """From one hand's `markers` (frames, M, 3) over these `vertices`, at times with the `other` hand's beside them."""
    frames, count, _ = markers.shape
    other = other - other.mean(1, keepdims=True) + markers.mean(1, keepdims=True)
    other += unit(rng.normal(size=(frames, 1, 3))) * rng.uniform(0.07, 0.2, (frames, 1, 1))
    glints = markers[:, rng.integers(count, size=3)] + rng.normal(0, 0.06, (frames, 3, 3))
    points = np.concatenate([markers, other, glints], axis=1)
    seen = np.c_[
        ~clutter.draw_some(markers.shape[:2], 0.5, 0.3, rng),
        clutter.draw_some(other.shape[:2], 0.15, 0.8, rng),
        clutter.draw_some(glints.shape[:2], 0.3, 0.7, rng),
    ]

    # The body labeller's guess at the template positions is noisy, and often blind to the hand's roll.
    errors = rng.normal(size=markers.shape) * rng.uniform(0.005, 0.025, (frames, 1, 1))
    guess = np.zeros_like(points)
    guess[:, :count] = surface().skin[vertices] + errors
    weights = np.zeros(seen.shape)
    weights[:, :count] = seen[:, :count] + 1e-3
    turn = rng.normal(size=(frames, 3)) * [0.25, 0.1, 0.1]
    is_rolled = rng.random(frames) < 0.2
    turn[:, 0] += np.where(is_rolled, rng.uniform(-np.pi, np.pi, frames), 0)
    aligned = align_hand(points, guess, weights) @ from_rotvec(turn).astype(np.float32)
    truth = np.r_[vertices, np.full(points.shape[1] - count, -1)]
    return {"points": aligned, "seen": seen & near_hand(aligned), "vertices": np.tile(truth, (frames, 1))}


def join_examples(parts: list[dict[str, Array]]) -> dict[str, Array]:
    """Their arrays end to end, name by name."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def batches(
    scene: Callable[[PoseSampler, np.random.Generator], Scene],
    size: int,
    sampler: PoseSampler,
    rng: np.random.Generator,
) -> Iterator[Scene]:
    """Endless batches of frames that hold about as many points as each other, so that little is padding."""
    pooled = size * max(_POOLED_FRAMES // size, 8)
    while True:
        frames: list[Scene] = []
        while len(frames) < pooled:
            made = scene(sampler, rng)
            for index, seen in enumerate(made["seen"]):
                if seen.sum() >= 3:
                    frames.append({name: array[index, seen] for name, array in made.items()})
        order = np.argsort([len(frame["seen"]) for frame in frames[:pooled]])
        for group in rng.permutation(order.reshape(-1, size)):
            yield _pad_frames([frames[index] for index in group])


def _pad_frames(frames: list[Scene]) -> Scene:
    """One batch of them. There are few distinct widths, because the CPU backend builds kernels for each."""
    width = max(8, *(len(frame["seen"]) for frame in frames))
    width += -width % (8 if width > 24 else 4)
    batch = {name: np.zeros((len(frames), width, *array.shape[1:]), array.dtype) for name, array in frames[0].items()}
    for row, frame in enumerate(frames):
        for name, array in frame.items():
            batch[name][row, : len(array)] = array
    return batch
