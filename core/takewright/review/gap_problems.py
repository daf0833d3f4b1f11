"""Gaps: markers that are hidden, or whose points are there with no label."""

from collections.abc import Iterator

import numpy as np

from takewright.arrays import Array, length, take_rows
from takewright.findings import Finding
from takewright.markers.settings import FAULTS
from takewright.review.body_parts import PARTS
from takewright.review.evidence import MarkerEvidence
from takewright.review.settings import REVIEW
from takewright.review.stretches import extent_of, group_simultaneous
from takewright.spans import Stretch, count_frames, find_edges, find_stretches
from takewright.takes import LabelledTake


def find_gaps(evidence: MarkerEvidence) -> Iterator[Finding]:
    """A body part with no markers is lost, and the harm falls with the square of the share that it has lost."""
    owners = np.unique(evidence.take.owners, return_inverse=True)[1]
    part_of_marker = np.unique(owners * len(PARTS) + evidence.parts, return_inverse=True)[1]
    is_worn = evidence.measured.any(0, keepdims=True).T
    members = np.eye(part_of_marker.max() + 1, dtype=np.float32)[part_of_marker] * is_worn
    loss = (evidence.gaps @ members / np.maximum(members.sum(0), 1)) ** 2
    loss_so_far = np.pad(loss.cumsum(0, dtype=float), ((1, 0), (0, 0)))
    claimable = _find_claimable(evidence)
    solved_samples = np.isfinite(evidence.residuals).sum(0)
    is_used = (solved_samples > 0) | (not solved_samples.any())  # by the solve, if there is one

    for group in _group_gaps(evidence):
        span, markers = extent_of(group)
        seconds = count_frames(span) / evidence.rate
        parts = list({part_of_marker[marker] for marker in markers})
        mean_loss = (loss_so_far[span.stop, parts] - loss_so_far[span.start, parts]) / count_frames(span)
        unbridged = min(seconds / REVIEW.noticed_after, 1)  # the solver coasts through a brief gap
        error = REVIEW.worst_error * np.sqrt(mean_loss @ mean_loss) * unbridged
        if seconds < REVIEW.bridged_gap or not is_used[markers].any():
            error = 0
        middle = (span.start + span.stop) // 2
        frame = middle if evidence.gaps[middle, markers[0]] else span.start
        if any(claimable[gap.span, gap.column].any() for gap in group):
            yield evidence.describe("unlabelled", "unlabelled", markers, span, error=error, fix="CLAIM", frame=frame)
        else:
            yield evidence.describe(
                "gap", f"hidden {seconds:.2f} s", markers, span, error=error, fix="FILL", frame=frame
            )


def gather_spare_points(take: LabelledTake, ghosts: Array | None, frames: Array | slice) -> Array:
    """(frames, columns, 3): the points that have no label and were not called ghosts; NaN for the others."""
    points = take.cloud.points[frames]
    is_taken = np.zeros((len(points), points.shape[1] + 1), bool)  # the last column takes the unseen markers
    if ghosts is not None:
        is_taken[:, :-1] = ghosts[frames]
    np.put_along_axis(is_taken, take.columns[frames].astype(int), True, axis=1)
    return np.where(is_taken[:, :-1, None], np.nan, points)


def _group_gaps(evidence: MarkerEvidence) -> Iterator[list[Stretch]]:
    """By body part, and across parts where several go at once."""
    owners = evidence.take.owners
    by_part = group_simultaneous(find_stretches(evidence.gaps, evidence.pause), evidence.share_part)
    extents = [Stretch(gaps[0].start, max(gap.stop for gap in gaps), index) for index, gaps in enumerate(by_part)]

    def share_owner(one: int, other: int) -> bool:
        return evidence.share_owner(by_part[one][0].column, by_part[other][0].column)

    for together in group_simultaneous(extents, share_owner):
        groups = [by_part[extent.column] for extent in together]
        gaps = [gap for group in groups for gap in group]
        is_dropout = len(gaps) >= REVIEW.dropout * owners.count(owners[gaps[0].column])
        have_same_frames = len({(extent.start, extent.stop) for extent in together}) == 1
        yield from [gaps] if is_dropout or have_same_frames else groups


def _find_claimable(evidence: MarkerEvidence) -> Array:
    """(frames, markers): True at the start of each gap in which a spare point goes on as the marker would."""
    starts, stops, markers = find_edges(evidence.gaps)
    is_long = stops - starts >= FAULTS.widest_pop
    starts, stops, markers = starts[is_long], stops[is_long], markers[is_long]
    claimable = np.zeros_like(evidence.gaps)
    if not len(starts):
        return claimable

    points, last = evidence.points, len(evidence.points) - 1
    is_found = np.zeros(len(starts), bool)
    for edge, outward in ((starts, -1), (stops - 1, 1)):
        near = points[np.clip(edge + outward, 0, last), markers]
        far = points[np.clip(edge + 2 * outward, 0, last), markers]
        spare = gather_spare_points(evidence.take, evidence.ghosts, edge)
        is_found |= (length(spare - (2 * near - far)[:, None]) < FAULTS.wrong_strain).any(1)

    middles = (starts + stops) // 2
    spare = gather_spare_points(evidence.take, evidence.ghosts, middles)
    is_spare = np.isfinite(spare[..., 0])
    if is_spare.any():
        spare = take_rows(spare, np.argsort(~is_spare, axis=1)[:, : is_spare.sum(1).max()])
        strains = evidence.rigidity.strain(markers[:, None], spare, points[middles])
        is_found |= (strains < FAULTS.telling_strain).any(1)
    claimable[starts[is_found], markers[is_found]] = True
    return claimable
