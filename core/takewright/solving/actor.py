"""A calibrated actor: their skeleton, build and markers, and the artist's set-up. It is stored as versioned JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.build_fit import fit_build
from takewright.body.kinematics import Pose, angles_of, rotation_of
from takewright.body.mesh import BodyMesh, Build, skinned_mesh
from takewright.body.surface import surface
from takewright.errors import TakewrightError
from takewright.maths.rotations import from_rotvec
from takewright.motion import Skeleton
from takewright.solving.marker_model import MarkerModel
from takewright.solving.set_up import (
    MOST_NUDGE,
    MOST_OFFSET,
    MarkerEdit,
    MarkerRow,
    SetUp,
    Vector,
    check_bone,
    to_vector,
)
from takewright.storage.documents import DocumentFormat
from takewright.storage.files import write_whole

# How far each bone with no child reaches on the template.
_TIPS = {"Head": 0.17, "Hand": 0.1, "ToeBase": 0.07}
_FINGER_TIP = 0.024
_HEEL_Y = 0.05  # on the template
_STATIC_RESIDUAL = 0.0013  # metres: version 1 does not say if the trial was static, but only then is the fit so close


@dataclass(frozen=True, eq=False)
class Actor:
    """What `calibrate` returns. It never changes: each `with_` method returns an edited copy, which `solve` obeys."""

    name: str
    markers: tuple[str, ...]  # their names when they were calibrated
    model: MarkerModel  # as calibrated
    residual_rms: Array  # (M,) metres by which each marker usually misses the model
    # The skeleton's upper arms are rolled from the elbows' hinges by these angles, left and right. Only actors from
    # releases up to 0.2.0 have any: those took the twist of a T-pose as zero.
    elbow_rolls: tuple[float, float] = (0.0, 0.0)
    is_static: bool = False  # they stood still to be calibrated, so the markers' offsets adapt to each moving take
    set_up: SetUp = field(default_factory=SetUp)
    stored_build: Build | None = None

    @cached_property
    def build(self) -> Build:
        """Their height and shape, fitted to the joints and markers."""
        return self.stored_build or fit_build(self.model.joints, self.model.rest_markers, self.model.bones)

    @cached_property
    def edited_model(self) -> MarkerModel:
        """The model with the set-up's nudges, bones and offsets."""
        joints = self.model.joints.copy()
        bones = self.model.bones.copy()
        rest_markers = self.model.rest_markers.copy()
        for name, edit in self.set_up.markers.items():
            row = self.markers.index(name)
            if edit.bone:
                bones[row] = rig.INDEX[edit.bone]
            if edit.offset:
                rest_markers[row] = joints[bones[row]] + edit.offset
        for name, nudge in self.nudges.items():
            joints[rig.INDEX[name]] += nudge
        return MarkerModel(joints, bones, rest_markers)

    def skeleton(self) -> Skeleton:
        """Their bones in the T-pose."""
        heads = self.edited_model.joints.astype(float)
        count = len(heads)
        for arm, roll in self._find_rolls().items():
            elbow = rig.CHILD[arm]
            upper_arm = heads[elbow] - heads[arm]
            heads[rig.CARRIES[elbow, :count]] += roll @ upper_arm - upper_arm
        size = size_of(heads)

        reach = np.full(len(rig.NAMES), _FINGER_TIP)
        for name, metres in _TIPS.items():
            reach[rig.bones(name)] = metres
        tails = heads + size * (reach[:, None] * rig.ALONG)[:count]
        children = rig.CHILD[:count]
        has_child = (children >= 0) & (children < count)
        tails[has_child] = heads[children[has_child]]

        feet = rig.bones("Foot")
        ankle_to_heel = np.array([0, _HEEL_Y - surface().joints[feet[0], 1], 0])
        heels = heads[feet] + size * ankle_to_heel
        soles = np.stack([heels, heads[rig.bones("ToeBase")]], axis=1).reshape(4, 3) * [1, 1, 0]
        return Skeleton(rig.NAMES[:count], rig.PARENTS[:count], heads, tails, soles)

    def rotations(self, pose: Pose) -> Array:
        """(T, J, 3, 3) each bone of the skeleton in its parent's frame, for a pose of the model."""
        local = pose.local_rotations()
        for arm, roll in self._find_rolls().items():
            local[:, arm] = local[:, arm] @ roll.T
            local[:, rig.CHILD[arm]] = roll @ local[:, rig.CHILD[arm]]
        for name, turn in self.turns.items():
            bone = rig.INDEX[name]
            local[:, bone] = local[:, bone] @ from_rotvec(np.array(turn))
        return local

    def pose_of(self, rotations: Array) -> Pose:
        """The inverse of `rotations`, with the hips at the origin."""
        local = rotations.copy()
        for name, turn in self.turns.items():
            bone = rig.INDEX[name]
            local[:, bone] = local[:, bone] @ from_rotvec(-np.array(turn))
        for arm, roll in self._find_rolls().items():
            local[:, arm] = local[:, arm] @ roll
            local[:, rig.CHILD[arm]] = roll.T @ local[:, rig.CHILD[arm]]
        angles = np.stack([angles_of(bone, local[:, bone]) for bone in range(local.shape[1])], axis=1)
        return Pose(np.zeros((len(local), 3), np.float32), local[:, 0], angles.astype(np.float32))

    def _find_rolls(self) -> dict[int, Array]:
        """The `elbow_rolls` as a rotation for each upper arm that has one."""
        pairs = zip(rig.bones("Arm"), self.elbow_rolls, strict=True)
        return {arm: rotation_of(arm, np.array([roll, 0, 0])) for arm, roll in pairs if roll}

    @cached_property
    def rows(self) -> dict[str, int]:
        """The index of each marker, by its calibrated name and by any new one."""
        renamed = {edit.name: self.markers.index(name) for name, edit in self.set_up.markers.items() if edit.name}
        return {name: row for row, name in enumerate(self.markers)} | renamed

    def marker_rows(self) -> list[MarkerRow]:
        """The marker table, as a solve will use it."""
        bones = self.edited_model.bones
        offsets = (self.edited_model.rest_markers - self.model.joints[bones]).tolist()
        table = []
        for name, bone, (x, y, z), residual in zip(self.markers, bones, offsets, self.residual_rms, strict=True):
            edit = self.set_up.markers.get(name, MarkerEdit())
            weight = 1.0 if edit.weight is None else edit.weight
            table.append(MarkerRow(edit.name or name, rig.NAMES[bone], weight, (x, y, z), float(residual)))
        return table

    @property
    def nudges(self) -> Mapping[str, Vector]:
        return self.set_up.nudges

    @property
    def turns(self) -> Mapping[str, Vector]:
        return self.set_up.turns

    def with_marker(
        self, name: str, bone: str | None = None, weight: float | None = None, offset: Sequence[float] | None = None
    ) -> "Actor":
        """With a line of the marker table changed. What is not given stays as it is.

        Args:
            name: the marker's.
            bone: that carries it. Unless an offset is given too, the solve finds it.
            weight: from 0, which leaves the marker out, to 100. It is 1 at first.
            offset: metres from the bone's calibrated joint, on the axes of the rest pose.
        """
        changes: dict[str, Any] = {}
        old_bone = rig.NAMES[self.edited_model.bones[self._find_row(name)]]
        if weight is not None:
            changes["weight"] = float(weight)
        if bone is not None and bone != old_bone:
            check_bone(bone, len(self.model.joints))
            changes |= {"bone": bone, "offset": None}
        if offset is not None:
            changes |= {"bone": bone or old_bone, "offset": to_vector(offset, "an offset, in metres,", MOST_OFFSET)}
        return self._with_edit(name, changes)

    def with_marker_renamed(self, old: str, new: str) -> "Actor":
        """The marker then answers to both names in a take, and `name_actors` gives it the new one."""
        row = self._find_row(old)
        if self.rows.get(new, row) != row:
            raise TakewrightError(f"the name {new!r} belongs to another marker")
        return self._with_edit(old, {"name": None if new == self.markers[row] else new})

    def with_nudge(self, joint: str, metres: Sequence[float]) -> "Actor":
        """With a bone's joint this far (x, y, z) from where it was calibrated. Other joints and the markers stay."""
        nudges = self._with_entry(self.nudges, joint, to_vector(metres, "a nudge, in metres,", MOST_NUDGE))
        return replace(self, set_up=replace(self.set_up, nudges=nudges))

    def with_turn(self, bone: str, radians: Sequence[float]) -> "Actor":
        """With this rotation vector, about the rest pose's axes, added to a bone in every frame. Children follow."""
        turns = self._with_entry(self.turns, bone, to_vector(radians, "a turn, in radians,", 2 * np.pi))
        return replace(self, set_up=replace(self.set_up, turns=turns))

    def with_set_up(self, set_up: SetUp) -> "Actor":
        """With this set-up in place of their own, such as an earlier calibration's, less what they do not have."""
        actor = replace(self, set_up=SetUp())
        bones = rig.NAMES[: len(self.model.joints)]
        for old_name, edit in set_up.markers.items():
            name = old_name if old_name in self.markers else edit.name
            if name not in self.markers or (edit.bone and edit.bone not in bones):
                continue
            actor = actor.with_marker(name, edit.bone, edit.weight, edit.offset)
            actor = actor._with_edit(name, {"bone": edit.bone})  # even if this calibration chose the same
            if edit.name and edit.name not in actor.rows:
                actor = actor.with_marker_renamed(name, edit.name)
        for bone in bones:
            if bone in set_up.nudges:
                actor = actor.with_nudge(bone, set_up.nudges[bone])
            if bone in set_up.turns:
                actor = actor.with_turn(bone, set_up.turns[bone])
        return actor

    def _find_row(self, name: str) -> int:
        if name not in self.rows:
            raise TakewrightError(f"unknown marker {name!r}: choose from {', '.join(self.rows)}")
        return self.rows[name]

    def _with_edit(self, name: str, changes: dict[str, Any]) -> "Actor":
        key = self.markers[self._find_row(name)]
        edit = replace(self.set_up.markers.get(key, MarkerEdit()), **changes)
        return replace(self, set_up=replace(self.set_up, markers={**self.set_up.markers, key: edit}))

    def _with_entry(self, entries: Mapping[str, Vector], bone: str, value: Vector) -> dict[str, Vector]:
        check_bone(bone, len(self.model.joints))
        changed = {**entries, bone: value}
        return {name: vector for name, vector in changed.items() if any(vector)}

    def save(self, path: str | Path) -> None:
        """Writes the actor file, with the build and the set-up."""
        write_whole({Path(path): self.to_json().encode()})

    @staticmethod
    def from_json(text: str) -> "Actor":
        """From the text of its file."""
        return _FORMAT.decode(text)

    def to_json(self) -> str:
        """The text of its file."""
        model = self.model
        joints = [{"name": rig.NAMES[bone], "rest": _round(rest)} for bone, rest in enumerate(model.joints)]
        markers = [
            {
                "name": name,
                "bone": rig.NAMES[model.bones[row]],
                "rest": _round(model.rest_markers[row]),
                "spread": _round(self.residual_rms[row]),
            }
            for row, name in enumerate(self.markers)
        ]
        fields = {
            "name": self.name,
            "static": self.is_static,
            "elbow_rolls": self.elbow_rolls,
            "build": {"size": round(self.build.size, 6), "modes": _round(self.build.modes)},
            "joints": joints,
            "markers": markers,
            "set_up": self.set_up.to_json(),
        }
        return _FORMAT.encode(fields)


