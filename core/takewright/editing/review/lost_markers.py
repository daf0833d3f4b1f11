"""Gaps: markers that are hidden, or whose points are there with no label."""

from collections.abc import Iterator

import numpy as np

from takewright.arrays import Array, length, take_rows
from takewright.editing import masks
from takewright.editing.review.evidence import Evidence
from takewright.editing.review.stretches import Stretch, edges_of, extent, grouped, stretches
from takewright.editing.session import Session
from takewright.findings import Finding
from takewright.review.body_parts import PARTS
from takewright.review.settings import SETTINGS


def lost_markers(evidence: Evidence) -> Iterator[Finding]:
    gaps = masks.gaps(evidence.session) & evidence.reviewed
    owners = np.unique(evidence.owners, return_inverse=True)[1]
    parts = np.unique(owners * len(PARTS) + evidence.parts, return_inverse=True)[1]
    members = np.eye(parts.max() + 1, dtype=np.float32)[parts] * evidence.measured.any(0, keepdims=True).T
    lost = (gaps @ members / np.maximum(members.sum(0), 1)) ** 2
    totals = np.pad(lost.cumsum(0, dtype=float), ((1, 0), (0, 0)))
    unlabelled = _unlabelled(evidence, gaps)
    for group in _grouped_gaps(evidence, gaps):
        span, markers = extent(group)
        frames, hit = span.stop - span.start, list({parts[one] for one in markers})
        seconds, shares = frames / evidence.rate, (totals[span.stop, hit] - totals[span.start, hit]) / frames
        error = SETTINGS.lost_part * np.sqrt(shares @ shares) * min(seconds / SETTINGS.lost_after, 1)
        frame = span.start + frames // 2 if gaps[span.start + frames // 2, markers[0]] else span.start
        if any(unlabelled[one.span, one.column].any() for one in group):
            yield evidence.problem("UNLABELLED", markers, span, "unlabelled", error, "CLAIM", frame)
        else:
            yield evidence.problem("GAP", markers, span, f"unseen {seconds:.2f} s", error, "FILL", frame)


def _grouped_gaps(evidence: Evidence, gaps: Array) -> Iterator[list[Stretch]]:
    """By body part, and across parts where several go at once."""
    parts = grouped(stretches(gaps, evidence.pause), evidence.share_part)
    extents = [Stretch(group[0].start, max(one.stop for one in group), index) for index, group in enumerate(parts)]
    for together in grouped(
        extents, lambda one, other: evidence.share_owner(parts[one][0].column, parts[other][0].column)
    ):
        joined = [gap for one in together for gap in parts[one.column]]
        worn = evidence.owners.count(evidence.owners[joined[0].column])
        if len(joined) >= SETTINGS.dropout * worn or len({one[:2] for one in together}) == 1:
            yield joined
        else:
            yield from (parts[one.column] for one in together)


def spare_points(session: Session, frames: Array | slice) -> Array:
    """(frames, columns, 3): the points that have no label and were not called ghosts; NaN for the others."""
    taken = np.pad(session.labelled.ghosts[frames], ((0, 0), (0, 1)))  # the last column takes the unseen markers
    np.put_along_axis(taken, session.take.columns[frames].astype(int), True, axis=1)
    return np.where(taken[:, :-1, None], np.nan, session.cloud.points[frames])


def _unlabelled(evidence: Evidence, gaps: Array) -> Array:
    """(frames, markers): True at the start of each gap in which a spare point goes on as the marker would."""
    starts, stops, markers = edges_of(gaps)
    starts, stops, markers = (one[stops - starts >= SETTINGS.shortest_claim] for one in (starts, stops, markers))
    points, last, found = evidence.points, len(gaps) - 1, np.zeros(len(starts), bool)
    for edge, outward in ((starts, -1), (stops - 1, 1)):
        near, far = (points[np.clip(edge + steps * outward, 0, last), markers] for steps in (1, 2))
        away = length(spare_points(evidence.session, edge) - (2 * near - far)[:, None])
        found |= (away < SETTINGS.continuing).any(1)
    middles = (starts + stops) // 2
    spare = spare_points(evidence.session, middles)
    is_spare = np.isfinite(spare[..., 0])
    spare = take_rows(spare, np.argsort(~is_spare, axis=1)[:, : is_spare.sum(1).max(initial=1)])
    found |= (evidence.rigidity.strain(markers[:, None], spare, points[middles]) < SETTINGS.fitting_strain).any(1)
    marked = np.zeros_like(gaps)
    marked[starts[found], markers[found]] = True
    return marked
