"""Sends poses in the Virtual Motion Capture protocol: one OSC bundle a frame, with Unity's bone names and axes."""

import socket
from functools import cache

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg

from takewright.arrays import Array
from takewright.body import rig
from takewright.live.addresses import Address
from takewright.maths.quaternions import to_quaternions
from takewright.motion import Motion

_TO_UNITY = np.array([[-1.0, 0, 0], [0, 0, 1], [0, -1, 0]])  # Y up, and X reversed
_AT_REST = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)  # a position and a quaternion
_HEAD_WORDS = 4  # of a bundle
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
    blank, places = _build_blank_bundle(len(transforms))
    words = blank.copy()
    words[places] = transforms
    words[-1] = time
    return words.tobytes()


@cache
def _build_blank_bundle(bone_count: int) -> tuple[Array, Array]:
    """A bundle as 32-bit words, and where each bone's numbers lie in it. Building one takes 1 or 2 ms."""
    messages = [build_msg("/VMC/Ext/OK", 1), build_msg("/VMC/Ext/Root/Pos", ["root", *_AT_REST])]
    messages += [build_msg("/VMC/Ext/Bone/Pos", [name, *_AT_REST]) for name in _NAMES[:bone_count]]
    messages.append(build_msg("/VMC/Ext/T", [0.0]))
    bundle = OscBundleBuilder(IMMEDIATELY)
    for message in messages:
        bundle.add_content(message)
    # Each message comes after a word that gives its size, and ends with its numbers.
    ends = _HEAD_WORDS + np.cumsum([1 + message.size // 4 for message in messages])
    return np.frombuffer(bundle.build().dgram, ">f4"), ends[2:-1, None] + np.arange(-len(_AT_REST), 0)


class Sender:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._target = address.resolve()
        self._socket = socket.socket(type=socket.SOCK_DGRAM)

    def send(self, motion: Motion, time: float) -> None:
        self._socket.sendto(encode_pose(motion, time), self._target)

    def close(self) -> None:
        self._socket.close()
