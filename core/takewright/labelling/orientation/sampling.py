"""A few frames from all over a recording, and where on a body their points sit, whichever way up they are."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, spread_evenly, squared_distances, take_rows
from takewright.body.surface import surface
from takewright.labelling.orientation.settings import ORIENTATION
from takewright.labelling.perception.anchors import anchor_vertices, concentration
from takewright.labelling.perception.evidence import MOST_POINTS, Evidence, infer_places
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.tracking.points import frames_per_batch, pack
from takewright.takes import TO_Z_UP


def sample_frames(points: Array) -> tuple[Array, Array]:
    """Some of the fullest frames, packed: their points (frames, width, 3), and each one's column or -1."""
    points = points[spread_evenly(len(points), 2000)]
    seen = np.isfinite(points.sum(-1))
    counts = seen.sum(1)
    full = np.flatnonzero(counts >= max(0.6 * np.percentile(counts, 90), 1))
    full = full[spread_evenly(len(full), frames_per_batch(ORIENTATION.sample_frames, counts.max() // 2 + 1))]
    columns = pack(seen[full])[:, :MOST_POINTS]
    return take_rows(points[full], columns), columns


@dataclass(frozen=True)
class BodySample:
    """One body in each of a few frames, in the recording's own axes."""

    points: Array  # (frames, width, 3), NaN for whatever is not on that body
    places: Array  # (frames, width, 3) on the template
    columns: Array  # (frames, width) of the recording
    sharpness: Array | None = None  # of the network's posteriors under each of `TO_Z_UP`, as a share of the best

    @classmethod
    def from_network(cls, sample: Array, columns: Array) -> "BodySample | None":
        """`sample` must be about the size of a person in metres. None if the network sees no body."""
        is_crowd = sample.shape[1] > ORIENTATION.crowd  # one frame then shows several bodies, and costs as much
        few = _centred(sample[spread_evenly(len(sample), 1 if is_crowd else ORIENTATION.frames_per_axis)])
        trial = _infer(np.concatenate([few @ rotation.T for rotation in TO_Z_UP.values()]))
        if not len(trial.frames):
            return None
        sharpness = np.bincount(trial.frames // len(few), (trial.posteriors**2).sum(1), len(TO_Z_UP))
        chosen = spread_evenly(len(sample), ORIENTATION.body_frames)
        evidence = _infer(_centred(sample[chosen]) @ list(TO_Z_UP.values())[sharpness.argmax()].T)
        evidence = evidence.rows(evidence.on_body > 0.5)
        focus = concentration(evidence.posteriors)
        if len(focus) < LEAST_POINTS or focus.mean() < ORIENTATION.min_concentration:
            return None
        places, chests = np.full((2, *sample[chosen].shape), np.nan)
        at = evidence.frames, evidence.indices
        places[at] = evidence.posteriors @ surface().skin[anchor_vertices()] / evidence.on_body[:, None]
        chests[at] = evidence.centres
        together = squared_distances(chests, chests) < ORIENTATION.same_body**2
        kept = together[np.arange(len(chosen)), together.sum(2).argmax(1)]
        kept[at] &= focus > ORIENTATION.min_concentration
        body = cls._of(np.where(kept[..., None], sample[chosen], np.nan), places, columns[chosen])
        return body and replace(body, sharpness=sharpness / sharpness.max())

    @classmethod
    def from_places(cls, sample: Array, columns: Array, places: dict[int, Array]) -> "BodySample | None":
        """From the places of some columns, which their names gave."""
        table = np.full((max(columns.max(), *places) + 2, 3), np.nan)
        table[list(places)] = list(places.values())
        return cls._of(sample + 0 * table[columns], table[columns], columns)

    @classmethod
    def _of(cls, points: Array, places: Array, columns: Array) -> "BodySample | None":
        shown = np.isfinite(points[..., 0]).sum(1) >= LEAST_POINTS - 2
        return cls(points[shown], (places + 0 * points)[shown], columns[shown]) if shown.any() else None

    def scaled(self, factor: float) -> "BodySample":
        return replace(self, points=factor * self.points)


def _centred(frames: Array) -> Array:
    return frames - np.nanmedian(frames, axis=1, keepdims=True)


def _infer(views: Array) -> Evidence:
    return infer_places(views.astype(np.float32), np.arange(len(views)), np.isfinite(views[..., 0]))
