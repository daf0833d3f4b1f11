"""A take at a glance, as SVG path data: a few poses with their markers, and where the gaps are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from takewright.arrays import Array, rotate, runs, spread_evenly
from takewright.markers.faults import MISFIT
from takewright.maths.rotations import about_z, heading_of
from takewright.motion import Motion
from takewright.tracks import MarkerTracks

POSES, POSE_WIDTH, POSE_HEIGHT = 6, 150, 180  # pixels
TIMELINE = 800  # steps over the whole take
_MOST_ROWS = 8
_VIEW = np.radians(35)  # off the first actor's front, so that both a stride and spread arms show
_LEAST_HEIGHT = 2.0  # metres that a pose's frame holds


def draw_picture(tracks: MarkerTracks, motions: Sequence[Motion]) -> dict[str, Any]:
    """Plain data for the report, so that a later run can draw a take that it did not solve."""
    residuals = np.full(tracks.present.shape, np.nan, np.float32)
    for actor, motion in zip(tracks.actors, motions, strict=True):
        residuals[:, tracks.indices_of(actor)] = motion.residuals
    worst = int(np.nan_to_num(residuals).sum(1).argmax())
    frames = spread_evenly(len(residuals), POSES)
    frames[np.abs(frames - worst).argmin()] = worst
    poses = [_draw_pose(tracks, motions, frame, residuals[frame] > MISFIT) for frame in frames.tolist()]

    missing = (~tracks.present | tracks.filled) & tracks.present.any(0)
    order = np.lexsort((-missing.sum(0), -(missing & ~tracks.filled).sum(0)))
    rows = []
    for marker in order[:_MOST_ROWS]:
        if missing[:, marker].any():
            left, filled = _draw_bars(~tracks.present[:, marker]), _draw_bars(tracks.filled[:, marker])
            rows.append({"marker": tracks.names[marker], "left": left, "filled": filled})
    return {"poses": poses, "worst": worst, "gaps": rows}


def _draw_pose(tracks: MarkerTracks, motions: Sequence[Motion], frame: int, misfit: Array) -> dict[str, Any]:
    bones = np.concatenate([_list_bones(motion, frame) for motion in motions])
    view = about_z(heading_of(motions[0].rotations[frame, 0]) + _VIEW)
    lines = (bones @ view)[..., ::2]
    dots = (tracks.points[frame] @ view)[..., ::2]
    low, high = lines.min((0, 1)), lines.max((0, 1))
    floor = motions[0].contacts.floor if motions[0].contacts else low[1]
    low[1] = min(low[1], floor)
    width, height = np.maximum(high - low, [1e-3, _LEAST_HEIGHT])
    scale = 0.9 * min(POSE_WIDTH / width, POSE_HEIGHT / height)
    origin = np.array([(low[0] + high[0]) / 2, low[1]])

    def pixels(points: Array) -> list[Any]:
        placed = (points - origin) * [scale, -scale] + [POSE_WIDTH / 2, 0.95 * POSE_HEIGHT]
        return placed.round().astype(int).tolist()

    measured = tracks.present[frame] & ~tracks.filled[frame]
    return {
        "frame": frame,
        "floor": f"M0 {pixels(np.array([0, floor]))[1]}h{POSE_WIDTH}",
        "bones": "".join(f"M{x} {y} {to_x} {to_y}" for (x, y), (to_x, to_y) in pixels(lines)),
        "markers": "".join(f"M{x} {y}h0" for x, y in pixels(dots[measured & ~misfit])),
        "misfits": "".join(f"M{x} {y}h0" for x, y in pixels(dots[misfit])),
    }


def _list_bones(motion: Motion, frame: int) -> Array:
    """(lines, 2, 3): from each joint to its parent, and to the tips."""
    skeleton, span = motion.skeleton, slice(frame, frame + 1)
    pose = Motion(skeleton, motion.root[span], motion.rotations[span], motion.rate)
    joints = pose.joints[0]
    tails = joints + rotate(pose.world_rotations[0], skeleton.tails - skeleton.heads)
    tips = np.setdiff1d(np.arange(len(skeleton.names)), skeleton.parents)
    starts = np.r_[joints[1:], joints[tips]]
    ends = np.r_[joints[skeleton.parents[1:]], tails[tips]]
    return np.stack([starts, ends], axis=1)


def _draw_bars(mask: Array) -> str:
    """A step of the timeline is marked if any of its frames is."""
    steps = np.logical_or.reduceat(mask, np.arange(TIMELINE) * len(mask) // TIMELINE)
    return "".join(f"M{start} 5H{stop}" for start, stop in runs(steps))
