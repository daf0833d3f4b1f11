"""A character's mesh, as far as contacts need it: how thick it is, and how low each part of it reaches in a pose."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.body import rig
from takewright.body.surface import surface
from takewright.errors import TakewrightError
from takewright.feet.contacts import contacts_of
from takewright.humanoid import landmarks
from takewright.humanoid.bone_names import ancestors, is_machinery, lineage
from takewright.humanoid.landmarks import Landmarks
from takewright.humanoid.mapping import SIDES, BoneMap, Humanoid
from takewright.humanoid.name_words import read_names
from takewright.maths.segments import nearest_on_segment
from takewright.motion import Motion, Skeleton
from takewright.retargeting.settings import GEAR
from takewright.runtime.threads import by_pieces

_DIRECTIONS = unit(np.array([step for step in product(range(-2, 3), repeat=3) if 2 in np.abs(step)], float))
_CELL = 0.006  # of the mesh's size: of two outermost vertices this close, one is enough
_PIECE = 2**22  # vertices times frames that are posed at a time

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
    "Hips": "Seat", "Spine": "Seat Back", "Spine1": "Seat Back", "Spine2": "Seat Back", "Neck": "Back Head",
    "Head": "Head", "Shoulder": "Back {}Shoulder", "Arm": "{}Shoulder {}Elbow", "ForeArm": "{}Elbow {}Hand",
    "Hand": "{}Hand", "UpLeg": "Seat {}Knee", "Leg": "{}Knee {}Ankle", "Foot": "{}Ankle", "ToeBase": "{}Ankle",
}  # fmt: skip
_APPENDAGE = 0.12  # metres outside the body at which a bone is a tail, hair or a cape, and would not bear weight


@dataclass(frozen=True, eq=False)
class Skin:
    """V vertices under linear blend skinning, each moved by up to K bones of a skeleton."""

    vertices: Array  # (V, 3) at rest, in metres, where the skeleton's `heads` are
    bones: Array  # (V, K) indices into the skeleton's `names`
    weights: Array  # (V, K) in any scale; a vertex with none is left out

    def __post_init__(self) -> None:
        shape = np.shape(self.bones)
        if len(shape) != 2 or np.shape(self.weights) != shape or np.shape(self.vertices) != (shape[0], 3):
            raise TakewrightError("a skin needs vertices (V, 3), and bones and weights that are both (V, K)")
        if not (np.isfinite(self.vertices).all() and np.isfinite(self.weights).all()):
            raise TakewrightError("the skin holds numbers that are not finite")
        if not (self.weights > 0).any():
            raise TakewrightError("no vertex of the skin is weighted to a bone")

    def __getitem__(self, rows: Array) -> "Skin":
        return Skin(self.vertices[rows], self.bones[rows], self.weights[rows])

    @property
    def main_bones(self) -> Array:
        """(V,) the bone that moves each vertex most."""
        return np.take_along_axis(self.bones, self.weights.argmax(1)[:, None], 1)[:, 0]

    def thinned(self) -> "Skin":
        """The outermost vertices of each bone, which meet a floor as the whole mesh does, to a few millimetres."""
        main_bones = np.where(self.weights.sum(1) > 0, self.main_bones, -1)
        cell = _CELL * np.ptp(self.vertices, axis=0).max() + 1e-9
        kept = []
        for bone in np.unique(main_bones[main_bones >= 0]):
            rows = np.flatnonzero(main_bones == bone)
            centred = self.vertices[rows] - self.vertices[rows].mean(0)
            variances, axes = np.linalg.eigh(centred.T @ centred / len(rows))
            # Without whitening, a long bone would keep only its ends.
            whitened = centred @ axes / np.sqrt(np.abs(variances) + (cell / 10) ** 2)
            outer = rows[np.unique((whitened @ _DIRECTIONS.T).argmax(0))]
            _, first_in_cell = np.unique((self.vertices[outer] / cell).round(), axis=0, return_index=True)
            kept.append(outer[first_in_cell])
        return self[np.sort(np.concatenate(kept))]

    def check_fits(self, skeleton: Skeleton) -> None:
        if not 0 <= self.bones.min() <= self.bones.max() < len(skeleton.names):
            raise TakewrightError(f"the skin's bones must be indices into the skeleton's {len(skeleton.names)} bones")

    def height_matrix(self, skeleton: Skeleton) -> Array:
        """(J * 4, V): a vertex's height is linear in the last row of each bone's rotation and in its joint's height."""
        self.check_fits(skeleton)
        count = len(self.vertices)
        weights = self.weights / np.maximum(self.weights.sum(1, keepdims=True), 1e-12)
        offsets = self.vertices[:, None] - skeleton.heads[self.bones]
        terms = weights[..., None] * np.concatenate([offsets, np.ones_like(offsets[..., :1])], -1)
        matrix = np.zeros((len(skeleton.names), count, 4), np.float32)
        np.add.at(matrix, (self.bones, np.arange(count)[:, None]), terms)
        return matrix.swapaxes(1, 2).reshape(-1, count)


