"""Solved skeletal motion. Metres, seconds, Z up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from takewright.arrays import Array, length
from takewright.body.kinematics import forward
from takewright.findings import Finding
from takewright.runtime.threads import by_pieces

CONTACT_NAMES = ("LeftHeel", "LeftToe", "RightHeel", "RightToe")
BODY_CONTACT_NAMES = (
    "LeftHand", "RightHand", "LeftElbow", "RightElbow", "LeftKnee", "RightKnee", "Seat", "Back", "Head",
)  # fmt: skip
LIMBS = ("LeftArm", "RightArm", "LeftLeg", "RightLeg")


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
    is_estimated: bool = False  # the legs were inferred and not measured, as in an egocentric take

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

    def pose_bones(self, bones: Sequence[int] | Array, frames: slice | Array = slice(None)) -> tuple[Array, Array]:
        """The `world_rotations` and the `joints` of a few bones, without the time and the memory of them all."""
        parents = self.skeleton.parents
        is_needed = np.isin(np.arange(len(parents)), [0, *bones])
        for bone in range(len(parents) - 1, 0, -1):
            is_needed[parents[bone]] |= is_needed[bone]
        rows = np.cumsum(is_needed) - 1
        tree = rows[parents[is_needed]], self.skeleton.heads[is_needed]
        rotations, root = self.rotations[frames], self.root[frames]

        def pose(span: slice) -> list[Array]:
            posed = forward(*tree, rotations[span].compress(is_needed, axis=1), root[span])
            return [values.take(rows[bones], axis=1) for values in posed]

        world_rotations, joints = by_pieces(pose, len(root))
        return world_rotations, joints

    def with_pose(self, root: Array, rotations: Array) -> Self:
        """The same frames in another pose. The markers move with their bones, and their residuals are measured anew.

        The contacts stay as they are, so a caller that moves the feet must move their points too.
        """
        posed = replace(self, root=root, rotations=rotations)
        if self.markers is None or self.marker_bones is None or len(self.markers) != len(root):
            return posed
        moved = np.flatnonzero(self._find_moved_bones(root, rotations)[self.marker_bones])
        markers, *residuals = self._carry_markers(posed, moved)
        return replace(posed, markers=markers, residuals=residuals[0] if residuals else self.residuals)

    def _find_moved_bones(self, root: Array, rotations: Array) -> Array:
        """(J,) bool: the bones that are anywhere else, in any frame of another pose."""
        is_moved = (rotations != self.rotations).any(0).any((1, 2))
        is_moved[0] |= not np.array_equal(root, self.root)
        for bone, parent in enumerate(self.skeleton.parents[1:], 1):
            is_moved[bone] |= is_moved[parent]
        return is_moved

    def _carry_markers(self, posed: "Motion", moved: Array) -> list[Array]:
        """The markers, where their bones take the `moved` ones in the `posed` motion; and any residuals from there."""
        assert self.markers is not None and self.marker_bones is not None
        all_markers, marker_bones = self.markers, self.marker_bones[moved]
        bones = np.unique(marker_bones)

        def carry(frames: slice) -> list[Array]:
            old_rotations, old_joints = self.pose_bones(bones, frames)
            rotations, joints = posed.pose_bones(bones, frames)
            markers = all_markers[frames].copy()
            for row, bone in enumerate(bones):
                carried = moved[marker_bones == bone]
                in_bone = (markers[:, carried] - old_joints[:, row, None]) @ old_rotations[:, row]
                markers[:, carried] = joints[:, row, None] + in_bone @ rotations[:, row].swapaxes(1, 2)
            if self.residuals is None or self.seen_markers is None:
                return [markers]
            distances = length(markers[:, moved] - self.seen_markers[frames, moved])
            residuals = self.residuals[frames].copy()
            residuals[:, moved] = np.where(np.isnan(residuals[:, moved]), np.nan, distances)
            return [markers, residuals]

        return by_pieces(carry, len(all_markers))
