"""Fits an actor's marker offsets to a take, and keeps their skeleton."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.body.layout import Marker
from takewright.solving.actor import Actor
from takewright.solving.calibration.adjustment import adjust
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.calibration.frames import candidate_frames, is_static, varied_frames
from takewright.solving.set_up import MarkerEdit
from takewright.solving.settings import CALIBRATION

_FIXED = 1e-5  # metres of standard deviation


def adapt_actor(actor: Actor, markers: Sequence[Marker], points: Array) -> Actor:
    """With new offsets from `points` (T, M, 3), where the calibration could not know them.

    Those are all of them if the actor stood still and now moves, and any that the artist has put on another bone.
    """
    rows = [actor.rows[marker.name] for marker in markers]
    edits = [actor.set_up.markers.get(actor.markers[row], MarkerEdit()) for row in rows]
    model, is_placed = actor.edited_model.of_markers(rows), np.array([edit.offset is not None for edit in edits])
    is_moved = (model.bones != actor.model.bones[rows]) & ~is_placed
    if not actor.is_static and not is_moved.any():
        return actor
    points = np.where(np.array([[edit.weight == 0] for edit in edits]), np.nan, points)
    frames, guess = candidate_frames(markers, points, CALIBRATION.poses)
    pose, seen = guess.pose(model.joints), np.isfinite(points[frames, :, 0])
    adapts = actor.is_static and not is_static(pose, model.bones)
    is_free = (is_moved | (adapts & ~is_placed)) & seen.any(0)
    if not is_free.any():
        return actor
    deviations = np.where(is_moved, CALIBRATION.moved_marker, np.where(is_free, CALIBRATION.adapted_marker, _FIXED))
    precision = np.diag(np.r_[np.full(len(model.joints), _FIXED), deviations].repeat(3) ** -2)
    prior = BodyPrior(
        model, precision, ~is_free | np.array([edit.bone is not None for edit in edits]), np.full(len(rows), -1)
    )
    chosen = varied_frames(pose, seen, CALIBRATION.poses)
    fitted = adjust(prior, points[frames[chosen]], pose[chosen], CALIBRATION.adaptation_stages)

    bones, rest_markers, residual_rms = (
        one.copy() for one in (actor.model.bones, actor.model.rest_markers, actor.residual_rms)
    )
    free = np.array(rows)[is_free]
    bones[free], rest_markers[free], residual_rms[free] = (
        fitted.model.bones[is_free],
        fitted.model.rest_markers[is_free],
        fitted.residual_rms[is_free],
    )
    model = replace(actor.model, bones=bones, rest_markers=rest_markers)
    return replace(
        actor,
        model=model,
        residual_rms=residual_rms,
        is_static=actor.is_static and not adapts,
        stored_build=actor.build,
    )
