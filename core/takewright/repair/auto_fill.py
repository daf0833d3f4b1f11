"""Fills a gap by each method, measures each on the frames around it, and weighs them by their errors."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.repair.regression import ranked_donors, regression_fill
from takewright.repair.settings import SETTINGS
from takewright.repair.trials import Trials, rms
from takewright.tracks import MarkerTracks


@dataclass(frozen=True)
class Fill:
    method: str
    path: Array  # (frames of the gap, 3)
    error: float = np.nan  # expected, in metres


class AutoFiller:
    """Each good fill becomes a donor for the next, so short gaps should come first."""

    def __init__(self, tracks: MarkerTracks, allowed: Array, guide: Array | None) -> None:
        """`allowed` (markers,) may be donors. `guide` (frames, markers, 3) is where the solved bodies put them."""
        self._tracks, self._guide = tracks, guide
        self._donors = np.where(((tracks.weights > 0) & allowed)[..., None], tracks.points, np.nan)
        self._allowed = allowed

    def __call__(self, marker: int, gap: slice) -> Fill | None:
        """None if the marker is seen too little around the gap to measure any method."""
        trials = Trials.around(gap, self._tracks.present[:, marker], self._tracks.rate)
        if len(trials.pretended) < SETTINGS.fewest_trials or not len(trials.edges):
            return None
        fill = _blended(self._candidates(marker, trials))
        if fill.error < SETTINGS.donor_error and self._allowed[marker]:
            self._donors[gap, marker] = fill.path
        return fill

    def _candidates(self, marker: int, trials: Trials) -> list[Fill]:
        path, points = self._tracks.points[trials.frames, marker].astype(float), self._donors[trials.frames]
        donors = points[:, ranked_donors(points, path, trials)].astype(float)
        spline, error = trials.bridged(path)
        error *= trials.stretch  # a free path strays by the square of the time
        if donors.shape[1]:  # the nearest donor shows what the body did meanwhile, and how a spline would miss that
            error = max(error, rms(trials.bridged(donors[:, 0])[0] - donors[trials.inside, 0]))
        else:
            error *= SETTINGS.unwitnessed
        fills = [Fill("spline", spline, error)]
        if donors.shape[1] >= 3 and error > SETTINGS.good_enough:
            fills.append(Fill("rigid", *regression_fill(donors, path, trials, self._tracks.rate)))
        if self._guide is not None and np.isfinite(guide := self._guide[trials.frames, marker])[trials.inside].all():
            # The solve had the marker in the pretended gaps, so those flatter it. It knows no more than the others.
            shift, error = trials.bridged(path - guide)
            best, on_body = min(fills, key=lambda fill: fill.error), guide[trials.inside] + shift
            fills.append(Fill("skeleton", on_body, float(np.hypot(error, max(best.error, rms(on_body - best.path))))))
        return [fill for fill in fills if np.isfinite(fill.error)]


def _blended(fills: list[Fill]) -> Fill:
    """By inverse variance, and named after the best. Methods that disagree add to its error."""
    best = min(fills, key=lambda fill: fill.error)
    shares = np.array([fill.error + SETTINGS.least_error for fill in fills]) ** -2
    shares /= shares.sum()
    path = np.tensordot(shares, [fill.path for fill in fills], 1)
    disagreement = shares @ [rms(fill.path - path) ** 2 for fill in fills]
    return Fill(best.method, path, float(np.sqrt(best.error**2 + disagreement)))
