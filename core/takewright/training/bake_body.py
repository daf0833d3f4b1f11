"""Bakes `body/surface.npz` and `body/mesh.npz` from the anny body model (CC0 geometry)."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.spatial import KDTree

from takewright.arrays import Array, length, unit
from takewright.body import rig
from takewright.body.mesh import MESH_FILE
from takewright.body.surface import STATURE, SURFACE_FILE
from takewright.maths.rotations import frame_from, shortest_arc
from takewright.training.mannequin import MESH_BONES, smooth_to_mannequin

_BODIES = 400  # random builds, whose principal components are the modes
_MODES = 20
_BONES = len(rig.NAMES)  # a shape holds so many joints, and then its vertices
_BODY_ANCHORS, _HAND_ANCHORS = 320, 192  # on one side
_PROPORTIONS = (
    "measure-upperarm-length-incr", "measure-lowerarm-length-incr", "measure-upperleg-height-incr",
    "measure-lowerleg-height-incr", "measure-neck-height-incr", "measure-shoulder-dist-incr",
    "measure-waist-circ-incr", "measure-hips-circ-incr", "torso-scale-depth-incr", "torso-scale-vert-incr",
    "l-foot-scale-incr", "l-hand-scale-incr", "l-hand-fingers-length-incr",
)  # fmt: skip

# Our joint lies at the mean of these anny joints.
_JOINTS = {
    "Hips": ["root"], "Spine": ["spine04"], "Spine1": ["spine03", "spine02"], "Spine2": ["spine02", "spine01"],
    "Neck": ["neck01"], "Head": ["neck03", "head"], "LeftShoulder": ["clavicle.L"], "LeftArm": ["upperarm01.L"],
    "LeftForeArm": ["lowerarm01.L"], "LeftHand": ["wrist.L"], "LeftUpLeg": ["upperleg01.L"],
    "LeftLeg": ["lowerleg01.L"], "LeftFoot": ["foot.L"], "LeftToeBase": ["toe2-1.L"] * 5 + ["foot.L"],
    **{f"LeftHand{name}{k}": [f"finger{n}-{k}.L"] for n, name in enumerate(rig.FINGERS, 1) for k in (1, 2, 3)},
}  # fmt: skip

# The skin of the anny bones with this prefix goes to these of ours.
_SKIN = {
    "root": ["Hips"], "pelvis": ["Hips"], "spine05": ["Hips"], "spine04": ["Spine"], "spine03": ["Spine", "Spine1"],
    "spine02": ["Spine1", "Spine2"], "spine01": ["Spine2"], "neck03": ["Neck", "Head"], "neck": ["Neck"],
    "head": ["Head"], "eye": ["Head"], "clavicle": ["Shoulder"], "shoulder": ["Shoulder"], "upperarm": ["Arm"],
    "lowerarm": ["ForeArm"], "wrist": ["Hand"], "metacarpal": ["Hand"], "upperleg": ["UpLeg"], "lowerleg": ["Leg"],
    "foot": ["Foot"], "toe": ["ToeBase"],
} | {f"finger{n}-{k}": [f"Hand{name}{k}"] for n, name in enumerate(rig.FINGERS, 1) for k in (1, 2, 3)}  # fmt: skip


def bake_body(folder: Path, seed: int = 0) -> None:
    """Writes both files into `folder`. The seed draws the builds."""
    import anny

    model = anny.Anny(local_changes="default").to(dtype=torch.float32)
    rng = np.random.default_rng(seed)
    weights = _map_skin_weights(model)
    adult = _shape_in_t_pose(model, weights, {"age": 0.7, "height": 0.42}, {})
    bodies = np.array([_shape_in_t_pose(model, weights, *_draw_build(rng)) for _ in range(_BODIES)])
    components = _write_surface(folder / SURFACE_FILE.name, model.faces.numpy(), adult, bodies, weights)
    modes = np.tensordot(components.T, bodies - adult, 1) / _BODIES**0.5
    _write_mesh(folder / MESH_FILE.name, model, np.r_[adult[None], modes][:, _BONES:], weights)


def _write_surface(path: Path, faces: Array, adult: Array, bodies: Array, weights: Array) -> Array:
    """From the `adult` shape and the random `bodies`. Returns each body's share (bodies, modes) in each mode."""
    # Midpoints of edges join the vertices, because the mesh is coarse along the limbs.
    skin = adult[_BONES:]
    ends = np.concatenate([np.arange(len(skin))[:, None].repeat(2, 1), faces[:, :2]])
    normals = unit(_find_normals(skin, faces)[ends].mean(1))
    weights = weights[ends].mean(1)
    left = _choose_left_skin(skin[ends].mean(1), adult[rig.INDEX["Head"]], normals, weights)
    ends, normals, weights = ends[left], normals[left], weights[left]

    def mirror_left(shapes: Array) -> Array:
        joints = shapes[..., :_BONES, :]
        joints = np.where(rig.SIDE[:, None] < 0, joints[..., rig.OPPOSITE, :] * rig.MIRROR, joints)
        joints[..., rig.SIDE == 0, 0] = 0
        left_skin = shapes[..., _BONES + ends, :].mean(-2)
        return np.concatenate([joints, left_skin, left_skin * rig.MIRROR], -2)

    template = mirror_left(adult)
    differences = (mirror_left(bodies) - template).reshape(_BODIES, -1)
    components, spreads, directions = np.linalg.svd(differences, full_matrices=False)
    modes = (directions * spreads[:, None] / _BODIES**0.5)[:_MODES]
    bones, weights = _keep_strongest(np.concatenate([weights, weights[:, rig.OPPOSITE]]), 3)
    half = len(left)
    body_anchors, hand_anchors = _choose_anchors(template[_BONES : _BONES + half], normals, bones[:half, 0])
    np.savez_compressed(
        path,
        template=template.astype(np.float32),
        modes=modes.reshape(_MODES, -1, 3).astype(np.float16),
        builds=(components[:, :_MODES] * _BODIES**0.5).astype(np.float16),
        normals=np.concatenate([normals, normals * rig.MIRROR]).astype(np.float16),
        bones=bones,
        weights=weights,
        body_anchors=np.concatenate([body_anchors, body_anchors + half]),
        hand_anchors=hand_anchors,
    )
    return components[:, :_MODES]


