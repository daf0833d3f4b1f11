"""A few frames from all over a recording, and what they show: a body whichever way up it is, or a shiny floor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, spread_evenly, squared_distances, take_rows
from takewright.body import rig
from takewright.body.surface import STATURE
from takewright.labelling.orientation.settings import ORIENTATION
from takewright.labelling.perception.anchors import anchor_positions, find_bones, measure_concentration
from takewright.labelling.perception.evidence import MOST_POINTS, PointEvidence, infer_at_frames
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.settings import PERCEPTION, SHARED
from takewright.labelling.tracking.points import frames_per_batch, pack
from takewright.takes import TO_Z_UP


def sample_frames(points: Array) -> tuple[Array, Array]:
    """Some of the fullest frames, packed: their points (frames, width, 3), and each one's column or -1."""
    points = points[spread_evenly(len(points), 2000)]
    seen = np.isfinite(points.sum(-1))
    counts = seen.sum(1)
    full = np.flatnonzero(counts >= max(0.6 * np.percentile(counts, 90), 1))
    most = frames_per_batch(ORIENTATION.sample_frames, counts.max() // 2 + 1)
    chosen = full[spread_evenly(len(full), most)]
    columns = pack(seen[chosen])[:, :MOST_POINTS]
    return take_rows(points[chosen], columns), columns


@dataclass(frozen=True)
class BodySample:
    """One body in each of a few frames, in the recording's own axes."""

    points: Array  # (frames, width, 3), NaN for whatever is not on that body
    on_template: Array  # (frames, width, 3)
    bones: Array  # (frames, width) under those positions
    columns: Array  # (frames, width) of the recording
    fit: float = 1  # how well a human body explains them, as in `measure_fit`

    @classmethod
    def from_network(cls, sample: Array, columns: Array) -> "BodySample | None":
        """None if the network sees no body. `sample` must be about the size of a person in metres."""
        chosen = spread_evenly(len(sample), ORIENTATION.body_frames)
        points = sample[chosen]
        evidence = _infer(_centre(points) @ find_clearest_turn(sample).T)
        evidence = evidence.select(evidence.on_body > 0.5)
        if len(evidence.frames) < LEAST_POINTS:
            return None

        cells = evidence.frames, evidence.indices
        on_template, chests = np.full((2, *points.shape), np.nan)
        on_template[cells] = evidence.posteriors @ anchor_positions() / evidence.on_body[:, None]
        chests[cells] = evidence.chests
        # Of several people, each frame keeps the one that most points agree on.
        agree = squared_distances(chests, chests) < PERCEPTION.trunk_radius**2
        kept = agree[np.arange(len(chosen)), agree.sum(2).argmax(1)]
        kept[cells] &= measure_concentration(evidence.posteriors) > SHARED.least_concentration
        body = cls._from_mask(points, on_template, columns[chosen], kept)
        return body and replace(body, fit=measure_fit(evidence))

    @classmethod
    def from_places(cls, sample: Array, columns: Array, by_column: dict[int, Array]) -> "BodySample | None":
        """From the template positions of some columns, which were found without the network."""
        table = np.full((max(columns.max(), *by_column) + 2, 3), np.nan)
        table[list(by_column)] = list(by_column.values())
        return cls._from_mask(sample, table[columns], columns, np.isfinite(table[columns, 0]))

    @classmethod
    def _from_mask(cls, points: Array, on_template: Array, columns: Array, kept: Array) -> "BodySample | None":
        frames = kept.sum(1) >= LEAST_POINTS - 2
        if not frames.any():
            return None
        blanks = np.where(kept[..., None], 0, np.nan)
        bones = np.zeros(kept.shape, int)
        bones[kept] = find_bones(on_template[kept])
        return cls((points + blanks)[frames], (on_template + blanks)[frames], bones[frames], columns[frames])

    def measure_stature(self) -> float:
        """In the sample's units, from the distances between points on one bone or on neighbouring ones."""
        bones = self.bones
        is_adjacent = (bones[..., None] == bones[:, None]) | (rig.PARENTS[bones][..., None] == bones[:, None])
        seen = np.sqrt(squared_distances(self.points, self.points))
        usual = np.sqrt(squared_distances(self.on_template, self.on_template))
        shortest, longest = ORIENTATION.pair_range
        pairs = (usual > shortest) & (usual < longest) & is_adjacent
        if not pairs.any():
            pairs = usual > 0
        return STATURE * float(np.percentile(seen[pairs] / usual[pairs], ORIENTATION.pair_percentile))


def find_body(sample: Array, columns: Array, scales: Sequence[float]) -> BodySample | None:
    """The body that the network sees at the first of the `scales` that suits it, or else best, in the sample's units.

    It knows children and adults, so a body far from those is shown to it again at the template's size.
    """
    shortest, tallest = ORIENTATION.trained_statures
    bodies = []
    for scale in scales:
        body = BodySample.from_network(sample * scale, columns)
        if body and not shortest < (stature := body.measure_stature()) < tallest:
            scale *= STATURE / stature
            body = BodySample.from_network(sample * scale, columns)
        if body:
            bodies.append(replace(body, points=body.points / scale))
            if body.fit > SHARED.sure_concentration:
                break
    return max(bodies, key=lambda body: body.fit, default=None)


def measure_fit(evidence: PointEvidence) -> float:
    """How well a human body explains the points that the network puts on one: how sure it is where each of them is."""
    concentration = measure_concentration(evidence.posteriors)[evidence.on_body > 0.5]
    return float(concentration.sum() / max(len(concentration), 1))


def find_clearest_turn(sample: Array) -> Array:
    """The rotation of `TO_Z_UP` under which the network's posteriors are sharpest."""
    is_crowd = sample.shape[1] > ORIENTATION.crowd  # one frame then shows several bodies, and costs as much
    few = _centre(sample[spread_evenly(len(sample), 1 if is_crowd else ORIENTATION.frames_per_axis)])
    evidence = _infer(np.concatenate([few @ rotation.T for rotation in TO_Z_UP.values()]))
    sharpness = np.bincount(evidence.frames // len(few), (evidence.posteriors**2).sum(1), len(TO_Z_UP))
    return list(TO_Z_UP.values())[sharpness.argmax()]


def _centre(frames: Array) -> Array:
    return frames - np.nanmedian(frames, axis=1, keepdims=True)


def _infer(frames: Array) -> PointEvidence:
    return infer_at_frames(frames.astype(np.float32), np.arange(len(frames)))


def find_mirror_height(points: Array) -> float:
    """The height under which the cloud's points (frames, columns, 3) are reflections, or minus infinity."""
    sample, _ = sample_frames(points)
    tolerance = SHARED.worst_error
    heights = sample[..., 2]
    is_above = heights[:, None] > heights[..., None] + tolerance
    is_in_line = squared_distances(sample[..., :2], sample[..., :2]) < tolerance**2
    frames, lower, upper = np.nonzero(is_above & is_in_line)
    middles = np.sort((heights[frames, lower] + heights[frames, upper]) / 2)
    if len(middles) < max(len(sample), 4):
        return -np.inf
    # A floor lies midway between every marker and its reflection.
    support = np.searchsorted(middles, middles + tolerance) - np.arange(len(middles))
    floor = float(middles[support.argmax() + support.max() // 2])
    needed = max(ORIENTATION.reflected_share * (heights < floor).sum(), len(sample))
    return floor if support.max() > needed else -np.inf
