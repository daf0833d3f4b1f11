"""Ties a character's mesh to the parts of a humanoid."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.surface import surface
from takewright.humanoid import landmarks
from takewright.humanoid.bone_names import ancestors, is_machinery
from takewright.humanoid.landmarks import Landmarks
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.maths.segments import nearest_on_segment
from takewright.motion import Skeleton
from takewright.retargeting.skin import Skin, vertex_heights

# The body as capsules: two landmarks, and an adult's radius in metres. Two side by side make the trunk.
_SIDED = (
    ("Hip", "Shoulder", 0.085), ("Shoulder", "Elbow", 0.045), ("Elbow", "Hand", 0.035), ("Hip", "Knee", 0.075),
    ("Knee", "Ankle", 0.05), ("Ankle", "Toe", 0.04),
)  # fmt: skip
_CAPSULES = [("Head", "Head", 0.1), *((side + a, side + b, radius) for side in SIDES for a, b, radius in _SIDED)]
CAPSULES = np.array([(landmarks.INDEX[start], landmarks.INDEX[end]) for start, end, _ in _CAPSULES])
CAPSULE_RADII = np.array([radius for *_, radius in _CAPSULES])

# The landmarks that may answer for the skin of a bone. The nearest does.
_PARTS = {
    "Hips": "Seat", "Spine": "Seat Back", "Spine1": "Seat Back", "Spine2": "Back", "Neck": "Back Head", "Head": "Head",
    "Shoulder": "Back {}Shoulder", "Arm": "{}Shoulder {}Elbow", "ForeArm": "{}Elbow {}Hand", "Hand": "{}Hand",
    "UpLeg": "Seat {}Knee", "Leg": "{}Knee {}Ankle", "Foot": "{}Ankle", "ToeBase": "{}Ankle",
}  # fmt: skip
_APPENDAGE = 0.12  # metres outside the body at which a bone is a tail, hair or a cape, and would not bear weight


@dataclass(frozen=True, eq=False)
class Flesh:
    matrix: Array  # from `Skin.height_matrix`, with the vertices sorted by landmark
    parts: Array  # the landmarks that have any, and
    starts: Array  # the first vertex of each
    radii: Array  # (capsules,) metres

    @classmethod
    def from_skin(cls, skin: Skin, whole: Skeleton, body: Humanoid) -> "Flesh":
        """The `skin` is on the `whole` rig, of which `body` has the bones that move."""
        skin.check_fits(whole)
        skin, marks = skin.thinned(), Landmarks.from_body(body)
        points = body.skeleton.heads[marks.bones] + marks.offsets
        gaps = _distances(whole.heads, points) - body.size * CAPSULE_RADII
        fingers = length(whole.heads[:, None] - points[landmarks.both("Fingers")])
        near = np.c_[gaps, fingers].min(1) < _APPENDAGE * body.size
        skin = skin[(near | np.isin(whole.names, body.skeleton.names))[skin.main_bones]]
        radii = CAPSULE_RADII * np.nan_to_num(_thickness(skin.vertices, points) / _adult_thickness(), nan=body.size)
        skin = replace(skin, bones=_carriers(whole, body)[skin.bones]).thinned()
        allowed = _allowed(body)[skin.main_bones] & marks.present
        parts = np.where(allowed, length(skin.vertices[:, None] - points), np.inf).argmin(1)
        order = np.argsort(parts, kind="stable")
        return cls(skin[order].height_matrix(body.skeleton), *np.unique(parts[order], return_index=True), radii)

    def lowest(self, up_rows: Array, joint_heights: Array) -> Array:
        """(frames, parts) heights; the arguments are those of `vertex_heights`."""
        return np.minimum.reduceat(vertex_heights(self.matrix, up_rows, joint_heights), self.starts, axis=1)


def _carriers(whole: Skeleton, body: Humanoid) -> Array:
    """For each bone of the rig, the moving bone that it goes with: the next above it, or else the one it lies along.

    A control rig's deforming bones follow its controls through constraints, and do not descend from them.
    """
    moving, matched = {name: bone for bone, name in enumerate(body.skeleton.names)}, list(body.bones.values())
    ends = body.skeleton.heads[matched], body.skeleton.tails[matched]
    along = length(nearest_on_segment((whole.heads + whole.tails)[:, None] / 2, *ends)[1]).argmin(1)
    carriers = np.array(matched)[along]
    for bone in range(len(whole.names)):
        line = (whole.names[one] for one in (bone, *ancestors(whole, bone)))
        name = next((name for name in line if name in moving or is_machinery(name)), "")
        if name in moving and _matched_above(body, moving[name]):
            carriers[bone] = moving[name]
    return carriers


def _matched_above(body: Humanoid, bone: int) -> str:
    """Our name for the bone, or for the nearest matched one that carries it."""
    names = {index: name for name, index in body.bones.items()}
    return next((names[one] for one in (bone, *ancestors(body.skeleton, bone)) if one in names), "")


def _allowed(body: Humanoid) -> Array:
    """(bones, landmarks)"""
    allowed = np.zeros((len(body.skeleton.names), len(landmarks.NAMES)), bool)
    for bone in range(len(allowed)):
        name = _matched_above(body, bone) or "Hips"
        side = next((side for side in SIDES if name.startswith(side)), "")
        parts = _PARTS.get(name.removeprefix(side), _PARTS["Hand"])
        allowed[bone, [landmarks.INDEX[part.format(side)] for part in parts.split()]] = True
    return allowed


def _distances(vertices: Array, points: Array) -> Array:
    """(V, capsules) from their axes."""
    return length(nearest_on_segment(vertices[:, None], *points[CAPSULES.T])[1])


def _thickness(vertices: Array, points: Array) -> Array:
    """The median distance from each capsule's axis of the vertices beside it; NaN where there are none."""
    share, offsets = nearest_on_segment(vertices[:, None], *points[CAPSULES.T])
    distances = length(offsets)
    nearest = (distances / CAPSULE_RADII).argmin(1)
    beside = ((share > 0) & (share < 1)) | (CAPSULES[:, 0] == CAPSULES[:, 1])
    own = [distances[(nearest == capsule) & beside[:, capsule], capsule] for capsule in range(len(CAPSULES))]
    return np.array([np.median(one) if len(one) else np.nan for one in own])


@cache
def _adult_thickness() -> Array:
    """The same measure of our own body, for which `CAPSULE_RADII` hold."""
    adult = surface()
    skeleton = Skeleton(rig.NAMES, rig.PARENTS, adult.joints, adult.joints + 0.1 * rig.ALONG)
    marks = Landmarks.from_body(Humanoid(skeleton, rig.INDEX))
    vertices = Skin(adult.skin, adult.bones, adult.weights).thinned().vertices
    return _thickness(vertices, adult.joints[marks.bones] + marks.offsets)
