"""Points that are not worn markers. Each kind gives positions (frames, N, 3), and which are there (frames, N)."""

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.body import rig
from takewright.maths.rotations import about_z, heading_of
from takewright.training.synthesis.coverage import LIMB_JOINTS
from takewright.training.synthesis.performers import SyntheticActor
from takewright.training.synthesis.poses import at_times, draw_headings


def draw_ghosts(markers: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Glints by the body, strays, things on the floor, reflections, a prop."""
    frames, count, _ = markers.shape
    floor = markers[..., 2].min(1)[:, None] - rng.uniform(0.01, 0.06, (frames, 1))

    def scatter(number: int, nearest: float, farthest: float) -> Array:
        """So many points, each within these distances of some marker."""
        reach = np.exp(rng.uniform(np.log(nearest), np.log(farthest), (frames, number, 1)))
        hosts = np.take_along_axis(markers, rng.integers(count, size=(frames, number, 1)), axis=1)
        return hosts + reach * unit(rng.normal(size=(frames, number, 3)))

    on_floor = scatter(4, 0.15, 2.5)
    on_floor[..., 2] = floor
    reflections = scatter(4, 0.002, 0.01)
    reflections[..., 2] = 2 * floor - reflections[..., 2]
    rod = scatter(1, 0.1, 0.6) + rng.normal(size=(frames, 6, 1)) * rng.normal(0, 0.13, (frames, 1, 3))
    glints = scatter(9, 0.03, 0.35)
    strays = scatter(4, 0.3, 2.5)
    prop = rod + rng.normal(0, 0.04, rod.shape)
    kinds = [glints, strays, on_floor, reflections, prop]
    there = [
        draw_some(points.shape[:2], chance, 1, rng)
        for points, chance in zip(kinds, (0.55, 0.45, 0.35, 0.04, 0.1), strict=True)
    ]
    return np.concatenate(kinds, axis=1), np.concatenate(there, axis=1)


def draw_some(shape: tuple[int, ...], chance: float, most: float, rng: np.random.Generator) -> Array:
    """A mask (frames, N) that picks, in a share `chance` of the frames, a share of up to `most` of the points."""
    luck = rng.random(shape)
    return luck < at_times(rng.uniform(0, most, (shape[0], 1)), chance, rng)


def draw_floor_markers(actor: SyntheticActor, rng: np.random.Generator) -> tuple[Array, Array]:
    """The corners of force plates, or starting blocks."""
    frames = len(actor.joints)
    corners = np.array([[x, y, 0] for x in (-1, 1, 1.05, 3) for y in (-1, 1)])
    corners = corners * rng.uniform([0.1, 0.1, 0], [0.45, 0.3, 0], (frames, 1, 3))
    points = corners @ draw_headings(rng, frames) + rng.normal(actor.joints[:, :1], 0.5)
    points[..., 2] = actor.joints[..., 2].min(1)[:, None] - rng.uniform(0, 0.04, (frames, 1))
    return points, _draw_most(points, 0.06, rng)


def draw_chair(actor: SyntheticActor, rng: np.random.Generator) -> tuple[Array, Array]:
    """Wheels, a seat's frame or a bicycle, around and below the hips."""
    left = rng.uniform([0.22, -0.55, -0.5], [0.38, 0.3, 0.08], (len(actor.joints), 5, 3))
    local = np.concatenate([left, rng.normal(left * rig.MIRROR, 0.06)], axis=1)
    heading = about_z(heading_of(actor.rotations[:, 0]))
    points = local @ heading.swapaxes(1, 2) + actor.joints[:, :1]
    return points, _draw_most(points, 0.6, rng)


def draw_computed_points(actor: SyntheticActor, rng: np.random.Generator) -> tuple[Array, Array]:
    """Joint centres that software has added among the markers."""
    joints = [*LIMB_JOINTS[: rng.choice([2, 6, 6, 12])], rig.INDEX["Hips"]]
    points = rng.normal(actor.joints[:, joints], 0.01)
    is_near_marker = length(points[:, :, None] - actor.markers[:, None]).min(2) < 0.16
    return points, is_near_marker & (rng.random(len(joints)) < 0.9)


def draw_held_prop(actor: SyntheticActor, rng: np.random.Generator) -> tuple[Array, Array]:
    """A club, racket or box at a hand: one or two small rigid clusters."""
    hand = actor.joints[:, rng.choice(rig.bones("HandMiddle1")), None]
    distances = rng.uniform([0.12, 0.4], [0.4, 1.0], (len(hand), 2)).repeat(4, axis=1)
    centres = hand + distances[..., None] * unit(rng.normal(size=hand.shape))
    points = rng.normal(centres, rng.uniform(0.02, 0.07))
    return points, _draw_most(points, 0.9, rng)


def draw_props_alone(frames: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Clusters with nobody among them."""
    centres = rng.normal(size=(frames, 6, 1, 3)) * rng.uniform(0.05, 0.6, (frames, 1, 1, 3))
    points = centres + rng.normal(size=(frames, 6, 6, 3)) * rng.uniform(0.02, 0.2, (frames, 6, 1, 1))
    return points.reshape(frames, 36, 3), rng.random((frames, 36)) < rng.uniform(0.25, 1, (frames, 1))


def _draw_most(points: Array, chance: float, rng: np.random.Generator) -> Array:
    """A mask (frames, N) that picks most of the points, in a share `chance` of the frames."""
    luck = rng.random(points.shape[:2])
    return luck < at_times(rng.uniform(0.4, 1.1, (len(points), 1)), chance, rng)
