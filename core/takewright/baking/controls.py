"""Keeps a rig's constraints from undoing our keys.

A constraint has nothing to do while its target moves with the body. So each target is keyed to follow, and the rig is
left working as it was built. Only a constraint that cannot be satisfied in that way is switched off.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from takewright.arrays import length
from takewright.baking.chains import Chain, PosedChain
from takewright.baking.posing import RigPose
from takewright.baking.rigs import Bone, Constraint, lineage
from takewright.baking.tracks import Channel

_COPYING = ("COPY_TRANSFORMS", "COPY_ROTATION")
_CHAINS = ("IK", "SPLINE_IK")
_AIMING = (*_COPYING, "IK", "COPY_LOCATION", "DAMPED_TRACK", "TRACK_TO", "LOCKED_TRACK", "STRETCH_TO")
_MOVING = (*_AIMING, "TRANSFORM")
_SAME_PLACE = 0.1  # share of a bone's length within which two joints are one
# Unreal's skeletons have these beside the limbs, for the engine's own IK.
_ENGINE_BONE = re.compile(r"(?:^|[\W_])ik_(foot|hand)[._](l|r|gun)$", re.IGNORECASE)


@dataclass(frozen=True)
class _Follower:
    leader: str  # the keyed bone that it turns with
    carrier: str  # the bone that carries its head,
    point: list[float]  # which is at this point of the rest pose


class Controls:
    """The bones that are to follow the keyed ones, and the constraints that are to be switched off."""

    def __init__(
        self, bones: Mapping[str, Bone], parents: Mapping[str, str], keyed: list[str], joints: Mapping[str, Bone]
    ) -> None:
        """`keyed` are the bones that have our motion, from the one that travels. `joints` go by our names."""
        self._bones = bones
        self._parents = parents
        self._keyed = set(keyed)
        self._in_body = {name for one in keyed for name in lineage(parents, one)}
        self._above_body = set(lineage(parents, keyed[0])) | set(lineage(parents, joints["Hips"].name))
        self._followers: dict[str, _Follower] = {}
        self._copies: dict[str, str] = {}  # bones that a constraint already makes follow, with their leaders
        self._poles: dict[str, Chain] = {}
        self._chains: dict[tuple[str, str], Chain] = {}  # of each IK that is part of the body's motion
        self._satisfied: set[tuple[str, str]] = set()  # by bone and constraint
        self._follow_targets()
        self._follow_with_handles()
        self._follow_for_engines(joints)

    def make_channels(self, body: RigPose, rig: RigPose) -> list[Channel]:
        """Both are the pose that is to be shown. The controls are placed in `rig`, which must be unread."""
        places = {}
        for name, leader in self._copies.items():
            places[name] = body.rotations(leader), body.locate(leader, self._bones[name].head)
        for name, follower in self._followers.items():
            places[name] = body.rotations(follower.leader), body.locate(follower.carrier, follower.point)
        for name, chain in self._poles.items():
            posed = self._pose_chain(body, chain)
            places[name] = posed.rotations[0], posed.place_pole()
        for name, place in places.items():
            rig.place(self._bones[name], *place)
        channels = []
        for name, place in places.items():
            bone = self._bones[name]
            if name not in self._copies and not any(one.kind == "COPY_TRANSFORMS" for one in bone.constraints):
                channels += rig.make_channels(bone, self._parents[name], *place)
        return channels

    def list_switched_off(self, body: RigPose, carriers: set[str]) -> Iterator[tuple[str, str]]:
        """The bones and the data paths of the constraints that would move the `carriers` from this pose."""
        for ik, chain in self._chains.items():
            if ik not in self._satisfied or self._pose_chain(body, chain).breaks_locks():
                yield ik
        owned = [(bone, one) for bone in self._bones.values() if bone.name in carriers for one in bone.constraints]
        # Any other constraint to an object is the artist's way of staging the character, such as a look at the camera.
        ik_objects = {one.outside for _, one in owned if one.kind in _CHAINS}
        for bone, constraint in owned:
            if constraint.outside:
                is_in_the_way = constraint.outside in ik_objects
            else:
                is_moving = constraint.kind in _MOVING and bool(constraint.target)
                is_satisfied = (bone.name, constraint.path) in self._satisfied
                is_in_the_way = is_moving and not is_satisfied and not self._adds_nothing(constraint)
            if is_in_the_way:
                yield bone.name, constraint.path

    def _adds_nothing(self, constraint: Constraint) -> bool:
        """Whether it adds the channels of a control that stays at rest, and is there for the artist to use."""
        target = self._bones[constraint.target]
        is_still = not (target.constraints or target.name in self._keyed or target.name in self._followers)
        return constraint.is_local and not constraint.replaces and is_still

    def _follow_targets(self) -> None:
        """First of the bones that are tied to a keyed one, and then of those that are only carried, such as eyes."""
        waiting = [bone for bone in self._bones.values() if bone.constraints]
        while waiting:
            tied = [bone for bone in waiting if self._tie(bone)]
            carried = [bone for bone in waiting if self._find_leader(bone.name)]
            if not carried:
                return
            for bone in tied or carried[:1]:
                waiting.remove(bone)
                for constraint in bone.constraints:
                    self._satisfy(bone, constraint, is_tied=bool(tied))

    def _tie(self, bone: Bone) -> bool:
        """Whether it is keyed, follows, or copies a bone that does either. The last is noted."""
        if self._get_own_leader(bone.name):
            return True
        if bone.name in self._in_body:  # the keys of the bones below it count on its staying at rest
            return False
        for constraint in bone.constraints:
            if self._is_twin(bone, constraint) and (leader := self._get_own_leader(constraint.target)):
                self._copies[bone.name] = leader
                return True
        return False

    def _satisfy(self, bone: Bone, constraint: Constraint, is_tied: bool) -> None:
        if constraint.outside or not constraint.target or constraint.kind not in _AIMING:
            return
        if constraint.is_local and not self._is_twin(bone, constraint):
            return
        if not is_tied and self._find_leader(constraint.target):  # both ride on the body, as the artist posed them
            return
        leader = self._find_leader(bone.name)
        follower = _Follower(leader, leader, self._bones[constraint.target].head)
        if constraint.kind == "IK":
            chain = self._find_chain(bone, constraint)
            follower = self._follow_tip(chain.bones[-1], leader, constraint)
            if is_tied:
                self._chains[bone.name, constraint.path] = chain
        if self._is_free(constraint.target):
            self._followers[constraint.target] = follower
        pole = self._bones.get(constraint.pole)
        if pole and self._is_free(pole.name) and not any(one.kind in _MOVING for one in pole.constraints):
            self._poles[pole.name] = chain
        if self._is_carried_alike(constraint, follower):
            self._satisfied.add((bone.name, constraint.path))

    def _is_carried_alike(self, constraint: Constraint, wanted: _Follower) -> bool:
        """Whether the target moves as the constraint needs, though it may follow for another's sake."""
        if constraint.pole and constraint.pole not in self._poles:
            return False
        leader = self._get_own_leader(constraint.target)
        if leader in ("", wanted.leader):
            return bool(leader)
        # A bone may aim at the next joint, which it carries.
        joint = self._bones[leader]
        is_next = self._find_leader(self._parents[leader]) == wanted.carrier
        is_at_joint = _is_near(self._bones[constraint.target].head, joint)
        return constraint.kind not in _COPYING and is_next and is_at_joint

    def _follow_tip(self, tip: Bone, leader: str, constraint: Constraint) -> _Follower:
        """An IK target is at the end of its chain, and turns with the hand or the foot that is there."""
        carrier = self._find_leader(tip.name)
        below = (name for name in self._bones if name in self._keyed)
        children = [name for name in below if self._find_leader(self._parents[name]) == carrier]
        ends = [name for name in children if _is_near(tip.tail, self._bones[name], tip)]
        return _Follower(carrier if constraint.turns_tip else next(iter(ends), leader), carrier, tip.tail)

    def _follow_with_handles(self) -> None:
        """A target often hangs from the control that the artist grabs, as in a foot that rolls. That goes with it."""
        under: dict[str, list[str]] = {}
        for name, follower in self._followers.items():
            for above in lineage(self._parents, self._parents[name]):
                under.setdefault(above, []).append(follower.leader)
        for name, leaders in under.items():
            bone = self._bones[name]
            first = min(leaders, key=list(self._bones).index)
            is_of_one_limb = all(first in lineage(self._parents, leader) for leader in leaders)
            if is_of_one_limb and self._is_free(name) and not (bone.constraints or self._find_leader(name)):
                self._followers[name] = _Follower(first, first, bone.head)

    def _follow_for_engines(self, joints: Mapping[str, Bone]) -> None:
        for name in self._bones:
            if found := _ENGINE_BONE.search(name):
                side = "Left" if found[2].lower() == "l" else "Right"
                joint = joints.get(side + found[1].capitalize())
                if joint and self._is_free(name):
                    self._followers[name] = _Follower(joint.name, joint.name, joint.head)

    def _pose_chain(self, body: RigPose, chain: Chain) -> PosedChain:
        first = chain.bones[0]
        names = [self._parents[first.name], *(bone.name for bone in chain.bones)]
        above, *rotations = (body.rotations(self._find_leader(name)) for name in names)
        return PosedChain(chain, body.locate(self._find_leader(first.name), first.head), above, rotations)

    def _find_chain(self, owner: Bone, constraint: Constraint) -> Chain:
        line = [self._bones[name] for name in lineage(self._parents, owner.name)]
        line = line if constraint.uses_tail else line[1:] or line
        return Chain(line[: constraint.chain or None][::-1], self._bones.get(constraint.pole), constraint.pole_angle)

    def _is_twin(self, bone: Bone, constraint: Constraint) -> bool:
        """Whether the constraint has the bone turn as its target does."""
        if constraint.kind not in _COPYING or not constraint.target:
            return False
        return not constraint.is_local or (constraint.replaces and _is_near(self._bones[constraint.target].head, bone))

    def _is_free(self, name: str) -> bool:
        return not (self._get_own_leader(name) or name in self._above_body or name in self._poles)

    def _get_own_leader(self, name: str) -> str:
        if name in self._keyed:
            return name
        return self._followers[name].leader if name in self._followers else self._copies.get(name, "")

    def _find_leader(self, name: str) -> str:
        """The keyed bone that it moves with, or "" if there is none."""
        return next(filter(None, map(self._get_own_leader, lineage(self._parents, name))), "")


def _is_near(point: list[float], joint: Bone, measure: Bone | None = None) -> bool:
    """Whether a point is at the head of `joint`, for the size of that bone or of `measure`."""
    measure = measure or joint
    return bool(length(np.subtract(point, joint.head)) <= _SAME_PLACE * length(np.subtract(measure.tail, measure.head)))
