"""Links the points of neighbouring frames by where they are heading. An uncertain link is left unmade.

Links are held as `ahead` (frames, width): each point's index in the next frame, or -1.
"""

from functools import partial

import numpy as np

from takewright.arrays import Array, length, spread_evenly, take_rows
from takewright.labelling.settings import SHARED, TRACKING
from takewright.labelling.tracking.points import Points, frames_per_batch
from takewright.runtime.networks import Network, batch_size
from takewright.runtime.threads import by_pieces, in_parallel, spans

_FAR = 50.0  # metres to where padding is put


def link_frames(points: Points) -> Array:
    """(frames, width): each point's index in the next frame, or -1."""
    frame_count, width = points.columns.shape
    if frame_count < 2:
        return np.full((frame_count, width), -1, np.int32)
    ahead, system_links, pending = _guess_links(points)
    ahead = _without_lone_links(ahead)

    # Each round's links give the next its velocities, so only frames beside a change need another look.
    earlier = ahead.copy()
    for _ in range(TRACKING.max_rounds):
        if not len(pending):
            break
        relink = partial(_relink, points, ahead, system_links)
        links = np.concatenate(list(in_parallel(relink, _split(pending, width))))
        is_new = (links != ahead[pending]) & (links != earlier[pending])  # a link that only flips back is no change
        changed = pending[is_new.any(1)]
        earlier[pending] = ahead[pending]
        ahead[pending] = links
        pending = np.intersect1d(np.r_[changed - 1, changed, changed + 1], np.arange(frame_count - 1))
    return _without_lone_links(ahead)


def invert_links(links: Array) -> Array:
    """For each point of the next frame, the index of the point that links to it, or -1."""

    def invert(span: slice) -> list[Array]:
        count, width = links[span].shape
        behind = np.full((count, width + 1), -1, links.dtype)  # the last column takes the points with no link
        np.put_along_axis(behind, links[span], np.arange(width, dtype=links.dtype), axis=1)
        return [behind[:, :-1]]

    return by_pieces(invert, len(links))[0]


def _split(frames: Array, width: int) -> list[Array]:
    return [frames[span] for span in spans(len(frames), frames_per_batch(batch_size(128), width))]


def _guess_links(points: Points) -> tuple[Array, Array, Array]:
    """First links, the capture system's own links if it tracked the points, and the frames that need a check."""
    xyz = points.xyz
    frames = np.arange(len(xyz) - 1)

    def link_piece(piece: Array) -> Array:
        half_drift = _measure_drift(xyz, piece)[:, None] / 2
        return _match(xyz[piece] + half_drift, xyz[piece + 1] - half_drift)[0]

    def link_nearest(chosen: Array) -> Array:
        return np.concatenate(list(in_parallel(link_piece, _split(chosen, xyz.shape[1]))))

    system_links = _link_by_column(points)
    sample = spread_evenly(len(frames), SHARED.sample_frames)
    nearest = link_nearest(sample)
    agrees = (system_links[sample] == nearest)[nearest >= 0]
    if agrees.sum() > TRACKING.tracked_share * len(agrees):
        (is_uncertain,) = by_pieces(partial(_find_uncertain_frames, points, system_links), len(frames))
        return system_links, system_links, np.flatnonzero(is_uncertain)
    ahead = np.full_like(system_links, -1)
    ahead[:-1] = link_nearest(frames)
    return ahead, np.full_like(ahead, -1), frames


def _find_uncertain_frames(points: Points, ahead: Array, span: slice) -> list[Array]:
    """(frames,): whether a link to the next frame jerks, or a point that ends there may go on in another column."""
    frames = np.arange(span.start, span.stop)
    links = ahead[frames]
    here = points.xyz[frames]
    there = take_rows(points.xyz[frames + 1], links)
    next_links = take_rows(ahead[frames + 1], links, -1)
    beyond = take_rows(points.xyz[(frames + 2) % len(ahead)], next_links)
    jerks = length(here - 2 * there + beyond) > TRACKING.smooth_step
    # The last link of a track has no step after it, and is held to the same test as a point at rest.
    jerks |= np.isnan(beyond[..., 0]) & (length(there - here) > SHARED.worst_error)
    one_ends = ((points.columns[frames] >= 0) & (links < 0)).any(1)
    one_starts = (points.columns[frames + 1] >= 0).sum(1) > (links >= 0).sum(1)
    return [jerks.any(1) | (one_ends & one_starts)]


