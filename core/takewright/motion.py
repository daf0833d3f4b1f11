"""Solved skeletal motion. Metres, seconds, Z up."""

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

    def with_pose(self, root: Array, rotations: Array) -> Self:
        """The same frames in another pose. The markers move with their bones, and their residuals are measured anew.

        The contacts stay as they are, so a caller that moves the feet must move their points too.
        """
        posed = replace(self, root=root, rotations=rotations)
        if self.markers is None or self.marker_bones is None or len(self.markers) != len(root):
            return posed
        is_moved = self._find_moved_bones(root, rotations)
        _ = self._world  # worked out once, before the threads ask for it
        (markers,) = by_pieces(lambda frames: [self._carry_markers(posed, is_moved, frames)], len(root))
        if self.residuals is None or self.seen_markers is None:
            return replace(posed, markers=markers)
        moved = is_moved[self.marker_bones]
        distances = length(markers[:, moved] - self.seen_markers[:, moved])
        residuals = self.residuals.copy()
        residuals[:, moved] = np.where(np.isnan(residuals[:, moved]), np.nan, distances)
        return replace(posed, markers=markers, residuals=residuals)

    def _find_moved_bones(self, root: Array, rotations: Array) -> Array:
        """(J,) bool: the bones that are anywhere else, in any frame of another pose."""
        is_moved = (rotations != self.rotations).any(0).any((1, 2))
        is_moved[0] |= not np.array_equal(root, self.root)
        for bone, parent in enumerate(self.skeleton.parents[1:], 1):
            is_moved[bone] |= is_moved[parent]
        return is_moved

    def _carry_markers(self, posed: "Motion", is_moved: Array, frames: slice) -> Array:
        """The markers of some frames, where their bones take them in the `posed` motion."""
        assert self.markers is not None and self.marker_bones is not None
        skeleton = self.skeleton
        # Only the bones that moved, and those that carry them, are posed.
        is_needed = is_moved.copy()
        is_needed[0] = True
        for bone in range(len(is_needed) - 1, 0, -1):
            is_needed[skeleton.parents[bone]] |= is_needed[bone]
        rows = np.cumsum(is_needed) - 1
        parents = rows[skeleton.parents[is_needed]]
        rotations, joints = forward(
            parents, skeleton.heads[is_needed], posed.rotations[frames, is_needed], posed.root[frames]
        )
        markers = self.markers[frames].copy()
        for bone in np.unique(self.marker_bones[is_moved[self.marker_bones]]):
            carried = self.marker_bones == bone
            in_bone = (markers[:, carried] - self.joints[frames, bone, None]) @ self.world_rotations[frames, bone]
            markers[:, carried] = joints[:, rows[bone], None] + in_bone @ rotations[:, rows[bone]].swapaxes(1, 2)
        return markers
