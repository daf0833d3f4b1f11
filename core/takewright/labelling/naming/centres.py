"""Takes that hold joint centres, keypoints or segment origins in place of markers. Their names say where they are."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.nomenclature.reading import Meaning, read_names
from takewright.body.surface import surface
from takewright.labelling.naming.settings import NAMING
from takewright.maths.assignment import best_assignment

_ON_SKIN_ONLY = {"asis", "psis", "sacrum", "trochanter", "acromion", "patella"}
_LIMB_JOINTS = {"hip", "knee", "ankle", "shoulder", "elbow", "wrist"}
_CHAINS = (("UpLeg", "Leg", "Foot"), ("Arm", "ForeArm", "Hand"))
_LEAST_JOINTS = 5
_EXACT = {name.lower(): name for name in rig.NAMES}


def centre_places(names: Sequence[str], tracks: Array) -> dict[str, Array]:
    """The places of one subject's points (frames, names, 3), in any units; none if they are markers on the skin."""
    meanings = read_names(names)
    joints = _segment_origins(names, meanings, tracks) or _joint_centres(meanings, tracks)
    if len(joints) < _LEAST_JOINTS:
        return {}
    joints |= _spine(meanings, tracks, joints)
    places = {index: surface().joints[rig.INDEX[joint]].astype(float) for joint, index in joints.items()}
    for index, meaning in enumerate(meanings):
        if (
            index not in places
            and meaning.site
            and meaning.site.name in ("face", "head", "heel", "toe", "thumb", "finger")
        ):
            places[index] = meaning.place
    return {names[index]: places[index] for index in sorted(places)}


def _only(bones: Sequence[str]) -> dict[str, int]:
    """The index of each bone that is named exactly once."""
    counts = Counter(bones)
    return {bone: index for index, bone in enumerate(bones) if bone and counts[bone] == 1}


def _apart(tracks: Array, one: int, other: int) -> Array:
    distances = length(tracks[:, one] - tracks[:, other])
    return distances[np.isfinite(distances)] if np.isfinite(distances).any() else np.full(1, np.nan)


def _joint_centres(meanings: Sequence[Meaning], tracks: Array) -> dict[str, int]:
    """Markers are called knee and ankle too, but they come with others that only the skin has."""
    bones = [meaning.bone(meaning.site.joint) if meaning.site else "" for meaning in meanings]
    said = _only([bone if meaning.is_centre else "" for bone, meaning in zip(bones, meanings, strict=True)])
    if 2 * len(said) >= len(meanings):
        return said
    joints = {bone: index for bone, index in _only(bones).items() if not bone.endswith("ToeBase")}
    sites = Counter(meaning.site.name for meaning in meanings if meaning.site)
    limb_points = sum(sites[site] for site in _LIMB_JOINTS)
    legs = [side + part for side in ("Left", "Right") for part in ("UpLeg", "Leg")]
    if sites.keys() & _ON_SKIN_ONLY or limb_points > sum(bone[:4] in ("Left", "Righ") for bone in joints):
        return {}
    if not set(legs) <= joints.keys():
        return joints if sites["face"] and 2 * limb_points >= len(meanings) - sites["face"] - sites["head"] else {}
    width, thigh = (
        np.median(_apart(tracks, joints["LeftUpLeg"], joints[other])) for other in ("RightUpLeg", "LeftLeg")
    )
    return joints if sites["face"] or width < NAMING.keypoint_hips * thigh else {}


def _segment_origins(names: Sequence[str], meanings: Sequence[Meaning], tracks: Array) -> dict[str, int]:
    """One point for each segment, a fixed distance from the next. They sit at the near joint, or all at the far."""
    exact = [_EXACT.get("".join(filter(str.isalnum, name.lower())), "") for name in names]
    bones = [meaning.bone(meaning.site.segment) if meaning.site and not meaning.strays else "" for meaning in meanings]
    joints = _only([one or other for one, other in zip(exact, bones, strict=True)])
    joints.pop("Spine", None)
    chains = [[side + part for part in chain] for chain in _CHAINS for side in ("Left", "Right")]
    chains = [chain for chain in chains if set(chain) <= joints.keys()]
    sites = {meaning.site.name for meaning in meanings if meaning.site}
    if not chains or sites & (_ON_SKIN_ONLY | {"knee", "ankle", "elbow", "wrist"}):
        return {}
    links = [[_apart(tracks, joints[chain[at]], joints[chain[at + 1]]) for at in (0, 1)] for chain in chains]
    if not np.median([link.std() / (link.mean() + 1e-9) for pair in links for link in pair]) < NAMING.rigid_variation:
        return {}
    if np.median([np.median(far) / (np.median(near) + 1e-9) for near, far in links]) < NAMING.distal_ratio:
        limbs = {bone for chain in chains for bone in chain}
        return {rig.NAMES[rig.CHILD[rig.INDEX[bone]]]: joints[bone] for bone in limbs if not bone.endswith("Hand")} | {
            bone: index for bone, index in joints.items() if bone == "Hips"
        }
    collars = [
        meaning.bone("Shoulder") if meaning.site and meaning.site.name == "shoulder" else "" for meaning in meanings
    ]
    return _only(collars) | joints


def _spine(meanings: Sequence[Meaning], tracks: Array, joints: dict[str, int]) -> dict[str, int]:
    """Points of the trunk take the spine's joints by how far up they are, since their names vary too much."""
    trunk = [index for index, meaning in enumerate(meanings) if meaning.site and meaning.site.name in ("trunk", "back")]
    trunk = [index for index in trunk if index not in joints.values() and not meanings[index].side]
    if not trunk or not {"Hips", "Neck"} <= joints.keys():
        return {}
    heights = surface().joints[rig.bones("Hips", "Neck", "Spine", "Spine1", "Spine2"), 2]
    shares = [np.median(_apart(tracks, joints["Hips"], index)) for index in (joints["Neck"], *trunk)]
    errors = np.abs(
        np.array(shares[1:]) / shares[0] - ((heights[2:] - heights[0]) / (heights[1] - heights[0]))[:, None]
    )
    rows, columns = best_assignment(-np.nan_to_num(errors, nan=1))
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return {("Spine", "Spine1", "Spine2")[row]: trunk[at] for row, at in pairs if errors[row, at] < NAMING.spine_error}
