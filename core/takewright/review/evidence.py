"""What the finders of problems are given, whether it comes from a fresh solve or from a take that is being edited."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from takewright.arrays import Array, spread_evenly
from takewright.feet.errors import measure_feet
from takewright.findings import Finding, Fix, Grade
from takewright.markers.faults import MISFIT
from takewright.markers.rigidity import Rigidity
from takewright.markers.settings import FAULTS, RIGIDITY
from takewright.maths.series import frames_in
from takewright.motion import Motion
from takewright.names import join_name, split_name
from takewright.review.body_parts import LIMB_OF_PART, PARTS, parts_of
from takewright.review.settings import REVIEW
from takewright.spans import count_frames
from takewright.takes import LabelledTake


@dataclass(frozen=True, eq=False)
class ContactErrors:
    """How well the contacts of the delivered motion hold, in metres: the character's, or else the actor's own."""

    drift: Array  # (frames, 4) that each planted heel and toe has slid
    sinking: Array  # (frames, 4) of each under the floor
    mesh_depth: Array | None = None  # (frames,) of a character's mesh under the floor
    shortfall: Array | None = None  # (frames, 4) by which each of a character's limbs misses what it should touch

    @classmethod
    def from_motion(cls, motion: Motion, shortfall: Array | None = None) -> "ContactErrors":
        feet = measure_feet(motion)
        return cls(feet.drift, feet.penetration, shortfall=shortfall)


@dataclass(frozen=True, eq=False)
class BodyEvidence:
    """One actor's solve."""

    owner: str  # as in `LabelledTake.actors`
    rate: float
    rotations: Array  # of the bones: matrices (frames, bones, 3, 3), or continuous quaternions (frames, bones, 4)
    contacts: ContactErrors
    findings: tuple[Finding, ...]  # the solver's own


@dataclass(frozen=True, eq=False)
class MarkerEvidence:
    """The labelled markers. Every array is (frames, markers) unless it says otherwise."""

    take: LabelledTake  # as it was captured
    points: Array  # (frames, markers, 3) as they are delivered, and NaN unless they were measured
    gaps: Array  # unseen and not filled
    residuals: Array  # metres from the delivered body, and NaN where a sample was not measured or not solved
    confirmed: Array | None = None  # the labels that the artist gave or confirmed
    ghosts: Array | None = None  # (frames, columns) the points that the artist called no marker
    unpinned: Array | None = None  # the residuals, less what a pinned foot adds by moving the whole body

    @property
    def rate(self) -> float:
        return self.take.rate

    @property
    def pause(self) -> int:
        """Frames for which a fault may stop, and still be the same one."""
        return frames_in(FAULTS.pause, self.rate)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.take.names

    @cached_property
    def parts(self) -> Array:
        """(markers,) indices into `PARTS`."""
        return parts_of(self.take.markers)

    @cached_property
    def measured(self) -> Array:
        return np.isfinite(self.points[..., 0])

    @cached_property
    def rigidity(self) -> Rigidity:
        """From the samples that fit the body, or a swap that lasts most of the take would pass for the truth."""
        frames = spread_evenly(len(self.points), RIGIDITY.samples)
        fitting = np.where(self.misfits[frames, :, None], np.nan, self.points[frames])
        return Rigidity.learn(fitting, self.take.owners)

    def markers_of(self, owner: str) -> Array:
        return np.flatnonzero([one == owner for one in self.take.owners])

    def slack_of(self, owner: str) -> float:
        """The factor on the limits for an actor's residuals."""
        has_centres = any(self.take.markers[index].joint for index in self.markers_of(owner))
        return REVIEW.centre_factor if has_centres else 1.0

    @property
    def own_residuals(self) -> Array:
        """Those by which the markers themselves are judged."""
        return self.residuals if self.unpinned is None else self.unpinned

    @cached_property
    def misfits(self) -> Array:
        """The samples that are off the body."""
        slacks = {owner: self.slack_of(owner) for owner in self.take.actors}
        limits = np.array([MISFIT * slacks[owner] for owner in self.take.owners], np.float32)
        return self.own_residuals > limits

    def share_owner(self, one: int, other: int) -> bool:
        return self.take.owners[one] == self.take.owners[other]

    def share_part(self, one: int, other: int) -> bool:
        return self.share_owner(one, other) and self.parts[one] == self.parts[other]

    def describe(
        self,
        kind: str,
        text: str,
        markers: Sequence[int],
        span: slice,
        *,
        error: float,
        fix: Fix = "",
        frame: int | None = None,
        grade: Grade = "good",
        size: float = 0.0,
    ) -> Finding:
        """A problem of some markers, which puts the pose off by about `error` metres."""
        start, stop = int(span.start), int(span.stop)
        return Finding(
            kind,
            grade,
            text,
            start,
            stop,
            markers=tuple(self.names[marker] for marker in markers),
            frame=(start + stop) // 2 if frame is None else int(frame),
            size=float(size),
            harm=estimate_harm(error, span, self.rate),
            fix=fix,
            title=self.title_of(markers),
        )

    def limb_of(self, markers: Sequence[int]) -> str:
        """The limb that wears them all, or "" if no one limb does."""
        limbs = {LIMB_OF_PART[self.parts[marker]] for marker in markers}
        return limbs.pop() if len(limbs) == 1 else ""

    def title_of(self, markers: Sequence[int]) -> str:
        """The names of one or two markers, or else where they are worn."""
        owners = {self.take.owners[marker] for marker in markers}
        if len(markers) <= 2:
            names = [self.names[marker] for marker in markers]
            title = ", ".join(split_name(name)[1] if len(owners) == 1 else name for name in names)
        elif len({self.parts[marker] for marker in markers}) == 1:
            title = PARTS[self.parts[markers[0]]]
        else:
            title = self.limb_of(markers) or f"{len(markers)} markers"
        return self.with_owner(owners.pop(), title) if len(owners) == 1 else title

    def with_owner(self, owner: str, title: str) -> str:
        """A lone actor's name would only take up room."""
        return join_name(owner, title) if len(self.take.actors) > 1 else title


def estimate_harm(error: float, span: slice, rate: float) -> float:
    """From the metres by which the pose is off, and for how long."""
    seconds = min(max(count_frames(span) / rate, REVIEW.noticed_after), REVIEW.longest)
    return max(float(error), 1e-6) * sqrt(seconds)


def grade_by(value: float, limits: tuple[float, float]) -> Grade:
    """`limits` are those of "good" and of "check"."""
    if value <= limits[0]:
        return "good"
    return "check" if value <= limits[1] else "bad"
