"""Reads a motion corpus onto the rig. The file format is in weights/MODEL_CARD.md."""

from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, concatenated, forward, rotation_of
from takewright.errors import TakewrightError
from takewright.maths.rotations import from_rotvec
from takewright.takes import TO_Z_UP

_Z_UP = TO_Z_UP["Y"].astype(np.float32)

# Skeletons whose zero pose is a T-pose, by their root's name. Each of our bones turns as the named joint does.
_SKELETONS = {
    ("hip", "abdomen"): (
        {"Hips": "hip", "Spine": "abdomen", "Spine1": "chest", "Spine2": "chest", "Neck": "neck", "Head": "head"},
        {"Shoulder": "Collar", "Arm": "Shldr", "ForeArm": "ForeArm", "Hand": "Hand", "UpLeg": "Thigh", "Leg": "Shin",
         "Foot": "Foot", "ToeBase": "Foot"},
        ("l", "r"),
    ),
    ("Hips", "Chest"): (
        {"Hips": "Hips", "Spine": "Chest", "Spine1": "Chest2", "Spine2": "Chest4", "Neck": "Neck", "Head": "Head"},
        {"Shoulder": "Collar", "Arm": "Shoulder", "ForeArm": "Elbow", "Hand": "Wrist", "UpLeg": "Hip", "Leg": "Knee",
         "Foot": "Ankle", "ToeBase": "Toe"},
        ("Left", "Right"),
    ),
}  # fmt: skip


def read_corpus(folder: Path, per_second: float = 6) -> Pose:
    """Poses from every file under `folder` whose skeleton is known, sampled `per_second` times a second."""
    files = [_read_file(path, per_second) for path in sorted(folder.rglob("*.npz"))]
    poses = [pose for pose in files if pose]
    if not poses:
        raise TakewrightError(f"{folder} holds no motion on a known skeleton")
    return concatenated(poses)


def _read_file(path: Path, per_second: float) -> Pose | None:
    with np.load(path) as file:
        names = [str(name) for name in file.get("joints", ())]
        if tuple(names[:2]) not in _SKELETONS:
            return None
        step = max(round(float(np.median(file["fps"])) / per_second), 1)
        local = from_rotvec(file["rotvec"][::step].astype(np.float32) @ _Z_UP.T)
        root = file["root"][::step].astype(np.float32) @ _Z_UP.T
        rotations, _ = forward(file["parents"], np.zeros((len(names), 3), np.float32), local, root)
    centre, limbs, (left, right) = _SKELETONS[names[0], names[1]]
    sources = dict(centre)
    for ours, theirs in limbs.items():
        sources[f"Left{ours}"] = left + theirs
        sources[f"Right{ours}"] = right + theirs
    columns = [names.index(sources[name]) for name in rig.NAMES[: rig.BODY_BONES]]
    return pose_from_world(root, rotations[:, columns])


def pose_from_world(root: Array, rotations: Array) -> Pose:
    """The nearest pose of the rig to world rotations (T, 22, 3, 3) that are zero in a T-pose."""
    rotations = rotations.copy()
    for hinge in rig.bones("ForeArm", "Leg"):
        # Other rigs bend these about an axis of their own: roll the bone above, so that it becomes ours.
        above = rig.PARENTS[hinge]
        _, flex, side = angles_of(hinge, rotations[:, above].swapaxes(1, 2) @ rotations[:, hinge]).T
        roll = np.arctan2(side @ np.abs(flex), flex @ np.abs(flex))
        rotations[:, above] = rotations[:, above] @ rotation_of(above, np.array([roll, 0, 0], np.float32))
    angles = np.zeros((len(root), len(rig.NAMES), 3), np.float32)
    for bone in range(1, rig.BODY_BONES):
        inverse = rotations[:, rig.PARENTS[bone]].swapaxes(1, 2)
        own = angles_of(bone, inverse @ rotations[:, bone])
        if rig.NAMES[bone].endswith("ForeArm"):  # it takes over the hand's twist
            hand = rig.CHILD[bone]
            own[:, 0] += angles_of(hand, rotations[:, bone].swapaxes(1, 2) @ rotations[:, hand])[:, 0]
        angles[:, bone] = np.clip(own, rig.LOWER[bone], rig.UPPER[bone])
        rotations[:, bone] = rotations[:, rig.PARENTS[bone]] @ rotation_of(bone, angles[:, bone])
    return Pose(root, rotations[:, 0], angles)
