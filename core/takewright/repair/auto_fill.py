"""Fills a gap by each method, measures each on the frames around it, and weighs them by their errors."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.repair.fills import GapTrials, rms
from takewright.repair.rigid_fills import fill_by_regression, rank_donors
from takewright.repair.settings import SETTINGS
from takewright.tracks import MarkerTracks


@dataclass(frozen=True)
class GapFill:
    method: str
    path: Array  # (frames of the gap, 3)
    error: float = np.nan  # expected, in metres


class AutoFiller:
    """Each good fill becomes a donor for the next, so short gaps should come first."""

    def __init__(self, tracks: MarkerTracks, allowed: Array, on_body: Array | None) -> None:
        """`allowed` (markers,) may be donors. `on_body` (frames, markers, 3) is where the solved bodies put them."""
        self._tracks = tracks
        self._allowed = allowed
        self._on_body = on_body
        is_donor = (tracks.weights > 0) & allowed
        self._donors = np.where(is_donor[..., None], tracks.points, np.nan)

    def fill(self, marker: int, gap: slice) -> GapFill | None:
        """None if the marker is seen too little around the gap to measure any method."""
        trials = GapTrials.around(gap, self._tracks.present[:, marker], self._tracks.rate)
        if len(trials.pretended) < SETTINGS.fewest_trials or not len(trials.edges):
            return None
        fill = _blend(self._try_methods(marker, trials))
        if fill.error < SETTINGS.donor_error and self._allowed[marker]:
            self._donors[gap, marker] = fill.path
        return fill

    def _try_methods(self, marker: int, trials: GapTrials) -> list[GapFill]:
        path = self._tracks.points[trials.frames, marker].astype(float)
        points = self._donors[trials.frames]
        donors = points[:, rank_donors(points, path, trials)].astype(float)

        fills = [_try_spline(path, donors, trials)]
        if donors.shape[1] >= 3 and fills[0].error > SETTINGS.least_noise:
            fills.append(GapFill("rigid", *fill_by_regression(donors, path, trials, self._tracks.rate)))
        if self._on_body is not None:
            on_body = self._on_body[trials.frames, marker]
            if np.isfinite(on_body[trials.inside]).all():
                fills.append(_try_skeleton(path, on_body, trials, _choose_best(fills)))
        return [fill for fill in fills if np.isfinite(fill.error)]


def _try_spline(path: Array, donors: Array, trials: GapTrials) -> GapFill:
    spline, error = trials.bridge(path)
    error *= trials.stretch  # a free path strays by the square of the time
    if not donors.shape[1]:
        return GapFill("spline", spline, error * SETTINGS.unwitnessed)
    # The best donor shows what the body did meanwhile, and how far a spline would miss that.
    witness = donors[:, 0]
    witness_spline, _ = trials.bridge(witness)
    return GapFill("spline", spline, max(error, rms(witness_spline - witness[trials.inside])))


def _try_skeleton(path: Array, on_body: Array, trials: GapTrials, rival: GapFill) -> GapFill:
    """The solve had the marker in the pretended gaps, so those flatter it. It knows no more than its best rival."""
    shift, error = trials.bridge(path - on_body)
    shifted = on_body[trials.inside] + shift
    least_error = max(rival.error, rms(shifted - rival.path))
    return GapFill("skeleton", shifted, float(np.hypot(error, least_error)))


def _choose_best(fills: list[GapFill]) -> GapFill:
    return min(fills, key=lambda fill: fill.error)


def _blend(fills: list[GapFill]) -> GapFill:
    """By inverse variance, and named after the best. Methods that disagree add to its error."""
    shares = np.array([fill.error + SETTINGS.least_error for fill in fills]) ** -2
    shares /= shares.sum()
    path = np.tensordot(shares, [fill.path for fill in fills], 1)
    disagreement = shares @ [rms(fill.path - path) ** 2 for fill in fills]
    best = _choose_best(fills)
    return GapFill(best.method, path, float(np.sqrt(best.error**2 + disagreement)))
