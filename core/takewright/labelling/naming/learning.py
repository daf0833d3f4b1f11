"""Learns a layout from labelled takes: the network's answer for each marker, averaged."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array, length, spread_evenly
from takewright.body import rig
from takewright.body.layout import Layout
from takewright.errors import TakewrightError
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.assignment.plates import rigid_pairs
from takewright.labelling.assignment.vetting import relocated, riding_on_skeleton, rigid_neighbours
from takewright.labelling.naming.hints import Columns
from takewright.labelling.perception.alignment import WRIST
from takewright.labelling.perception.anchors import marker_at, places_of
from takewright.labelling.perception.evidence import infer_places
from takewright.labelling.perception.hands import with_hands
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.names import split_name
from takewright.runtime.threads import single_threaded_blas
from takewright.takes import MarkerCloud

_FRAMES = 200
_ANONYMOUS = re.compile(
    r"\*.*|(unl\w*|unn\w*|unid\w*|marker|point|new|traj\w*|channel|[mu])?[\W_]*\d*(-\d+)?", re.IGNORECASE
)


def named_columns(cloud: MarkerCloud) -> dict[str, Columns]:
    """The columns that have real names, by actor and then by marker. `M017` or `Unlabeled_3` is no real name."""
    actors: dict[str, Columns] = defaultdict(lambda: defaultdict(list))
    for column, full in enumerate(cloud.names):
        actor, name = map(str.strip, split_name(full))
        if not _ANONYMOUS.fullmatch(name) and not full.startswith("*") and cloud.seen[:, column].any():
            # Two columns of one name are one marker if they take turns, and two if they are seen together.
            numbered = (name + f"_{number}" * (number > 1) for number in itertools.count(1))
            free = next(one for one in numbered if not cloud.seen[cloud.seen[:, column]][:, actors[actor][one]].any())
            actors[actor][free].append(column)
    return {actor: dict(names) for actor, names in actors.items() if len(names) >= LEAST_POINTS}


@single_threaded_blas()
def learn_layout(clouds: Sequence[MarkerCloud], name: str = "learned") -> Layout:
    """The layout worn in these labelled takes. Named points that are not on the body, such as props, are left out."""
    found: dict[str, list[Array]] = defaultdict(list)
    rigid: list[dict[tuple[str, str], float]] = []
    for cloud in clouds:
        actors = named_columns(cloud)
        if not actors:
            raise TakewrightError(
                f"a layout is learned from labelled takes, with at least {LEAST_POINTS} named markers"
            )
        for columns in actors.values():
            for marker, place in measure_places(cloud, columns).items():
                found[marker].append(place)
            rigid.append(rigid_pairs(_tracks(cloud, columns), list(columns)))
    if len(found) < LEAST_POINTS:
        raise TakewrightError("no human body was found among the named markers")
    markers = []
    for marker, places in found.items():
        middle = np.median(places, axis=0)
        scatter = np.median(length(np.array(places) - middle))
        markers.append(marker_at(marker, middle, scatter / 2))
    pairs = [
        (*pair, round(metres, 4))
        for pair, metres in rigid[0].items()
        if set(pair) <= found.keys() and all(abs(other.get(pair, metres) - metres) < 0.003 for other in rigid)
    ]
    return Layout(name, tuple(markers), tuple(pairs))


def _tracks(cloud: MarkerCloud, columns: Columns) -> Array:
    return np.stack([np.fmax.reduce(cloud.points[:, same], axis=1) for same in columns.values()], axis=1)


def measure_places(cloud: MarkerCloud, columns: Columns) -> dict[str, Array]:
    """Where one actor wears each of the named markers that is on the body."""
    xyz = _tracks(cloud, columns)
    usable = np.flatnonzero(np.isfinite(xyz[..., 0]).sum(1) >= LEAST_POINTS)
    if not len(usable):
        return {}
    seen = np.isfinite(xyz[usable, :, 0])
    frames = usable[np.union1d(spread_evenly(len(usable), _FRAMES), seen.argmax(0))]
    xyz = (xyz[frames] - np.nanmedian(xyz[frames], axis=1, keepdims=True)).astype(np.float32)
    evidence = with_hands(infer_places(xyz, np.arange(len(xyz)), np.isfinite(xyz[..., 0])), xyz)
    signatures = evidence.pooled(evidence.indices, len(columns))
    distances = Distances.learn(xyz, np.zeros((len(columns), 3)))
    places, on_body = relocated(places_of(signatures), distances), signatures.sum(1) > 0.3
    on_body |= (rigid_neighbours(distances) & on_body).sum(1) >= 2
    found = {name: place for name, place, likely in zip(columns, places, on_body, strict=True) if likely}
    for name, place in found.items():
        # A marker on which a hand rests throughout passes for part of the hand, unless its twin says otherwise.
        twin = found.get(name[0].translate(str.maketrans("LRlr", "RLrl")) + name[1:], place)
        if abs(place[0]) > WRIST and abs(twin[0]) < 0.25:
            found[name] = twin * rig.MIRROR
    rides = riding_on_skeleton(xyz[:, [name in found for name in columns]], np.reshape(list(found.values()), (-1, 3)))
    return {name: place for (name, place), worn in zip(found.items(), rides, strict=True) if worn}
