"""Finds the least change of the hips and legs that brings the soles near their goals, by least squares over all frames.

A frame has 13 unknowns: five angles of the left leg, a shift of the root, and five angles of the right leg. Each
costs by its size, its speed and its acceleration, so corrections are small and fade by themselves. A goal ties a frame
only to the next, so the normal equations are banded. Because bending a knee has a price, a straight leg stays straight
where exact inverse kinematics would turn it by degrees for a millimetre.
"""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from takewright.arrays import Array, length, rotate, unit, unrotate
from takewright.feet.lifting import bend_toes
from takewright.feet.settings import LOCK
from takewright.feet.soles import Soles
from takewright.humanoid.mapping import SIDES
from takewright.humanoid.t_pose import LEFT, UP
from takewright.maths.easing import dilated
from takewright.maths.rotations import from_rotvec
from takewright.maths.series import frames_in, smoothstep
from takewright.motion import Motion
from takewright.runtime.threads import by_pieces, in_parallel, single_threaded_blas, spans
from takewright.spans import overlap, within

# The root stands between the legs, so that the unknowns which move one foot are side by side.
_UNKNOWNS = 13
_ROOT = slice(5, 8)
_ANGLES = (slice(0, 5), slice(8, 13))
_MOVING_FOOT = (slice(0, 8), slice(5, 13))
# A leg's angles: the whole leg swings forwards and sideways, the knee bends, and the foot pitches and turns.
_SWINGS, _KNEE, _FOOT = slice(0, 2), 2, slice(3, 5)
_PIECE = 6000  # frames that are solved at a time
_CONVERGED = 1e-3  # radians: a step that turns no bone further moves no joint by half a millimetre
_FROZEN = 1e30  # the precision of an unknown that may not change


class _PerFrame:
    """A dataclass whose fields all run over the same frames."""

    def __getitem__(self, frames: slice | Array) -> Self:
        return type(self)(*(getattr(self, field.name)[frames] for field in fields(self)))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class SoleGoals(_PerFrame):
    """What is asked of the four points of `CONTACT_NAMES`, and which parts may move for it.

    Goals are (frames, 4, 3) in metres. A precision is one over the squared standard deviation on an adult.
    """

    positions: Array
    position_precisions: Array
    steps: Array  # from each frame to the next
    step_precisions: Array
    ground: Array  # (frames, 4) the height below which each point should not go
    ground_precisions: Array
    free_legs: Array  # (frames, 2) bool
    free_root: Array  # (frames,) bool


