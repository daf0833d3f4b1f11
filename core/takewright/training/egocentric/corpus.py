"""Reads a motion corpus as the fifteen egocentric joints and a head, on bodies of random build."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, runs
from takewright.body.kinematics import forward
from takewright.egocentric.joints import COUNT, FEET, OPPOSITE, torso_frame
from takewright.egocentric.prior.features import RATE, find_hand_directions, smooth
from takewright.egocentric.settings import SCALE
from takewright.errors import TakewrightError
from takewright.maths.rotations import frame_from, from_rotvec, nearest_rotation
from takewright.takes import TO_Z_UP

HEAD = COUNT  # a take's rows are the joints, the head's pivot, the head's axes (left, back and up),
HANDS = HEAD + 4  # and two directions on each hand
_Z_UP = TO_Z_UP["Y"].astype(np.float32)
_SHORTEST_SECONDS = 1.5
_BACKWARDS = 0.04  # the share of takes that are played in reverse, as unfamiliar motion that still obeys the floor

# By a skeleton's first two joints: its neck and head, how it spells each side, its arm and its leg.
_SKELETONS = {
    ("Hips", "LHipJoint"): ("Neck1 Head", "Right Left", "Arm ForeArm Hand", "UpLeg Leg Foot ToeBase"),
    ("Hips", "Chest"): ("Neck Head", "Right Left", "Shoulder Elbow Wrist", "Hip Knee Ankle Toe"),
    ("Bip01", "Bip01_Pelvis"): (
        "Bip01_Neck Bip01_Head", "Bip01_R_ Bip01_L_", "UpperArm Forearm Hand", "Thigh Calf Foot Toe0"
    ),
}  # fmt: skip

# This skeleton's rotations were copied from others', so it gets new bones: the joint that turns each, and its
# extent on the left side, first as the corpus's other skeletons have it and then as on an anatomical body.
_RETARGETED, _RETARGETED_LEG = ("hip", "abdomen"), 0.822
_Chain = list[tuple[str, tuple[float, float, float], tuple[float, float, float]]]

_TRUNK: _Chain = [
    ("hip", (0, 0, 0.06), (0, 0.01, 0.09)),
    ("abdomen", (0, 0.003, 0.172), (0, 0.01, 0.17)),
    ("chest", (0, 0, 0), (0, 0, 0.11)),
]
_NECK: _Chain = [*_TRUNK, ("chest", (0, 0, 0), (0, 0, 0.1)), ("neck", (0, 0.013, 0.092), (0, 0, 0.01))]
_SKULL: _Chain = [*_NECK, ("neck", (0, 0, 0.047), (0, -0.02, 0.08)), ("head", (0, -0.013, 0.045), (0, 0, 0.01))]
_ARM: _Chain = [
    ("Collar", (0.177, 0.012, 0.06), (0.18, 0, 0.045)),
    ("Shldr", (0.283, 0, 0), (0.28, 0, 0)),
    ("ForeArm", (0.19, 0, 0), (0.255, 0, 0)),
]
_LEG: _Chain = [
    ("hip", (0.09, -0.04, -0.1), (0.095, 0, -0.02)),
    ("Thigh", (0, 0, -0.395), (0, 0.025, -0.425)),
    ("Shin", (0, 0, -0.425), (0, -0.025, -0.42)),
    ("Foot", (0, -0.112, -0.028), (0, -0.13, -0.055)),
]


@dataclass(frozen=True)
class CorpusClip:
    names: list[str]
    parents: Array
    offsets: Array
    rotations: Array  # (frames, joints, 3, 3) in the world
    root: Array
    rate: float
    title: str

    @property
    def is_copied(self) -> bool:
        return tuple(self.names[:2]) == _RETARGETED

    def get_rotations(self, name: str) -> Array:
        return self.rotations[:, self.names.index(name)]


def read_clips(folder: Path) -> list[CorpusClip]:
    """Every clip under `folder` whose skeleton is known, cut where a joint jumps."""
    clips = [clip for path in sorted(folder.rglob("*.npz")) for clip in read_subject(path)]
    if not clips:
        raise TakewrightError(f"{folder} holds no motion on a known skeleton")
    return clips


def read_subject(path: Path) -> Iterator[CorpusClip]:
    """The clips in one file, which share a skeleton."""
    with np.load(path) as file:
        data = dict(file)
    names = [str(name) for name in data.get("joints", ())]
    if tuple(names[:2]) not in (*_SKELETONS, _RETARGETED):
        return
    rotvec, root, offsets = (data[part].astype(np.float32) @ _Z_UP.T for part in ("rotvec", "root", "offsets"))
    rotations, _ = forward(data["parents"], offsets, from_rotvec(rotvec), root)
    _level_head(CorpusClip(names, data["parents"], offsets, rotations, root, 0, ""))
    traces = np.einsum("tjab,tjab->tj", rotations[1:], rotations[:-1])  # below zero for a step of over 120 degrees
    steady = traces[:, np.unique(data["parents"][1:])].min(1) > 0
    for (start, stop), rate, title in zip(pairwise(data["start"]), data["fps"], data["clips"], strict=True):
        for first, last in runs(steady[start : stop - 1]):
            if last - first >= _SHORTEST_SECONDS * rate:
                span = slice(start + first, start + last + 1)
                yield CorpusClip(names, data["parents"], offsets, rotations[span], root[span], float(rate), str(title))


def _level_head(subject: CorpusClip) -> None:
    """Turns the head, in place, to look level and ahead on average: skeletons hold it at any angle."""
    some = replace(subject, rotations=subject.rotations[::5], root=subject.root[::5])
    take = _rebuild(some, np.random.default_rng(0)) if subject.is_copied else pose_as_recorded(some)
    torso = torso_frame(take)
    level = frame_from(np.tile([0.0, 0, 1], (len(take), 1)), torso[..., 0])[..., [1, 2, 0]]
    weights = (torso[:, 2, 2] > 0.9) + 1e-3
    correction = nearest_rotation(np.average(take[:, HEAD + 1 :] @ level, axis=0, weights=weights))
    name = "head" if subject.is_copied else _SKELETONS[subject.names[0], subject.names[1]][0].split()[1]
    subject.rotations[:, subject.names.index(name)] @= correction.astype(np.float32)


def pose_as_recorded(clip: CorpusClip) -> Array:
    """A take (frames, 19, 3) on the clip's own skeleton and at its own rate."""
    centre, sides, *limbs = (words.split() for words in _SKELETONS[clip.names[0], clip.names[1]])
    wanted = [centre[0], *(side + part for limb in limbs for side in sides for part in limb), centre[1]]
    extents = np.zeros((len(clip.names), len(clip.names), 3), np.float32)
    for joint, parent in enumerate(clip.parents[1:], 1):
        extents[joint] = extents[parent]
        extents[joint, parent] = clip.offsets[joint]
    points = _locate(clip, extents[[clip.names.index(name) for name in wanted]]) + clip.root[:, None]
    head = clip.get_rotations(centre[1])
    return np.concatenate([points, head.swapaxes(1, 2)], 1)


