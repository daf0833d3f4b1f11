"""How well a take came out, as the plain data of a report. Frames count from 0, and `stop` is left out."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from takewright.arrays import Array, runs
from takewright.batch.picture import draw_picture
from takewright.formats.markers.relabelling import Relabelling
from takewright.motion import Motion
from takewright.review.label_problems import doubtful_ranges, gather_residuals
from takewright.runtime.devices import device_used
from takewright.spans import count_frames
from takewright.tracks import as_tracks
from takewright.workflow import Result

if TYPE_CHECKING:
    from takewright.auto_clean import CleanTake


def describe_entry(result: Result) -> dict[str, Any]:
    """What a batch's report holds of a take."""
    return describe_quality(result) | {"picture": draw_picture(as_tracks(result.markers), result.motions)}


def describe_quality(result: Result) -> dict[str, Any]:
    """Percentages are of the samples of the markers that were found."""
    take, review = result.take, result.review
    frames = len(take.columns)
    residuals = gather_residuals(take, result.motions)
    markers, gaps = {}, []
    for index, name in enumerate(take.names):
        is_unseen = take.columns[:, index] < 0
        if not is_unseen.all():
            own_gaps = runs(is_unseen)
            markers[name] = _describe_marker(own_gaps, residuals[:, index])
            gaps += [(name, start, stop) for start, stop in own_gaps]
    gaps.sort(key=lambda gap: gap[1] - gap[2])

    doubts = doubtful_ranges(take, motions=result.motions)
    samples = max(frames * len(markers), 1)
    facts = {
        "verdict": review.verdict.grade,
        "findings": [finding.to_json() for finding in review.verdict.findings],
        "problems": [problem.to_json() for problem in review.problems],
        "layout": take.layout.name,
        "device": device_used(),
        "frames": frames,
        "first_frame": take.cloud.convention.first_frame,
        "fit_mm": {motion.actor: round(measure_fit_mm(motion), 2) for motion in result.motions},
        "missing_percent": round(100 * sum(stop - start for _, start, stop in gaps) / samples, 2),
        "doubtful_percent": round(100 * sum(count_frames(doubt.span) for doubt in doubts) / samples, 2),
        "doubtful": [
            {"marker": doubt.marker, "start": doubt.start, "stop": doubt.stop, "confidence": round(doubt.confidence, 3)}
            for doubt in doubts
        ],
        "mended": [asdict(mend) for mend in take.mends],
        "renamed": Relabelling.of(take).renamed(),
        "markers": markers,
        "unworn": [asdict(group) for group in take.unworn],
        "gaps": [{"marker": name, "start": start, "stop": stop} for name, start, stop in gaps],
    }
    return facts | _describe_cleaning(result.clean) if result.clean else facts


def measure_fit_mm(motion: Motion) -> float:
    """The mean residual of the seen markers."""
    assert motion.residuals is not None
    return 1000 * float(np.nanmean(motion.residuals))


def _describe_marker(gaps: list[tuple[int, int]], residuals: Array) -> dict[str, Any]:
    lengths = [stop - start for start, stop in gaps]
    millimetres = 1000 * residuals[np.isfinite(residuals)]
    return {
        "residual_mm": round(float(millimetres.mean()), 2) if len(millimetres) else None,
        "worst_residual_mm": round(float(millimetres.max()), 2) if len(millimetres) else None,
        "missing_percent": round(100 * sum(lengths) / len(residuals), 2),
        "gaps": len(gaps),
        "longest_gap": max(lengths, default=0),
    }


def _describe_cleaning(clean: "CleanTake") -> dict[str, Any]:
    longest_first = sorted(clean.tracks.unfilled, key=lambda gap: gap.start - gap.stop)
    unfilled = [
        {"marker": gap.marker, "start": gap.start, "stop": gap.stop, "reason": gap.reason} for gap in longest_first
    ]
    return {"cleaned": clean.summary, "unfilled": unfilled}