@dataclass(frozen=True, eq=False)
class SkinParts:
    """A skin that is shared out among the landmarks of a humanoid."""

    matrix: Array  # from `Skin.height_matrix`, with the vertices sorted by landmark
    parts: Array  # the landmarks that have any vertices
    starts: Array  # the first vertex of each of those
    radii: Array  # (capsules,) metres
    held: dict[int, Array]  # by a hand's bone: the points (K, 3) of what it holds, from the wrist

    @classmethod
    def from_skin(cls, skin: Skin, whole: Skeleton, body: Humanoid) -> "SkinParts":
        """The `skin` is on the `whole` rig, of which `body` has the bones that move."""
        skin.check_fits(whole)
        skin = without_appendages(skin, whole, body).thinned()
        marks = Landmarks.from_body(body)
        points = body.skeleton.heads[marks.bones] + marks.offsets
        relative_thickness = _measure_thickness(skin.vertices, points) / _measure_adult_thickness()
        radii = CAPSULE_RADII * np.nan_to_num(relative_thickness, nan=body.upper_size)
        skin = replace(skin, bones=_find_carriers(whole, body)[skin.bones]).thinned()
        allowed = _find_allowed_landmarks(body)[skin.main_bones] & marks.present
        owners = np.where(allowed, length(skin.vertices[:, None] - points), np.inf).argmin(1)
        order = np.argsort(owners, kind="stable")
        parts, starts = np.unique(owners[order], return_index=True)
        return cls(skin[order].height_matrix(body.skeleton), parts, starts, radii, _find_held(skin, body))

    def find_lowest(self, up_rows: Array, joint_heights: Array) -> Array:
        """(frames, parts) heights, from the last row of each bone's world rotation and its joint's height."""
        return np.minimum.reduceat(_pose_heights(self.matrix, up_rows, joint_heights), self.starts, axis=1)


def without_appendages(skin: Skin, whole: Skeleton, body: Humanoid) -> Skin:
    """Less the tails, hair and capes, which would give way to the floor. The arguments are as in `from_skin`.

    Those hang on chains of bones that lead away from the body. Rigid gear, on one bone of its own, is kept.
    """
    marks = Landmarks.from_body(body)
    points = body.skeleton.heads[marks.bones] + marks.offsets
    _, from_capsules = nearest_on_segment(whole.heads[:, None], *points[CAPSULES.T])
    gaps = length(from_capsules) - body.upper_size * CAPSULE_RADII
    to_fingertips = length(whole.heads[:, None] - points[landmarks.both("Fingers")])
    is_in_body = np.c_[gaps, to_fingertips].min(1) < _APPENDAGE * body.upper_size
    bones = np.arange(len(whole.names))
    matched = {name: whole.names.index(body.skeleton.names[bone]) for name, bone in body.bones.items()}
    is_root = np.isin(bones, list(ancestors(whole, matched["Hips"])))  # what stands on one stays on the floor
    is_frame = np.isin(bones, [one for bone in matched.values() for one in lineage(whole, bone)]) & ~is_root
    is_socket = is_frame[whole.parents] & (whole.parents >= 0) & ~np.isin(bones, whole.parents)
    is_soft = np.array(["Appendage" in name.parts for name in read_names(whole.names)])
    is_kept = (is_frame | ((is_in_body | is_socket) & ~is_soft & ~is_root))[skin.main_bones]
    return skin[is_kept] if is_kept.any() else skin


