"""Labelled markers as curves that may be edited, which a labelled take's points may not."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from takewright.arrays import Array
from takewright.cleanup.selection import Frames, Names, chosen, frame_range, positive
from takewright.errors import TakewrightError
from takewright.takes import Convention, LabelledTake, MarkerCloud


@dataclass(frozen=True, eq=False)
class MarkerTracks:
    names: tuple[str, ...]
    points: Array  # (frames, markers, 3), NaN in the gaps
    rate: float
    filled: Array  # (frames, markers): samples that were made up, not measured
    convention: Convention = field(default_factory=Convention)

    def __post_init__(self) -> None:
        positive(self.rate, "the frame rate")
        if self.points.shape[1:] != (len(self.names), 3) or self.filled.shape != self.points.shape[:2]:
            raise TakewrightError(
                f"{len(self.names)} markers need points of the shape (frames, {len(self.names)}, 3) and a mask of "
                f"(frames, {len(self.names)}), not {self.points.shape} and {self.filled.shape}"
            )

    @classmethod
    def from_take(cls, take: LabelledTake) -> "MarkerTracks":
        return cls(take.names, take.points.copy(), take.rate, np.zeros(take.columns.shape, bool), take.cloud.convention)

    def to_cloud(self) -> MarkerCloud:
        """With a named column for each marker, to write or to solve again."""
        return MarkerCloud(self.points.copy(), self.rate, self.names, self.convention)

    @cached_property
    def present(self) -> Array:
        """(frames, markers): measured or filled."""
        return np.isfinite(self.points.sum(-1))

    def selected(self, frames: Frames, markers: Names) -> Array:
        """(frames, markers)"""
        mask = np.zeros_like(self.present)
        mask[frame_range(frames, len(mask)), chosen(markers, self.names, "marker")] = True
        return mask

    def without(self, samples: Array) -> "MarkerTracks":
        """With gaps in place of the samples in the mask."""
        return replace(self, points=np.where(samples[..., None], np.nan, self.points), filled=self.filled & ~samples)
