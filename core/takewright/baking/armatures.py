"""The keys of one armature: its motion, what its constraints need, and limbs that keep their contacts."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.baking import checking, holding
from takewright.baking.corrections import add_corrections
from takewright.baking.intended import Intended
from takewright.baking.keying import Correction, Keying
from takewright.baking.playing import play
from takewright.baking.posing import RigPose, overlay
from takewright.baking.rigs import Rig, lineage
from takewright.baking.tracks import Channel, Poses, choose_key_frames
from takewright.baking.wiring import Wiring
from takewright.editing.performance import Performance
from takewright.editing.solved import Solved
from takewright.findings import Finding
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.maths.interpolation import interpolate
from takewright.motion import LIMBS

_LONGEST_LEVER = 4.0  # metres: the sum, over the joints from hips to hand, of the distance to the hand


class ArmatureKeys:
    """`source` is the actor's own solve, or its performance on the character."""

    def __init__(
        self, solved: Solved, source: Solved | Performance, rig: Rig, keying: Keying, corrections: list[Correction]
    ) -> None:
        self._solved, self._rig, self._keying = solved, rig, keying
        self._is_character = isinstance(source, Performance)
        self._played = played = play(solved, source, rig, keying)
        self._samples = (played.times - keying.start) / keying.step
        skeleton = source.skeleton
        pairs = source.bone_map if isinstance(source, Performance) else {name: name for name in skeleton.names}
        root = played.root_channels[0].bone.name if played.root_channels else ""
        self._wiring = wiring = Wiring(rig, skeleton, pairs, _list_driven(solved, source, rig), root)
        self._bones, self._joints, self._parents = wiring.bones, wiring.joints, wiring.parents
        self._body = Humanoid(skeleton, {ours: skeleton.names.index(one.name) for ours, one in self._joints.items()})
        self._channels = [*played.root_channels, *wiring.make_channels(played.root, played.quaternions)]
        # A detached bone is often its limb's IK target, so a correction there does what the rig makes of it.
        self._corrections = [one for one in corrections if one.bone in set(skeleton.names) - wiring.detached]

    def make_poses(self) -> Poses:
        findings = self._hold_contacts() if self._corrections else []
        shown = self._correct(self._corrections)
        channels, switches = self._wiring.complete(self._channels, shown)
        poses = Poses(self._played.times, channels, self._rig.scale, switches, findings)
        return replace(poses, intended=self._describe_intended(poses, shown)) if self._is_character else poses

    def _pose(self, channels: list[Channel]) -> RigPose:
        return self._wiring.pose(channels, len(self._samples))

    def _correct(self, corrections: list[Correction]) -> list[Channel]:
        return add_corrections(self._channels, corrections, self._bones, self._samples, self._rig.scale)

    def _hold_contacts(self) -> list[Finding]:
        """Changes the limbs' channels, and tells what that does not mend."""
        contacts = self._played.contacts
        limbs = holding.list_limbs(self._body, self._bones)
        tops = {limb.top.name for limb in limbs}
        of_trunk = [one for one in self._corrections if tops.isdisjoint(lineage(self._parents, one.bone))]
        if not any(one.holds for one in of_trunk):
            return []
        before, after = self._pose(self._channels), self._pose(self._correct(of_trunk))
        resting = holding.find_resting_limbs(contacts, self._find_pinned())
        rate = self._solved.rate / np.diff(self._samples).mean() if len(self._samples) > 1 else self._solved.rate
        weights = holding.weigh_holds(resting, rate)
        corrected = {one.bone for one in of_trunk}
        for limb in limbs:
            if not corrected.isdisjoint(lineage(self._parents, limb.top.name)):
                weight = weights[:, LIMBS.index(limb.name)]
                clearances = holding.measure_clearances(limb, before, contacts, self._body.size)
                held = holding.hold_limb(limb, before, after, self._parents, weight, clearances)
                self._channels = overlay(self._channels, held)
        lost = holding.measure_lost_contacts(
            self._joints, before, self._pose(self._correct(of_trunk)), contacts, resting
        )
        return checking.describe_lost_contacts(lost, self._samples, self._solved, self._body.size)

    def _find_pinned(self) -> Array:
        pinned = np.zeros((len(self._samples), len(LIMBS)), bool)
        for pin in self._solved.pins if self._is_character else ():
            pinned[:, LIMBS.index(pin.limb)] |= (self._samples > pin.start - 0.5) & (self._samples < pin.stop - 0.5)
        return pinned

    def _describe_intended(self, poses: Poses, shown: list[Channel]) -> Intended:
        times, keying = poses.times, self._keying
        is_constrained = any(bone.constraints for bone in self._rig.bones)
        frames = checking.choose_frames(choose_key_frames(poses, keying), times, shown, is_constrained)
        channels = [Channel(one.bone, interpolate(frames, times, one.values)) for one in shown]
        rows = np.searchsorted(times, frames).clip(0, len(times) - 1)
        size = self._body.size
        watched = checking.list_watched(self._bones, self._joints, size)
        return Intended(
            frames,
            watched,
            places=checking.locate_watched(watched, self._joints, RigPose(self._parents, channels, len(frames))),
            planted=self._played.contacts.planted[rows].reshape(-1, 2, 2).any(2),
            staging=self._wiring.list_staging(),
            corrected=[(one.bone, one.path) for one in self._corrections],
            size=size,
            leeway=keying.distance + keying.angle * _LONGEST_LEVER * size,
        )


def _list_driven(solved: Solved, source: Solved | Performance, rig: Rig) -> list[str]:
    """A hand with no data is relaxed, unless the artist has posed any of its fingers."""
    if not isinstance(source, Performance):
        return list(source.skeleton.names)
    left_alone: set[str | None] = set()
    idle_fingers = solved.idle_fingers if rig.posed else []
    for side in SIDES:
        fingers = {source.bone_map.get(name) for name in idle_fingers if name.startswith(side)}
        if not fingers.isdisjoint(rig.posed):
            left_alone |= fingers
    return [name for name in source.driven if name not in left_alone]
