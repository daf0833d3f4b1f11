"""Tells which way a headset's own axes point on the head, since every maker and engine has its own."""

from itertools import permutations, product

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, unit, unrotate
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.joints import COUNT, OPPOSITE
from takewright.egocentric.prior.features import RATE, Observations
from takewright.egocentric.settings import HEAD
from takewright.maths.rotations import frame_from

# Every way to lay the head's right, back and down, as columns, along a device's axes. Half of them are mirrored.
AXES = np.array(
    [np.eye(3)[:, order] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)]
)
IS_MIRRORED = np.linalg.det(AXES) < 0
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
_LEFT = np.flatnonzero(np.arange(COUNT) > OPPOSITE)


def axes_scores(observations: Observations, camera: CameraTrack) -> Array:
    """(48,) how well each of `AXES` suits a track in the device's frame. The longer it is, the less custom counts."""
    weight = min(1 + len(observations.seen) / RATE / HEAD.telling_time, HEAD.most_evidence)
    return HEAD.prior * _PRIOR + _upright(observations, camera) + weight * _evidence(observations)


def may_face_back(observations: Observations, camera: CameraTrack) -> bool:
    """Whether only custom keeps the head from facing the other way, as it would in another convention in use."""
    best, evidence = axes_scores(observations, camera).argmax(), _evidence(observations)
    rivals = (_PRIOR > 0) & (AXES[..., 2] @ AXES[best, :, 2] > 0) & (AXES[..., 1] @ AXES[best, :, 1] < 0)
    return camera.forward is None and bool((evidence[rivals] > evidence[best] + HEAD.contrary).any())


def _upright(observations: Observations, camera: CameraTrack) -> Array:
    """A head's own vertical stays near the world's, or at least steady. A forward axis that was given decides."""
    mean, downs = observations.rotations.mean(0), AXES[..., 2]
    scores = HEAD.upright * (length(downs @ mean.T) if camera.up is None else -downs @ (camera.up @ mean))
    return scores if camera.forward is None else scores - 100 * AXES[..., 1] @ camera.forward


def _evidence(observations: Observations) -> Array:
    forward, right = _directions(observations)
    scores, local = AXES[..., 0] @ right - AXES[..., 1] @ forward, observations.local[observations.seen]
    if not len(local):
        return scores
    some = local[:: len(local) // 500 + 1]
    backs = some @ AXES[..., 1].T
    ahead, behind = (
        ((way * backs - near) / HEAD.reach).clip(0, 1).mean(0) for way, near in zip((-1, 1), HEAD.near, strict=True)
    )
    return scores + HEAD.below * AXES[..., 2] @ unit(some).mean(0) + HEAD.ahead * (ahead - behind)


def head_axes(observations: Observations, camera: CameraTrack) -> Array:
    """(3, 3) the head's right, back and down in the device's frame. Glasses may look out sideways from a temple."""
    axes = AXES[np.where(IS_MIRRORED, -np.inf, axes_scores(observations, camera)).argmax()]
    if camera.forward is not None:
        return frame_from(-camera.forward, axes[:, 2])[:, [2, 0, 1]]
    forward, right = _directions(observations)
    measured = frame_from(axes[:, 2], right + np.cross(axes[:, 2], forward))[:, [1, 2, 0]]
    is_askew = HEAD.askew[0] < np.arccos(np.clip(measured[:, 0] @ axes[:, 0], -1, 1)) < HEAD.askew[1]
    return measured if is_askew and len(observations.seen) > HEAD.askew_time * RATE else axes


def _directions(observations: Observations) -> tuple[Array, Array]:
    """Forwards and to the right in the device's frame, each as long as it is telling.

    People walk forwards, their right hand is on their right, and their eyes swing about their neck.
    """
    rotations, positions = (
        gaussian_filter1d(part, 1.5, axis=0, mode="nearest")
        for part in (observations.rotations, observations.positions)
    )
    steps = unrotate(rotations[1:], np.diff(positions, axis=0))
    travel = steps.mean(0) / (length(steps).mean() + 1e-12)
    swings, jolts = np.diff(rotations, 2, axis=0).reshape(-1, 3), np.diff(positions, 2, axis=0).ravel()
    normal = swings.T @ swings
    lever = np.linalg.solve(normal + (0.05 * np.trace(normal) + 1e-12) * np.eye(3), swings.T @ jolts)
    explained = length(swings @ lever) / (length(jolts) + 1e-12)
    lever = HEAD.lever * np.minimum(2 * explained, 1) * lever / (length(lever) + 1e-30)
    both = observations.seen[:, _LEFT] & observations.seen[:, OPPOSITE[_LEFT]]
    across = unit((observations.local[:, OPPOSITE[_LEFT]] - observations.local[:, _LEFT])[both])
    return HEAD.travel * travel + lever, HEAD.sides * across.sum(0) / (len(across) + RATE / 3)
