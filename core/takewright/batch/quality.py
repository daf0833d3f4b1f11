"""How well a take came out, as plain data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from takewright.arrays import Array, runs
from takewright.auto_clean import CleanTake
from takewright.formats.markers.relabelling import Relabelling
from takewright.labelling.doubts import doubtful_ranges
from takewright.motion import Motion
from takewright.review.verdict import assess
from takewright.runtime.devices import device_used
from takewright.takes import LabelledTake


def quality(take: LabelledTake, motions: Sequence[Motion] = (), clean: CleanTake | None = None) -> dict[str, Any]:
    """Frames count from 0, and `stop` is the frame after the last. Percentages are of the found markers' samples."""
    labelled, doubts = take.columns >= 0, doubtful_ranges(take, motions=motions)
    # Python's integers, since numpy's may have only 32 bits.
    seen = dict(zip(take.names, np.count_nonzero(labelled, axis=0).tolist(), strict=True))
    samples = max(len(labelled) * sum(map(bool, seen.values())), 1)
    gaps = {name: runs(~column) for name, column in zip(take.names, labelled.T, strict=True) if seen[name]}
    residuals = {
        name: column
        for actor, motion in zip(take.actors, motions, strict=False)
        if motion.residuals is not None
        for name, column in zip(take.only(actor).names, motion.residuals.T, strict=True)
    }
    ranges: list[dict[str, Any]] = [
        {"marker": name, "start": start, "stop": stop} for name in gaps for start, stop in gaps[name]
    ]
    verdict = assess(take, motions)
    return {
        "verdict": verdict.grade,
        "findings": [finding.to_json() for finding in verdict.findings],
        "layout": take.layout.name,
        "device": device_used(),
        "frames": len(labelled),
        "first_frame": take.cloud.convention.first_frame,
        "fit_mm": {motion.actor: round(fit_mm(motion), 2) for motion in motions},
        "missing_percent": round(100 - 100 * sum(seen.values()) / samples, 2),
        "doubtful_percent": round(100 * sum(int(doubt.stop - doubt.start) for doubt in doubts) / samples, 2),
        "doubtful": [asdict(doubt) | {"confidence": round(doubt.confidence, 3)} for doubt in doubts],
        "mended": [asdict(mend) for mend in take.mends],
        "renamed": Relabelling.of(take).renamed(take.cloud.names),
        "markers": {name: _marker(gaps[name], len(labelled), residuals.get(name)) for name in gaps},
        "gaps": sorted(ranges, key=lambda gap: gap["start"] - gap["stop"]),
    } | (_cleaning(clean) if clean else {})


def _cleaning(clean: CleanTake) -> dict[str, Any]:
    left = sorted(clean.tracks.unfilled, key=lambda gap: gap.start - gap.stop)
    return {
        "cleaned": clean.summary,
        "unfilled": [
            {"marker": one.marker, "start": one.start, "stop": one.stop, "reason": one.reason} for one in left
        ],
    }


def _marker(gaps: list[tuple[int, int]], frames: int, residuals: Array | None) -> dict[str, Any]:
    lengths = [stop - start for start, stop in gaps]
    fitted = np.empty(0) if residuals is None else 1000 * residuals[np.isfinite(residuals)]
    return {
        "residual_mm": round(float(fitted.mean()), 2) if len(fitted) else None,
        "worst_residual_mm": round(float(fitted.max()), 2) if len(fitted) else None,
        "missing_percent": round(100 * sum(lengths) / frames, 2),
        "gaps": len(gaps),
        "longest_gap": max(lengths, default=0),
    }


def fit_mm(motion: Motion) -> float:
    """The mean residual of the seen markers."""
    assert motion.residuals is not None
    return 1000 * float(np.nanmean(motion.residuals))
