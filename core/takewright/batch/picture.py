"""A take at a glance, as SVG path data: a few poses with their markers, and where the gaps are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from takewright.arrays import Array, runs, spread_evenly
from takewright.maths.rotations import about_z, heading_of
from takewright.motion import Motion
from takewright.tracks import MarkerTracks

POSES, POSE_WIDTH, POSE_HEIGHT = 6, 150, 180  # pixels
TIMELINE = 800  # steps over the whole take
_MOST_ROWS = 8
_VIEW = np.radians(35)  # off the first actor's front, so that both a stride and spread arms show
_LEAST_HEIGHT = 2.0  # metres that a pose's frame holds
_MISFIT = 0.05  # metres, above which a marker is drawn as off the body


def picture(tracks: MarkerTracks, motions: Sequence[Motion]) -> dict[str, Any]:
    """Plain data for the report, so that a later run can draw a take that it did not solve."""
    residuals = np.full(tracks.present.shape, np.nan, np.float32)
    for actor, motion in zip(tracks.actors, motions, strict=True):
        residuals[:, tracks.indices_of(actor)] = motion.residuals
    worst = int(np.nan_to_num(residuals).sum(1).argmax())
    frames = spread_evenly(len(residuals), POSES)
    frames[np.abs(frames - worst).argmin()] = worst
    poses = [_pose(tracks, motions, frame, residuals[frame] > _MISFIT) for frame in frames.tolist()]

    missing = (~tracks.present | tracks.filled) & tracks.present.any(0)
    order = np.lexsort((-missing.sum(0), -(missing & ~tracks.filled).sum(0)))
    rows = [
        {"marker": tracks.names[one], "left": _bars(~tracks.present[:, one]), "filled": _bars(tracks.filled[:, one])}
        for one in order[:_MOST_ROWS]
        if missing[:, one].any()
    ]
    return {"poses": poses, "worst": worst, "gaps": rows}


def _pose(tracks: MarkerTracks, motions: Sequence[Motion], frame: int, misfit: Array) -> dict[str, Any]:
    bones = np.concatenate([_bones(motion, frame) for motion in motions])
    view = about_z(heading_of(motions[0].rotations[frame, 0]) + _VIEW)
    lines, dots = ((points @ view)[..., ::2] for points in (bones, tracks.points[frame]))
    low, high = lines.min((0, 1)), lines.max((0, 1))
    floor = motions[0].contacts.floor if motions[0].contacts else low[1]
    low[1] = min(low[1], floor)
    scale = 0.9 * min(POSE_WIDTH / max(high[0] - low[0], 1e-3), POSE_HEIGHT / max(high[1] - low[1], _LEAST_HEIGHT))
    origin = np.array([(low[0] + high[0]) / 2, low[1]])

    def pixels(points: Array) -> list[Any]:
        return ((points - origin) * [scale, -scale] + [POSE_WIDTH / 2, 0.95 * POSE_HEIGHT]).round().astype(int).tolist()

    measured = tracks.present[frame] & ~tracks.filled[frame]
    return {
        "frame": frame,
        "floor": f"M0 {pixels(np.array([0, floor]))[1]}h{POSE_WIDTH}",
        "bones": "".join(f"M{x} {y} {to_x} {to_y}" for (x, y), (to_x, to_y) in pixels(lines)),
        "markers": "".join(f"M{x} {y}h0" for x, y in pixels(dots[measured & ~misfit])),
        "misfits": "".join(f"M{x} {y}h0" for x, y in pixels(dots[misfit])),
    }


def _bones(motion: Motion, frame: int) -> Array:
    """(lines, 2, 3): from each joint to its parent, and to the tips."""
    skeleton, span = motion.skeleton, slice(frame, frame + 1)
    pose = Motion(skeleton, motion.root[span], motion.rotations[span], motion.rate)
    joints, tips = pose.joints[0], np.setdiff1d(np.arange(len(skeleton.names)), skeleton.parents)
    tails = joints + (pose.world_rotations[0] @ (skeleton.tails - skeleton.heads)[..., None])[..., 0]
    return np.stack([np.r_[joints[1:], joints[tips]], np.r_[joints[skeleton.parents[1:]], tails[tips]]], axis=1)


def _bars(mask: Array) -> str:
    """A step of the timeline is marked if any of its frames is."""
    steps = np.logical_or.reduceat(mask, np.arange(TIMELINE) * len(mask) // TIMELINE)
    return "".join(f"M{start} 5H{stop}" for start, stop in runs(steps))
