"""Solved skeletal motion. Metres, seconds, Z up."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from takewright.arrays import Array, length
from takewright.body.kinematics import forward
from takewright.findings import Finding

CONTACT_NAMES = ("LeftHeel", "LeftToe", "RightHeel", "RightToe")
BODY_CONTACT_NAMES = (
    "LeftHand", "RightHand", "LeftElbow", "RightElbow", "LeftKnee", "RightKnee", "Seat", "Back", "Head",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Skeleton:
    """J bones at rest, which is the pose in which every rotation is zero. Positions are in metres, with Z up.

    A solved actor's is a T-pose that stands on Z = 0 and faces -Y. A character's may be any pose.
    """

    names: tuple[str, ...]
    parents: Array  # (J,), -1 for the root; parents come before their children
    heads: Array  # (J, 3) the joints
    tails: Array  # (J, 3) where each bone ends
    soles: Array | None = None  # (4, 3) under the heels and the balls of the feet, in the order of `CONTACT_NAMES`


@dataclass(frozen=True, eq=False)
class Contacts:
    """When the body rests on the floor, a step or a treadmill. The feet are in the order of `CONTACT_NAMES`."""

    planted: Array  # (frames, 4) bool
    points: Array  # (frames, 4, 3) on the soles
    floor: float  # its height in metres
    body: Array | None = None  # (frames, 9) bool, in the order of `BODY_CONTACT_NAMES`; None to have them found

    def at(self, frames: slice | Array, others: slice | Array | None = None) -> "Contacts":
        """Those of some frames. With `others`, as for times between frames, a contact must hold at both."""
        others = frames if others is None else others
        body = None if self.body is None else self.body[frames] & self.body[others]
        return Contacts(self.planted[frames] & self.planted[others], self.points[frames], self.floor, body)


@dataclass(frozen=True, eq=False)
class Motion:
    """One skeleton's pose in each frame, in metres with Z up, at `rate` frames a second.

    `root` and `rotations` hold the pose, and `joints` and `world_rotations` are worked out from them on first use.
    To change the pose, make another motion with `with_pose`.
    """

    skeleton: Skeleton
    root: Array  # (frames, 3) the first joint in the world
    rotations: Array  # (frames, J, 3, 3) each bone in its parent's frame, about the rest pose's axes
    rate: float
    contacts: Contacts | None = None
    actor: str = ""  # as in the take's `actors`; a lone actor with no name there bears their calibration's
    residuals: Array | None = None  # (frames, markers) metres from each seen marker to the model's
    markers: Array | None = None  # (frames, markers, 3) where the body puts each marker, seen or not
    findings: tuple[Finding, ...] = ()  # of the solve
    marker_bones: Array | None = None  # (markers,) the bone that carries each
    seen_markers: Array | None = None  # (frames, markers, 3) the points that `residuals` are measured to

    @cached_property
    def _world(self) -> tuple[Array, Array]:
        return forward(self.skeleton.parents, self.skeleton.heads, self.rotations, self.root)

    @property
    def world_rotations(self) -> Array:
        """(frames, J, 3, 3) from each bone's rest pose to its pose in the world."""
        return self._world[0]

    @property
    def joints(self) -> Array:
        """(frames, J, 3) in the world."""
        return self._world[1]

    def with_pose(self, root: Array, rotations: Array) -> Self:
        """The same frames in another pose. The markers ride on their bones, and their residuals are measured anew."""
        moved = replace(self, root=root, rotations=rotations)
        if self.markers is None or self.marker_bones is None or len(self.markers) != len(root):
            return moved
        markers = self.markers.copy()
        for bone in np.unique(self.marker_bones):
            riders = self.marker_bones == bone
            turn = moved.world_rotations[:, bone] @ self.world_rotations[:, bone].swapaxes(1, 2)
            offsets = self.markers[:, riders] - self.joints[:, bone, None]
            markers[:, riders] = moved.joints[:, bone, None] + offsets @ turn.swapaxes(1, 2)
        if self.residuals is None or self.seen_markers is None:
            return replace(moved, markers=markers)
        distances = length(markers - self.seen_markers).astype(self.residuals.dtype)
        return replace(moved, markers=markers, residuals=np.where(np.isnan(self.residuals), np.nan, distances))
