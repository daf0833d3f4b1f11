"""The keys of one armature: its motion, what its constraints need, and limbs that keep their contacts."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.baking import checking, holding, rigify
from takewright.baking.controls import Controls
from takewright.baking.corrections import add_corrections
from takewright.baking.intended import Intended
from takewright.baking.keying import Correction, Keying
from takewright.baking.playing import play
from takewright.baking.posing import RigPose, overlay
from takewright.baking.rigs import Rig, lineage
from takewright.baking.tracks import Channel, Poses, choose_key_frames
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
        self._bones = {bone.name: bone for bone in rig.bones}
        pairs = source.bone_map if isinstance(source, Performance) else {name: name for name in skeleton.names}
        self._joints = {ours: self._bones[theirs] for ours, theirs in pairs.items() if theirs}
        self._body = Humanoid(skeleton, {ours: skeleton.names.index(one.name) for ours, one in self._joints.items()})

        top = skeleton.names[0]
        self._rig_parents = rig.find_parents()
        driven = _list_driven(solved, source, rig)
        # A bone that does not turn with its parent has to be turned, even if it only carries others.
        carriers = {name for one in driven for name in lineage(self._rig_parents, one)}
        hinges = [name for name in skeleton.names if name in carriers and not self._bones[name].inherits_rotation]
        self._keyed = list(dict.fromkeys([top, *driven, *hinges]))
        self._channels = [*played.root_channels, Channel(self._bones[top], played.root - skeleton.heads[0])]
        for name in self._keyed:
            self._channels.append(Channel(self._bones[name], played.quaternions[skeleton.names.index(name)]))
        self._parents = self._rig_parents | self._find_body_parents()
        # Rigify's controls follow one another through constraints.
        rehung = [] if rig.is_rigify else self._keyed[1:]
        self._detached = {name for name in rehung if self._parents[name] != self._rig_parents[name]}
        # A detached bone is often its limb's IK target, so a correction there does what the rig makes of it.
        self._corrections = [one for one in corrections if one.bone in set(skeleton.names) - self._detached]

    def make_poses(self) -> Poses:
        findings = self._hold_contacts() if self._corrections else []
        shown = self._correct(self._corrections)
        body, whole = self._pose(shown), self._pose(shown)
        if self._rig.is_rigify:
            of_controls = rigify.key_ik_controls(self._bones, body, self._pose(self._played.root_channels))
            switches = rigify.set_switches(self._bones)
        else:
            controls = Controls(self._bones, self._parents, self._keyed, self._joints)
            of_controls = controls.make_channels(body, whole)
            switched_off = controls.list_switched_off(body, self._list_carriers())
            switches = {(bone, f"{path}.enabled"): 0.0 for bone, path in switched_off}
        channels = overlay(self._channels, self._key_detached(shown, whole)) + of_controls
        poses = Poses(self._played.times, channels, self._rig.scale, switches, findings)
        return replace(poses, intended=self._describe_intended(poses, shown)) if self._is_character else poses

    def _find_body_parents(self) -> dict[str, str]:
        """For the keyed bones that the rig does not hang where a body has them, as a spine beside the pelvis."""
        skeleton = self._body.skeleton
        in_body = {name: skeleton.names[at] for name, at in zip(skeleton.names[1:], skeleton.parents[1:], strict=True)}

        def find_keyed_above(parents: dict[str, str], name: str) -> str:
            return next((one for one in lineage(parents, parents.get(name, "")) if one in self._keyed), "")

        parents = {}
        for name in self._keyed[1:]:
            if (above := find_keyed_above(in_body, name)) != find_keyed_above(self._rig_parents, name):
                parents[name] = above
        if self._played.root_channels:
            root = self._played.root_channels[0].bone.name
            if root not in lineage(self._rig_parents, self._keyed[0]):
                parents[self._keyed[0]] = root
        return parents

    def _list_staging(self) -> list[str]:
        """The bones above the body, with which the artist may place it."""
        return list(lineage(self._parents, self._parents[self._keyed[0]]))

    def _list_carriers(self) -> set[str]:
        """The bones that are keyed, and those between them."""
        above_keyed = {name for one in self._keyed for name in lineage(self._rig_parents, one)}
        return above_keyed - set(self._list_staging()) | {one.bone.name for one in self._played.root_channels}

    def _pose(self, channels: list[Channel]) -> RigPose:
        return RigPose(self._parents, channels, len(self._samples))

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

    def _key_detached(self, shown: list[Channel], whole: RigPose) -> list[Channel]:
        """The channels of bones that the rig does not carry as a body would. `whole` has its controls in place."""
        channels = []
        for name in self._keyed:
            bone = self._bones[name]
            is_elsewhere = name in self._detached
            if is_elsewhere or not bone.inherits_rotation:
                pose = self._pose(overlay(shown, (one for one in self._channels if one.bone is bone)))
                parent = self._rig_parents[name] if is_elsewhere else self._parents[name]
                placed = whole.make_channels(bone, parent, pose.rotations(name), pose.head(bone))
                channels += placed if is_elsewhere else placed[:1]
        return channels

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
            staging=self._list_staging(),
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
