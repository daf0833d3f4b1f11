"""Sends poses in the Virtual Motion Capture protocol: one OSC bundle a frame, with Unity's bone names and axes."""

import socket

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg

from takewright.body import rig
from takewright.live.addresses import Address
from takewright.maths.quaternions import to_quaternions
from takewright.motion import Motion

_TO_UNITY = np.array([[-1.0, 0, 0], [0, 0, 1], [0, -1, 0]])  # Y up, and X reversed
_PARTS = {
    "Spine1": "Chest",
    "Spine2": "UpperChest",
    "Arm": "UpperArm",
    "ForeArm": "LowerArm",
    "UpLeg": "UpperLeg",
    "Leg": "LowerLeg",
    "ToeBase": "Toes",
}
_PARTS |= {
    f"Hand{finger}{number}": finger.replace("Pinky", "Little") + joint
    for finger in rig.FINGERS
    for number, joint in enumerate(("Proximal", "Intermediate", "Distal"), 1)
}


def _name_in_unity(name: str) -> str:
    part = name.removeprefix("Left").removeprefix("Right")
    return name.removesuffix(part) + _PARTS.get(part, part)


_NAMES = [_name_in_unity(name) for name in rig.NAMES]


def encode_pose(motion: Motion, time: float) -> bytes:
    """The first frame of an actor's `motion`. The root stays at the origin, and the hips travel."""
    skeleton = motion.skeleton
    offsets = skeleton.heads - skeleton.heads[skeleton.parents]
    offsets[0] = motion.root[0]
    quaternions = to_quaternions(_TO_UNITY @ motion.rotations[0] @ _TO_UNITY.T)
    transforms = np.hstack([offsets @ _TO_UNITY.T, np.roll(quaternions, -1, axis=1)])  # the scalar comes last
    bundle = OscBundleBuilder(IMMEDIATELY)
    bundle.add_content(build_msg("/VMC/Ext/OK", 1))
    bundle.add_content(build_msg("/VMC/Ext/Root/Pos", ["root", 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]))
    for name, transform in zip(_NAMES, transforms.tolist(), strict=False):
        bundle.add_content(build_msg("/VMC/Ext/Bone/Pos", [name, *transform]))
    bundle.add_content(build_msg("/VMC/Ext/T", [float(time)]))
    return bundle.build().dgram


class Sender:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._target = address.resolve()
        self._socket = socket.socket(type=socket.SOCK_DGRAM)

    def send(self, motion: Motion, time: float) -> None:
        self._socket.sendto(encode_pose(motion, time), self._target)

    def close(self) -> None:
        self._socket.close()