def _write_mesh(path: Path, model: Any, shapes: Array, weights: Array) -> None:
    """`shapes` (1 + modes, V, 3) are the template and its modes, of which only the left half is posed."""
    rest = model()["rest_vertices"][0].numpy()
    _, twins = KDTree(rest).query(rest * rig.MIRROR)
    is_right = rest[:, :1] < 0

    def mirror_left(shapes: Array) -> Array:
        mirrored = np.where(is_right, shapes[:, twins] * rig.MIRROR, shapes)
        mirrored[:, twins == np.arange(len(twins)), 0] = 0
        return mirrored

    faces = model.faces.numpy()
    shapes, weights = smooth_to_mannequin(mirror_left(shapes), faces, weights)
    shapes = mirror_left(shapes)
    weights = np.where(is_right, weights[twins][:, rig.OPPOSITE], weights)
    bones, weights = _keep_strongest(weights, MESH_BONES)
    np.savez_compressed(
        path,
        vertices=shapes[0].astype(np.float32),
        modes=shapes[1:].astype(np.float16),
        faces=faces.astype(np.uint16),
        bones=bones,
        weights=weights,
    )


def _keep_strongest(weights: Array, count: int) -> tuple[Array, Array]:
    """The `count` bones that move each vertex most and their weights, as they are stored, from `weights` (V, J)."""
    bones = np.argsort(-weights, axis=1)[:, :count]
    kept = np.take_along_axis(weights, bones, axis=1)
    return bones.astype(np.int8), (kept / kept.sum(1, keepdims=True)).astype(np.float16)


def _draw_build(rng: np.random.Generator) -> tuple[dict[str, float], dict[str, float]]:
    age = rng.uniform(0.15, 0.5) if rng.random() < 0.25 else rng.uniform(0.55, 0.95)
    build = {name: rng.beta(1.5, 1.5) for name in ("muscle", "weight", "proportions")}
    build |= {"age": age, "gender": rng.beta(0.4, 0.4), "height": rng.uniform(0.25, 0.6)}
    return build, {name: float(np.clip(rng.normal(0, 0.3), -1, 1)) for name in _PROPORTIONS}


def _map_skin_weights(model: Any) -> Array:
    """(V, J), on our bones."""
    share = np.zeros((model.bone_count, len(rig.NAMES)))
    for row, label in zip(share, model.bone_labels, strict=True):
        ours = next(names for prefix, names in _SKIN.items() if label.startswith(prefix))
        side = -1 if label.endswith(".R") else 0
        row[[rig.bones(name)[side] for name in ours]] = 1 / len(ours)
    return np.einsum("vk,vkj->vj", model.vertex_bone_weights.numpy(), share[model.vertex_bone_indices.numpy()])


