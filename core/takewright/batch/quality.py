"""How well a take came out, as plain data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from takewright.labelling.doubts import doubtful_ranges
from takewright.motion import Motion
from takewright.runtime.devices import device_used
from takewright.takes import LabelledTake


def quality(take: LabelledTake, motions: Sequence[Motion] = ()) -> dict[str, Any]:
    """Frames count from 0, and `stop` is the frame after the last. Percentages are of the found markers' samples."""
    labelled, doubts = take.columns >= 0, doubtful_ranges(take)
    samples = max(len(labelled) * labelled.any(0).sum(), 1)
    return {
        "layout": take.layout.name,
        "device": device_used(),
        "frames": len(labelled),
        "first_frame": take.cloud.convention.first_frame,
        "fit_mm": {motion.actor: round(fit_mm(motion), 2) for motion in motions},
        "missing_percent": round(float(100 - 100 * labelled.sum() / samples), 2),
        "doubtful_percent": round(float(100 * sum(doubt.stop - doubt.start for doubt in doubts) / samples), 2),
        "doubtful": [asdict(doubt) | {"confidence": round(doubt.confidence, 3)} for doubt in doubts],
        "mended": [asdict(mend) for mend in take.mends],
    }


def fit_mm(motion: Motion) -> float:
    assert motion.residuals is not None
    return 1000 * float(np.nanmean(motion.residuals))
