"""Tells a left-handed recording by its names: the markers called left are on the right of the body that they form."""

from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array
from takewright.body.nomenclature.reading import Meaning
from takewright.labelling.orientation.sampling import BodySample
from takewright.labelling.orientation.settings import ORIENTATION


def is_mirrored(body: BodySample, meanings: Sequence[Meaning]) -> bool:
    """By where the network puts the named points. `meanings` has one for each of the recording's columns."""
    sides, fronts = [], []
    for column, meaning in enumerate(meanings):
        places = body.places[(body.columns == column) & np.isfinite(body.places[..., 0])]
        if len(places):
            x, y, _ = np.median(places, axis=0)
            sides += [meaning.side * x < 0] * bool(meaning.side and abs(x) > ORIENTATION.sided_distance)
            if meaning.site and meaning.site.box[0][1] * meaning.site.box[1][1] >= 0:
                fronts.append(meaning.place[1] * y < 0)
    # Legs alone may be seen as facing the other way, which trades front and back as well as the sides.
    is_turned = bool(fronts) and np.mean(fronts) > 0.5
    return len(sides) >= ORIENTATION.min_sided_names and np.mean(sides) > ORIENTATION.mirrored_share and not is_turned


def knees_bend_backwards(body: BodySample, hips: Array, knees: Array, ankles: Array) -> bool:
    """For joint centres, which have no front or back. Each argument is a pair of places, left and right."""

    def track(place: Array) -> Array:
        at = np.abs(body.places - place).max(2) < 1e-3
        return np.where(at.any(1)[:, None], body.points[np.arange(len(at)), at.argmax(1)], np.nan)

    hip, knee, ankle = (np.array([track(place) for place in pair]) for pair in (hips, knees, ankles))
    thighs, shins, left = (
        one / np.linalg.norm(one, axis=-1, keepdims=True) for one in (knee - hip, ankle - knee, hip[0] - hip[1])
    )
    bends = np.nan_to_num((np.cross(thighs, shins) * left).sum(-1))
    return bool(bends.min() < -ORIENTATION.clear_bend and bends.max() < ORIENTATION.clear_bend)
