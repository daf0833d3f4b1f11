"""One actor's solved motion, packed small, so that a range can be read or replaced without touching the rest."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.editing.performance import (
    Performance,
    StoredPin,
    pack_quaternions,
    pack_rotations,
    patch_series,
    unpack_rotations,
)
from takewright.feet.contacts import body_contacts_of
from takewright.feet.errors import FootErrors, measure_feet
from takewright.findings import Finding
from takewright.hands import EASE, HANDS, HandPose, lay_poses, make_idle_fingers, weigh_resting_hands, with_fingers
from takewright.maths.quaternions import from_quaternions
from takewright.maths.series import frames_in
from takewright.motion import BODY_CONTACT_NAMES, CONTACT_NAMES, Contacts, Motion, Skeleton
from takewright.runtime.threads import by_pieces
from takewright.spans import covering, is_empty, shifted, widened, within

SERIES = ("root", "rotations", "model_markers", "residuals_mm", "planted", "soles", "forced", "locked", "body", "exact")
ALL_CONTACTS = CONTACT_NAMES + BODY_CONTACT_NAMES
LARGEST_RESIDUAL = 250  # millimetres; a larger residual is stored as this
_STILL = 4  # steps of a packed quaternion, which rounding alone may give
_MARKER_STEP, _NO_MARKER = 1e-4, -32768  # metres, and NaN, in 16 bits


@dataclass(frozen=True, eq=False)
class Solved:
    owner: str  # as in `LabelledTake.actors`
    name: str  # the owner, or for a lone subject with no name, their calibration's
    calibration: str  # the text of an actor file; empty in an egocentric take
    skeleton: Skeleton
    rate: float
    start: int  # the take's frame at which the series below begin
    floor: float
    root: Array  # (frames, 3)
    rotations: Array  # (frames, J, 4) int16 quaternions, each near the one before
    model_markers: Array  # (frames, markers, 3) int16: where the body puts each marker, from the root
    residuals_mm: Array  # (frames, markers) uint8, and 0 where a marker is unseen or was not used
    planted: Array  # (frames, 4)
    soles: Array  # (frames, 4, 3)
    forced: Array  # (frames, 13) int8: 1 where the artist added one of `ALL_CONTACTS`, -1 where they removed one
    locked: Array  # (frames, 2): where the artist locked the left and the right foot
    exact: Array  # (frames, 2): where such a lock pins its contacts exactly
    findings: tuple[Finding, ...] = ()  # of the whole solve, with the take's frames
    body: Array | None = None  # (frames, 9) the contacts of `BODY_CONTACT_NAMES`; None in version 1
    pins: tuple[StoredPin, ...] = ()
    hands: tuple[HandPose, ...] | None = None  # None until a hand is first posed, from when the armature has fingers
    character: Performance | None = None  # if the actor is keyed on a rig

    @classmethod
    def from_motion(cls, motion: Motion, owner: str, calibration: str, start: int) -> "Solved":
        assert motion.contacts is not None
        count = len(motion.root)
        series: dict[str, Any] = _pack(motion)
        return cls(
            owner,
            motion.actor,
            calibration,
            motion.skeleton,
            motion.rate,
            start,
            float(motion.contacts.floor),
            **series,
            forced=np.zeros((count, len(ALL_CONTACTS)), np.int8),
            locked=np.zeros((count, 2), bool),
            exact=np.zeros((count, 2), bool),
            findings=shifted(motion.findings, start),
        )

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.root))

    def rows(self, span: slice) -> slice:
        return within(span, self.span)

    def motion(self, span: slice | None = None) -> Motion:
        """Of the take's frames `span`, or of all that are solved."""
        span = span or self.span
        rows = self.rows(span)
        body = None if self.body is None else self.body[rows]
        return Motion(
            self.skeleton,
            self.root[rows].astype(float),
            self.bone_rotations(rows),
            self.rate,
            Contacts(self.planted[rows], self.soles[rows].astype(float), self.floor, body),
            self.name,
            self.residuals(span),
            self.markers(span),
            is_estimated=not self.calibration,
        )

    def residuals(self, span: slice) -> Array:
        """In metres, and NaN where a marker is unseen or was not used."""
        millimetres = self.residuals_mm[self.rows(span)]
        return np.where(millimetres > 0, millimetres / np.float32(1000), np.nan)

    def quaternions(self, span: slice) -> Array:
        return unpack_rotations(self.rotations[self.rows(span)])

    def bone_rotations(self, rows: slice | Array) -> Array:
        """(rows, J, 3, 3)"""
        packed = self.rotations[rows]
        return by_pieces(lambda span: [from_quaternions(unpack_rotations(packed[span]))], len(packed))[0]

    def markers(self, span: slice) -> Array:
        steps, root = self.model_markers[self.rows(span)], self.root[self.rows(span)]
        markers = steps * np.float32(_MARKER_STEP)
        markers[steps == _NO_MARKER] = np.nan
        markers += root[:, None]
        return markers

    @cached_property
    def feet(self) -> FootErrors:
        contacts = Contacts(self.planted, self.soles, self.floor)
        return measure_feet(Motion(self.skeleton, self.root, np.empty(0), self.rate, contacts))

    @cached_property
    def shown_skeleton(self) -> Skeleton:
        """That of `with_hands`."""
        return self.skeleton if self.hands is None else with_fingers(self.skeleton)

    @cached_property
    def with_hands(self) -> "Solved":
        """As it is keyed, exported and retargeted: with the artist's hand poses in its `rotations`."""
        if self.hands is None:
            return self
        if len(self.skeleton.names) > rig.BODY_BONES:
            fingers = unpack_rotations(self.rotations[:, rig.BODY_BONES :])
        else:
            contacts = Contacts(self.planted, self.soles, self.floor, self.body)
            fingers = make_idle_fingers(weigh_resting_hands(contacts, len(self.root), self.rate))
        lay_poses(fingers, self.hands, self.rate, self.start)
        rotations = np.concatenate([self.rotations[:, : rig.BODY_BONES], pack_quaternions(fingers)], axis=1)
        return replace(self, skeleton=self.shown_skeleton, rotations=rotations, hands=None)

    @property
    def idle_fingers(self) -> list[str]:
        """Our names for the bones of the fingers that have neither markers nor a hand pose."""
        moves = np.zeros(len(rig.NAMES), bool)
        measured = self.rotations[:, rig.BODY_BONES :]
        spreads = measured.max(0).astype(int) - measured.min(0)
        moves[rig.BODY_BONES : len(self.skeleton.names)] = (spreads >= _STILL).any(1)
        busy = {side for side in HANDS if moves[rig.CARRIES[rig.INDEX[side + "Hand"]]].any()}
        busy |= {held.side for held in self.hands or ()}
        return [name for name in rig.NAMES[rig.BODY_BONES :] if not name.startswith(tuple(busy))]

    def patched(self, span: slice, motion: Motion, part: slice) -> "Solved":
        """With the frames `part` taken from `motion`, which covers `span`."""
        parts = {name: values[within(part, span)] for name, values in _pack(motion).items()}
        return replace(self, **patch_series(self.with_body_contacts(), self.rows(part), parts))

    def moved_since(self, earlier: "Solved") -> slice:
        """The frames in which the pose or a contact differs from that of an earlier state of the same solve."""
        changed = np.zeros(len(self.root), bool)
        for held in set(self.hands or ()) ^ set(earlier.hands or ()):
            eased = widened(slice(held.start, held.stop), frames_in(EASE, self.rate), self.span)
            changed[self.rows(eased)] |= not is_empty(eased)
        for name in ("root", "rotations", "planted", "body"):
            now, before = getattr(self, name), getattr(earlier, name)
            if now is not before:
                changed |= (now != before).reshape(len(changed), -1).any(1)
        return covering(changed, self.start)

    def with_body_contacts(self) -> "Solved":
        """Version 1 stored only the feet's, so the others are found when they are first needed."""
        return replace(self, body=body_contacts_of(self.motion())) if self.body is None else self


def _pack(motion: Motion) -> dict[str, Array]:
    assert motion.contacts is not None and motion.markers is not None and motion.residuals is not None
    markers, residuals, root = motion.markers, motion.residuals, motion.root.astype(np.float32)

    def pack_markers(span: slice) -> list[Array]:
        offsets = np.clip((markers[span] - root[span, None]) / _MARKER_STEP, _NO_MARKER + 1, -_NO_MARKER - 1)
        millimetres = np.clip(1000 * residuals[span], 1, LARGEST_RESIDUAL)
        steps = np.where(np.isnan(offsets), _NO_MARKER, offsets.round())
        return [steps.astype(np.int16), np.fmax(millimetres.round(), 0).astype(np.uint8)]

    model_markers, residuals_mm = by_pieces(pack_markers, len(root))
    return {
        "root": root,
        "rotations": pack_rotations(motion.rotations),
        "model_markers": model_markers,
        "residuals_mm": residuals_mm,
        "planted": motion.contacts.planted,
        "soles": motion.contacts.points.astype(np.float32),
        "body": body_contacts_of(motion),
    }
