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
from takewright.feet.paths import bend_toes
from takewright.feet.settings import LOCK
from takewright.feet.soles import Soles
from takewright.humanoid.mapping import SIDES
from takewright.humanoid.t_pose import LEFT, UP
from takewright.maths.rotations import from_rotvec
from takewright.maths.series import frames_in
from takewright.motion import Motion
from takewright.runtime.threads import single_threaded_blas, spans

# The root stands between the legs, so that the unknowns which move one foot are side by side.
_UNKNOWNS = 13
_ROOT = slice(5, 8)
_ANGLES = (slice(0, 5), slice(8, 13))
_MOVING_FOOT = (slice(0, 8), slice(5, 13))
# A leg's angles: the whole leg swings forwards and sideways, the knee bends, and the foot pitches and turns.
_SWINGS, _KNEE, _FOOT = slice(0, 2), 2, slice(3, 5)
_PIECE = 4096  # frames that are solved at a time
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
        hip, knee, ankle = (motion.joints[:, bone].astype(float) for bone in soles.leg_bones(side)[:3])
        rows = slice(2 * side, 2 * side + 2)
        foot_rotation = motion.world_rotations[:, soles.body.bones[SIDES[side] + "Foot"]]
        foot = np.stack([foot_rotation @ offset for offset in soles.offsets[rows]], axis=1)
        drops = np.broadcast_to(-np.outer(soles.radii[rows], UP), foot.shape)
        knee_axis = _side_axis(motion, soles, SIDES[side] + "UpLeg")
        pitch_axis = _side_axis(motion, soles, SIDES[side] + "Foot")
        sideways_axis = unit(np.cross(knee_axis, ankle - hip))
        turn_axis = unit(np.cross(pitch_axis, foot[:, 1] - foot[:, 0]))
        axes = np.stack([knee_axis, sideways_axis, knee_axis, pitch_axis, turn_axis], axis=1)
        return cls(hip, knee - hip, ankle - knee, foot, drops, axes)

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

    def corrected(self, shift: Array, angles: Array) -> "PosedLeg":
        """With the root moved by `shift` (frames, 3), and turned by `angles` (frames, 5)."""
        swing, bend, turn = (from_rotvec(rotvec) for rotvec in self.rotvecs(angles))
        thigh = rotate(swing, self.thigh)
        shin = rotate(swing, rotate(bend, self.shin))
        foot = np.stack([rotate(turn, self.foot[:, point]) for point in range(2)], axis=1)
        return replace(self, hip=self.hip + shift, thigh=thigh, shin=shin, foot=foot)

    def jacobian(self, side: int) -> Array:
        """(frames, 6, 8): how the heel and the toe move with the unknowns of `_MOVING_FOOT`."""
        jacobian = np.zeros((len(self.hip), 2, 3, _UNKNOWNS))
        jacobian[..., _ROOT] = np.eye(3)
        by_angle = jacobian[..., _ANGLES[side]].transpose(0, 1, 3, 2)
        by_angle[:, :, _SWINGS] = np.cross(self.axes[:, _SWINGS], (self.thigh + self.shin)[:, None])[:, None]
        by_angle[:, :, _KNEE] = np.cross(self.axes[:, _KNEE], self.shin)[:, None]
        by_angle[:, :, _FOOT] = np.cross(self.axes[:, None, _FOOT], self.foot[:, :, None])
        return jacobian[..., _MOVING_FOOT[side]].reshape(-1, 6, 8)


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
        legs = self.sides if corrections is None else _correct(self.sides, corrections)
        return np.concatenate([leg.points for leg in legs], axis=1)

    def limit(self, corrections: Array, furthest: float) -> Array:
        """The corrections, with each leg's scaled down where they move its foot by more than `furthest` metres."""
        limited = corrections.copy()
        for leg, moved, own in zip(self.sides, _correct(self.sides, corrections), _ANGLES, strict=True):
            distance = np.maximum(length(moved.ankle - leg.ankle), length(moved.points - leg.points).max(1))
            limited[:, own] /= np.maximum(distance / furthest, 1)[:, None]
        return limited

    def solve(self, goals: SoleGoals, ease: float, iterations: int = 1) -> Array:
        """The corrections that best meet the `goals`, and fade over about `ease` seconds.

        One iteration is enough unless the goals must be met exactly. Each piece of a long take starts from the end
        of the one before, and looks ahead into the next.
        """
        rate, size = self.motion.rate, self.soles.body.size
        corrections = np.zeros((len(self.motion.root), _UNKNOWNS))
        free = np.repeat(np.c_[goals.free_legs[:, 0], goals.free_root, goals.free_legs[:, 1]], (5, 3, 5), axis=1)
        with single_threaded_blas():
            for piece in spans(len(free), _PIECE):
                stop = piece.stop + frames_in(LOCK.hold_time / 2, rate)
                frames = piece.start + np.flatnonzero(free[piece.start : stop].any(1))
                if len(frames):
                    window = slice(max(frames[0] - 2, 0), min(frames[-1] + 3, stop))
                    problem = _Window([leg[window] for leg in self.sides], goals[window], free[window], size)
                    problem.solve(corrections[window], ease * rate, iterations)
                free[piece] = False
        return corrections

    def pose(self, corrections: Array, toe_heights: Array, toe_shares: Array) -> tuple[Array, Array]:
        """The motion's root and rotations, corrected, and with the toes bent out of the ground.

        `toe_heights` (frames, 2) are those of the corrected balls of the feet above their ground, and `toe_shares`
        (frames, 2) say how much of the bend is made. Frames with neither a correction nor a share do not change.
        """
        motion = self.motion
        root = (motion.root + corrections[:, _ROOT]).astype(motion.root.dtype)
        rotations = motion.rotations.copy()
        for side, leg in enumerate(self.sides):
            thigh, shin, foot, *toes = self.soles.leg_bones(side)
            swing, bend, turn = (one.astype(rotations.dtype) for one in leg.rotvecs(corrections[:, _ANGLES[side]]))
            # The foot does not turn with the leg above it, so their turns are undone there.
            for bone, rotvec in ((thigh, swing), (shin, bend), (foot, -bend), (foot, -swing), (foot, turn)):
                in_own_frame = unrotate(motion.world_rotations[:, bone], rotvec)
                rotations[:, bone] = rotations[:, bone] @ from_rotvec(in_own_frame)
            for bone in toes:
                world = from_rotvec(turn) @ motion.world_rotations[:, bone]
                rotvecs = bend_toes(self.soles, SIDES[side] + "ToeBase", world, toe_heights[:, side], motion.rate)
                toe_bend = from_rotvec(toe_shares[:, side, None] * rotvecs)
                rotations[:, bone] = rotations[:, bone] @ toe_bend.astype(rotations.dtype)
        return root, rotations