def draw_take(clip: CorpusClip, rng: np.random.Generator) -> Array:
    """A take (frames, 23, 3) at `RATE`, of random size, pace and handedness, standing on Z = 0."""
    take = _rebuild(clip, rng) if clip.is_copied else pose_as_recorded(clip)
    hands = find_hand_directions(_get_wrists(clip), take[:, :COUNT])
    take = np.concatenate([take, hands.reshape(-1, 4, 3)], 1)
    size_sigma = 0.045 if rng.random() < 0.9 else 0.15
    take[:, : HEAD + 1] *= np.exp(rng.normal(-0.01, size_sigma))
    step = clip.rate / RATE * np.exp(rng.normal(0, 0.13))
    take = CubicSpline(np.arange(len(take)), take)(np.arange(0, len(take) - 1, step)).astype(np.float32)
    if rng.random() < 0.5:
        take = take[:, np.r_[OPPOSITE, HEAD:HANDS, HANDS + np.array([2, 3, 0, 1])]] * np.array([-1, 1, 1], np.float32)
        take[:, HEAD + 1] *= -1
    points = take[:, : HEAD + 1]
    if clip.is_copied:  # its feet slide, and undoing that also takes away their true roll
        for still in (0.5, 0.25):
            points -= _measure_slip(take[:, FEET], still)[:, None]
        points[..., :2] += SCALE.foot_roll * smooth(take[:, :1, :2], 5)
    else:
        points[..., 2] -= _measure_slip(take[:, FEET], 0.25)[:, 2:]
    return take[::-1] if rng.random() < _BACKWARDS else take


