"""One actor's labelled markers, made ready for solving."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, spread_evenly
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.surface import surface
from takewright.errors import TakewrightError
from takewright.runtime.threads import by_pieces
from takewright.solving.actor import Actor
from takewright.solving.body_prior import BodyPrior
from takewright.solving.calibration import FRAMES, calibrate_model, varied_frames
from takewright.solving.estimate import Estimate, estimate
from takewright.solving.frame_fit import fit_frames, marker_weights
from takewright.solving.neutral_pose import find_t_pose, zeroed_at

LEAST_MARKERS = 6


@dataclass(frozen=True)
class Observations:
    """The markers that are ever seen, about an origin near them."""

    indices: Array  # among all that were offered
    markers: tuple[Marker, ...]
    points: Array  # (frames, M, 3) float32
    origin: Array

    @classmethod
    def from_points(cls, points: Array, markers: Sequence[Marker], wanted: Array | bool = True) -> "Observations":
        seen = np.isfinite(points[..., 0]) & wanted
        if seen.sum(1).max(initial=0) < LEAST_MARKERS:
            raise TakewrightError(f"no frame has {LEAST_MARKERS} usable markers, so there is nothing to solve")
        indices = np.flatnonzero(seen.any(0))
        origin = np.nanmean(points[seen[:, indices[0]], indices[0]], axis=0)
        (near,) = by_pieces(lambda span: [(points[span].take(indices, 1) - origin).astype(np.float32)], len(points))
        return cls(indices, tuple(markers[i] for i in indices.tolist()), near, origin)

    def estimate(self, frames: Array) -> tuple[Array, Estimate]:
        """For those of the frames that show enough, or else for the frame that shows most."""
        shown = np.isfinite(self.points[..., 0]).sum(1)
        frames = frames[shown[frames] >= max(LEAST_MARKERS, 0.25 * shown.max())]
        frames = frames if len(frames) else shown.argmax(keepdims=True)
        vertices = surface().nearest(np.array([marker.place for marker in self.markers]))
        return frames, estimate(self.points[frames], surface().skin[vertices])

    def calibrate(self, name: str, poses: int = FRAMES, rate: float | None = None) -> Actor:
        """Given the take's `rate`, it is also searched for a T-pose."""
        firsts = np.isfinite(self.points[..., 0]).argmax(0)
        frames, guess = self.estimate(np.union1d(spread_evenly(len(self.points), 6 * poses), firsts))
        size = float(np.mean(guess.stretch[rig.bones("Leg", "Foot", "ForeArm", "Hand", "Neck")]))
        prior = BodyPrior.for_markers(self.markers, size)
        pose = guess.pose(prior.model.joints)
        chosen = varied_frames(pose, np.isfinite(self.points[frames, :, 0]), poses)
        neutral = find_t_pose(pose, prior.model.joints, self._travel(frames, rate)) if rate else np.zeros(0, int)
        chosen = np.r_[chosen, neutral]
        model, residual_rms, solved = calibrate_model(prior, self.points[frames[chosen]], pose[chosen])
        rolls = np.zeros(2)
        if rate and len(neutral) and len(find_t_pose(solved[-1:], model.joints, np.zeros(1))):
            # Weighed as a solve will weigh them, or the two would share a straight arm's twist differently.
            held = fit_frames(model, solved[-1:], self.points[frames[neutral]], marker_weights(residual_rms), rate)
            model, rolls = zeroed_at(model, held)
        # The rest pose stands on the origin.
        lift = (prior.model.joints - model.joints)[rig.bones("Foot", "ToeBase"), 2].mean()
        shift = np.r_[-model.joints[0, :2], lift].astype(np.float32)
        model = replace(model, joints=model.joints + shift, rest_markers=model.rest_markers + shift)
        return Actor(
            name, tuple(marker.name for marker in self.markers), model, residual_rms, (float(rolls[0]), float(rolls[1]))
        )

    def _travel(self, frames: Array, rate: float) -> Array:
        """How far the markers go in a quarter of a second around each frame, on average."""
        reach = max(round(rate / 8), 1)
        before, after = (self.points[(frames + step).clip(0, len(self.points) - 1)] for step in (-reach, reach))
        return np.nan_to_num(length(after - before), nan=0.02).mean(1)