def _shape_in_t_pose(model: Any, weights: Array, build: dict[str, float], changes: dict[str, float]) -> Array:
    """Joints, then vertices, standing on the floor at our stature. Only the left half is posed."""
    body = model(phenotype_kwargs=build, local_changes_kwargs=changes)
    skin = body["rest_vertices"][0].numpy()
    heads = body["rest_bone_heads"][0].numpy()
    joints = np.zeros((len(rig.NAMES), 3))
    for name, sources in _JOINTS.items():
        joints[rig.INDEX[name]] = heads[[model.bone_labels.index(source) for source in sources]].mean(0)
    rotations = _straighten(joints, skin, weights)
    positions = joints.copy()
    for bone, parent in enumerate(rig.PARENTS[1:], 1):
        positions[bone] = positions[parent] + rotations[parent] @ (joints[bone] - joints[parent])
    shifts = positions - np.einsum("jab,jb->ja", rotations, joints)
    blended = (weights @ rotations.reshape(-1, 9)).reshape(-1, 3, 3)
    skin = np.einsum("vab,vb->va", blended, skin) + weights @ shifts
    heights = skin[skin[:, 0] > 0, 2]
    under_hips = [0, positions[0, 1], heights.min()]
    return (np.concatenate([positions, skin]) - under_hips) * STATURE / np.ptp(heights)


def _straighten(joints: Array, skin: Array, weights: Array) -> Array:
    """The world rotation that takes each left bone from anny's A-pose to the T-pose."""
    at = {name.removeprefix("Left"): joints[bone] for name, bone in rig.INDEX.items() if name.startswith("Left")}
    upper = at["ForeArm"] - at["Arm"]
    lower = at["Hand"] - at["ForeArm"]
    knuckles = at["HandPinky1"] - at["HandIndex1"]
    frames = {
        "LeftArm": frame_from(upper, -lower),
        "LeftForeArm": frame_from(lower, unit(knuckles) + unit(np.cross(np.cross(lower, upper), lower))),
        "LeftHand": frame_from(at["HandMiddle1"] - at["Hand"], knuckles),
    }
    rotations = np.tile(np.eye(3), (len(rig.NAMES), 1, 1))
    for bone in np.flatnonzero(rig.SIDE > 0):
        name = rig.NAMES[bone]
        parent = rotations[rig.PARENTS[bone]]
        if name in frames:
            rotations[bone] = frames[name].T
        elif name.endswith("Leg") or bone >= rig.BODY_BONES:
            end = joints[rig.CHILD[bone]] if rig.CHILD[bone] >= 0 else skin[weights[:, bone] > 0.8].mean(0)
            rotations[bone] = shortest_arc(parent @ (end - joints[bone]), rig.ALONG[bone]) @ parent
    return rotations


def _find_normals(skin: Array, faces: Array) -> Array:
    normals = np.zeros_like(skin)
    a, b, c = skin[faces].swapaxes(0, 1)
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    return unit(normals)


def _choose_left_skin(skin: Array, skull_base: Array, normals: Array, weights: Array) -> Array:
    """Vertices of the left half, thinned where the mesh is dense, without the inside of the head."""
    bone = weights.argmax(1)
    head = np.isin(bone, rig.bones("Head", "Neck")) & (skin[:, 2] > skull_base[2] - 0.06)
    is_free = ((skin[:, 0] > -1e-4) & (rig.SIDE[bone] >= 0)) | (rig.SIDE[bone] > 0)

    # The outside of the head is what lies furthest from its middle in each direction, and faces away from it.
    middle_y = np.ptp(skin[head, 1]) / 2 + skin[head, 1].min()
    from_middle = skin[head] - np.array([0, middle_y, STATURE - 0.12])
    directions, radii = unit(from_middle), length(from_middle)
    furthest = np.array([radii[near].max() for near in KDTree(directions).query_ball_point(directions, 0.2)])
    is_free[head] &= (radii > furthest - 0.015) & ((normals[head] * directions).sum(1) > 0.3)

    spacing = np.where(rig.CARRIES[rig.INDEX["LeftHand"], bone], 0.006, 0.013)
    kept = []
    for vertex, near in enumerate(KDTree(skin).query_ball_point(skin, spacing)):
        if is_free[vertex]:
            kept.append(vertex)
            is_free[near] = False
    return np.array(kept)


def _choose_anchors(skin: Array, normals: Array, bone: Array) -> tuple[Array, Array]:
    """Vertices for the two labellers to choose from, closer together where markers crowd."""
    density = np.ones(len(skin))
    density[np.isin(bone, rig.bones("ForeArm", "Hand", "Foot", "ToeBase"))] = 1.45
    body = _sample_farthest(np.c_[skin, 0.01 * normals], density * (skin[:, 0] > 0.008), _BODY_ANCHORS)
    density = np.select([bone >= rig.BODY_BONES, bone == rig.INDEX["LeftHand"]], [1, 0.7], 0.0)
    density[bone == rig.INDEX["LeftForeArm"]] = 0.35
    return body, _sample_farthest(np.c_[skin, 0.004 * normals], density, _HAND_ANCHORS)


def _sample_farthest(points: Array, density: Array, count: int) -> Array:
    chosen = [int(density.argmax())]
    gap = np.full(len(points), np.inf)
    while len(chosen) < count:
        gap = np.minimum(gap, length(points - points[chosen[-1]]))
        chosen.append(int((gap * density).argmax()))
    return np.array(chosen)
