"""Moves one foot, as a rigid body, onto its footprints and out of the floor, which is at zero."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, rotate, unit
from takewright.humanoid.t_pose import UP
from takewright.maths.easing import blurred, eased, envelope, nearness
from takewright.maths.quaternions import continuous_quaternions, from_quaternions, slerp, to_rotvec
from takewright.maths.rotations import from_rotvec, shortest_arc


@dataclass(frozen=True, eq=False)
class FootPath:
    ankle: Array  # (frames, 3)
    rotation: Array  # (frames, 3, 3) in the world
    offsets: Array  # (2, 3) and
    radii: Array  # (2,) as in `Soles`

    @property
    def world_offsets(self) -> Array:
        """(frames, 2, 3) from the ankle."""
        return rotate(self.rotation[:, None], self.offsets)

    @property
    def points(self) -> Array:
        """(frames, 2, 3) the heel and the ball."""
        return self.ankle[:, None] + self.world_offsets - np.outer(self.radii, UP)

    def smoothed(self, weight: Array, reach: int) -> "FootPath":
        """Once a point of the foot is pinned, any jitter in its rotation would shake the ankle, and so the knee."""
        smooth = from_quaternions(blurred(continuous_quaternions(self.rotation), reach))
        return replace(self, rotation=slerp(self.rotation, smooth, weight))

    def held(self, planted: Array, targets: Array, width: int) -> "FootPath":
        """With each planted point at its target. One such point leaves the foot free to roll and pivot about it."""
        heel_down, ball_down = planted.T
        down, offsets = heel_down | ball_down, self.world_offsets
        along = offsets[:, 1] - offsets[:, 0]
        wanted = targets[:, 1] - targets[:, 0] + (self.radii[1] - self.radii[0]) * UP
        change = from_rotvec(eased(to_rotvec(shortest_arc(along, wanted)), heel_down & ball_down, width))

        pivot = (np.arange(len(down)), planted.argmax(1))
        free_end = rotate(change, along) * np.where(pivot[1], -1, 1)[:, None]
        clearance = self.radii[1 - pivot[1]] - self.radii[pivot[1]] - targets[pivot][:, 2]
        axis = unit(np.cross(free_end, UP))
        change = from_rotvec(axis * lifting_angle(free_end, axis, clearance)[:, None]) @ change

        turned = replace(self, rotation=from_rotvec(eased(to_rotvec(change), down, width)) @ self.rotation)
        return turned.moved(eased((targets - turned.points)[pivot], down, width))

    def towards(self, other: "FootPath", share: float) -> "FootPath":
        if share == 1:
            return other
        rotation = slerp(self.rotation, other.rotation, share)
        return replace(self, ankle=self.ankle + share * (other.ankle - self.ankle), rotation=rotation)

    def moved(self, shift: Array) -> "FootPath":
        return replace(self, ankle=self.ankle + shift)

    def above_floor(self, lowest: Array, down: Array, reach: int) -> "FootPath":
        """With its `lowest` height raised to zero, ahead of time, except in the frames in which it is `down`."""
        depth = np.maximum(-lowest, 0) * ~down
        free = 1 - nearness(down, reach)
        return self.moved(np.outer(depth + free * (envelope(depth, reach) - depth), UP))


def lifting_angle(vectors: Array, axes: Array, height: Array) -> Array:
    """The least rotation about `axes` that raises the ends of `vectors` to `height`; 0 for those already there."""
    fixed = axes[:, 2] * (axes * vectors).sum(1)
    now, gain = vectors[:, 2] - fixed, np.cross(axes, vectors)[:, 2]
    goal = np.arcsin(np.clip((height - fixed) / np.maximum(length(np.c_[now, gain]), 1e-9), -1, 1))
    return np.where(vectors[:, 2] < height, np.maximum(goal - np.arctan2(now, gain), 0), 0)
