"""Smooths a body's skin into a mannequin's, which has no face, toes, muscles or other anatomical detail."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.csgraph import laplacian as graph_laplacian
from scipy.sparse.linalg import splu
from scipy.spatial import ConvexHull

from takewright.arrays import Array, length
from takewright.body import rig

# Metres: on each bone's skin, shapes much smaller than this are smoothed away. The fingers keep theirs.
_DETAIL = {
    "Hips": 0.04, "Spine": 0.03, "Spine1": 0.04, "Spine2": 0.045, "Neck": 0.012, "Head": 0.022, "Shoulder": 0.025,
    "Arm": 0.022, "ForeArm": 0.018, "Hand": 0.005, "UpLeg": 0.025, "Leg": 0.02, "Foot": 0.011, "ToeBase": 0.013,
}  # fmt: skip
MESH_BONES = 4  # that move a vertex, as game engines allow
_FINGER_DETAIL = 0.003
_ELBOW_REACH = 0.1  # metres along the arm
_PASSES = 3
_HOLLOW_DEPTH = 0.015  # metres inside the hull of the head
_TAUT = 1e4
_LEAST_WEIGHT = 0.02
_FINISH = 0.7  # of the detail, for the pass that rounds off the wrapped parts
_EARS_FROM = 0.072  # metres from the middle of the head
_NOSE = 0.012  # metres of its tip, without which the face is a blunt wedge that shows where it looks


def smooth_to_mannequin(shapes: Array, faces: Array, weights: Array) -> tuple[Array, Array]:
    """Smooths `shapes` (1 + modes, V, 3), which are a template and its modes, and their skin `weights` (V, bones).

    The template decides a linear filter, which the modes go through too, so that every build is smooth. The vertices
    keep their number and order, by which a body in a stored scene is fitted again.
    """
    detail = np.full(len(rig.NAMES), _FINGER_DETAIL)
    for name, size in _DETAIL.items():
        detail[rig.bones(name)] = size
    stiffness = np.exp(weights @ np.log(detail)) ** 4
    original = shapes.transpose(1, 0, 2).reshape(shapes.shape[1], -1).astype(float)
    columns = _close_hollows(original, faces, weights[:, rig.INDEX["Head"]] > 0.5)
    for _ in range(_PASSES):
        columns = _fair(columns, faces, stiffness)
    for _ in range(_PASSES):
        for share, kept in _list_wrapped_parts(original[:, :3], weights):
            moved = share > 0
            columns[moved] += share[moved, None] * (_wrap(columns[moved], original[kept]) - columns[moved])
        columns = _fair(columns, faces, stiffness * _FINISH**4)
    columns = _hide_loose_parts(columns, faces)
    # A weight that changes abruptly would crease the smooth skin when it bends.
    blended = _fair(np.c_[columns[:, :3], weights], faces, stiffness)[:, 3:].clip(0)
    first_dropped = np.sort(blended)[:, -MESH_BONES - 1, None]
    blended = (blended - np.maximum(first_dropped, _LEAST_WEIGHT)).clip(0)
    return columns.reshape(len(columns), -1, 3).transpose(1, 0, 2), blended / blended.sum(1, keepdims=True)


def _close_hollows(columns: Array, faces: Array, is_head: Array) -> Array:
    """Pulls the inside of the mouth and of the eye sockets taut across their openings."""
    hull = ConvexHull(columns[is_head, :3]).equations
    depth = -(columns[:, :3] @ hull[:, :3].T + hull[:, 3]).max(1)
    is_hollow = is_head & (depth > _HOLLOW_DEPTH)
    tension = sparse.diags(_TAUT * is_hollow) @ graph_laplacian(_list_edges(faces))
    return splu((sparse.identity(len(columns)) + tension).tocsc()).solve(columns)


def _list_edges(faces: Array) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, 1).ravel())))


def _fair(columns: Array, faces: Array, stiffness: Array) -> Array:
    """Thin-plate smoothing of `columns` (V, N), of which the first three are the surface."""
    laplacian, areas = _measure_surface(columns[:, :3], faces)
    bending = laplacian.T @ sparse.diags(stiffness / areas) @ laplacian
    system = splu((sparse.diags(areas) + bending).tocsc())
    smooth = system.solve(areas[:, None] * columns)
    # Smoothing thins a limb, so the smooth part of what it took is given back.
    return smooth + system.solve(areas[:, None] * (columns - smooth))


def _list_wrapped_parts(skin: Array, weights: Array) -> Iterator[tuple[Array, Array]]:
    """Smoothing takes away the chin and the toes' length, so the head and the feet are wrapped in their hulls.
    So are the elbows, which were creased when the arms were straightened into the T-pose.

    Yields each vertex's share in the part, and which vertices make its hull.
    """
    head = weights[:, rig.INDEX["Head"]]
    is_head = head > 0.5
    is_skull = is_head & (np.abs(skin[:, 0]) < _EARS_FROM) & (skin[:, 1] > skin[is_head, 1].min() + _NOSE)
    yield head**2, is_skull
    for side, name in ((1, "Left"), (-1, "Right")):
        is_foot = (weights[:, rig.bones("Foot", "ToeBase")].sum(1) > 0.9) & (side * skin[:, 0] > 0)
        heel, tip = skin[is_foot, 1].max(), skin[is_foot, 1].min()
        along = (heel - skin[:, 1]) / (heel - tip)
        yield is_foot * np.clip(5 * (along - 0.5), 0, 1), is_foot & (along > 0.4)
        at_elbow = weights[:, rig.INDEX[f"{name}Arm"]] * weights[:, rig.INDEX[f"{name}ForeArm"]]
        from_elbow = np.abs(skin[:, 0] - np.average(skin[:, 0], weights=at_elbow)) / _ELBOW_REACH
        yield np.clip(4 * (0.8 - from_elbow), 0, 1), from_elbow < 1


def _wrap(columns: Array, part: Array) -> Array:
    """Moves each vertex straight out from the middle of `part` onto its convex hull, as a blend of three corners."""
    hull = ConvexHull(part[:, :3])
    corners = part[hull.vertices, :3]
    middle = (corners.min(0) + corners.max(0)) / 2
    # Each facet's corners are a basis, in which a ray that meets the facet has no negative coordinate.
    bases = np.linalg.inv(part[hull.simplices, :3] - middle)
    coordinates = np.einsum("va,fab->vfb", columns[:, :3] - middle, bases)
    facets = coordinates.min(2).argmax(1)
    shares = coordinates[np.arange(len(columns)), facets]
    return np.einsum("vk,vkn->vn", shares / shares.sum(1, keepdims=True), part[hull.simplices[facets]])


def _measure_surface(vertices: Array, faces: Array) -> tuple[sparse.csr_matrix, Array]:
    """The cotangent Laplacian, and the area around each vertex."""
    corners = vertices[faces]
    forward = np.roll(corners, -1, 1) - corners
    backward = np.roll(corners, 1, 1) - corners
    double_areas = length(np.cross(forward[:, 0], backward[:, 0])) + 1e-12
    # A negative or a huge weight, as a sliver has, would fold the surface.
    cotangents = np.clip((forward * backward).sum(-1) / double_areas[:, None], 0.02, 20)
    opposite_edges = (np.roll(faces, -1, 1).ravel(), np.roll(faces, 1, 1).ravel())
    links = sparse.csr_matrix((cotangents.ravel() / 2, opposite_edges), (len(vertices),) * 2)
    areas = np.bincount(faces.ravel(), np.repeat(double_areas / 6, 3))
    return graph_laplacian(links + links.T).tocsr(), np.maximum(areas, 1e-7)


def _hide_loose_parts(columns: Array, faces: Array) -> Array:
    """Draws the eyes and the tongue, which are meshes of their own, into the middle of the head."""
    _, parts = connected_components(_list_edges(faces), directed=False)
    is_loose = parts != np.bincount(parts).argmax()
    in_head = ~is_loose & (columns[:, 2] > columns[is_loose, 2].min())
    head = columns[in_head]
    front_and_back = head[[head[:, 1].argmin(), head[:, 1].argmax()]]
    return np.where(is_loose[:, None], 0.1 * columns + 0.9 * front_and_back.mean(0), columns)
