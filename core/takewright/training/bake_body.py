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

_BODIES, _MODES = 400, 20
_MESH_BONES = 4  # that move a vertex, as game engines allow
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
    import anny

    model = anny.Anny(local_changes="default").to(dtype=torch.float32)
    weights, rng = _skin_weights(model), np.random.default_rng(seed)
    adult = _t_posed(model, weights, {"age": 0.7, "height": 0.42}, {})
    bodies = np.array([_t_posed(model, weights, *_random_build(rng)) for _ in range(_BODIES)])
    normals = _normals(adult[len(rig.NAMES) :], model.faces.numpy())
    # Midpoints of edges join the vertices, because the mesh is coarse along the limbs.
    ends = np.concatenate([np.arange(len(normals))[:, None].repeat(2, 1), model.faces.numpy()[:, :2]])
    mesh_weights, normals, weights = weights, unit(normals[ends].mean(1)), weights[ends].mean(1)
    left = _left_skin(adult[len(rig.NAMES) + ends].mean(1), adult[rig.INDEX["Head"]], normals, weights)

    def symmetric(rows: Array) -> Array:
        joints, skin = rows[..., : len(rig.NAMES), :], rows[..., len(rig.NAMES) + ends[left], :].mean(-2)
        joints = np.where(rig.SIDE[:, None] < 0, joints[..., rig.OPPOSITE, :] * rig.MIRROR, joints)
        return np.concatenate([joints * np.where(rig.SIDE[:, None] == 0, [0, 1, 1], 1), skin, skin * rig.MIRROR], -2)

    template = symmetric(adult)
    builds, spread, modes = np.linalg.svd((symmetric(bodies) - template).reshape(_BODIES, -1), full_matrices=False)
    weights = np.concatenate([weights[left], weights[left][:, rig.OPPOSITE]])
    bones = np.argsort(-weights, axis=1)[:, :3]
    weights = np.take_along_axis(weights, bones, axis=1)
    body_anchors, hand_anchors = _anchors(template[len(rig.NAMES) :][: len(left)], normals[left], bones[: len(left), 0])
    np.savez_compressed(
        folder / SURFACE_FILE.name,
        template=template.astype(np.float32),
        modes=(modes * spread[:, None] / _BODIES**0.5)[:_MODES].reshape(_MODES, -1, 3).astype(np.float16),
        builds=(builds[:, :_MODES] * _BODIES**0.5).astype(np.float16),
        normals=np.concatenate([normals[left], normals[left] * rig.MIRROR]).astype(np.float16),
        bones=bones.astype(np.int8),
        weights=(weights / weights.sum(1, keepdims=True)).astype(np.float16),
        body_anchors=np.concatenate([body_anchors, body_anchors + len(left)]),
        hand_anchors=hand_anchors,
    )
    differences = np.tensordot(builds[:, :_MODES].T, bodies - adult, 1) / _BODIES**0.5
    _write_mesh(folder / MESH_FILE.name, model, np.r_[adult[None], differences][:, len(rig.NAMES) :], mesh_weights)


def _write_mesh(path: Path, model: Any, shapes: Array, weights: Array) -> None:
    """`shapes` (1 + modes, V, 3) are the template and its modes, of which only the left half is posed."""
    rest = model()["rest_vertices"][0].numpy()
    twins, is_right = KDTree(rest).query(rest * rig.MIRROR)[1], rest[:, :1] < 0
    shapes = np.where(is_right, shapes[:, twins] * rig.MIRROR, shapes)
    shapes[:, twins == np.arange(len(twins)), 0] = 0
    bones = np.argsort(-weights, axis=1)[:, :_MESH_BONES]
    weights = np.take_along_axis(weights, bones, axis=1)
    np.savez_compressed(
        path,
        vertices=shapes[0].astype(np.float32),
        modes=shapes[1:].astype(np.float16),
        faces=model.faces.numpy().astype(np.uint16),
        bones=bones.astype(np.int8),
        weights=(weights / weights.sum(1, keepdims=True)).astype(np.float16),
    )


def _random_build(rng: np.random.Generator) -> tuple[dict[str, float], dict[str, float]]:
    age = rng.uniform(0.15, 0.5) if rng.random() < 0.25 else rng.uniform(0.55, 0.95)
    build = {name: rng.beta(1.5, 1.5) for name in ("muscle", "weight", "proportions")}
    build |= {"age": age, "gender": rng.beta(0.4, 0.4), "height": rng.uniform(0.25, 0.6)}
    return build, {name: float(np.clip(rng.normal(0, 0.3), -1, 1)) for name in _PROPORTIONS}


def _skin_weights(model: Any) -> Array:
    """(V, J), on our bones."""
    share = np.zeros((model.bone_count, len(rig.NAMES)))
    for row, label in zip(share, model.bone_labels, strict=True):
        ours = next(names for prefix, names in _SKIN.items() if label.startswith(prefix))
        row[[rig.bones(name)[-label.endswith(".R")] for name in ours]] = 1 / len(ours)
    return np.einsum("vk,vkj->vj", model.vertex_bone_weights.numpy(), share[model.vertex_bone_indices.numpy()])


