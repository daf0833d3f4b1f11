"""Scores points by the distances that an actor's markers keep from each other, and by those on rigid plates."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, take_rows
from takewright.body.layout import Layout
from takewright.labelling.settings import ASSIGNMENT, SHARED
from takewright.labelling.tracking.points import frames_per_batch
from takewright.labelling.tracking.tracklets import Tracklets, averaging_matrix
from takewright.markers.rigidity import Rigidity
from takewright.markers.settings import RIGIDITY
from takewright.runtime.threads import in_parallel, spans

_UNKNOWN = 1.0  # metres, the spread of a pair that was hardly ever seen together


def learn_distances(
    markers: Array, on_template: Array | None = None, is_clean: bool = True, least_spread: float = SHARED.least_error
) -> Rigidity:
    """The rigidity of labelled markers, with each `spread` widened to what a new point must be allowed. None is NaN.

    Args:
        markers: (frames, markers, 3), of which some may be wrongly labelled.
        on_template: The markers' template positions, if pairs that are far apart there are to count as looser.
        is_clean: Whether nearly all labels are right. If not, rare distances are mistakes rather than rare poses.
        least_spread: In metres.
    """
    samples = frames_per_batch(SHARED.sample_frames, markers.shape[1] // 2 + 1)
    measured = Rigidity.learn(markers, samples=samples)
    widest = 4 * measured.spread + SHARED.usual_error if is_clean else 1.2 * measured.spread
    spread = np.clip(measured.wide_spread, measured.spread, widest)
    separation = 0 if on_template is None else length(on_template[:, None] - on_template)
    spread = np.hypot(spread, least_spread + ASSIGNMENT.spread_per_separation * separation)
    spread *= 1 + 4 / np.maximum(measured.counts, 1)  # a few samples understate it
    is_known = measured.counts >= min(3, len(markers), samples)
    spread = np.where(is_known, spread, _UNKNOWN).astype(np.float32)
    return replace(measured, distance=np.nan_to_num(measured.distance), spread=spread)


def rank_neighbours(rigidity: Rigidity) -> Array:
    """(markers, a few): those whose distances say most about each marker, the best first."""
    looseness = rigidity.spread * (1 + rigidity.distance / ASSIGNMENT.neighbour_reach)
    return np.argsort(looseness, axis=1)[:, : ASSIGNMENT.neighbours]


def score_distances(rigidity: Rigidity, points: Array, speeds: Array, frames: Array, markers: Array) -> Array:
    """Log odds (points, markers) that each point is each marker, given the other markers in its frame.

    Args:
        rigidity: From `learn_distances`.
        points: (points, 3)
        speeds: (points,) in metres a second.
        frames: (points,) each one's row of `markers`.
        markers: (frames, markers, 3) as they are labelled so far.
    """
    neighbours = rank_neighbours(rigidity)
    usual = np.take_along_axis(rigidity.distance, neighbours, 1)[..., None]  # (markers, neighbours, 1)
    precision = 1 / np.take_along_axis(rigidity.spread, neighbours, 1)
    information = ASSIGNMENT.overlap_weight * np.log(np.maximum(ASSIGNMENT.vague_spread * precision, 1)) + 0.4
    # Each distance that is seen earns its information at the worst cost, and gets back what it costs less than that.
    worst = ASSIGNMENT.max_distance_cost
    sums = np.zeros((3, *rigidity.spread.shape), np.float32)
    for table, values in zip(sums, (1, precision, precision * (information - worst)), strict=True):
        np.put_along_axis(table, neighbours, values, axis=1)

    def score(span: slice) -> Array:
        apart = length(markers[frames[span]] - points[span, None]).T.copy()
        apart[apart < 1e-5] = np.nan  # the point itself, under the label that it has so far
        slack = 1 + speeds[span] / SHARED.fast
        residuals = apart[neighbours]
        residuals -= usual
        residuals *= precision[..., None] / (2 * slack)
        costs = np.log1p(np.square(residuals, out=residuals), out=residuals)
        costs *= 2.5  # of Student's t with 4 degrees of freedom
        savings = np.fmax(worst - costs, 0, out=costs)
        counts, weights, at_worst = sums @ np.isfinite(apart).astype(np.float32)
        mean = (at_worst + (precision[:, None] @ savings)[:, 0]) / (weights + 1e-9) - 0.5 * np.log(slack)
        # A few distances fix a point, so more of them count for no more.
        return (mean * np.minimum(counts, RIGIDITY.neighbours)).T

    return np.concatenate(list(in_parallel(score, spans(len(points), 256))))


def find_rigid_pairs(markers: Array, names: list[str]) -> dict[tuple[str, str], float]:
    """The distances on plates among labelled markers (frames, markers, 3), in metres, a few for each marker."""
    rigidity = learn_distances(markers - np.nanmean(markers, axis=(0, 1)), least_spread=0)
    is_rigid = (2 * rigidity.spread < SHARED.usual_error) & (rigidity.distance < ASSIGNMENT.plate_width)
    apart = np.where(is_rigid, rigidity.distance, np.inf)
    furthest_partner = np.sort(apart, axis=1)[:, ASSIGNMENT.plate_partners - 1, None]
    is_partner = is_rigid & (apart <= furthest_partner)
    is_partner &= is_partner.T
    on_triangle = is_partner & (is_partner @ is_partner)
    pairs = np.argwhere(np.triu(on_triangle))
    return {(names[one], names[other]): float(apart[one, other]) for one, other in pairs}


def score_plates(tracklets: Tracklets, layout: Layout, network: Array) -> Array:
    """Log odds (K, markers) from the layout's rigid pairs. Other plates earn nothing and cost nothing."""
    if not layout.rigid:
        return np.zeros_like(network)
    distance = np.zeros((len(layout.markers),) * 2)
    spread = np.full_like(distance, _UNKNOWN)
    for one, other, metres in layout.rigid:
        pair = [layout.names.index(one), layout.names.index(other)]
        distance[pair, pair[::-1]] = metres
        spread[pair, pair[::-1]] = SHARED.usual_error
    plates = Rigidity(distance, spread, wide_spread=spread, counts=np.ones_like(distance))
    scores = score_partners(tracklets, np.arange(len(tracklets)), plates, network, least=0)
    chance_match = np.log(ASSIGNMENT.vague_spread / SHARED.usual_error)  # one distance may match by chance
    return np.maximum(scores - chance_match, 0)


