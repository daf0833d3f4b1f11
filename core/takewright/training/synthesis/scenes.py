"""Training examples for the labellers: frames of points, with the vertex under each or -1 for a ghost."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, unit
from takewright.labelling.perception.alignment import align
from takewright.training.synthesis import clutter
from takewright.training.synthesis.coverage import covering, keypoints
from takewright.training.synthesis.performers import Performer
from takewright.training.synthesis.poses import PoseSampler
from takewright.training.synthesis.postures import draw_postures

Scene = dict[str, Array]  # each (frames, points, ...); holds "seen"

_FRAMES = 32  # of each body
_POOLED_FRAMES = 6144  # that are sorted by their number of points, at least
_COVERAGE_ODDS = {
    "whole": 0.6, "legs": 0.15, "no arms": 0.1, "upper": 0.075, "one arm": 0.035, "one leg": 0.015,
    "keypoints": 0.015, "nobody": 0.01,
}  # fmt: skip


def body_scene(sampler: PoseSampler, rng: np.random.Generator) -> Scene:
    """One body or part of one, at times with a second beside it, among the things that laboratories also mark."""
    coverage = rng.choice(list(_COVERAGE_ODDS), p=list(_COVERAGE_ODDS.values()))
    if coverage == "nobody":
        points, seen = clutter.props_alone(_FRAMES, rng)
        return _scene(points, seen, np.full(seen.shape[1], -1), 0 * points)
    worn = keypoints(rng) if coverage == "keypoints" else covering(coverage, rng)
    is_seated = rng.random() < (0.4 if coverage in ("upper", "one arm") else 0.03)
    first = Performer.random(worn, draw_postures(sampler, rng, _FRAMES, coverage == "whole", is_seated), rng)
    cast = [first]
    if len(worn.vertices) < 58 and rng.random() < 0.11:
        cast.append(_beside(first, Performer.random(worn, sampler.draw(rng, _FRAMES), rng), rng))
    markers = np.concatenate([one.markers for one in cast], axis=1)
    odds = {
        clutter.floor_markers: 1.0,
        clutter.chair: float(is_seated),
        clutter.computed_points: 0.07 * (coverage != "keypoints"),
        clutter.held_prop: 0.08,
    }
    kinds = [clutter.ghosts(markers, rng), *(kind(first, rng) for kind in odds if rng.random() < odds[kind])]
    others, others_seen = (np.concatenate(part, axis=1) for part in zip(*kinds, strict=True))
    seen = np.concatenate([one.seen(rng) & one.inside_volume(rng) for one in cast], axis=1)
    seen &= seen.sum(1, keepdims=True) >= 4
    return _scene(
        np.concatenate([markers, others], axis=1),
        np.c_[seen, others_seen],
        np.concatenate([*(one.vertices for one in cast), np.full(others.shape[1], -1)]),
        np.concatenate([*(one.joints[:, 2:3] - one.markers for one in cast), 0 * others], axis=1),
    )


def _scene(points: Array, seen: Array, vertices: Array, to_chest: Array) -> Scene:
    points, heading = align(points, seen)
    return {
        "points": points,
        "seen": seen,
        "vertices": np.tile(vertices, (len(points), 1)),
        "to_centre": (to_chest @ heading).astype(np.float32),
    }


def _beside(first: Performer, second: Performer, rng: np.random.Generator) -> Performer:
    shift = unit(rng.normal(size=(_FRAMES, 1, 3)) * [1, 1, 0]) * (0.3 + rng.exponential(0.45, (_FRAMES, 1, 1)))
    shift[:, 0, 2] = first.joints[..., 2].min(1) - second.joints[..., 2].min(1)
    return replace(second, markers=second.markers + shift, joints=second.joints + shift)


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
            kept = [(index, seen) for index, seen in enumerate(made["seen"]) if seen.sum() >= 3]
            frames += [{name: array[index, seen] for name, array in made.items()} for index, seen in kept]
        order = np.argsort([len(frame["seen"]) for frame in frames[:pooled]])
        for group in rng.permutation(order.reshape(-1, size)):
            # Few distinct widths, because the CPU backend builds kernels for each.
            width = max(8, *(len(frames[index]["seen"]) for index in group))
            width += -width % (8 if width > 24 else 4)
            batch = {name: np.zeros((size, width, *array.shape[1:]), array.dtype) for name, array in frames[0].items()}
            for row, index in enumerate(group):
                for name, array in frames[index].items():
                    batch[name][row, : len(array)] = array
            yield batch