def body_mesh(body: Actor | Skeleton) -> BodyMesh:
    """The skinned body of an actor, in the rest pose of their skeleton.

    A solved skeleton by itself, such as an egocentric take's, gets the build that its bone lengths suggest.
    """
    if isinstance(body, Actor):
        return skinned_mesh(body.build, body.skeleton().heads)
    if body.names not in (rig.NAMES, rig.NAMES[: rig.BODY_BONES]):
        raise TakewrightError("only a skeleton that Takewright solved can wear its body")
    return skinned_mesh(fit_build(body.heads), body.heads)


def load_actor(path: str | Path) -> Actor:
    """From a file that `Actor.save` wrote, in this release or an earlier one."""
    return _FORMAT.read(path)


def size_of(joints: Array) -> float:
    """Of a body, as a multiple of the template's."""
    return float(_sum_bone_lengths(joints) / _sum_bone_lengths(surface().joints))


def _sum_bone_lengths(joints: Array) -> Array:
    children = np.arange(1, rig.BODY_BONES)
    return length(joints[children] - joints[rig.PARENTS[children]]).sum()


def _round(values: Array) -> Any:
    return np.round(values.astype(float), 6).tolist()


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    """It has no set-up, and its build is fitted when it is first needed."""
    spreads = [float(row["spread"]) for row in data["markers"]]
    is_static = bool(spreads) and bool(np.median(spreads) < _STATIC_RESIDUAL)
    return data | {"static": is_static, "set_up": SetUp().to_json()}


