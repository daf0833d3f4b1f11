"""Tells which way a headset's own axes point on the head, since every maker and engine has its own."""

from itertools import permutations, product

import numpy as np

from takewright.arrays import Array, length, unit, unrotate
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.joints import COUNT, OPPOSITE
from takewright.egocentric.prior.features import RATE, EgoObservations, smooth
from takewright.egocentric.settings import HEAD, SEARCH
from takewright.maths.rotations import frame_from

# Every way to lay the head's right, back and down, as columns, along a device's axes. Half of them are mirrored.
AXES = np.array(
    [np.eye(3)[:, order] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)]
)
IS_MIRRORED = np.linalg.det(AXES) < 0
_RIGHTS, _BACKS, _DOWNS = AXES[..., 0], AXES[..., 1], AXES[..., 2]
_X, _Y, _Z = np.eye(3)
# The right, back and down of the conventions in use, and how likely each is.
_CONVENTIONS = (
    ((_X, -_Z, _Y), 1.0),  # OpenCV, and SLAM systems
    ((_X, _Z, -_Y), 1.0),  # OpenXR, ARKit, and cameras in OpenGL and Blender
    ((_X, _Y, _Z), 1.0),  # a fisheye that looks down at its wearer
    ((-_X, -_Z, -_Y), 0.5),  # glTF
    ((-_Y, -_X, -_Z), 0.5),  # ROS
    ((-_X, _Y, -_Z), 0.5),  # a character in Blender
    ((_X, -_Y, -_Z), 0.5),
    ((-_Y, -_Z, _X), 0.5),  # Aria, whose camera lies on its side
    ((_X, -_Z, -_Y), 0.5),  # Unity, which is left-handed
    ((_Y, -_X, -_Z), 0.5),  # Unreal, likewise
)
_PRIOR = sum(odds * (np.transpose(axes) == AXES).all((1, 2)) for axes, odds in _CONVENTIONS) - 0.07 * IS_MIRRORED
_LEFT_JOINTS = np.flatnonzero(np.arange(COUNT) > OPPOSITE)


def find_head_axes(observations: EgoObservations, camera: CameraTrack) -> Array:
    """(3, 3) the head's right, back and down in the device's frame."""
    if camera.head_axes is not None and camera.forward is None:
        return camera.head_axes
    scores = np.where(IS_MIRRORED, -np.inf, score_axes(observations, camera))
    axes = AXES[scores.argmax()]
    if camera.forward is not None:
        return frame_from(-camera.forward, axes[:, 2])[:, [2, 0, 1]]
    return _allow_for_skew(axes, observations)


def score_axes(observations: EgoObservations, camera: CameraTrack) -> Array:
    """(48,) how well each of `AXES` suits a track in the device's frame. The longer it is, the less custom counts."""
    seconds = len(observations.seen) / RATE
    weight = _weigh_movement(seconds)
    scores = HEAD.prior * _PRIOR + _score_uprightness(observations, camera) + weight * _score_movement(observations)
    if camera.forward is not None:
        scores -= 100 * _BACKS @ camera.forward  # an axis that was given decides
    return scores


def may_face_back(observations: EgoObservations, camera: CameraTrack) -> bool:
    """Whether only custom keeps the head from facing the other way, as it would in another convention in use."""
    if camera.forward is not None:
        return False
    best = score_axes(observations, camera).argmax()
    rivals = (_PRIOR > 0) & (_DOWNS @ _DOWNS[best] > 0) & (_BACKS @ _BACKS[best] < 0)
    evidence = _score_movement(observations)
    return bool((evidence[rivals] > evidence[best] + HEAD.movement).any())  # by the weight of one whole sign


def _allow_for_skew(axes: Array, observations: EgoObservations) -> Array:
    """Glasses may look out sideways from a temple. In a long take that shows, and the measured axes are taken."""
    down = axes[:, 2]
    right = _measure_right(observations) + np.cross(down, _measure_forward(observations))
    measured = frame_from(down, right)[:, [1, 2, 0]]
    angle = np.arccos(np.clip(measured[:, 0] @ axes[:, 0], -1, 1))
    least, most = HEAD.askew
    is_long = len(observations.seen) > SEARCH.long * RATE
    return measured if is_long and least < angle < most else axes


def _score_uprightness(observations: EgoObservations, camera: CameraTrack) -> Array:
    """A head's own vertical stays near the world's, or where that is unknown, at least steady."""
    mean_rotation = observations.rotations.mean(0)
    if camera.up is None:
        return HEAD.upright * length(_DOWNS @ mean_rotation.T)
    return -HEAD.upright * _DOWNS @ (camera.up @ mean_rotation)


def _score_movement(observations: EgoObservations) -> Array:
    """(48,) by the way that the wearer moves, and by where their joints are."""
    scores = _RIGHTS @ _measure_right(observations) - _BACKS @ _measure_forward(observations)
    joints = observations.local[observations.seen]
    if not len(joints):
        return scores
    joints = joints[:: len(joints) // 500 + 1]
    return scores + HEAD.reach * (_score_drop(joints) + _score_reach(joints))


def _weigh_movement(seconds: float) -> float:
    """The signs in the movement count twice in a take as long as the stretch on which its convention is chosen."""
    return 1 + min(seconds / SEARCH.longest, 1)


def _score_drop(joints: Array) -> Array:
    """(48,) how nearly `joints` (N, 3) are straight below the head."""
    return _DOWNS @ unit(joints).mean(0)


def _score_reach(joints: Array) -> Array:
    """(48,) the share of `joints` (N, 3) that are far ahead of the head, less that of those far behind it."""
    backwards = joints @ _BACKS.T
    far_ahead, far_behind = HEAD.far
    return (-backwards > far_ahead).mean(0) - (backwards > far_behind).mean(0)


def _measure_forward(observations: EgoObservations) -> Array:
    """(3,) forwards in the device's frame. The more telling the movement is, the longer the vector."""
    rotations = smooth(observations.rotations, SEARCH.smoothing)
    positions = smooth(observations.positions, SEARCH.smoothing)
    return HEAD.movement * (_measure_travel(rotations, positions) + _measure_lever(rotations, positions))


def _measure_travel(rotations: Array, positions: Array) -> Array:
    """(3,) the way that the wearer walks. The steadier that is, the longer the vector."""
    steps = unrotate(rotations[1:], np.diff(positions, axis=0))
    return steps.mean(0) / (length(steps).mean() + 1e-12)


def _measure_lever(rotations: Array, positions: Array) -> Array:
    """(3,) from the neck to the eyes, which swing about it. The more of their jolts that explains, the longer it is."""
    swings = np.diff(rotations, 2, axis=0).reshape(-1, 3)
    jolts = np.diff(positions, 2, axis=0).ravel()
    normal = swings.T @ swings
    ridge = (0.05 * np.trace(normal) + 1e-12) * np.eye(3)
    lever = np.linalg.solve(normal + ridge, swings.T @ jolts)
    explained = length(swings @ lever) / (length(jolts) + 1e-12)
    return np.minimum(2 * explained, 1) * lever / (length(lever) + 1e-30)


def _measure_right(observations: EgoObservations) -> Array:
    """(3,) from left joints to right ones, in the device's frame. It is short if few pairs are seen."""
    left, right = _LEFT_JOINTS, OPPOSITE[_LEFT_JOINTS]
    both_seen = observations.seen[:, left] & observations.seen[:, right]
    across = unit((observations.local[:, right] - observations.local[:, left])[both_seen])
    return HEAD.sides * across.sum(0) / (len(across) + RATE / 3)
