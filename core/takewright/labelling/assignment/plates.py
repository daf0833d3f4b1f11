"""Tells the markers of a rigid cluster apart by their distances alone, with no need for any to be labelled yet."""

import numpy as np

from takewright.arrays import Array, length, take_rows
from takewright.body.layout import Layout
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.tracking.tracklets import Tracklets, averaging

_ONE_MATCH = np.log(ASSIGNMENT.vague_scale / ASSIGNMENT.plate_scale)


def rigid_pairs(markers: Array, names: list[str]) -> dict[tuple[str, str], float]:
    """The distances that hardly change between labelled markers (frames, markers, 3), a few for each."""
    found = Distances.learn(markers - np.nanmean(markers, axis=(0, 1)), np.zeros((len(names), 3)), floor=0)
    apart = np.where(
        (found.scale < ASSIGNMENT.plate_rigidity) & (found.median < ASSIGNMENT.plate_width), found.median, np.inf
    )
    near = np.isfinite(apart) & (apart <= np.sort(apart, axis=1)[:, ASSIGNMENT.plate_partners - 1, None])
    near &= near.T
    on_triangle = near & (near @ near)
    return {(names[a], names[b]): float(apart[a, b]) for a, b in zip(*np.nonzero(np.triu(on_triangle)), strict=True)}


def plate_scores(tracklets: Tracklets, layout: Layout, network: Array) -> Array:
    """Log odds (K, markers) from the layout's rigid pairs. Other plates earn nothing and cost nothing."""
    if not layout.rigid:
        return np.zeros_like(network)
    median, scale = np.zeros((len(layout.markers),) * 2), np.ones((len(layout.markers),) * 2)
    for one, other, metres in layout.rigid:
        pair = [layout.names.index(one), layout.names.index(other)]
        median[pair, pair[::-1]], scale[pair, pair[::-1]] = metres, ASSIGNMENT.plate_scale
    plates = Distances(median, scale, np.argsort(scale, axis=1))
    # One distance may match by chance.
    return np.maximum(fingerprint_scores(tracklets, np.arange(len(tracklets)), plates, network, 0) - _ONE_MATCH, 0)


def fingerprint_scores(
    tracklets: Tracklets, chosen: Array, distances: Distances, network: Array, least: float
) -> Array:
    """Log odds (chosen, labels): is there any likely point at the right distance for each of a label's partners?"""
    owners, frames = tracklets.samples(chosen, ASSIGNMENT.plate_spacing)
    apart = length(tracklets.points.xyz[frames] - tracklets.position(owners, frames)[:, None])
    nearest = np.argsort(apart, axis=1)[:, 1:8]
    plausible = (
        ASSIGNMENT.plate_network_weight
        * (network - network.max(1, keepdims=True))[take_rows(tracklets.ids[frames], nearest, -1)]
    )
    apart, labels = take_rows(apart, nearest)[..., None], np.arange(network.shape[1])
    total = np.zeros((len(owners), len(labels)), np.float32)
    for partner in distances.neighbours.T[: ASSIGNMENT.plate_partners]:
        median, scale = (table[labels, partner].astype(np.float32) for table in (distances.median, distances.scale))
        odds = np.log(ASSIGNMENT.vague_scale / scale) - 0.5 * ((apart - median) / scale) ** 2 + plausible[..., partner]
        total += np.fmax.reduce(odds, axis=1, initial=least)
    return averaging(np.searchsorted(chosen, owners), len(chosen)) @ total