def _parse(data: dict[str, Any]) -> Actor:
    model = _parse_model(data)
    markers = tuple(str(row["name"]) for row in data["markers"])
    if len(set(markers)) < len(markers):
        raise ValueError("a marker name is used twice")
    residual_rms = np.array([row["spread"] for row in data["markers"]], np.float32)
    if residual_rms.ndim != 1 or not ((residual_rms > 0) & (residual_rms < 1)).all():
        raise ValueError("each spread must be above 0 and below 1 metre")
    left, right = map(float, data["elbow_rolls"])
    if not abs(left) + abs(right) < 7:
        raise ValueError("the elbow rolls must be in radians")
    build = _parse_build(data["build"]) if "build" in data else None
    actor = Actor(str(data["name"]), markers, model, residual_rms, (left, right), bool(data["static"]), SetUp(), build)

    set_up = SetUp.from_json(data["set_up"])
    edited_bones = {*set_up.nudges, *set_up.turns, *(edit.bone for edit in set_up.markers.values() if edit.bone)}
    unknown_bones = edited_bones - set(rig.NAMES[: len(model.joints)])
    unknown = unknown_bones | (set(set_up.markers) - set(markers))
    if unknown:
        raise ValueError(f"its set-up names {unknown.pop()!r}, which it does not have")
    return actor.with_set_up(set_up)