def _without_lone_links(ahead: Array) -> Array:
    """In fast motion a marker often lands where its neighbour just was. Such links never form a chain."""
    frames, indices = np.nonzero((np.roll(invert_links(ahead), 1, axis=0) < 0) & (ahead >= 0))
    is_last = ahead[frames + 1, ahead[frames, indices]] < 0
    chained = ahead.copy()
    chained[frames[is_last], indices[is_last]] = -1
    return chained


def _measure_drift(xyz: Array, frames: Array) -> Array:
    """(frames, 3): the whole cloud's step to the next frame, steadied over time because points come and go."""
    reach = TRACKING.drift_frames
    around = (frames[:, None] + np.arange(-reach, reach + 1)).clip(0, len(xyz) - 2)
    needed = np.union1d(around, around + 1)
    seen = np.isfinite(xyz[needed, :, :1])
    centres = np.einsum("fpi->fi", np.where(seen, xyz[needed], 0)) / np.maximum(seen.sum(1, dtype=np.float32), 1)
    return np.median(np.diff(centres, axis=0)[np.searchsorted(needed, around)], axis=1)


def _link_by_column(points: Points) -> Array:
    columns = points.columns
    column_count = columns.max() + 1

    def link(span: slice) -> list[Array]:
        here, there = columns[:-1][span], columns[1:][span]
        index_of_column = np.full((len(there), column_count + 1), -1, np.int32)
        np.put_along_axis(index_of_column, there, np.arange(there.shape[1], dtype=np.int32), axis=1)
        return [take_rows(index_of_column, here, -1)]

    (links,) = by_pieces(link, len(columns) - 1)
    return np.r_[links, np.full_like(columns[:1], -1)]


def _relink(points: Points, ahead: Array, system_links: Array, frames: Array) -> Array:
    """Carries both frames' points to the moment between them, which is exact under a steady acceleration."""
    xyz = points.xyz
    here, there = xyz[frames], xyz[frames + 1]
    links = ahead[frames]
    step_in = here - take_rows(xyz[frames - 1], invert_links(ahead[frames - 1]))
    step_out = take_rows(xyz[(frames + 2) % len(xyz)], ahead[frames + 1]) - there
    arriving = _complete_steps(here, step_in, take_rows(step_out, links))
    leaving = _complete_steps(there, step_out, take_rows(step_in, invert_links(links)))
    gate = SHARED.worst_error + TRACKING.gate_acceleration / points.rate**2 + TRACKING.gate_per_step * length(arriving)
    safe, mutual, residual = _match(here + arriving / 2, there - leaving / 2, gate)
    is_confirmed = (mutual == system_links[frames]) & (residual < TRACKING.tracked_gate * gate)
    return np.where(is_confirmed, mutual, safe)


def _complete_steps(xyz: Array, own_steps: Array, partner_steps: Array) -> Array:
    """A point that has no step of its own borrows that of its partner, or else that of its nearest neighbour."""
    steps = np.where(np.isnan(own_steps), partner_steps, own_steps)
    has_none = np.isnan(steps[..., 0])
    frames, lacking = np.nonzero(has_none & np.isfinite(xyz[..., 0]))
    apart = length(xyz[frames] - xyz[frames, lacking, None])
    nearest = np.where(has_none[frames] | np.isnan(apart), _FAR, apart).argmin(1)
    steps[frames, lacking] = np.nan_to_num(steps[frames, nearest])
    return steps


def _match(here: Array, there: Array, gate: Array | float = np.inf) -> tuple[Array, Array, Array]:
    """Mutual nearest neighbours that are within the gate and have no close rival; all mutual ones; their distances."""
    origin = np.nan_to_num(here[:, :1])
    best, residual, rival = Network("links")(
        here=np.nan_to_num(here - origin, nan=_FAR),
        there=np.nan_to_num(there - origin, nan=-_FAR),
        indices=np.arange(here.shape[1]),
    )
    mutual = np.where((residual < rival) & (residual < _FAR / 10), best, -1).astype(np.int32)
    is_unrivalled = TRACKING.rival_ratio * residual + SHARED.least_error < rival
    return np.where((residual < gate) & is_unrivalled, mutual, -1), mutual, residual