@dataclass(frozen=True, eq=False)
class _Window:
    """The frames that are solved together."""

    legs: list[PosedLeg]
    goals: SoleGoals
    free: Array  # (frames, 13) bool
    size: float

    def solve(self, corrections: Array, ease_frames: float, iterations: int) -> None:
        """Improves the `corrections` in place, by Gauss-Newton steps."""
        from scipy.linalg import solveh_banded

        corrections[self.free] = 0
        angles = np.radians([LOCK.swing, LOCK.swing, LOCK.knee, LOCK.foot, LOCK.foot])
        precisions = np.r_[angles, np.full(3, self.size * LOCK.shift), angles] ** -2
        pulls = np.zeros((2, len(corrections)))
        for iteration in range(1, iterations + 1):
            # Each row of the band holds a row of the Hessian, from its diagonal onwards.
            band = np.zeros((len(corrections), _UNKNOWNS, 2 * _UNKNOWNS + 1))
            descent = _add_prior(band, corrections, precisions, ease_frames)
            legs = _correct(self.legs, corrections) if corrections.any() else self.legs
            for side, leg in enumerate(legs):
                self._add_goals(band, descent, leg, side)
                # A leg that is pulled straight resists as a pendulum does. Without this, its knee would overshoot.
                band[:, _ANGLES[side].start + _KNEE, 0] += np.maximum(pulls[side], 0) / 2
            band[..., 0] += _FROZEN * ~self.free
            rows = band.reshape(corrections.size, -1).T[: corrections.size]
            step = solveh_banded(rows, descent.ravel(), overwrite_ab=True, lower=True, check_finite=False)
            step = step.reshape(corrections.shape) * self.free
            corrections += step
            if iteration == iterations or np.abs(step).max() < _CONVERGED:
                break
            pulls = np.array([self._predict_pull(leg, side, step) for side, leg in enumerate(legs)])

    def _predict_pull(self, leg: PosedLeg, side: int, step: Array) -> Array:
        """(frames,) the force along the shin, times its length, that the position goals still exert after a step."""
        moves = np.einsum("tru,tu->tr", leg.jacobian(side), step[:, _MOVING_FOOT[side]])
        own = slice(2 * side, 2 * side + 2)
        errors = self.goals.positions[:, own] - leg.points - moves.reshape(-1, 2, 3)
        return np.einsum("tpa,ta->t", self.goals.position_precisions[:, own] * errors, leg.shin) / self.size**2

    def _add_goals(self, band: Array, descent: Array, leg: PosedLeg, side: int) -> None:
        """Adds one foot's goals to the Hessian's `band` and to the negative gradient."""
        count, own = len(descent), _MOVING_FOOT[side]

        def of_foot(values: Array) -> Array:
            return values[:, 2 * side : 2 * side + 2].reshape(count, 6)

        points = leg.points.reshape(count, 6)
        precisions = of_foot(self.goals.position_precisions) / self.size**2
        forces = precisions * (of_foot(self.goals.positions) - points)

        ties = of_foot(self.goals.step_precisions)[:-1] / self.size**2
        tensions = ties * (of_foot(self.goals.steps)[:-1] - np.diff(points, axis=0))
        forces[1:] += tensions
        forces[:-1] -= tensions
        precisions[1:] += ties
        precisions[:-1] += ties

        jacobian = leg.jacobian(side)
        transposed = jacobian.swapaxes(1, 2)
        descent[:, own] += np.einsum("tru,tr->tu", jacobian, forces)
        # Read as rows that are one shorter, the band has each row's diagonal in its own column.
        hessian = band.reshape(count, -1)[:, :-_UNKNOWNS].reshape(count, _UNKNOWNS, 2, _UNKNOWNS)
        hessian[:, own, 0, own] += np.triu(transposed @ (precisions[..., None] * jacobian))
        hessian[:-1, own, 1, own] -= transposed[:-1] @ (ties[..., None] * jacobian[1:])