def _parse_model(data: dict[str, Any]) -> MarkerModel:
    rests = {joint["name"]: joint["rest"] for joint in data["joints"]}
    names = rig.NAMES if len(rests) > rig.BODY_BONES else rig.NAMES[: rig.BODY_BONES]
    rows = data["markers"]
    if unknown := {row["bone"] for row in rows} - set(names):
        raise ValueError(f"it has no bone {unknown.pop()!r}")
    joints = np.array([rests[name] for name in names], np.float32)
    rest_markers = np.array([row["rest"] for row in rows], np.float32)
    if joints.shape[1:] != (3,) or rest_markers.shape[1:] != (3,) or not np.abs(np.r_[joints, rest_markers]).max() < 5:
        raise ValueError("each rest position must be three numbers, in metres")
    return MarkerModel(joints, np.array([rig.INDEX[row["bone"]] for row in rows]), rest_markers)


def _parse_build(data: dict[str, Any]) -> Build:
    size = float(data["size"])
    modes = np.array(data["modes"], np.float32)
    if not 0 < size < 5 or modes.shape != surface().builds.shape[1:] or not np.abs(modes).max() < 100:
        raise ValueError(f"its build must be a size and {surface().builds.shape[1]} amounts of the shape modes")
    return Build(size, modes)


_FORMAT = DocumentFormat("takewright-actor", 2, _parse, {1: _from_version_1})
