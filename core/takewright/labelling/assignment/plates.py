"""Tells the markers of a rigid cluster apart by their distances alone, with no need for any to be labelled yet."""

import numpy as np

from takewright.arrays import Array, length, take_rows
from takewright.body.layout import Layout
from takewright.labelling.assignment.distances import VAGUE, Distances
from takewright.labelling.tracking.tracklets import Tracklets, averaging

_PARTNERS = 4
_RIGID_WITHIN, _WIDEST = 0.0015, 0.2  # metres, of a plate
_PLATE_SPREAD = 0.003
_ONE_MATCH = np.log(VAGUE / _PLATE_SPREAD)


def rigid_pairs(markers: Array, names: list[str]) -> dict[tuple[str, str], float]:
    """The distances that hardly change between labelled markers (frames, markers, 3), a few for each."""
    found = Distances.learn(markers - np.nanmean(markers, axis=(0, 1)), np.zeros((len(names), 3)), floor=0)
    apart = np.where((found.spread < _RIGID_WITHIN) & (found.usual < _WIDEST), found.usual, np.inf)
    near = np.isfinite(apart) & (apart <= np.sort(apart, axis=1)[:, _PARTNERS - 1, None])
    near &= near.T
    on_triangle = near & (near @ near)
    return {(names[a], names[b]): float(apart[a, b]) for a, b in zip(*np.nonzero(np.triu(on_triangle)), strict=True)}


def plate_scores(tracklets: Tracklets, layout: Layout, network: Array) -> Array:
    """Log odds (K, markers) from the layout's rigid pairs. Other plates earn nothing and cost nothing."""
    if not layout.rigid:
        return np.zeros_like(network)
    usual, spread = np.zeros((len(layout.markers),) * 2), np.ones((len(layout.markers),) * 2)
    for one, other, metres in layout.rigid:
        pair = [layout.names.index(one), layout.names.index(other)]
        usual[pair, pair[::-1]], spread[pair, pair[::-1]] = metres, _PLATE_SPREAD
    plates = Distances(usual, spread, np.argsort(spread, axis=1))
    # One distance may match by chance.
    return np.maximum(fingerprint_scores(tracklets, np.arange(len(tracklets)), plates, network, 0) - _ONE_MATCH, 0)


def fingerprint_scores(
    tracklets: Tracklets, chosen: Array, distances: Distances, network: Array, least: float
) -> Array:
    """Log odds (chosen, labels): is there any likely point at the right distance for each of a label's partners?"""
    owners, frames = tracklets.samples(chosen, 0.4)
    apart = length(tracklets.points.xyz[frames] - tracklets.position(owners, frames)[:, None])
    nearest = np.argsort(apart, axis=1)[:, 1:8]
    plausible = 0.3 * (network - network.max(1, keepdims=True))[take_rows(tracklets.ids[frames], nearest, -1)]
    apart, labels = take_rows(apart, nearest)[..., None], np.arange(network.shape[1])
    total = np.zeros((len(owners), len(labels)), np.float32)
    for partner in distances.neighbours.T[:_PARTNERS]:
        usual, spread = (table[labels, partner].astype(np.float32) for table in (distances.usual, distances.spread))
        odds = np.log(VAGUE / spread) - 0.5 * ((apart - usual) / spread) ** 2 + plausible[..., partner]
        total += np.fmax.reduce(odds, axis=1, initial=least)
    return averaging(np.searchsorted(chosen, owners), len(chosen)) @ total
