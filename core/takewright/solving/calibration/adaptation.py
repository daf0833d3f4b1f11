"""Fits an actor's marker offsets to a take, and keeps their skeleton and their zero."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from takewright.body.layout import Marker
from takewright.solving.actor import Actor
from takewright.solving.calibration.adjustment import adjust
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.calibration.frames import Trial, choose_frames, find_candidates, is_guessed_static
from takewright.solving.calibration.zero import measure_cluster_turns
from takewright.solving.set_up import MarkerEdit
from takewright.solving.settings import CALIBRATION

_FIXED = 1e-5  # metres of standard deviation


def adapt_actor(actor: Actor, markers: Sequence[Marker], trial: Trial) -> Actor:
    """With new offsets from the trial, where the calibration could not know them.

    Those are all of them if the actor stood still and now moves, and any that the artist has put on another bone.
    """
    rows = [actor.rows[marker.name] for marker in markers]
    model = actor.edited_model.of_markers(rows)
    edits = [actor.set_up.markers.get(actor.markers[row], MarkerEdit()) for row in rows]
    has_given_offset = np.array([edit.offset is not None for edit in edits])
    has_given_bone = np.array([edit.bone is not None for edit in edits])
    is_left_out = np.array([edit.weight == 0 for edit in edits])
    is_moved = (model.bones != actor.model.bones[rows]) & ~has_given_offset
    if not actor.is_static and not is_moved.any():
        return actor

    trial = replace(trial, points=np.where(is_left_out[:, None], np.nan, trial.points))
    frames, guess = find_candidates(markers, trial, CALIBRATION.poses)
    seen = np.isfinite(trial.points[frames, :, 0])
    adapts_all = actor.is_static and not is_guessed_static(guess, model.bones)
    is_free = (~has_given_offset if adapts_all else is_moved) & seen.any(0)
    if not is_free.any():
        return actor

    deviations = np.select([is_moved, is_free], [CALIBRATION.moved_marker, CALIBRATION.adapted_marker], _FIXED)
    deviations = np.r_[np.full(len(model.joints), _FIXED), deviations]
    turns = measure_cluster_turns(model) / CALIBRATION.adapted_turn
    prior = BodyPrior(
        model,
        precision=np.diag(deviations.repeat(3) ** -2) + turns.T @ turns,
        keeps_bone=~is_free | has_given_bone,
        vertices=np.full(len(rows), -1),
    )
    points, pose, stances = choose_frames(model, [trial], [(frames, guess)], CALIBRATION.poses)
    fitted = adjust(prior, points, pose, CALIBRATION.adaptation_stages, stances)

    free_rows = np.array(rows)[is_free]
    bones = actor.model.bones.copy()
    bones[free_rows] = fitted.model.bones[is_free]
    rest_markers = actor.model.rest_markers.copy()
    rest_markers[free_rows] = fitted.model.rest_markers[is_free]
    residual_rms = actor.residual_rms.copy()
    residual_rms[free_rows] = fitted.residual_rms[is_free]
    return replace(
        actor,
        model=replace(actor.model, bones=bones, rest_markers=rest_markers),
        residual_rms=residual_rms,
        is_static=actor.is_static and not adapts_all,
        stored_build=actor.build,
    )
