"""A calibrated actor: their skeleton, and where each marker sits on it. It is stored as versioned JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.kinematics import Pose, rotation_of
from takewright.body.surface import surface
from takewright.motion import Skeleton
from takewright.solving.marker_model import MarkerModel
from takewright.storage.documents import read_document, write_document

FORMAT, VERSION = "takewright-actor", 1
# How far each bone with no child reaches on the template.
_TIPS = {"Head": 0.17, "Hand": 0.1, "ToeBase": 0.07}
_FINGER_TIP = 0.024


@dataclass(frozen=True, eq=False)
class Actor:
    name: str
    markers: tuple[str, ...]
    model: MarkerModel
    residual_rms: Array  # (M,) metres by which each marker usually misses the model
    # With palms down, few people's elbows bend straight forwards. The model's upper arms follow the hinges;
    # the skeleton's are rolled from them by these angles, left and right, so that a T-pose has no twist.
    elbow_rolls: tuple[float, float] = (0.0, 0.0)

    def rotations(self, pose: Pose) -> Array:
        """Each bone of the skeleton in its parent's frame, for a pose of the model."""
        local = pose.local_rotations()
        for arm, roll in self._rolls():
            local[:, arm], local[:, rig.CHILD[arm]] = local[:, arm] @ roll.T, roll @ local[:, rig.CHILD[arm]]
        return local

    def _rolls(self) -> list[tuple[int, Array]]:
        pairs = zip(rig.bones("Arm"), self.elbow_rolls, strict=True)
        return [(arm, rotation_of(arm, np.array([roll, 0, 0]))) for arm, roll in pairs]

    def skeleton(self) -> Skeleton:
        heads = self.model.joints.astype(float)
        count, template = len(heads), surface().joints
        for arm, roll in self._rolls():
            upper = heads[rig.CHILD[arm]] - heads[arm]
            heads[rig.CARRIES[rig.CHILD[arm], :count]] += roll @ upper - upper
        reach = np.full(len(rig.NAMES), _FINGER_TIP)
        for name, metres in _TIPS.items():
            reach[rig.bones(name)] = metres
        scale = size_of(heads)
        children = np.where(rig.CHILD[:count] < count, rig.CHILD[:count], -1)
        tips = heads + scale * (reach[:, None] * rig.ALONG)[:count]
        feet, toes = rig.bones("Foot"), rig.bones("ToeBase")
        heels = heads[feet] + scale * np.array([0, 0.05 - template[feet[0], 1], 0])
        soles = np.stack([heels, heads[toes]], axis=1).reshape(4, 3) * [1, 1, 0]
        tails = np.where(children[:, None] >= 0, heads[children], tips)
        return Skeleton(rig.NAMES[:count], rig.PARENTS[:count], heads, tails, soles)

    def save(self, path: str | Path) -> None:
        model = self.model
        joints = [{"name": name, "rest": _rounded(rest)} for name, rest in zip(rig.NAMES, model.joints, strict=False)]
        markers = [
            {"name": name, "bone": rig.NAMES[bone], "rest": _rounded(rest), "spread": _rounded(spread)}
            for name, bone, rest, spread in zip(
                self.markers, model.bones, model.rest_markers, self.residual_rms, strict=True
            )
        ]
        write_document(
            path,
            FORMAT,
            VERSION,
            {"name": self.name, "elbow_rolls": self.elbow_rolls, "joints": joints, "markers": markers},
        )


def size_of(joints: Array) -> float:
    """Of a body, as a multiple of the template's."""
    own, usual = (
        length(j[1 : rig.BODY_BONES] - j[rig.PARENTS[1 : rig.BODY_BONES]]).sum() for j in (joints, surface().joints)
    )
    return float(own / usual)


def load_actor(path: str | Path) -> Actor:
    return read_document(path, FORMAT, VERSION, _parse)


def _rounded(values: Array) -> Any:
    return np.round(values.astype(float), 6).tolist()


def _parse(data: dict[str, Any]) -> Actor:
    rests = {joint["name"]: joint["rest"] for joint in data["joints"]}
    names = rig.NAMES if len(rests) > rig.BODY_BONES else rig.NAMES[: rig.BODY_BONES]
    rows = data["markers"]
    if unknown := {row["bone"] for row in rows} - set(names):
        raise ValueError(f"it has no bone {unknown.pop()!r}")
    joints, rest_markers = (
        np.array([rests[name] for name in names], np.float32),
        np.array([row["rest"] for row in rows], np.float32),
    )
    residual_rms = np.array([row["spread"] for row in rows], np.float32)
    if joints.shape[1:] != (3,) or rest_markers.shape[1:] != (3,) or not np.abs(np.r_[joints, rest_markers]).max() < 5:
        raise ValueError("each rest position must be three numbers, in metres")
    if residual_rms.ndim != 1 or not ((residual_rms > 0) & (residual_rms < 1)).all():
        raise ValueError("each spread must be above 0 and below 1 metre")
    markers = tuple(str(row["name"]) for row in rows)
    if len(set(markers)) < len(markers):
        raise ValueError("a marker name is used twice")
    bones = np.array([rig.INDEX[row["bone"]] for row in rows])
    left, right = map(float, data["elbow_rolls"])
    if not abs(left) + abs(right) < 7:
        raise ValueError("the elbow rolls must be in radians")
    return Actor(str(data["name"]), markers, MarkerModel(joints, bones, rest_markers), residual_rms, (left, right))
