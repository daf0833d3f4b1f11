"""Training examples for the labellers: frames of points, with the vertex under each or -1 for a ghost."""

from collections.abc import Callable, Iterator

import numpy as np

from takewright.arrays import Array, unit
from takewright.labelling.perception.alignment import align
from takewright.training.synthesis.marker_sets import random_marker_set
from takewright.training.synthesis.performers import Performer
from takewright.training.synthesis.poses import PoseSampler

FRAMES_PER_BODY = 32
Scene = dict[str, Array]  # each (frames, points, ...); holds "seen"


def body_scene(sampler: PoseSampler, rng: np.random.Generator) -> Scene:
    frames, marker_set = FRAMES_PER_BODY, random_marker_set(rng)
    cast = [Performer.random(marker_set, sampler.draw(rng, frames), rng)]
    if len(marker_set.places) < 58 and rng.random() < 0.12:
        cast.append(Performer.random(marker_set, sampler.draw(rng, frames), rng))
        shift = unit(rng.normal(size=(frames, 1, 3)) * [1, 1, 0]) * (0.3 + rng.exponential(0.45, (frames, 1, 1)))
        shift[:, 0, 2] = cast[0].markers[..., 2].min(1) - cast[1].markers[..., 2].min(1)
        cast[1].markers += shift
        cast[1].joints += shift
    markers = np.concatenate([one.markers for one in cast], axis=1)
    false_points, false_seen = ghosts(markers, rng)
    seen = np.concatenate([*(one.seen(rng) for one in cast), false_seen], axis=1)
    points, heading = align(np.concatenate([markers, false_points], axis=1), seen)
    to_chest = [one.joints[:, 2:3] - one.markers for one in cast]
    vertices = np.concatenate([*(one.places for one in cast), np.full(false_seen.shape[1], -1)])
    return {
        "points": points,
        "seen": seen,
        "vertices": np.tile(vertices, (frames, 1)),
        "to_centre": (np.concatenate([*to_chest, 0 * false_points], axis=1) @ heading).astype(np.float32),
    }


def ghosts(markers: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """False points and which are there: glints by the body, strays, things on the floor, reflections, a prop."""
    frames, count, _ = markers.shape
    floor = markers[..., 2].min(1)[:, None] - rng.uniform(0.01, 0.06, (frames, 1))

    def beside(number: int, nearest: float, farthest: float) -> Array:
        reach = np.exp(rng.uniform(np.log(nearest), np.log(farthest), (frames, number, 1)))
        hosts = np.take_along_axis(markers, rng.integers(count, size=(frames, number, 1)), axis=1)
        return hosts + reach * unit(rng.normal(size=(frames, number, 3)))

    grounded, mirrored = beside(4, 0.15, 2.5), beside(4, 0.002, 0.01)
    grounded[..., 2], mirrored[..., 2] = floor, 2 * floor - mirrored[..., 2]
    prop = beside(1, 0.1, 0.6) + rng.normal(size=(frames, 6, 1)) * rng.normal(0, 0.13, (frames, 1, 3))
    kinds = [
        (beside(9, 0.03, 0.35), 0.55),
        (beside(4, 0.3, 2.5), 0.45),
        (grounded, 0.35),
        (mirrored, 0.04),
        (prop + rng.normal(0, 0.04, prop.shape), 0.1),
    ]
    there = [
        rng.random(points.shape[:2]) < rng.random((frames, 1)) * (rng.random((frames, 1)) < chance)
        for points, chance in kinds
    ]
    return np.concatenate([points for points, _ in kinds], axis=1), np.concatenate(there, axis=1)


def batches(scene: Callable[[], Scene], size: int, rng: np.random.Generator) -> Iterator[Scene]:
    """Endless batches of frames that hold about as many points as each other, so that little is padding."""
    while True:
        frames: list[Scene] = []
        while len(frames) < 96 * size:
            made = scene()
            kept = [(index, seen) for index, seen in enumerate(made["seen"]) if seen.sum() >= 3]
            frames += [{name: array[index, seen] for name, array in made.items()} for index, seen in kept]
        order = np.argsort([len(frame["seen"]) for frame in frames[: 96 * size]])
        for group in rng.permutation(order.reshape(-1, size)):
            # Few distinct widths, because the CPU backend builds kernels for each.
            width = max(8, *(len(frames[index]["seen"]) for index in group))
            width += -width % (8 if width > 24 else 4)
            batch = {name: np.zeros((size, width, *array.shape[1:]), array.dtype) for name, array in frames[0].items()}
            for row, index in enumerate(group):
                for name, array in frames[index].items():
                    batch[name][row, : len(array)] = array
            yield batch