def get_head(takes: Array) -> tuple[Array, Array]:
    """The head's rotations and its pivot."""
    return frame_from(takes[..., HEAD + 1, :], takes[..., HEAD + 2, :]), takes[..., HEAD, :]


def _get_wrists(clip: CorpusClip) -> Array:
    """(frames, 2, 3, 3) the rotations of the left and the right hand."""
    names = ["lHand", "rHand"]
    if not clip.is_copied:
        _, sides, arm, _ = (words.split() for words in _SKELETONS[clip.names[0], clip.names[1]])
        names = [side + arm[-1] for side in reversed(sides)]
    return np.stack([clip.get_rotations(name) for name in names], 1)


def _locate(clip: CorpusClip, extents: Array) -> Array:
    """Points that lie `extents` (points, joints, 3) along each joint's axes from the root."""
    return np.tensordot(clip.rotations, extents, ([1, 3], [1, 2])).swapaxes(1, 2)


def _rebuild(clip: CorpusClip, rng: np.random.Generator) -> Array:
    """A take (frames, 19, 3) of the copied skeleton's rotations, on new bones of random build."""
    anatomical = np.clip(rng.normal(0.25, 0.75), 0, 1.1)
    build = {
        bone: (np.array(bone[1]) + anatomical * np.subtract(bone[2], bone[1])) * np.exp(rng.normal(0, 0.045))
        for bone in (*_SKULL, *_ARM, *_LEG)
    }
    for bone in (_ARM[0], _LEG[0], _LEG[3], _NECK[-1]):
        build[bone] += rng.normal(0, 0.01, 3) * [bone[1][0] > 0, 1, 1]
    extents = np.zeros((HEAD + 1, len(clip.names), 3), np.float32)
    for row, chain in ((0, _NECK), (HEAD, _SKULL), (slice(1, 7), _TRUNK)):
        for bone in chain:
            extents[row, clip.names.index(bone[0])] += build[bone]
    for first, side, chain in ((1, "r", _ARM), (4, "l", _ARM), (7, "r", _LEG), (11, "l", _LEG)):
        for depth, bone in enumerate(chain):
            joint = clip.names.index(bone[0] if bone[0] == "hip" else side + bone[0])
            extent = build[bone] * [1 if side == "l" else -1, 1, 1] + rng.normal(0, 0.005, 3)
            extents[first + depth : first + len(chain), joint] += extent
    points = _locate(clip, extents)
    for shoulder in (1, 4):  # the corpus's collar bones are stiff, and real ones follow the arm
        reach = points[:, shoulder + 1] - points[:, shoulder] + 0.2 * clip.get_rotations("chest")[..., 2]
        points[:, shoulder : shoulder + 3] += anatomical * 0.1 * reach[:, None]
    leg = length(build[_LEG[1]]) + length(build[_LEG[2]])
    points += clip.root[:, None] * leg / _RETARGETED_LEG
    return np.concatenate([points, clip.get_rotations("head").swapaxes(1, 2)], 1)


def _measure_slip(feet: Array, still: float) -> Array:
    """(frames, 3) how far the feet (frames, 4, 3) that bear the weight have slid, and how far they miss the floor."""
    heights = feet[..., 2] - [0.068, 0.028] * 2
    floor = np.percentile(heights.min(1), 25)
    steps = np.gradient(feet, axis=0)
    lifts = heights - heights.min(1, keepdims=True)
    bearing = np.exp(-((length(steps) * RATE / still) ** 2) - lifts / 0.02)
    faults = np.concatenate([steps[..., :2], heights[..., None] - floor], -1)
    faults[np.abs(faults[..., 2]) >= 0.08, 2] = 0  # more than that is a step or a ladder
    total = gaussian_filter1d((bearing[..., None] * faults).sum(1), 5, axis=0)
    mean = total / (gaussian_filter1d(bearing.sum(1), 5)[:, None] + 0.03)
    return np.c_[np.cumsum(mean[:, :2], 0), floor + mean[:, 2]].astype(np.float32)