def _add_prior(band: Array, corrections: Array, precisions: Array, ease_frames: float) -> Array:
    """Adds the cost of the corrections themselves to the Hessian's `band`, and gives its negative gradient.

    The three terms are those of a critically damped spring, which has all but settled after `ease_frames`.
    """
    time_constant = ease_frames / 6
    terms = ((1,), 1), ((-1, 1), 2 * time_constant**2), ((1, -2, 1), time_constant**4)
    descent, ties = np.zeros_like(corrections), np.zeros((len(corrections), 3))
    for order, (stencil, weight) in enumerate(terms):
        changes = weight * np.diff(corrections, order, axis=0)
        for first, coefficient in enumerate(stencil):
            rows = slice(first, first + len(changes))
            descent[rows] -= coefficient * changes
            ties[rows, : len(stencil) - first] += weight * coefficient * np.array(stencil[first:])
    for apart, tie in enumerate(ties.T):
        band[..., apart * _UNKNOWNS] = np.outer(tie, precisions)
    return precisions * descent


def _correct(legs: list[PosedLeg], corrections: Array) -> list[PosedLeg]:
    return [leg.corrected(corrections[:, _ROOT], corrections[:, own]) for leg, own in zip(legs, _ANGLES, strict=True)]


def _side_axis(motion: Motion, soles: Soles, name: str) -> Array:
    """(frames, 3): where the axis of a bone that points to the left in the T-pose is in the world."""
    return motion.world_rotations[:, soles.body.bones[name]] @ (LEFT @ soles.t_pose[name])
