"""Works out how a recording holds its points: units, up axis and handedness."""

from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array, squared_distances, unit
from takewright.body import rig
from takewright.body.nomenclature.reading import read_names
from takewright.body.surface import STATURE, surface
from takewright.findings import Finding
from takewright.labelling.naming.centres import locate_centres
from takewright.labelling.naming.columns import NamedColumns, find_named_columns, sample_tracks
from takewright.labelling.orientation.sampling import BodySample, sample_frames
from takewright.labelling.orientation.settings import ORIENTATION
from takewright.labelling.orientation.up_axis import find_up
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.settings import SHARED
from takewright.takes import METRES, Convention, MarkerCloud

_WORDS = {"mm": "millimetres", "cm": "centimetres", "dm": "decimetres", "m": "metres", "in": "inches", "ft": "feet"}
_MIRRORED = Finding(
    "mirrored",
    "check",
    "the file is left-handed, or its names are mirrored: the names were kept, and one axis reversed",
)


def find_convention(
    raw: MarkerCloud, stated_units: str | None, units: str | None, up: str | None, mirrored: bool | None
) -> tuple[Convention, tuple[Finding, ...]]:
    """`raw` holds the file's own numbers. Whichever of `units`, `up` and `mirrored` is None is worked out."""
    is_all_given = units and up and mirrored is not None
    named = {} if is_all_given else find_named_columns(raw)
    if units and up and not named:
        return Convention(units, up, mirrored=bool(mirrored)), ()
    sample, columns = sample_frames(raw.points)
    guesses = [units] if units else _guess_units(sample, stated_units)
    centres = _locate_centre_columns(raw, next(iter(named.values()))) if named else {}
    body = BodySample.from_names(sample, columns, centres) if centres else _find_body(sample, columns, guesses)
    if body is None:
        return Convention(guesses[0], up or "Z", mirrored=bool(mirrored)), ()

    stature = body.measure_stature()
    findings: list[Finding] = []
    if not units:
        units, findings = _choose_units(stature, stated_units)
    if not up:
        up, about_up = find_up(body.scale(METRES[units]), stature * METRES[units] / STATURE)
        findings += about_up
    if mirrored is None:
        mirrored = _has_backward_knees(body) if centres else _has_mirrored_names(body, named)
        if mirrored:
            findings.append(_MIRRORED)
    return Convention(units, up, mirrored=mirrored), tuple(findings)


def _locate_centre_columns(raw: MarkerCloud, columns: NamedColumns) -> dict[int, Array]:
    """The template positions of a subject who is given as joint centres; none for one who wears markers."""
    centres = locate_centres(list(columns), sample_tracks(raw, columns))
    return {columns[name][0]: on_template for name, on_template in centres.items()}


def _find_body(sample: Array, columns: Array, guesses: Sequence[str]) -> BodySample | None:
    """In the file's own units. The network knows children and adults, so a body far from those is shown again."""
    if not len(sample):
        return None
    for units in guesses:
        scale = METRES[units]
        body = BodySample.from_network(sample * scale, columns)
        if body is None:
            continue
        stature = body.measure_stature()
        if not _is_within(stature, ORIENTATION.trained_statures):
            again = BodySample.from_network(sample * scale * STATURE / stature, columns)
            if again:
                return again.scale(stature / STATURE / scale)
        return body.scale(1 / scale)
    return None


def _is_within(stature: float, limits: tuple[float, float]) -> bool:
    return limits[0] < stature < limits[1]


def _rank_units(size: float, usual_metres: float) -> list[str]:
    """The units that bring a size nearest to what is usual come first."""

    def oddness(units: str) -> float:
        return abs(np.log(size * METRES[units] / usual_metres)) + ORIENTATION.unit_penalties[units]

    return sorted(ORIENTATION.unit_penalties, key=oddness)


