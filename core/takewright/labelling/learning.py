"""Learns a layout from labelled takes: each marker's template position, as the median over the takes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array, length
from takewright.body.layout import Layout
from takewright.errors import TakewrightError
from takewright.labelling.as_named import find_named_bodies
from takewright.labelling.assignment.distances import find_rigid_pairs
from takewright.labelling.naming.columns import find_named_columns, sample_tracks
from takewright.labelling.perception.anchors import marker_at
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.settings import SHARED
from takewright.runtime.threads import single_threaded_blas
from takewright.takes import MarkerCloud


@single_threaded_blas()
def learn_layout(clouds: Sequence[MarkerCloud], name: str = "learned") -> Layout:
    """The layout that is worn in labelled takes. Named points that are not on the body, such as props, are left out.

    Args:
        clouds: Takes whose columns bear their markers' names. More takes give better tolerances.
        name: What the layout is called.
    """
    positions: dict[str, list[Array]] = defaultdict(list)
    plates: list[dict[tuple[str, str], float]] = []
    for cloud in clouds:
        named = find_named_columns(cloud)
        if max(map(len, named.values()), default=0) < LEAST_POINTS:
            raise TakewrightError(
                f"a layout is learned from labelled takes, with at least {LEAST_POINTS} named markers"
            )
        for body in find_named_bodies(cloud, named):
            for marker in body.markers:
                positions[marker.name].append(np.array(marker.place))
            plates.append(find_rigid_pairs(sample_tracks(cloud, body.columns), list(body.columns)))

    markers = []
    for marker_name, measured in positions.items():
        middle = np.median(measured, axis=0)
        scatter = np.median(length(np.array(measured) - middle)) / 2
        markers.append(marker_at(marker_name, middle, scatter))
    rigid = []
    for pair, metres in plates[0].items() if plates else ():
        if all(abs(other.get(pair, metres) - metres) < SHARED.usual_error for other in plates):
            rigid.append((*pair, round(metres, 4)))
    return Layout(name, tuple(markers), tuple(rigid))