@dataclass(frozen=True, eq=False)
class PosedLeg(_PerFrame):
    """One leg as it is posed, in the world."""

    hip: Array  # (frames, 3)
    thigh: Array  # (frames, 3) from the hip to the knee
    shin: Array  # (frames, 3) from the knee to the ankle
    foot: Array  # (frames, 2, 3) from the ankle to the heel and to the centre of the ball
    drops: Array  # (frames, 2, 3) from those to where they touch the ground
    axes: Array  # (frames, 5, 3) of its angles

    @classmethod
    def from_motion(cls, motion: Motion, soles: Soles, side: int) -> "PosedLeg":
        rows = slice(2 * side, 2 * side + 2)
        # The axes of the thigh and of the foot that point to the left in the T-pose.
        knee_hinge, foot_hinge = (LEFT @ soles.t_pose[SIDES[side] + part] for part in ("UpLeg", "Foot"))

        def measure(span: slice) -> list[Array]:
            rotations, joints = motion.pose_bones(soles.leg_bones(side)[:3], span)
            hip, knee, ankle = joints.astype(float).swapaxes(0, 1)
            foot = np.stack([rotate(rotations[:, 2], offset) for offset in soles.offsets[rows]], axis=1)
            knee_axis, pitch_axis = rotate(rotations[:, 0], knee_hinge), rotate(rotations[:, 2], foot_hinge)
            sideways_axis = unit(np.cross(knee_axis, ankle - hip))
            turn_axis = unit(np.cross(pitch_axis, foot[:, 1] - foot[:, 0]))
            axes = np.stack([knee_axis, sideways_axis, knee_axis, pitch_axis, turn_axis], axis=1)
            return [hip, knee - hip, ankle - knee, foot, axes]

        hip, thigh, shin, foot, axes = by_pieces(measure, len(motion.root), _PIECE)
        return cls(hip, thigh, shin, foot, np.broadcast_to(-np.outer(soles.radii[rows], UP), foot.shape), axes)

    @property
    def ankle(self) -> Array:
        return self.hip + self.thigh + self.shin

    @property
    def points(self) -> Array:
        """(frames, 2, 3): the heel and the toe."""
        return self.ankle[:, None] + self.foot + self.drops

    def rotvecs(self, angles: Array) -> tuple[Array, Array, Array]:
        """The swing of the leg, the bend of the knee before that swing, and the turn of the foot, in the world."""
        swing = np.einsum("tk,tka->ta", angles[:, _SWINGS], self.axes[:, _SWINGS])
        turn = np.einsum("tk,tka->ta", angles[:, _FOOT], self.axes[:, _FOOT])
        return swing, angles[:, _KNEE, None] * self.axes[:, _KNEE], turn

    def corrected(self, corrections: Array, side: int) -> "PosedLeg":
        """With the root moved and the leg turned by its part of the `corrections` (frames, 13)."""
        if not corrections[:, _MOVING_FOOT[side]].any():
            return self
        swing, bend, turn = (from_rotvec(rotvec) for rotvec in self.rotvecs(corrections[:, _ANGLES[side]]))
        thigh = rotate(swing, self.thigh)
        shin = rotate(swing, rotate(bend, self.shin))
        foot = np.stack([rotate(turn, self.foot[:, point]) for point in range(2)], axis=1)
        return replace(self, hip=self.hip + corrections[:, _ROOT], thigh=thigh, shin=shin, foot=foot)

    def jacobian(self, side: int, unknowns: slice) -> Array:
        """(frames, 6, unknowns): how the heel and the toe move with these of the unknowns."""
        jacobian = np.zeros((len(self.hip), 2, 3, _UNKNOWNS))
        jacobian[..., _ROOT] = np.eye(3)
        by_angle = jacobian[..., _ANGLES[side]].transpose(0, 1, 3, 2)
        by_angle[:, :, _SWINGS] = np.cross(self.axes[:, _SWINGS], (self.thigh + self.shin)[:, None])[:, None]
        by_angle[:, :, _KNEE] = np.cross(self.axes[:, _KNEE], self.shin)[:, None]
        by_angle[:, :, _FOOT] = np.cross(self.axes[:, None, _FOOT], self.foot[:, :, None])
        return jacobian[..., unknowns].copy().reshape(len(self.hip), 6, -1)


