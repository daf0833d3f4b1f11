"""Points that are not worn markers. Each kind gives positions (frames, N, 3), and which are there (frames, N)."""

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.body import rig
from takewright.maths.rotations import about_z, heading_of
from takewright.training.synthesis.coverage import LIMB_JOINTS
from takewright.training.synthesis.performers import Performer


def ghosts(markers: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Glints by the body, strays, things on the floor, reflections, a prop."""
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


def floor_markers(performer: Performer, rng: np.random.Generator) -> tuple[Array, Array]:
    """The corners of force plates, or starting blocks."""
    frames = len(performer.joints)
    corners = np.array([[x, y, 0] for x in (-1, 1, 1.05, 3) for y in (-1, 1)])
    corners = corners * rng.uniform([0.1, 0.1, 0], [0.45, 0.3, 0], (frames, 1, 3))
    points = corners @ about_z(rng.uniform(0, 2 * np.pi, frames)) + rng.normal(performer.joints[:, :1], 0.5)
    points[..., 2] = performer.joints[..., 2].min(1)[:, None] - rng.uniform(0, 0.04, (frames, 1))
    return _at_times(points, 0.06, rng)


def chair(performer: Performer, rng: np.random.Generator) -> tuple[Array, Array]:
    """Wheels, a seat's frame or a bicycle, around and below the hips."""
    hips = performer.rotations[:, 0]
    left = rng.uniform([0.22, -0.55, -0.5], [0.38, 0.3, 0.08], (len(hips), 5, 3))
    local = np.concatenate([left, rng.normal(left * rig.MIRROR, 0.06)], axis=1)
    heading = about_z(heading_of(hips))
    return _at_times(local @ heading.swapaxes(1, 2) + performer.joints[:, :1], 0.6, rng)


def computed_points(performer: Performer, rng: np.random.Generator) -> tuple[Array, Array]:
    """Joint centres that software has added among the markers."""
    points = rng.normal(performer.joints[:, [*LIMB_JOINTS[: rng.choice([2, 6, 6, 12])], 0]], 0.01)
    is_marked = length(points[:, :, None] - performer.markers[:, None]).min(2) < 0.16
    return points, is_marked & (rng.random(points.shape[1]) < 0.9)


def held_prop(performer: Performer, rng: np.random.Generator) -> tuple[Array, Array]:
    """A club, racket or box at a hand: one or two small rigid clusters."""
    hand = performer.joints[:, rng.choice(rig.bones("HandMiddle1")), None]
    along = np.repeat(rng.uniform([0.12, 0.4], [0.4, 1.0], (len(hand), 2)), 4, axis=1)[..., None]
    return _at_times(rng.normal(hand + along * unit(rng.normal(size=hand.shape)), rng.uniform(0.02, 0.07)), 0.9, rng)


def props_alone(frames: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Clusters with nobody among them."""
    centres = rng.normal(size=(frames, 6, 1, 3)) * rng.uniform(0.05, 0.6, (frames, 1, 1, 3))
    points = centres + rng.normal(size=(frames, 6, 6, 3)) * rng.uniform(0.02, 0.2, (frames, 6, 1, 1))
    return points.reshape(frames, 36, 3), rng.random((frames, 36)) < rng.uniform(0.25, 1, (frames, 1))


def _at_times(points: Array, chance: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Most of the points are there, in a share `chance` of the frames."""
    per_frame = len(points), 1
    return points, (rng.random(points.shape[:2]) < rng.uniform(0.4, 1.1, per_frame)) & (rng.random(per_frame) < chance)
