"""The axes and the Euler angles of the engines that log a headset."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.maths.rotations import from_rotvec

_X, _Y, _Z = np.eye(3)


@dataclass(frozen=True, eq=False)
class Engine:
    world_up: Array
    right: Array  # this and the next two are on the headset's own axes
    forward: Array
    up: Array
    metres: float = 1.0  # in one of its usual units

    @property
    def head_axes(self) -> Array:
        """(3, 3) the head's right, back and down, as columns."""
        return np.transpose([self.right, -self.forward, -self.up])

    @property
    def is_left_handed(self) -> bool:
        return bool(np.linalg.det(self.head_axes) < 0)

    def from_euler(self, radians: Array, are_named: bool) -> Array:
        """Rotations from angles (..., 3) about X, Y and Z, or from pitch, yaw and roll if they `are_named` so."""
        if self.world_up[2]:  # Unreal's pitch and roll turn against its yaw
            pitch, yaw, roll = np.moveaxis(radians if are_named else radians[..., [1, 2, 0]], -1, 0)[..., None]
            return from_rotvec(yaw * _Z) @ from_rotvec(-pitch * _Y) @ from_rotvec(-roll * _X)
        pitch, yaw, roll = np.moveaxis(radians, -1, 0)[..., None]
        return from_rotvec(yaw * _Y) @ from_rotvec(pitch * _X) @ from_rotvec(roll * _Z)


ENGINES = {
    "openxr": Engine(_Y, _X, -_Z, _Y),  # also WebXR, SteamVR, ARKit and Godot
    "unity": Engine(_Y, _X, _Z, _Y),
    "unreal": Engine(_Z, _Y, _X, _Z, metres=0.01),
}
VISION_PRO = Engine(_Y, _X, _Z, -_Y)  # as EgoDex has it, with OpenCV's camera
# A file may show that it has one of these, though nobody can ask for them.
OTHER_AXES = (VISION_PRO, Engine(_Y, -_X, _Z, _Y), Engine(_Z, -_Y, _X, _Z), Engine(_Z, _X, _Y, _Z))


def engine_named(name: str) -> Engine:
    if name.lower() not in ENGINES:
        raise TakewrightError(f"there is no engine {name!r}: choose from {', '.join(ENGINES)}")
    return ENGINES[name.lower()]


def ask_for_engine(cause: str) -> TakewrightError:
    return TakewrightError(f"{cause}: say which engine logged it (--engine {'|'.join(ENGINES)})")