@dataclass(frozen=True, eq=False)
class Legs:
    """Both legs of a motion. Corrections to them are (frames, 13)."""

    motion: Motion
    soles: Soles
    sides: list[PosedLeg]

    @classmethod
    def from_motion(cls, motion: Motion, soles: Soles) -> "Legs":
        return cls(motion, soles, [PosedLeg.from_motion(motion, soles, side) for side in range(2)])

    def points(self, corrections: Array | None = None) -> Array:
        """(frames, 4, 3) on the soles, as they are posed or once they are corrected."""
        if corrections is None:
            return np.concatenate([leg.points for leg in self.sides], axis=1)

        def move(span: slice) -> list[Array]:
            legs = (leg[span].corrected(corrections[span], side) for side, leg in enumerate(self.sides))
            return [np.concatenate([leg.points for leg in legs], axis=1)]

        return by_pieces(move, len(corrections), _PIECE)[0]

    def limit(self, corrections: Array, furthest: float) -> Array:
        """The corrections, with each leg's scaled down where they move its foot by more than `furthest` metres."""

        def scale(span: slice) -> list[Array]:
            limited = corrections[span].copy()
            for side, whole in enumerate(self.sides):
                leg = whole[span]
                moved = leg.corrected(corrections[span], side)
                distance = np.maximum(length(moved.ankle - leg.ankle), length(moved.points - leg.points).max(1))
                limited[:, _ANGLES[side]] /= np.maximum(distance / furthest, 1)[:, None]
            return [limited]

        return by_pieces(scale, len(corrections), _PIECE)[0]

    def solve(
        self, goals: SoleGoals, ease: float, iterations: int = 1, refine: bool = False, foot: float = LOCK.foot
    ) -> Array:
        """The corrections that best meet the `goals`, and fade over about `ease` seconds.

        One iteration is enough unless the goals must be met exactly. `refine` adds a cheap last step with the same
        Hessian, which takes out most of the error of linearising. `foot` is the standard deviation of a foot's turn, in
        degrees. Each piece of a long take starts from the end of the one before, and looks ahead into the next.
        """
        rate = self.motion.rate
        size = self.soles.body.size
        angles = np.radians([LOCK.swing, LOCK.swing, LOCK.knee, foot, foot])
        precisions = np.r_[angles, np.full(3, size * LOCK.shift), angles] ** -2
        corrections = np.zeros((len(self.motion.root), _UNKNOWNS))
        free = np.zeros(corrections.shape, bool)
        free[:, _ROOT] = goals.free_root[:, None]
        for side, own in enumerate(_ANGLES):
            free[:, own] = goals.free_legs[:, side, None]

        def solve_part(unknowns: slice) -> None:
            sides = [side for side, own in enumerate(_ANGLES) if overlap(own, unknowns) == own]
            for piece in spans(len(free), _PIECE):
                frames = slice(max(piece.start - 2, 0), piece.stop + frames_in(LOCK.hold_time / 2, rate))
                legs = {side: self.sides[side][frames] for side in sides}
                own = free[frames, unknowns], precisions[unknowns]
                window = _Window(legs, goals[frames], unknowns, *own, size, ease * rate)
                window.solve(corrections[frames], iterations, refine)
                free[piece, unknowns] = False

        # Only the root ties the legs together, and two systems of five unknowns cost a fraction of one of thirteen.
        with single_threaded_blas():
            list(in_parallel(solve_part, [slice(0, _UNKNOWNS)] if goals.free_root.any() else _ANGLES))
        return corrections

    def pose(self, corrections: Array, toe_heights: Array, toe_shares: Array) -> tuple[Array, Array]:
        """The motion's root and rotations, corrected, and with the toes bent out of the ground.

        `toe_heights` (frames, 2) are those of the corrected balls of the feet above their ground, and `toe_shares`
        (frames, 2) say how much of the bend is made. Frames with neither a correction nor a share do not change.
        """
        motion = self.motion
        root = (motion.root + corrections[:, _ROOT]).astype(motion.root.dtype)
        rotations = motion.rotations.copy()

        def turn_leg(side: int) -> None:
            bones = self.soles.leg_bones(side)
            world = dict(zip(bones, motion.pose_bones(bones)[0].swapaxes(0, 1), strict=True))
            thigh, shin, foot, *toes = bones
            angles = corrections[:, _ANGLES[side]]
            swing, bend, turn = (one.astype(rotations.dtype) for one in self.sides[side].rotvecs(angles))
            # The foot does not turn with the leg above it, so their turns are undone there.
            for bone, rotvec in ((thigh, swing), (shin, bend), (foot, -bend), (foot, -swing), (foot, turn)):
                rotations[:, bone] = rotations[:, bone] @ from_rotvec(unrotate(world[bone], rotvec))
            for bone in toes:
                turned = from_rotvec(turn) @ world[bone]
                rotvecs = bend_toes(self.soles, SIDES[side] + "ToeBase", turned, toe_heights[:, side], motion.rate)
                toe_bend = from_rotvec((toe_shares[:, side, None] * rotvecs).astype(rotations.dtype))
                rotations[:, bone] = rotations[:, bone] @ toe_bend

        list(in_parallel(turn_leg, range(2)))
        return root, rotations


