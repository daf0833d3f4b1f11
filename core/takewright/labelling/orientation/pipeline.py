"""Works out how a recording holds its points: units, up axis and handedness."""

from collections.abc import Sequence

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.nomenclature.reading import Meaning, read_names
from takewright.body.surface import STATURE, surface
from takewright.findings import Finding
from takewright.labelling.naming.centres import centre_places
from takewright.labelling.naming.columns import named_columns, tracks_of
from takewright.labelling.orientation.handedness import is_mirrored, knees_bend_backwards
from takewright.labelling.orientation.sampling import BodySample, sample_frames
from takewright.labelling.orientation.settings import ORIENTATION
from takewright.labelling.orientation.units import choose_units, likely_units, stature_of
from takewright.labelling.orientation.up_axis import find_up
from takewright.takes import METRES, Convention, MarkerCloud

_MIRRORED = Finding(
    "mirrored",
    "check",
    "the file is left-handed, or its names are mirrored: the names were kept, and one axis reversed",
)


def find_convention(
    raw: MarkerCloud, stated_units: str | None, units: str | None, up: str | None, mirrored: bool | None
) -> tuple[Convention, tuple[Finding, ...]]:
    """`raw` holds the file's own numbers. Whichever of `units`, `up` and `mirrored` is None is worked out."""
    named = {} if units and up and mirrored is not None else named_columns(raw)
    if units and up and not named:
        return Convention(units, up, mirrored=bool(mirrored)), ()
    sample, columns = sample_frames(raw.points)
    guesses = [units] if units else likely_units(sample, stated_units)
    centres = next((_by_column(raw, markers) for markers in named.values()), {})
    body = BodySample.from_places(sample, columns, centres) if centres else _seen_by_network(sample, columns, guesses)
    if body is None:
        return Convention(guesses[0], up or "Z", mirrored=bool(mirrored)), ()

    stature = stature_of(body)
    findings: list[Finding] = []
    if not units:
        units, findings = choose_units(stature, stated_units)
    if not up:
        up, doubts = find_up(body.scaled(METRES[units]), stature * METRES[units] / STATURE)
        findings += doubts
    if mirrored is None:
        legs = (surface().joints[rig.bones(part)] for part in ("UpLeg", "Leg", "Foot"))
        mirrored = knees_bend_backwards(body, *legs) if centres else is_mirrored(body, _meanings(raw.names, named))
        findings += [_MIRRORED] * bool(mirrored)
    return Convention(units, up, mirrored=bool(mirrored)), tuple(findings)


def _by_column(raw: MarkerCloud, markers: dict[str, list[int]]) -> dict[int, Array]:
    """The places of a subject who is given as joint centres; none for one who wears markers."""
    places = centre_places(list(markers), tracks_of(raw, markers))
    return {markers[name][0]: place for name, place in places.items()}


def _seen_by_network(sample: Array, columns: Array, guesses: Sequence[str]) -> BodySample | None:
    """In the file's own units. The network knows children and adults, so a body far from those is shown again."""
    for units in guesses:
        scale = METRES[units]
        if len(sample) and (body := BodySample.from_network(sample * scale, columns)):
            shortest, tallest = ORIENTATION.trained_statures
            if not shortest < (stature := stature_of(body)) < tallest:
                again = BodySample.from_network(sample * scale * STATURE / stature, columns)
                body, scale = (again, scale * STATURE / stature) if again else (body, scale)
            return body.scaled(1 / scale)
    return None


def _meanings(names: Sequence[str], named: dict[str, dict[str, list[int]]]) -> list[Meaning]:
    meanings = [Meaning()] * len(names)
    for markers in named.values():
        for meaning, same in zip(read_names(list(markers)), markers.values(), strict=True):
            meanings[same[0]] = meaning
    return meanings
