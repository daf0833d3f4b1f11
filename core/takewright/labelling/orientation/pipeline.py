"""Works out how a recording holds its points: units, up axis and handedness.

Each reading is scored by how common it is, and by how well a human body then explains the points.
"""

import numpy as np

from takewright.arrays import Array, squared_distances, unit
from takewright.body import rig
from takewright.body.nomenclature.reading import read_names
from takewright.body.surface import STATURE, surface
from takewright.findings import Finding, Grade
from takewright.labelling.naming.centres import locate_centres
from takewright.labelling.naming.clusters import locate_clusters
from takewright.labelling.naming.columns import NamedColumns, find_named_columns, sample_tracks
from takewright.labelling.orientation.sampling import BodySample, find_body, sample_frames
from takewright.labelling.orientation.settings import ORIENTATION
from takewright.labelling.orientation.up_axis import score_axes
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.settings import SHARED
from takewright.takes import METRES, Convention, MarkerCloud

_WORDS = {"mm": "millimetres", "cm": "centimetres", "dm": "decimetres", "m": "metres", "in": "inches", "ft": "feet"}
_NO_PERSON = Finding("body", "bad", "no human body explains the points, in any likely units and with any axis up")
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
    fallback = Convention(units or stated_units or guesses[0], up or "Z", mirrored=bool(mirrored))
    centres = _locate_centre_columns(raw, next(iter(named.values()))) if named else {}
    if centres:
        body = BodySample.from_places(sample, columns, centres)
    elif (columns >= 0).sum(1).max(initial=0) < LEAST_POINTS:
        return fallback, ()
    else:
        body = find_body(sample, columns, [METRES[guess] for guess in guesses])
        if not _explains_all(body, sample) and (clusters := locate_clusters(raw)):
            body = BodySample.from_places(sample, columns, clusters)
            named = {}  # whose sides have been taken at their word
    if body is None:
        return fallback, (_NO_PERSON,)

    stature = body.measure_stature()
    findings: list[Finding] = []
    if body.fit < ORIENTATION.least_fit:  # it may be a person, but is no reason to change the units or the sides
        units, mirrored, findings = fallback.units, fallback.mirrored, [_NO_PERSON]
    if not units:
        units, findings = _choose_units(stature, stated_units)
    if not up:
        likelihoods = score_axes(body.points * STATURE / stature, body.on_template)
        scores = {axis: score + ORIENTATION.axis_scores.get(axis, 0) for axis, score in likelihoods.items()}
        up, second, grade = _choose(scores)
        if grade != "good":
            findings.append(Finding("up", grade, f"the up axis is in doubt: {up} was taken, but it may be {second}"))
    if mirrored is None:
        mirrored = _has_backward_knees(body) if centres else _has_mirrored_names(body, named)
        if mirrored:
            findings.append(_MIRRORED)
    return Convention(units, up, mirrored=mirrored), tuple(findings)


def find_lone_clusters(cloud: MarkerCloud) -> dict[int, Array]:
    """As `locate_clusters`, unless the network knows the body, as it does one with a plate on each segment."""
    clusters = locate_clusters(cloud)
    if not clusters:
        return {}
    sample, columns = sample_frames(cloud.points)
    return {} if _explains_all(find_body(sample, columns, [1]), sample) else clusters


def _explains_all(body: BodySample | None, sample: Array) -> bool:
    """The fit is good even if each point that is not on the body counts as none."""
    if body is None:
        return False
    share = np.isfinite(body.points).mean() / np.isfinite(sample).mean()
    return bool(share * body.fit > ORIENTATION.least_fit)


def _locate_centre_columns(raw: MarkerCloud, columns: NamedColumns) -> dict[int, Array]:
    """The template positions of a subject who is given as joint centres; none for one who wears markers."""
    centres = locate_centres(list(columns), sample_tracks(raw, columns))
    return {columns[name][0]: on_template for name, on_template in centres.items()}


def _choose(scores: dict[str, float]) -> tuple[str, str, Grade]:
    """The best reading, the second best, and a grade for the chance that the best is right."""
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    chance = 1 / np.exp(np.array(list(scores.values())) - scores[best]).sum()
    if chance < ORIENTATION.least_chance:
        return best, second, "bad"
    return best, second, "check" if chance < ORIENTATION.sure_chance else "good"


def _score_units(stature: float, stated: str | None) -> dict[str, float]:
    """`stature` is in the file's numbers."""
    scores = dict(ORIENTATION.unit_scores)
    if stated:
        scores[stated] = scores.get(stated, 0) + ORIENTATION.stated_score
    log_statures = np.log(ORIENTATION.statures)
    for units in scores:
        scores[units] += np.interp(np.log(stature * METRES[units]), log_statures, ORIENTATION.stature_scores)
    return scores


def _guess_units(sample: Array, stated: str | None) -> list[str]:
    """The best two by the spacing of the points alone."""
    squares = np.sort(squared_distances(sample[::4], sample[::4]), axis=2)
    neighbours = np.isfinite(squares).sum(2).max(initial=0) - 1
    if neighbours < LEAST_POINTS - 1:
        return [stated or "mm"]
    reach = np.sqrt(np.nanmedian(squares[:, :, min(12, neighbours)])) + 1e-12
    return list(_choose(_score_units(reach / ORIENTATION.reach_per_stature, stated))[:2])


def _choose_units(stature: float, stated: str | None) -> tuple[str, list[Finding]]:
    units, second, grade = _choose(_score_units(stature, stated))
    reading = f"read as {_WORDS[units]}, the actor is about {stature * METRES[units]:.1f} m tall"
    if grade != "good":
        return units, [Finding("units", grade, f"the units are in doubt: {reading}, but they may be {_WORDS[second]}")]
    if stated and units != stated:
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
