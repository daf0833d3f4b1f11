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


def describe_layout(layout: Layout) -> str:
    return _TITLES.get(layout.name, f"layout {layout.name}")


def choose_sticks(positions: Array) -> Array:
    """Returns the pairs of markers (sticks, 2) to draw a line between, from their template positions (markers, 3).

    They are the shortest tree along the bones, and each marker's nearest two on its own limb.
    """
    body = surface()
    bones = body.bones[body.nearest(positions), 0]
    bones[bones == rig.INDEX["Spine"]] = rig.INDEX["Hips"]  # or the legs would not hang from a high waist
    joints_between = (rig.CARRIES[:, bones, None] != rig.CARRIES[:, None, bones]).sum(0)
    carries = rig.CARRIES[np.ix_(bones, bones)]
    on_other_limbs = ~(carries | carries.T)
    costs = np.sqrt(squared_distances(positions, positions)) + 0.03 * joints_between + on_other_limbs
    np.fill_diagonal(costs, np.inf)

    pairs = set()
    for marker, row in enumerate(costs):
        pairs |= {(marker, int(other)) for other in row.argsort()[:2] if row[other] < 0.35}
    in_tree = np.arange(len(positions)) == 0
    while not in_tree.all():
        leaving_tree = np.where(np.outer(in_tree, ~in_tree), costs, np.inf)
        inside, outside = np.unravel_index(leaving_tree.argmin(), costs.shape)
        pairs.add((int(inside), int(outside)))
        in_tree[outside] = True
    sticks = np.array(list(pairs), int).reshape(-1, 2)
    return np.unique(np.sort(sticks), axis=0)


@dataclass(frozen=True, eq=False)
class LayoutFigure:
    """The template body, wearing a layout."""

    layout: Layout
    vertices: Array  # (vertices, 3) of the template's skin
    triangles: Array
    markers: Array  # (markers, 3) standing off the skin
    normals: Array  # (markers, 3)


def dress_template(layout: Layout) -> LayoutFigure:
    """Puts the layout on the template body.

    The skin is stored as points alone, so each is joined to its neighbours as they lie in its tangent plane.
    """
    from scipy.spatial import Delaunay, KDTree

    body = surface()
    planes = frame_from(body.normals, np.array([0.31, 0.53, 0.79]))[..., 1:]
    fans = []
    _, neighbours = KDTree(body.unfolded).query(body.unfolded, _NEIGHBOURS)
    for vertex, near in enumerate(neighbours):
        near = near[body.normals[near] @ body.normals[vertex] > 0]
        if len(near) > 3:
            in_plane = (body.skin[near] - body.skin[vertex]) @ planes[vertex]
            corners = Delaunay(in_plane, qhull_options="QJ").simplices
            touches_vertex = (corners == 0).any(1)
            fans.append(near[corners[touches_vertex]])
    triangles = np.concatenate(fans)
    _, distinct = np.unique(np.sort(triangles), axis=0, return_index=True)
    normals = unit(body.normals[body.nearest(layout.places)])
    markers = layout.places + _STANDOFF * normals
    return LayoutFigure(layout, body.skin, triangles[distinct], markers, normals)
