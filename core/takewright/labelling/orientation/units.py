"""Works out a recording's units from the size of the body in it."""

import numpy as np

from takewright.arrays import Array, squared_distances
from takewright.body import rig
from takewright.body.surface import STATURE, surface
from takewright.findings import Finding
from takewright.labelling.orientation.sampling import BodySample
from takewright.labelling.orientation.settings import ORIENTATION
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.takes import METRES

_WORDS = {"mm": "millimetres", "cm": "centimetres", "dm": "decimetres", "m": "metres", "in": "inches", "ft": "feet"}


def likely_units(sample: Array, stated: str | None) -> list[str]:
    """By the spacing of the points alone, best first. The stated units lead unless they are absurd."""
    apart = np.sort(squared_distances(sample[::4], sample[::4]), axis=2)
    neighbours = np.isfinite(apart).sum(2).max(initial=0) - 1
    if neighbours < LEAST_POINTS - 1:
        return [stated or "mm"]
    reach = np.sqrt(np.nanmedian(apart[:, :, min(12, neighbours)])) + 1e-12
    oddness = {units: abs(np.log(reach * metres / ORIENTATION.usual_reach)) for units, metres in METRES.items()}
    ranked = sorted(ORIENTATION.unit_penalties, key=lambda units: oddness[units] + ORIENTATION.unit_penalties[units])
    is_possible = stated and oddness[stated] < np.log(ORIENTATION.absurd_factor)
    return list(dict.fromkeys([stated, ranked[0]] if stated and is_possible else ranked[:2]))


def stature_of(body: BodySample) -> float:
    """In the sample's units, from the distances between points on one bone or on neighbouring ones."""
    template = surface()
    bones = template.bones[template.nearest(np.nan_to_num(body.places).reshape(-1, 3)), 0].reshape(body.columns.shape)
    adjacent = (bones[..., None] == bones[:, None]) | (rig.PARENTS[bones][..., None] == bones[:, None])
    seen, usual = (np.sqrt(squared_distances(points, points)) for points in (body.points, body.places))
    shortest, longest = ORIENTATION.pair_range
    pairs = (usual > shortest) & (usual < longest)
    pairs = pairs & adjacent if (pairs & adjacent).any() else usual > 0
    return STATURE * float(np.percentile(seen[pairs] / usual[pairs], ORIENTATION.pair_percentile))


def choose_units(stature: float, stated: str | None) -> tuple[str, list[Finding]]:
    """The stated units if they make the body a likely size, and otherwise those that do. `stature` is in the file's."""

    def is_within(units: str, statures: tuple[float, float]) -> bool:
        return statures[0] < stature * METRES[units] < statures[1]

    def oddness(units: str) -> float:
        return abs(np.log(stature * METRES[units] / ORIENTATION.usual_stature)) + ORIENTATION.unit_penalties[units]

    units = min(ORIENTATION.unit_penalties, key=oddness)
    if stated and is_within(stated, ORIENTATION.likely_statures):
        return stated, []
    is_open = bool(stated) and is_within(stated or units, ORIENTATION.possible_statures)
    units = stated if stated and is_open and not is_within(units, ORIENTATION.trained_statures) else units
    reading = f"read as {_WORDS[units]}, the actor is about {stature * METRES[units]:.1f} m tall"
    if is_open or not is_within(units, ORIENTATION.likely_statures):
        return units, [Finding("units", "check", f"the units are in doubt: {reading}. Give them if that is wrong")]
    return units, [Finding("units", "good", f"the units are not the stated {stated}: {reading}")] * bool(stated)
