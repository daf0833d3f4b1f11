"""What it takes to show a layout: the sticks between its markers, and a body to put them on."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, squared_distances, unit
from takewright.body import rig
from takewright.body.layout import Layout
from takewright.body.surface import surface
from takewright.maths.rotations import frame_from

_STANDOFF = 0.012  # metres from the skin to a marker's centre
_NEIGHBOURS = 16
# The layouts that the labeller makes up, by their stored names. Release 0.1 said "found" for "invented".
_TITLES = dict.fromkeys(("invented", "found"), "markers named by body part") | {"own names": "the file's own names"}


def layout_title(layout: Layout) -> str:
    return _TITLES.get(layout.name, f"layout {layout.name}")


def sticks(places: Array) -> Array:
    """Pairs of markers (sticks, 2): the shortest tree along the bones, and each marker's nearest two on its own."""
    body = surface()
    bones = body.bones[body.nearest(places), 0]
    bones[bones == rig.INDEX["Spine"]] = rig.INDEX["Hips"]  # or the legs would not hang from a high waist
    steps = (rig.CARRIES[:, bones, None] != rig.CARRIES[:, None, bones]).sum(0)  # joints between two markers
    related = rig.CARRIES[np.ix_(bones, bones)]
    costs = np.sqrt(squared_distances(places, places)) + 0.03 * steps + ~(related | related.T)
    np.fill_diagonal(costs, np.inf)
    pairs = {(one, int(other)) for one, row in enumerate(costs) for other in row.argsort()[:2] if row[other] < 0.35}
    joined = np.arange(len(places)) == 0
    while not joined.all():
        one, other = np.unravel_index(np.where(np.outer(joined, ~joined), costs, np.inf).argmin(), costs.shape)
        pairs.add((int(one), int(other)))
        joined[other] = True
    return np.unique(np.sort(np.array(list(pairs), int).reshape(-1, 2)), axis=0)


@dataclass(frozen=True, eq=False)
class Mannequin:
    layout: Layout
    vertices: Array  # (vertices, 3) of the template's skin
    triangles: Array
    markers: Array  # (markers, 3) standing off the skin
    normals: Array  # (markers, 3)


def mannequin(layout: Layout) -> Mannequin:
    """The template body, wearing the layout.

    The skin is stored as points alone, so each is joined to its neighbours as they lie in its tangent plane.
    """
    from scipy.spatial import Delaunay, KDTree

    body = surface()
    planes = frame_from(body.normals, np.array([0.31, 0.53, 0.79]))[..., 1:]
    fans = []
    for vertex, near in enumerate(KDTree(body.unfolded).query(body.unfolded, _NEIGHBOURS)[1]):
        near = near[body.normals[near] @ body.normals[vertex] > 0]
        if len(near) > 3:
            flat = Delaunay((body.skin[near] - body.skin[vertex]) @ planes[vertex], qhull_options="QJ").simplices
            fans.append(near[flat[(flat == 0).any(1)]])
    triangles = np.concatenate(fans)
    triangles = triangles[np.unique(np.sort(triangles), axis=0, return_index=True)[1]]
    normals = unit(body.normals[body.nearest(layout.places)])
    markers = layout.places + _STANDOFF * normals
    return Mannequin(layout, body.skin, triangles, markers, normals)