def floor_depth(motion: Motion, skin: Skin, bone_map: BoneMap = None) -> Array:
    """(frames,) metres by which the lowest vertex of the `skin`, on the motion's skeleton, is under the floor."""
    matrix = skin[skin.weights.sum(1) > 0].height_matrix(motion.skeleton)
    up_rows = motion.world_rotations[:, :, 2]
    joint_heights = motion.joints[..., 2]

    def find_lowest(frames: slice) -> list[Array]:
        return [_pose_heights(matrix, up_rows[frames], joint_heights[frames]).min(1)]

    (lowest,) = by_pieces(find_lowest, len(up_rows), max(_PIECE // matrix.shape[1], 1))
    return np.maximum(contacts_of(motion, bone_map).floor - lowest, 0)


def _pose_heights(matrix: Array, up_rows: Array, joint_heights: Array) -> Array:
    """(frames, V), from the last row of each bone's world rotation (frames, J, 3) and its joint's height."""
    terms = np.concatenate([up_rows, joint_heights[..., None]], -1, dtype=np.float32)
    return terms.reshape(len(terms), -1) @ matrix


def _find_carriers(whole: Skeleton, body: Humanoid) -> Array:
    """For each bone of the rig, the moving bone that it goes with: the next above it, or else the one it lies along.

    A control rig's deforming bones follow its controls through constraints, and do not descend from them.
    """
    moving = {name: bone for bone, name in enumerate(body.skeleton.names)}
    matched = np.array(list(body.bones.values()))
    middles = (whole.heads + whole.tails) / 2
    _, offsets = nearest_on_segment(middles[:, None], body.skeleton.heads[matched], body.skeleton.tails[matched])
    carriers = matched[length(offsets).argmin(1)]
    for bone in range(len(whole.names)):
        line = (whole.names[one] for one in lineage(whole, bone))
        name = next((name for name in line if name in moving or is_machinery(name)), "")
        if name in moving and _find_matched_name(body, moving[name]):
            carriers[bone] = moving[name]
    return carriers


def _find_held(skin: Skin, body: Humanoid) -> dict[int, Array]:
    """See `SkinParts.held`."""
    held = {}
    for hand in (body.bones[side + "Hand"] for side in SIDES if side + "Hand" in body.bones):
        points = skin.vertices[skin.main_bones == hand] - body.skeleton.heads[hand]
        is_held = length(points) > GEAR.held * body.upper_size
        if is_held.any():
            held[hand] = points[is_held]
    return held


def _find_matched_name(body: Humanoid, bone: int) -> str:
    """Our name for the bone, or for the nearest matched one that carries it."""
    names = {index: name for name, index in body.bones.items()}
    return next((names[one] for one in lineage(body.skeleton, bone) if one in names), "")


def _find_allowed_landmarks(body: Humanoid) -> Array:
    """(bones, landmarks) bool: which landmarks may answer for the skin of each bone."""
    allowed = np.zeros((len(body.skeleton.names), len(landmarks.NAMES)), bool)
    for bone in range(len(allowed)):
        name = _find_matched_name(body, bone) or "Hips"
        side = next((side for side in SIDES if name.startswith(side)), "")
        for part in _PARTS.get(name.removeprefix(side), _PARTS["Hand"]).split():
            allowed[bone, landmarks.INDEX[part.format(side)]] = True
    return allowed


def _measure_thickness(vertices: Array, points: Array) -> Array:
    """The median distance from each capsule's axis of the vertices beside it; NaN where there are none."""
    along, offsets = nearest_on_segment(vertices[:, None], *points[CAPSULES.T])
    distances = length(offsets)
    nearest = (distances / CAPSULE_RADII).argmin(1)
    is_sphere = CAPSULES[:, 0] == CAPSULES[:, 1]
    beside = ((along > 0) & (along < 1)) | is_sphere
    thickness = np.full(len(CAPSULES), np.nan)
    for capsule in range(len(CAPSULES)):
        own = (nearest == capsule) & beside[:, capsule]
        if own.any():
            thickness[capsule] = np.median(distances[own, capsule])
    return thickness


@cache
def _measure_adult_thickness() -> Array:
    """The same measure of our own body, for which `CAPSULE_RADII` hold."""
    adult = surface()
    skeleton = Skeleton(rig.NAMES, rig.PARENTS, adult.joints, adult.joints + 0.1 * rig.ALONG)
    marks = Landmarks.from_body(Humanoid(skeleton, rig.INDEX))
    vertices = Skin(adult.skin, adult.bones, adult.weights).thinned().vertices
    return _measure_thickness(vertices, adult.joints[marks.bones] + marks.offsets)
