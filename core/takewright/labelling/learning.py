"""Learns a layout from labelled takes: each marker's place, as the median over the takes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array, length
from takewright.body.layout import Layout
from takewright.errors import TakewrightError
from takewright.labelling.assignment.plates import rigid_pairs
from takewright.labelling.named_places import bodies_among
from takewright.labelling.naming.columns import named_columns, tracks_of
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.perception.anchors import marker_at
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.runtime.threads import single_threaded_blas
from takewright.takes import MarkerCloud


@single_threaded_blas()
def learn_layout(clouds: Sequence[MarkerCloud], name: str = "learned") -> Layout:
    """The layout that is worn in labelled takes. Named points that are not on the body, such as props, are left out.

    Args:
        clouds: Takes whose columns bear their markers' names. More takes give better tolerances.
        name: What the layout is called.
    """
    found: dict[str, list[Array]] = defaultdict(list)
    rigid: list[dict[tuple[str, str], float]] = []
    for cloud in clouds:
        named = named_columns(cloud)
        if max(map(len, named.values()), default=0) < LEAST_POINTS:
            raise TakewrightError(
                f"a layout is learned from labelled takes, with at least {LEAST_POINTS} named markers"
            )
        for columns, worn in bodies_among(cloud, named).values():
            for one in worn:
                found[one.name].append(np.array(one.place))
            rigid.append(rigid_pairs(tracks_of(cloud, columns), list(columns)))
    markers = []
    for marker, measured in found.items():
        middle = np.median(measured, axis=0)
        markers.append(marker_at(marker, middle, np.median(length(np.array(measured) - middle)) / 2))
    pairs = [
        (*pair, round(metres, 4))
        for pair, metres in (rigid[0] if rigid else {}).items()
        if all(abs(other.get(pair, metres) - metres) < NAMING.plate_agreement for other in rigid)
    ]
    return Layout(name, tuple(markers), tuple(pairs))