class _FootEquations:
    """One foot's goals over a window, linearised about a pose. The heel and the toe together are (frames, 6)."""

    def __init__(self, goals: SoleGoals, leg: PosedLeg, side: int, unknowns: slice, size: float) -> None:
        points = slice(2 * side, 2 * side + 2)
        # The ground lifts a point that is in it, and steadies one that is just above it.
        heights = leg.points[..., 2]
        ground = goals.ground[:, points]
        # One that began in it is steadied throughout, or it would fall back in every other iteration.
        clearances = np.minimum(heights, goals.positions[:, points, 2]) - ground
        nearness = smoothstep(1 - clearances / (2 * size * LOCK.ground))
        # A pin's ground is so firm that even a thousandth of it would hold. So it firms up by a factor at a time.
        firmness = goals.ground_precisions[:, points] * LOCK.ground**2
        barrier = nearness * firmness**nearness / LOCK.ground**2 * (firmness > 0)
        positions = goals.positions[:, points].copy()
        precisions = goals.position_precisions[:, points].copy()
        precisions[..., 2] += barrier
        barrier_share = barrier / np.maximum(precisions[..., 2], 1e-9)
        positions[..., 2] += barrier_share * (np.maximum(heights, ground) - positions[..., 2])

        self.positions = positions.reshape(-1, 6)
        self.precisions = precisions.reshape(-1, 6) / size**2
        self.steps = goals.steps[:-1, points].reshape(-1, 6)
        self.ties = goals.step_precisions[:-1, points].reshape(-1, 6) / size**2
        self.leg = leg
        moving = overlap(_MOVING_FOOT[side], unknowns)
        self.jacobian = leg.jacobian(side, moving)
        self.own = within(moving, unknowns)

    def add_hessian(self, band: Array) -> None:
        count, width, _ = band.shape
        precisions = self.precisions.copy()
        precisions[1:] += self.ties
        precisions[:-1] += self.ties
        transposed = self.jacobian.swapaxes(1, 2)
        within_frame = transposed @ (precisions[..., None] * self.jacobian)
        with_next_frame = transposed[:-1] @ (self.ties[..., None] * self.jacobian[1:])
        # Read as rows that are one shorter, the band has each row's diagonal in its own column.
        hessian = band.reshape(count, -1)[:, :-width].reshape(count, width, 2, width)
        hessian[:, self.own, 0, self.own] += np.triu(within_frame)
        hessian[:-1, self.own, 1, self.own] -= with_next_frame

    def add_descent(self, descent: Array, leg: PosedLeg) -> None:
        """Adds the negative gradient, for the errors that are left in this pose of the `leg`."""
        points = leg.points.reshape(-1, 6)
        forces = self.precisions * (self.positions - points)
        tensions = self.ties * (self.steps - np.diff(points, axis=0))
        forces[1:] += tensions
        forces[:-1] -= tensions
        descent[:, self.own] += np.einsum("tru,tr->tu", self.jacobian, forces)

    def predict_pull(self, step: Array) -> Array:
        """(frames,) the force along the shin, times its length, that the position goals still exert after a step."""
        points = self.leg.points.reshape(-1, 6) + np.einsum("tru,tu->tr", self.jacobian, step[:, self.own])
        forces = self.precisions * (self.positions - points)
        return np.einsum("tpa,ta->t", forces.reshape(-1, 2, 3), self.leg.shin)


