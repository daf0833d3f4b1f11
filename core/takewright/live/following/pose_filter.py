"""An iterated Kalman filter of one actor's pose: the last frame's posterior, plus a random walk, is the prior."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.freedoms import ROOT
from takewright.body.kinematics import Pose
from takewright.live.following.settings import FOLLOW
from takewright.solving.braces import brace_neck
from takewright.solving.least_squares import normal_equations, robust_residuals
from takewright.solving.marker_model import Linearised, MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import SOLVE

_SWINGING = rig.bones("Arm", "ForeArm", "UpLeg", "Leg")


@dataclass(frozen=True)
class Fit:
    """One Gauss-Newton step from the filter's pose, towards M markers."""

    step: Array  # (unknowns,)
    covariance: Array  # (unknowns, unknowns) of the pose after it
    markers: Array  # (M, 3) the model's after it
    weights: Array  # (M,) the inverse variance that each target had, and 0 if there was none


class PoseFilter:
    """Each frame is one `advance`, any number of `fit`, and one `accept`."""

    state: Linearised  # at `pose`, from `advance` until `accept`

    def __init__(self, model: MarkerModel, weights: Array, pose: Pose) -> None:
        """`pose` is a guess, and `weights` (M,) are the markers' inverse variances."""
        self.model, self._weights, self.pose = model, weights, pose
        count = len(model.unknowns)
        self._walk = np.where(np.arange(count) < 3, *FOLLOW.walk)
        self._covariance = np.diag(self._walk)
        self._velocity = np.zeros(count)
        # The long bones and the fingers keep near their recent pose. The rest keep near the rest pose.
        bones, _ = model.free
        self._has_habit = np.isin(bones, _SWINGING) | (bones >= rig.BODY_BONES)
        anatomical = PosePrior.anatomical(model, model.angles(pose)[0] * self._has_habit)
        self._pose_prior = replace(anatomical, precision=anatomical.precision + brace_neck(model))
        self._limits = np.array([rig.LOWER[model.free], rig.UPPER[model.free]])

    def advance(self, elapsed: float) -> None:
        """Predicts the pose so many seconds on."""
        self._elapsed = elapsed
        self._travel = self._coast(elapsed)
        self._precision = _invert(self._covariance + np.diag(self._walk * elapsed))
        self._move_to(self.model.stepped(self.pose, self._travel[None]), np.zeros(len(self._travel)))

    def extrapolate(self, elapsed: float) -> Pose:
        """The pose so many seconds on. It changes nothing."""
        return self.model.stepped(self.pose, self._coast(elapsed)[None])

    def fit(self, targets: Array, loss_scale: float = FOLLOW.loss_scale) -> Fit:
        """The step towards `targets` (M, 3), which are NaN where a marker is unseen. It changes nothing."""
        state = self.state
        sqrt_weights, residuals = robust_residuals(targets[None], state.markers, self._weights, loss_scale)
        hessians, descent = normal_equations(state.jacobian.copy(), sqrt_weights, residuals)
        covariance = _invert(hessians[0] + self._prior_hessian)
        step = self._keep_within_limits(covariance @ (descent[0] + self._prior_descent), covariance)
        return Fit(step, covariance, state.markers[0] + (state.jacobian[0] @ step).T, sqrt_weights[0] ** 2)

    def refine(self, fit: Fit) -> None:
        """Takes the step, so that the next fit starts from there."""
        self._travel = self._travel + fit.step
        self._move_to(self.model.stepped(self.pose, fit.step[None]), self._correction + fit.step)

    def accept(self, fit: Fit) -> None:
        """Takes the step, and ends the frame."""
        self.pose = self.model.stepped(self.pose, fit.step[None])
        self._covariance = fit.covariance
        self._velocity = (self._travel + fit.step) / self._elapsed
        usual = self._pose_prior.mean
        usual += self._has_habit * (self.model.angles(self.pose)[0] - usual) * min(self._elapsed / FOLLOW.habit, 1)

    def settle(self, targets: Array) -> Fit:
        """Fits a pose that may be far off, coarse to fine, with no regard to the frames before."""
        self._elapsed = 1 / FOLLOW.prior_rate
        self._precision = SOLVE.damping * np.eye(len(self._walk))
        self._travel = self._velocity = np.zeros(len(self._walk))
        for loss_scale in SOLVE.prediction_loss_scales:
            self._move_to(self.pose, self._travel)
            fit = self.fit(targets, loss_scale)
            self.pose = self.model.stepped(self.pose, fit.step[None])
        self._covariance = fit.covariance
        return fit

    def predict_markers(self, fit: Fit, targets: Array) -> tuple[Array, Array]:
        """Where all the other markers put each one (M, 3), and the covariances (M, 3, 3) of that."""
        jacobian = self.state.jacobian[0].swapaxes(0, 1).astype(float, order="C")
        spread = jacobian.reshape(-1, len(fit.step)) @ fit.covariance  # as one product, which is quicker than M
        covariances = spread.reshape(jacobian.shape) @ jacobian.swapaxes(1, 2)
        # Leaving one out has a closed form, as in a linear regression.
        inflation = np.linalg.inv(np.eye(3) - fit.weights[:, None, None] * covariances)
        residuals = np.where(fit.weights[:, None] > 0, targets - fit.markers, 0)
        return fit.markers + residuals - (inflation @ residuals[..., None])[..., 0], inflation @ covariances

    def _coast(self, elapsed: float) -> Array:
        return self._velocity * elapsed * np.exp(-elapsed / FOLLOW.coasting)

    def _move_to(self, pose: Pose, correction: Array) -> None:
        """Linearises the markers and the priors at a pose, which is `correction` from the predicted one."""
        self.pose, self._correction = pose, correction
        self.state = self.model.linearise(pose)
        angles = self.model.angles(pose)
        weight = FOLLOW.prior_rate * self._elapsed
        precision = weight * self._pose_prior.precision
        self._prior_hessian, self._prior_descent = self._precision.copy(), -self._precision @ correction
        self._prior_hessian[ROOT:, ROOT:] += precision
        self._prior_descent[ROOT:] += precision @ (self._pose_prior.mean - angles[0])
        self._room = self._limits - angles

    def _keep_within_limits(self, step: Array, covariance: Array) -> Array:
        """Angles that would pass their limits stop there, and the other unknowns make up for it.

        If they were only clipped, the error would come back as a velocity, and the body would shake.
        """
        excess = step[ROOT:] - step[ROOT:].clip(*self._room)
        stopped = ROOT + np.flatnonzero(excess)
        if not len(stopped):
            return step
        coupling = covariance[:, stopped]
        return step - coupling @ np.linalg.solve(coupling[stopped], excess[stopped - ROOT])


def _invert(matrix: Array) -> Array:
    """Of a positive definite matrix, in two thirds of the time that a general inverse takes."""
    factor, failed = dpotrf(matrix, lower=True)
    if failed:  # by the rounding of a Hessian in single precision
        return np.linalg.inv(matrix)
    whitening, _ = dtrtri(factor, lower=True, overwrite_c=True)
    return whitening.T @ whitening