def _guess_units(sample: Array, stated: str | None) -> list[str]:
    """By the spacing of the points alone, best first. The stated units lead unless they are absurd."""
    squares = np.sort(squared_distances(sample[::4], sample[::4]), axis=2)
    neighbours = np.isfinite(squares).sum(2).max(initial=0) - 1
    if neighbours < LEAST_POINTS - 1:
        return [stated or "mm"]
    reach = np.sqrt(np.nanmedian(squares[:, :, min(12, neighbours)])) + 1e-12
    ranked = _rank_units(reach, ORIENTATION.usual_reach)
    if stated and abs(np.log(reach * METRES[stated] / ORIENTATION.usual_reach)) < np.log(ORIENTATION.absurd_factor):
        return list(dict.fromkeys([stated, ranked[0]]))
    return ranked[:2]


def _choose_units(stature: float, stated: str | None) -> tuple[str, list[Finding]]:
    """The stated units if they make the body a likely size, and otherwise those that do. `stature` is in the file's."""
    if stated and _is_within(stature * METRES[stated], ORIENTATION.likely_statures):
        return stated, []
    middling_stature = np.sqrt(np.prod(ORIENTATION.likely_statures))
    units = _rank_units(stature, middling_stature)[0]
    is_sure = _is_within(stature * METRES[units], ORIENTATION.likely_statures)
    if stated and _is_within(stature * METRES[stated], ORIENTATION.possible_statures):
        is_sure = False
        if not _is_within(stature * METRES[units], ORIENTATION.trained_statures):
            units = stated
    reading = f"read as {_WORDS[units]}, the actor is about {stature * METRES[units]:.1f} m tall"
    if not is_sure:
        return units, [Finding("units", "check", f"the units are in doubt: {reading}. Give them if that is wrong")]
    if stated:
        return units, [Finding("units", "good", f"the units are not the stated {stated}: {reading}")]
    return units, []


def _has_mirrored_names(body: BodySample, named: dict[str, NamedColumns]) -> bool:
    """Whether the markers that are called left are on the right of the body that the network sees."""
    on_wrong_side, on_wrong_face = [], []
    for columns in named.values():
        for meaning, same in zip(read_names(list(columns)), columns.values(), strict=True):
            estimates = body.on_template[(body.columns == same[0]) & np.isfinite(body.on_template[..., 0])]
            if not len(estimates):
                continue
            x, y, _ = np.median(estimates, axis=0)
            if meaning.side and abs(x) > SHARED.usual_tolerance:
                on_wrong_side.append(meaning.side * x < 0)
            is_front_or_back = meaning.site and meaning.site.box[0][1] * meaning.site.box[1][1] >= 0
            if is_front_or_back:
                on_wrong_face.append(meaning.place[1] * y < 0)
    # Legs alone may be seen as facing the other way, which trades front and back as well as the sides.
    is_turned = bool(on_wrong_face) and np.mean(on_wrong_face) > 0.5
    if is_turned or len(on_wrong_side) < ORIENTATION.least_sided_names:
        return False
    return bool(np.mean(on_wrong_side) > ORIENTATION.mirrored_share)


def _has_backward_knees(body: BodySample) -> bool:
    """Joint centres have no front or back, but their knees bend one way only."""

    def follow(bone: int) -> Array:
        is_joint = np.abs(body.on_template - surface().joints[bone]).max(2) < 1e-3
        positions = body.points[np.arange(len(is_joint)), is_joint.argmax(1)]
        return np.where(is_joint.any(1)[:, None], positions, np.nan)

    hips, knees, ankles = (np.array(list(map(follow, rig.bones(part)))) for part in ("UpLeg", "Leg", "Foot"))
    leftwards = unit(hips[0] - hips[1])
    bends = np.nan_to_num((np.cross(unit(knees - hips), unit(ankles - knees)) * leftwards).sum(-1))
    return bool(bends.min() < -ORIENTATION.clear_bend and bends.max() < ORIENTATION.clear_bend)