def score_partners(tracklets: Tracklets, chosen: Array, rigidity: Rigidity, network: Array, least: float) -> Array:
    """Log odds (chosen, markers): is there any likely point at the right distance for each of a marker's partners?

    No point needs to be labelled yet. `network` (K, markers) says which are likely, and each partner scores `least`
    at worst. One whose distance is unknown says nothing.
    """
    owners, frames = tracklets.sample(chosen, ASSIGNMENT.lasting_time)
    apart = length(tracklets.points.xyz[frames] - tracklets.position(owners, frames)[:, None])
    nearest = np.argsort(apart, axis=1)[:, 1:8]
    apart = take_rows(apart, nearest)[..., None]
    shortfall = network - network.max(1, keepdims=True)
    plausibility = ASSIGNMENT.plate_network_weight * shortfall[take_rows(tracklets.ids[frames], nearest, -1)]
    markers = np.arange(network.shape[1])
    total = np.zeros((len(owners), len(markers)), np.float32)
    for partners in rank_neighbours(rigidity).T[: ASSIGNMENT.plate_partners]:
        usual = rigidity.distance[markers, partners].astype(np.float32)
        spread = rigidity.spread[markers, partners].astype(np.float32)
        scores = np.log(ASSIGNMENT.vague_spread / spread) - 0.5 * ((apart - usual) / spread) ** 2
        total += np.fmax.reduce(scores + plausibility[..., partners], axis=1, initial=least) * (spread < _UNKNOWN)
    return averaging_matrix(np.searchsorted(chosen, owners), len(chosen)) @ total
