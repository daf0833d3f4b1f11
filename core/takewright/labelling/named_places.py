"""Takes a subject's names at their word: where each named marker is worn, and the take that they make as they are."""

from itertools import compress

import numpy as np

from takewright.body.layout import MOST_MARKERS, Layout, Marker
from takewright.body.nomenclature.reading import read_names
from takewright.errors import NoBodyError, TakewrightError
from takewright.labelling.naming.centres import centre_places
from takewright.labelling.naming.columns import Columns, distinct, sources_of, tracks_of
from takewright.labelling.naming.evidence import named_posteriors
from takewright.labelling.naming.invention import OWN_NAMES
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.perception.alignment import WRIST
from takewright.labelling.perception.anchors import marker_at, places_of
from takewright.labelling.perception.evidence import infer_places
from takewright.labelling.perception.hands import with_hands
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.vetting.pipeline import vet
from takewright.takes import LabelledTake, MarkerCloud


def measure_markers(cloud: MarkerCloud, columns: Columns) -> list[Marker]:
    """Where one subject wears each of their named markers. Those that are not worn, such as a prop's, are left out."""
    xyz = tracks_of(cloud, columns)
    centres = centre_places(list(columns), xyz)
    if len(columns) - len(centres) < LEAST_POINTS:
        if centres:
            return [marker_at(*pair) for pair in centres.items()]
        raise NoBodyError
    centred = (xyz - np.nanmedian(xyz, axis=1, keepdims=True)).astype(np.float32)
    evidence = infer_places(centred, np.arange(len(xyz)), np.isfinite(xyz[..., 0]))
    if not len(evidence.frames):
        raise NoBodyError("the points are too far apart")
    evidence, meanings = with_hands(evidence, centred), read_names(list(columns))
    posteriors = named_posteriors(evidence, evidence.indices, len(columns), meanings)
    if centres:  # the names of fingers vary too much to be read, but the network knows a hand
        places = places_of(posteriors)
        on_hand = (np.abs(places[:, 0]) > WRIST) & (posteriors.sum(1) > NAMING.sure_posterior)
        fingers = {name: place for name, place, kept in zip(columns, places, on_hand, strict=True) if kept}
        return [marker_at(*pair) for pair in (centres | fingers | centres).items()]
    vetted = vet(xyz - np.nanmean(xyz, axis=(0, 1)), posteriors, meanings)
    return list(compress(map(marker_at, columns, vetted.places, vetted.wands), vetted.is_worn))


def bodies_among(cloud: MarkerCloud, named: dict[str, Columns]) -> dict[str, tuple[Columns, list[Marker]]]:
    """The subjects that are people, each with their worn markers and the columns of those."""
    bodies, refusals = {}, []
    for subject, given in named.items():
        columns = distinct(cloud, given)
        try:
            markers = measure_markers(cloud, columns)[:MOST_MARKERS]
            bodies[subject] = {marker.name: columns[marker.name] for marker in markers}, markers
        except NoBodyError as error:
            refusals.append(error)
    if not bodies:
        raise refusals[0] if refusals else TakewrightError("the take has no named markers")
    return bodies


def take_as_named(cloud: MarkerCloud, named: dict[str, Columns]) -> LabelledTake:
    """Nothing is mended, and unnamed points stay so."""
    bodies = bodies_among(cloud, named)
    markers = [worn for _, worn in bodies.values()]
    owners = [subject or f"Actor{number}" * (len(bodies) > 1) for number, subject in enumerate(bodies, 1)]
    sources = np.hstack([sources_of(cloud, columns) for columns, _ in bodies.values()])
    return LabelledTake(
        cloud,
        Layout(OWN_NAMES, tuple(markers[0])),
        tuple(marker for worn in markers for marker in worn),
        tuple(owner for owner, worn in zip(owners, markers, strict=True) for _ in worn),
        sources,
        (sources >= 0).astype(np.float32),
    )
