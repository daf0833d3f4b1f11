"""Takes in which rigid clusters on the head, pelvis, hands and ankles are all that is worn, as for virtual reality.

The body network needs markers between those. Here the clusters are matched to a person's mean pose instead.
"""

from itertools import permutations

import numpy as np
from scipy.sparse.csgraph import connected_components

from takewright.arrays import Array, length, spread_evenly, unit, unrotate
from takewright.body import rig
from takewright.body.nomenclature.reading import read_names
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.settings import SHARED
from takewright.markers.rigidity import Rigidity
from takewright.maths.rotations import kabsch
from takewright.takes import MarkerCloud

# The roles are the pelvis, the head, the left and right hands, and the left and right ankles. For each, these give
# where its cluster is on the template, where it is on average in a person's frontal plane, and how far it strays.
_MIRRORS = np.where(np.array([0, 0, 0, 1, 0, 1])[:, None], rig.MIRROR, 1)
_ROWS = [0, 1, 2, 2, 3, 3]
_ON_TEMPLATE = np.array([[0, 0.085, 1], [0, -0.12, 1.69], [0.77, -0.01, 1.41], [0.15, 0.01, 0.12]])[_ROWS] * _MIRRORS
_MEAN_POSE = np.array([[0, 0, 1], [0, 0, 1.67], [0.27, 0, 1.05], [0.17, 0, 0.18]])[_ROWS] * _MIRRORS
_LEEWAY = np.array([[0.04, 0.14, 0.06], [0.07, 0.16, 0.07], [0.15, 0.27, 0.28], [0.12, 0.22, 0.12]])[_ROWS]
_ON_BELLY = (0, -0.13, 1)
_OTHER_SIDE = [0, 1, 3, 2, 5, 4]
_MOST_CLUSTERS = 8  # with props


def locate_clusters(cloud: MarkerCloud) -> dict[int, Array]:
    """The template position of each column that is worn, or none for any other take. Units and axes do not matter."""
    frames = spread_evenly(len(cloud.points), SHARED.sample_frames)
    counts = cloud.seen[frames].sum(0)
    columns = np.flatnonzero(counts > SHARED.usual_presence * counts.max())
    tracks = cloud.points[np.ix_(frames, columns)]
    clusters = _find_clusters(tracks)
    if not len(_MEAN_POSE) <= len(clusters) <= _MOST_CLUSTERS:
        return {}
    # A rigid body's own name may stand as the subject of its markers.
    names = [cloud.names[columns[cluster[0]]].replace(":", " ") if cloud.names else "" for cluster in clusters]
    is_misnamed = np.array([meaning.distance(_ON_TEMPLATE) > SHARED.near / 2 for meaning in read_names(names)])
    rotations, centres = map(np.array, zip(*(_follow(tracks[:, cluster]) for cluster in clusters), strict=True))
    matches = [_match_mean_pose(pelvis, rotations[pelvis], centres, is_misnamed) for pelvis in range(len(clusters))]
    misfit, roles, size, to_pelvis = min(matches, key=lambda match: match[0])
    if not misfit < NAMING.cluster_misfit:
        return {}

    pelvis, head, *limbs = centres[roles] / size
    hands, ankles = np.mean(limbs[:2], axis=0), np.mean(limbs[2:], axis=0)
    rise = np.nanmean(head - ankles, axis=0)
    up = np.sign(rise) * (np.abs(rise) == np.abs(rise).max())
    forwards = unit(np.cross(rotations[roles[0]] @ to_pelvis[:, 0], up))
    # The mean pose fits as well from behind. But people hold their head and hands before their feet, and walk ahead.
    step = np.diff(head, axis=0, prepend=head[:1]) * len(head) / len(cloud.points) * cloud.rate * NAMING.stride_time
    lead = np.nanmean((forwards * ((head + hands) / 2 - ankles + step)).sum(1))
    if lead < 0 and not is_misnamed[roles[_OTHER_SIDE], np.arange(len(roles))].any():
        roles, forwards = roles[_OTHER_SIDE], -forwards
    places = _ON_TEMPLATE.copy()
    if np.nanmean((forwards * (pelvis - (head + ankles) / 2)).sum(1)) > -SHARED.usual_tolerance:
        places[0] = _ON_BELLY
    worn = [columns[clusters[cluster]].tolist() for cluster in roles]
    return {column: place for same, place in zip(worn, places, strict=True) for column in same}


def _find_clusters(tracks: Array) -> list[Array]:
    """The points of each small rigid group of three or more, if hardly any point is outside those."""
    if not 3 * len(_MEAN_POSE) <= tracks.shape[1] <= 6 * _MOST_CLUSTERS:
        return []
    rigidity = Rigidity.learn(tracks)
    usual = np.nanmedian(rigidity.distance)
    is_linked = (rigidity.distance < NAMING.cluster_width * usual) & (rigidity.spread < NAMING.cluster_spread * usual)
    _, groups = connected_components(is_linked, directed=False)
    sizes = np.bincount(groups)
    if (sizes[groups] < 3).sum() > 2:
        return []
    return [np.flatnonzero(groups == group) for group in np.flatnonzero(sizes >= 3)]


def _follow(cluster: Array) -> tuple[Array, Array]:
    """The rotations (frames, 3, 3) and centres (frames, 3) of a cluster, and NaN where under three points are seen."""
    seen = np.isfinite(cluster[..., 0])
    fullest = seen.sum(1).argmax()
    seen &= seen[fullest]
    shape = np.nan_to_num(cluster[fullest] - np.nanmean(cluster[fullest], axis=0))
    rotations, centres = kabsch(shape, np.nan_to_num(cluster), seen)
    rotations[seen.sum(1) < 3] = centres[seen.sum(1) < 3] = np.nan
    return rotations, centres


def _match_mean_pose(
    pelvis: int, rotations: Array, centres: Array, is_misnamed: Array
) -> tuple[float, Array, float, Array]:
    """The best match in which a given cluster is the pelvis's.

    Returns:
        The misfit, the cluster in each role, the template's metre in the take's units, and the rotation from the
        template's frame to the pelvis cluster's.
    """
    local = unrotate(rotations, centres - centres[pelvis])
    means = np.nanmean(local, axis=1)
    swings = local - means[:, None]
    covariances = np.nanmean(swings[..., None] * swings[..., None, :], axis=1)
    others = [cluster for cluster in range(len(centres)) if cluster != pelvis]
    roles = np.array([(pelvis, *rest) for rest in permutations(others, len(_MEAN_POSE) - 1)])

    weights = length(_LEEWAY) ** -2 / (length(_LEEWAY) ** -2).sum()
    usual = _MEAN_POSE - weights @ _MEAN_POSE
    turns, middles = kabsch(usual, np.nan_to_num(means[roles]), weights)
    posed = (means[roles] - middles[:, None]) @ turns
    sizes = (posed * usual).sum(2) @ weights / (length(usual) ** 2 @ weights)
    variances = (turns[:, None] * (covariances[roles] @ turns[:, None])).sum(2)
    squares = (posed / sizes[:, None, None] - usual) ** 2 + variances / sizes[:, None, None] ** 2
    misfits = np.nan_to_num(np.log1p(squares / _LEEWAY**2).mean((1, 2)), nan=np.inf)
    misfits[is_misnamed[roles, np.arange(len(_MEAN_POSE))].any(1)] = np.inf
    best = misfits.argmin()
    return misfits[best], roles[best], sizes[best], turns[best]