@dataclass(frozen=True, eq=False)
class _Window:
    """The frames and the unknowns that are solved together."""

    legs: dict[int, PosedLeg]  # that those unknowns move, by their side
    goals: SoleGoals
    unknowns: slice
    free: Array  # (frames, unknowns) bool
    precisions: Array  # (unknowns,) of the unknowns themselves
    size: float
    ease_frames: float

    def solve(self, corrections: Array, iterations: int, refine: bool) -> None:
        """Finds the free `corrections` in place. Each iteration works only around the frames that are still moving."""
        own = corrections[:, self.unknowns]
        own[self.free] = 0
        pulls = np.zeros((len(own), len(self.legs)))
        free = self.free
        for _ in range(iterations):
            # Two fixed frames on each side give the corrections their starting value and speed.
            is_needed = dilated(free.max(1), 2)
            if not is_needed.any():
                break
            rows = slice(None) if is_needed.all() else np.flatnonzero(is_needed)
            legs = {side: leg[rows] for side, leg in self.legs.items()}
            part = replace(self, legs=legs, goals=self.goals[rows], free=free[rows])
            step = np.zeros_like(own)
            step[rows], feet = part._iterate(own[rows], pulls[rows], refine)
            own += step
            if iterations == 1:
                break
            pulls[rows] = np.stack([foot.predict_pull(step[rows]) for foot in feet], axis=1)
            is_moving = np.abs(step).max(1) > _CONVERGED
            free = self.free & dilated(is_moving, round(self.ease_frames))[:, None]

    def _iterate(self, corrections: Array, pulls: Array, refine: bool) -> tuple[Array, list[_FootEquations]]:
        """One Gauss-Newton step, and the equations that it solves."""
        legs = self._correct(corrections)
        pairs = zip(self.legs, legs, strict=True)
        feet = [_FootEquations(self.goals, leg, side, self.unknowns, self.size) for side, leg in pairs]
        factor = self._factorise(feet, pulls)
        step = self._find_step(factor, feet, legs, corrections)
        if refine:
            step += self._find_step(factor, feet, self._correct(corrections + step), corrections + step)
        return step, feet

    def _correct(self, corrections: Array) -> list[PosedLeg]:
        padded = np.pad(corrections, ((0, 0), (self.unknowns.start, _UNKNOWNS - self.unknowns.stop)))
        return [leg.corrected(padded, side) for side, leg in self.legs.items()]

    def _factorise(self, feet: list[_FootEquations], pulls: Array) -> Array:
        """The banded Cholesky factor of the Hessian. `pulls` (frames, legs) are from `predict_pull`."""
        from scipy.linalg import cholesky_banded

        count, width = self.free.shape
        ties = np.zeros((count, 3))  # of the prior, between frames that are 0, 1 and 2 apart
        for stencil, weight in self._prior_terms:
            places = max(count - len(stencil) + 1, 0)
            for first, coefficient in enumerate(stencil):
                ties[first : first + places, : len(stencil) - first] += weight * coefficient * stencil[first:]
        # Each row of the band holds a row of the Hessian, from its diagonal onwards.
        band = np.zeros((count, width, 2 * width + 1))
        diagonal = np.outer(ties[:, 0], self.precisions) + _FROZEN * ~self.free
        # A leg that is pulled straight resists as a pendulum does. Without this, its knee would overshoot.
        knees = [_ANGLES[side].start + _KNEE - self.unknowns.start for side in self.legs]
        diagonal[:, knees] += np.maximum(pulls, 0) / 2
        band[..., 0] = diagonal
        band[..., width] = np.outer(ties[:, 1], self.precisions)
        band[..., 2 * width] = np.outer(ties[:, 2], self.precisions)
        for foot in feet:
            foot.add_hessian(band)
        diagonals = band.reshape(self.free.size, -1).T[: self.free.size]
        return np.asarray(cholesky_banded(diagonals, overwrite_ab=True, lower=True, check_finite=False))

    def _find_step(self, factor: Array, feet: list[_FootEquations], legs: list[PosedLeg], corrections: Array) -> Array:
        from scipy.linalg import cho_solve_banded

        descent = np.zeros_like(corrections)
        for stencil, weight in self._prior_terms:
            changes = weight * np.diff(corrections, len(stencil) - 1, axis=0)
            for first, coefficient in enumerate(stencil):
                descent[first : first + len(changes)] -= coefficient * changes
        descent *= self.precisions
        for foot, leg in zip(feet, legs, strict=True):
            foot.add_descent(descent, leg)
        step = cho_solve_banded((factor, True), descent.ravel(), overwrite_b=True, check_finite=False)
        return np.asarray(step.reshape(corrections.shape) * self.free)

    @property
    def _prior_terms(self) -> list[tuple[Array, float]]:
        """The stencil and the weight of a correction's size, its speed and its acceleration.

        They are those of a critically damped spring, which has all but settled after `ease_frames`.
        """
        time_constant = self.ease_frames / 6
        return [(np.array([1]), 1), (np.array([-1, 1]), 2 * time_constant**2), (np.array([1, -2, 1]), time_constant**4)]
