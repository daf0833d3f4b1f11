"""Takes that hold joint centres, keypoints or segment origins instead of markers. Their names say where they are."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.nomenclature.reading import Meaning, read_names
from takewright.body.surface import surface
from takewright.labelling.naming.settings import NAMING
from takewright.maths.assignment import best_assignment

Joints: TypeAlias = dict[str, int]  # the index of the point at each joint, by the name of its bone

_EXTREMITIES = {"face", "head", "heel", "toe", "thumb", "finger"}
_WITHOUT_JOINTS = {"", "hand", "foot", "trunk", "back", "neck", "jugular_notch"}  # where skeletons have spare points
_LIMBS = (
    ("LeftUpLeg", "LeftLeg", "LeftFoot"),
    ("RightUpLeg", "RightLeg", "RightFoot"),
    ("LeftArm", "LeftForeArm", "LeftHand"),
    ("RightArm", "RightForeArm", "RightHand"),
)
_SPINE = ("Spine", "Spine1", "Spine2")
_LEAST_JOINTS = 5
_BONE_BY_SPELLING = {name.lower(): name for name in rig.NAMES}


def locate_centres(names: Sequence[str], tracks: Array) -> dict[str, Array]:
    """The template positions of one subject's points (frames, names, 3), in any units; none for skin markers."""
    meanings = read_names(names)
    sites = list(map(_site_name, meanings))
    bones = [meaning.bone(meaning.site.joint) if meaning.site else "" for meaning in meanings]
    stated = _index_unique([bone if meaning.is_centre else "" for bone, meaning in zip(bones, meanings, strict=True)])
    is_stated = 2 * len(stated) >= len(names)
    readings = [_find_segment_origins(names, meanings, tracks), _find_joint_centres(bones, sites, tracks)]
    for joints in [stated] if is_stated else readings:
        if len(joints) < _LEAST_JOINTS:
            continue
        joints |= _find_spine(meanings, tracks, joints)
        positions = {index: meanings[index].place for index, site in enumerate(sites) if site in _EXTREMITIES}
        positions |= {index: surface().joints[rig.INDEX[bone]].astype(float) for bone, index in joints.items()}
        # Markers are called knee and ankle too, but they come with others, which no joint explains.
        unexplained = sum(index not in positions and site not in _WITHOUT_JOINTS for index, site in enumerate(sites))
        if is_stated or unexplained <= NAMING.unexplained_share * len(names):
            return {names[index]: positions[index] for index in sorted(positions)}
    return {}


def _site_name(meaning: Meaning) -> str:
    return meaning.site.name if meaning.site else ""


def _index_unique(bones: Sequence[str]) -> Joints:
    """The index of each bone that is named exactly once."""
    counts = Counter(bones)
    return {bone: index for index, bone in enumerate(bones) if bone and counts[bone] == 1}


def _measure_distances(tracks: Array, one: int, other: int) -> Array:
    """In the frames that show both points, or one NaN if none does."""
    distances = length(tracks[:, one] - tracks[:, other])
    known = distances[np.isfinite(distances)]
    return known if len(known) else np.full(1, np.nan)


def _find_joint_centres(bones: Sequence[str], sites: list[str], tracks: Array) -> Joints:
    """Keypoints come with a nose or eyes. Failing that, hips that are close together are inside the body."""
    joints = {bone: index for bone, index in _index_unique(bones).items() if not bone.endswith("ToeBase")}
    if "face" in sites and sites.count("") < len(joints):
        return joints
    if not {"LeftUpLeg", "LeftLeg", "RightUpLeg"} <= joints.keys():
        return {}
    width = np.median(_measure_distances(tracks, joints["LeftUpLeg"], joints["RightUpLeg"]))
    thigh = np.median(_measure_distances(tracks, joints["LeftUpLeg"], joints["LeftLeg"]))
    return joints if width < NAMING.keypoint_hips * thigh else {}


def _read_segment(name: str, meaning: Meaning) -> str:
    """The bone that a name stands for as a whole, or ""."""
    spelling = "".join(filter(str.isalnum, name.lower()))
    if spelling in _BONE_BY_SPELLING:
        return _BONE_BY_SPELLING[spelling]
    return meaning.bone(meaning.site.segment) if meaning.site and not meaning.strays else ""


def _find_segment_origins(names: Sequence[str], meanings: Sequence[Meaning], tracks: Array) -> Joints:
    """One point for each segment, a fixed distance from the next. They sit at the near joint, or all at the far."""
    joints = _index_unique(list(map(_read_segment, names, meanings)))
    joints.pop("Spine", None)
    limbs = [limb for limb in _LIMBS if set(limb) <= joints.keys()]
    if not limbs:
        return {}

    variations, ratios = [], []
    for upper, lower, end in limbs:
        first = _measure_distances(tracks, joints[upper], joints[lower])
        last = _measure_distances(tracks, joints[lower], joints[end])
        variations += [link.std() / (link.mean() + 1e-9) for link in (first, last)]
        ratios.append(np.median(last) / (np.median(first) + 1e-9))
    if not np.median(variations) < NAMING.rigid_variation:
        return {}
    if np.median(ratios) < NAMING.distal_ratio:
        return _with_far_joints(joints, limbs)
    collars = [meaning.bone("Shoulder") if _site_name(meaning) == "shoulder" else "" for meaning in meanings]
    return _index_unique(collars) | joints


def _with_far_joints(joints: Joints, limbs: Sequence[Sequence[str]]) -> Joints:
    """For origins at the far end of their segments, where the next bone begins. A hand has no such joint."""
    moved = {"Hips": joints["Hips"]} if "Hips" in joints else {}
    for limb in limbs:
        for bone in limb:
            if not bone.endswith("Hand"):
                moved[rig.NAMES[rig.CHILD[rig.INDEX[bone]]]] = joints[bone]
    return moved


def _find_spine(meanings: Sequence[Meaning], tracks: Array, joints: Joints) -> Joints:
    """Points of the trunk take the spine's joints by how far up they are, since their names vary too much."""
    trunk = [
        index
        for index, meaning in enumerate(meanings)
        if _site_name(meaning) in ("trunk", "back") and not meaning.side and index not in joints.values()
    ]
    if not trunk or not {"Hips", "Neck"} <= joints.keys():
        return {}
    hips, neck, *spine = surface().joints[rig.bones("Hips", "Neck", *_SPINE), 2]
    usual_shares = (np.array(spine) - hips) / (neck - hips)
    heights = [np.median(_measure_distances(tracks, joints["Hips"], index)) for index in trunk]
    shares = np.array(heights) / np.median(_measure_distances(tracks, joints["Hips"], joints["Neck"]))
    errors = np.abs(shares - usual_shares[:, None])
    pairs = zip(*best_assignment(-np.nan_to_num(errors, nan=1)), strict=True)
    return {_SPINE[row]: trunk[column] for row, column in pairs if errors[row, column] < NAMING.spine_error}
