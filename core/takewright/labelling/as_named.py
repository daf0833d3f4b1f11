"""Takes a subject's names at their word: where each named marker is worn, and the take that they make as they are."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from takewright.arrays import Array
from takewright.body.layout import MOST_MARKERS, Layout, Marker
from takewright.body.nomenclature.reading import read_names
from takewright.errors import NoBodyError, TakewrightError
from takewright.findings import Finding
from takewright.labelling.membership.features import Sightings
from takewright.labelling.membership.vetting import vet
from takewright.labelling.naming.centres import locate_centres
from takewright.labelling.naming.columns import NamedColumns, sample_tracks, split_repeated, tabulate_sources
from takewright.labelling.naming.constraints import pool_with_names
from takewright.labelling.naming.invention import INVENTED, OWN_NAMES, name_by_body_part
from takewright.labelling.perception.alignment import WRIST
from takewright.labelling.perception.anchors import locate_on_template, marker_at
from takewright.labelling.perception.evidence import infer_at_frames, with_hands
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.settings import SHARED
from takewright.takes import LabelledTake, MarkerCloud

_SPARSE = Finding("sparse", "check", "only the head, pelvis, hands and ankles are marked, so the rest is an estimate")


@dataclass(frozen=True)
class NamedBody:
    """A named subject who is a person."""

    name: str
    markers: list[Marker]  # those that are worn
    columns: NamedColumns  # of those


def find_named_bodies(cloud: MarkerCloud, named: dict[str, NamedColumns]) -> list[NamedBody]:
    """The subjects that are people. It raises an error if none is."""
    bodies, refusals = [], []
    for subject, given in named.items():
        columns = split_repeated(cloud, given)
        try:
            markers = _locate_markers(list(columns), sample_tracks(cloud, columns))[:MOST_MARKERS]
        except NoBodyError as error:
            refusals.append(error)
        else:
            bodies.append(NamedBody(subject, markers, {marker.name: columns[marker.name] for marker in markers}))
    if not bodies:
        raise refusals[0] if refusals else TakewrightError("the take has no named markers")
    return bodies


def label_as_named(cloud: MarkerCloud, named: dict[str, NamedColumns]) -> LabelledTake:
    """Nothing is relabelled, and unnamed points stay so."""
    bodies = find_named_bodies(cloud, named)
    markers: list[Marker] = []
    owners: list[str] = []
    for number, body in enumerate(bodies, 1):
        numbered = f"Actor{number}" if len(bodies) > 1 else ""
        markers += body.markers
        owners += [body.name or numbered] * len(body.markers)
    sources = np.hstack([tabulate_sources(cloud, body.columns) for body in bodies])
    layout = Layout(OWN_NAMES, tuple(bodies[0].markers))
    return LabelledTake(cloud, layout, tuple(markers), tuple(owners), sources, (sources >= 0).astype(np.float32))


def label_clusters(cloud: MarkerCloud, named: dict[str, NamedColumns], places: dict[int, Array]) -> LabelledTake:
    """One actor who wears these columns at these template positions. Those without a name of their own get one."""
    own = {name: same[0] for columns in named.values() for name, same in columns.items() if same[0] in places}
    names = {column: name for name, column in own.items()}
    invented = zip(places, name_by_body_part(np.array(list(places.values())), own), strict=True)
    scatter = SHARED.usual_tolerance  # since a cluster's markers all share one position
    markers = [marker_at(names.get(column, one.name), places[column], scatter) for column, one in invented]
    seen = cloud.seen[:, list(places)]
    sources = np.where(seen, np.array(list(places), np.int32), np.int32(-1))
    layout = Layout(OWN_NAMES if names else INVENTED, tuple(markers))
    owners = (next(iter(named)) if len(named) == 1 else "",) * len(markers)
    return LabelledTake(cloud, layout, layout.markers, owners, sources, seen.astype(np.float32), findings=(_SPARSE,))


def _locate_markers(names: list[str], tracks: Array) -> list[Marker]:
    """Where one subject wears each of `tracks` (frames, names, 3). Those not worn, such as a prop's, are left out."""
    centres = locate_centres(names, tracks)
    if len(names) - len(centres) < LEAST_POINTS:
        if not centres:
            raise NoBodyError
        return [marker_at(name, position) for name, position in centres.items()]

    centred = (tracks - np.nanmedian(tracks, axis=1, keepdims=True)).astype(np.float32)
    evidence = infer_at_frames(centred, np.arange(len(tracks)))
    if not len(evidence.frames):
        raise NoBodyError("the points are too far apart")
    evidence = with_hands(evidence, centred)
    meanings = read_names(names)
    posteriors = pool_with_names(evidence, evidence.indices, len(names), meanings)
    if not centres:
        membership = vet(Sightings(tracks - np.nanmean(tracks, axis=(0, 1)), posteriors, meanings))
        markers = map(marker_at, names, membership.on_template, membership.stand_offs)
        return list(compress(markers, membership.is_worn))

    # The names of fingers vary too much to be read, but the network knows a hand.
    on_template = locate_on_template(posteriors)
    on_hand = (np.abs(on_template[:, 0]) > WRIST) & (posteriors.sum(1) > SHARED.sure_concentration)
    for index in np.flatnonzero(on_hand):
        centres.setdefault(names[index], on_template[index])
    return [marker_at(name, position) for name, position in centres.items()]