def _t_posed(model: Any, weights: Array, build: dict[str, float], changes: dict[str, float]) -> Array:
    """Joints, then vertices, standing on the floor at our stature. Only the left half is posed."""
    body = model(phenotype_kwargs=build, local_changes_kwargs=changes)
    skin, heads = body["rest_vertices"][0].numpy(), body["rest_bone_heads"][0].numpy()
    joints = np.zeros((len(rig.NAMES), 3))
    for name, sources in _JOINTS.items():
        joints[rig.INDEX[name]] = heads[[model.bone_labels.index(source) for source in sources]].mean(0)
    rotations, positions = _straightening(joints, skin, weights), joints.copy()
    for bone, parent in list(enumerate(rig.PARENTS))[1:]:
        positions[bone] = positions[parent] + rotations[parent] @ (joints[bone] - joints[parent])
    shifts = positions - np.einsum("jab,jb->ja", rotations, joints)
    skin = np.einsum("vab,vb->va", (weights @ rotations.reshape(-1, 9)).reshape(-1, 3, 3), skin) + weights @ shifts
    heights = skin[skin[:, 0] > 0, 2]
    return (np.concatenate([positions, skin]) - [0, positions[0, 1], heights.min()]) * STATURE / np.ptp(heights)


def _straightening(joints: Array, skin: Array, weights: Array) -> Array:
    """The world rotation that takes each left bone from anny's A-pose to the T-pose."""
    at = {name[4:]: joints[bone] for name, bone in rig.INDEX.items() if name.startswith("Left")}
    upper, lower = at["ForeArm"] - at["Arm"], at["Hand"] - at["ForeArm"]
    knuckles = at["HandPinky1"] - at["HandIndex1"]
    frames = {
        "LeftArm": frame_from(upper, -lower),
        "LeftForeArm": frame_from(lower, unit(knuckles) + unit(np.cross(np.cross(lower, upper), lower))),
        "LeftHand": frame_from(at["HandMiddle1"] - at["Hand"], knuckles),
    }
    rotations = np.tile(np.eye(3), (len(rig.NAMES), 1, 1))
    for bone in np.flatnonzero(rig.SIDE > 0):
        name, parent = rig.NAMES[bone], rotations[rig.PARENTS[bone]]
        if name in frames:
            rotations[bone] = frames[name].T
        elif name.endswith("Leg") or bone >= rig.BODY_BONES:
            end = joints[rig.CHILD[bone]] if rig.CHILD[bone] >= 0 else skin[weights[:, bone] > 0.8].mean(0)
            rotations[bone] = shortest_arc(parent @ (end - joints[bone]), rig.ALONG[bone]) @ parent
    return rotations


def _normals(skin: Array, faces: Array) -> Array:
    normals = np.zeros_like(skin)
    a, b, c = skin[faces].swapaxes(0, 1)
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    return unit(normals)


def _left_skin(skin: Array, skull_base: Array, normals: Array, weights: Array) -> Array:
    """Vertices of the left half, thinned where the mesh is dense, without the inside of the head."""
    bone = weights.argmax(1)
    head = np.isin(bone, rig.bones("Head", "Neck")) & (skin[:, 2] > skull_base[2] - 0.06)
    outward = skin - np.array([0, np.ptp(skin[head, 1]) / 2 + skin[head, 1].min(), STATURE - 0.12])
    outer = unit(outward[head])
    reach = np.array([length(outward[head][near]).max() for near in KDTree(outer).query_ball_point(outer, 0.2)])
    free = (skin[:, 0] > -1e-4) & (rig.SIDE[bone] >= 0) | (rig.SIDE[bone] > 0)
    free[head] &= (length(outward[head]) > reach - 0.015) & ((normals[head] * outer).sum(1) > 0.3)
    spacing = np.where(rig.CARRIES[rig.INDEX["LeftHand"], bone], 0.006, 0.013)
    kept = []
    for vertex, near in enumerate(KDTree(skin).query_ball_point(skin, spacing)):
        if free[vertex]:
            kept.append(vertex)
            free[near] = False
    return np.array(kept)


def _anchors(skin: Array, normals: Array, bone: Array) -> tuple[Array, Array]:
    """Vertices for the two labellers to choose from, closer together where markers crowd."""
    density = np.ones(len(skin))
    density[np.isin(bone, rig.bones("ForeArm", "Hand", "Foot", "ToeBase"))] = 1.45
    body = _farthest_points(np.c_[skin, 0.01 * normals], density * (skin[:, 0] > 0.008), _BODY_ANCHORS)
    density = np.select([bone >= rig.BODY_BONES, bone == rig.INDEX["LeftHand"]], [1, 0.7], 0.0)
    density[bone == rig.INDEX["LeftForeArm"]] = 0.35
    return body, _farthest_points(np.c_[skin, 0.004 * normals], density, _HAND_ANCHORS)


def _farthest_points(points: Array, density: Array, count: int) -> Array:
    chosen, gap = [int(density.argmax())], np.full(len(points), np.inf)
    while len(chosen) < count:
        gap = np.minimum(gap, length(points - points[chosen[-1]]))
        chosen.append(int((gap * density).argmax()))
    return np.array(chosen)
