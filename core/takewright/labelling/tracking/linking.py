"""Links the points of neighbouring frames by where they are heading. A link in doubt is left unmade."""

from functools import partial

import numpy as np

from takewright.arrays import Array, length, spread_evenly, take_rows
from takewright.labelling.tracking.points import Points, frames_per_batch
from takewright.labelling.tracking.settings import TRACKING
from takewright.runtime.networks import Network, batch_size
from takewright.runtime.threads import by_pieces, in_parallel, spans

_FAR = 50.0  # metres to where padding is put


def link_frames(points: Points) -> Array:
    """(frames, width): each point's index in the next frame, or -1."""
    xyz = points.xyz
    ahead = np.full(xyz.shape[:2], -1, np.int32)
    if len(xyz) < 2:
        return ahead
    batch, own_tracks = frames_per_batch(batch_size(128), xyz.shape[1]), _same_column(points)
    pending, drift = np.arange(len(xyz) - 1), np.diff(_centres(xyz), axis=0)[:, None] / 2

    def nearest(frames: Array) -> Array:
        pieces = (frames[span] for span in spans(len(frames), batch))
        found = in_parallel(lambda at: _match(xyz[at] + drift[at], xyz[at + 1] - drift[at])[0], list(pieces))
        return np.concatenate(list(found))

    sample = spread_evenly(len(pending), TRACKING.tracked_sample)
    plain = nearest(sample)
    if (own_tracks[sample] == plain)[plain >= 0].sum() > TRACKING.tracked_share * (plain >= 0).sum():
        ahead = own_tracks.copy()  # the capture system tracked them: start from its links, and check the doubtful
        pending = np.flatnonzero(by_pieces(partial(_in_doubt, points, ahead), len(pending))[0])
    else:
        ahead[:-1], own_tracks = nearest(pending), np.full_like(ahead, -1)
    ahead = _without_lone_links(ahead)

    # Each round's links give the next its velocities, so only frames beside a change need another look.
    earlier = ahead.copy()  # a link that only flips back is no change
    for _ in range(TRACKING.max_rounds):
        if not len(pending):
            break
        pieces_of = [pending[span] for span in spans(len(pending), batch)]
        links = np.concatenate(list(in_parallel(partial(_relink, points, ahead, own_tracks), pieces_of)))
        changed = pending[((links != ahead[pending]) & (links != earlier[pending])).any(1)]
        earlier[pending], ahead[pending] = ahead[pending], links
        pending = np.intersect1d(np.r_[changed - 1, changed, changed + 1], np.arange(len(xyz) - 1))
    return _without_lone_links(ahead)


def _in_doubt(points: Points, ahead: Array, span: slice) -> list[Array]:
    """(frames,): whether a link to the next frame jerks, or a point that ends there may go on in another column."""
    frames = np.arange(span.start, span.stop)
    here, links = points.xyz[frames], ahead[frames]
    there = take_rows(points.xyz[frames + 1], links)
    beyond = take_rows(points.xyz[(frames + 2) % len(ahead)], take_rows(ahead[frames + 1], links, -1))
    jerks = length(here - 2 * there + beyond) > TRACKING.smooth_step
    # The last link of a track has no step after it, and is held to the same test as a point at rest.
    jerks |= np.isnan(beyond[..., 0]) & (length(there - here) > TRACKING.gate_noise)
    ending = (points.columns[frames] >= 0) & (links < 0)
    return [jerks.any(1) | (ending.any(1) & ((points.columns[frames + 1] >= 0).sum(1) > (links >= 0).sum(1)))]


def _without_lone_links(ahead: Array) -> Array:
    """In fast motion a marker often lands where its neighbour just was. Such links never form a chain."""
    alone = (np.roll(inverted(ahead), 1, axis=0) < 0) & (take_rows(np.roll(ahead, -1, axis=0), ahead, 0) < 0)
    return np.where(alone, -1, ahead)


def inverted(links: Array) -> Array:
    behind = np.full_like(links, -1)
    rows, sources = np.nonzero(links >= 0)
    behind[rows, links[rows, sources]] = sources
    return behind


def _centres(xyz: Array) -> Array:
    """Each frame's centre, steadied over time because points come and go."""
    seen = np.isfinite(xyz[..., :1])
    steps = np.diff(np.where(seen, xyz, 0).sum(1) / np.maximum(seen.sum(1), 1), axis=0)
    padded = np.pad(steps, ((TRACKING.drift_frames,) * 2, (0, 0)), "symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * TRACKING.drift_frames + 1, axis=0)
    return np.cumsum(np.r_[np.zeros((1, 3)), np.median(windows, axis=-1)], axis=0).astype(np.float32)


def _same_column(points: Points) -> Array:
    columns = points.columns
    where = np.full((len(columns), columns.max() + 2), -1, np.int32)
    np.put_along_axis(where, columns, np.arange(columns.shape[1], dtype=np.int32), axis=1)
    return np.r_[take_rows(where[1:], columns[:-1], -1), np.full_like(columns[:1], -1)]


def _relink(points: Points, ahead: Array, own_tracks: Array, frames: Array) -> Array:
    """Carry both frames' points to the moment between them, which is exact under a steady acceleration."""
    xyz = points.xyz
    here, there, links = xyz[frames], xyz[frames + 1], ahead[frames]
    arriving = here - take_rows(xyz[frames - 1], inverted(ahead[frames - 1]))
    leaving = take_rows(xyz[(frames + 2) % len(xyz)], ahead[frames + 1]) - there
    # A point that has no step of its own borrows that of its partner, or else of its nearest neighbour.
    arriving, leaving = (
        _borrow(here, np.where(np.isnan(arriving), take_rows(leaving, links), arriving)),
        _borrow(there, np.where(np.isnan(leaving), take_rows(arriving, inverted(links)), leaving)),
    )
    gate = TRACKING.gate_noise + TRACKING.gate_acceleration / points.rate**2 + TRACKING.gate_per_step * length(arriving)
    safe, mutual, residual = _match(here + arriving / 2, there - leaving / 2, gate)
    return np.where((mutual == own_tracks[frames]) & (residual < TRACKING.tracked_gate * gate), mutual, safe)


def _borrow(xyz: Array, steps: Array) -> Array:
    frames, lacking = np.nonzero(np.isnan(steps[..., 0]) & np.isfinite(xyz[..., 0]))
    apart = length(xyz[frames] - xyz[frames, lacking, None]) + steps[frames, :, 0] * 0
    steps[frames, lacking] = np.nan_to_num(steps[frames, np.nan_to_num(apart, nan=_FAR).argmin(1)])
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
    unrivalled = TRACKING.rival_ratio * residual + TRACKING.rival_margin < rival
    return np.where((residual < gate) & unrivalled, mutual, -1), mutual, residual
