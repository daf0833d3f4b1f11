"""Solves a stretch of a take again, so that it agrees with the solve of the whole take and joins it with no seam."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, runs, spread_evenly
from takewright.body import rig
from takewright.feet.splicing import excerpt, splice
from takewright.maths.easing import nearness
from takewright.maths.series import bridged, frames_in
from takewright.motion import Motion
from takewright.runtime.progress import Progress, silent
from takewright.solving.actor import Actor
from takewright.solving.pipeline import prepare_cast, solve_cast
from takewright.spans import count_frames, widened, with_whole_runs, within
from takewright.tracks import MarkerTracks

_BLEND = 0.2  # seconds on each side of a change, over which the new solve fades into the old
_RUN_UP = 0.5  # seconds beyond those that are solved and thrown away, as a solve is poorest at its ends
_LONGEST_GAP = 10.0  # seconds of a gap beyond the change that are solved too
_APART = 4.0  # seconds, whose solve costs as much as starting another
_USUAL_POSES = 500  # of the whole take, from which the solve learns how its joints move together


@dataclass(frozen=True, eq=False)
class ChangedStretch:
    """Frames in which an actor's markers have changed."""

    replaced: slice
    weights: Array  # (frames of `replaced`,) of the new solve: 1 at a change, and 0 where there is none nearby
    solved: slice  # with a run-up, and with the ends of the gaps that the solve has to cross
    usual: Array | None  # frames of the whole take that show how the actor moves; None if most are solved again

    def solve(self, tracks: MarkerTracks, actor: Actor, usual: Array | None, progress: Progress = silent) -> Motion:
        """From the actor's `tracks` in the frames `solved`, and their bones' rotations in the frames `usual`."""
        (prepared,) = prepare_cast(tracks, [actor])
        if usual is not None:
            prepared = replace(prepared, usual=prepared.actor.pose_of(usual))
        return solve_cast([prepared], progress)[0]

    def blend(self, fresh: Motion, motion: Motion, span: slice) -> None:
        """Fades the result of `solve` into the pose and the markers of a motion of the frames `span`, in place."""
        assert fresh.markers is not None and fresh.residuals is not None
        assert motion.markers is not None and motion.residuals is not None
        is_shown = np.isfinite(fresh.markers[0, :, 0])
        bones = _list_solved_bones(fresh, is_shown)
        for start, stop in runs(self.weights > 0):
            frames = slice(self.replaced.start + start, self.replaced.start + stop)
            old, new = within(frames, span), within(frames, self.solved)
            faded = splice(excerpt(motion, old), excerpt(fresh, new), slice(None), bones, self.weights[start:stop])
            motion.root[old], motion.rotations[old] = faded.root, faded.rotations
            np.copyto(motion.markers[old], fresh.markers[new], where=is_shown[:, None])
            motion.residuals[old] = fresh.residuals[new]


def _list_solved_bones(fresh: Motion, is_shown: Array) -> list[int]:
    """Those that carry a marker that the stretch shows, and the toes, which follow the floor.

    The others were only put at rest, and the whole take knows better how they are held.
    """
    count = fresh.rotations.shape[1]
    if fresh.marker_bones is None:
        return list(range(count))
    is_solved = np.any(rig.CARRIES[:count, fresh.marker_bones[is_shown]], axis=1)
    is_solved[rig.bones("ToeBase")] = is_solved[rig.bones("Foot")]
    return np.flatnonzero(is_solved).tolist()


def find_changed_stretches(changed: Array, unseen: Array, rate: float, limits: slice) -> list[ChangedStretch]:
    """What has to be solved again for one actor.

    Args:
        changed: (frames,) where one of their markers has changed.
        unseen: (frames, markers) the gaps in those.
        rate: Frames a second.
        limits: The frames that were solved.
    """
    blend = frames_in(_BLEND, rate)
    stretches = []
    for start, stop in runs(bridged(changed[limits], frames_in(_APART, rate))):
        replaced = widened(slice(limits.start + start, limits.start + stop), blend, limits)
        weights = nearness(bridged(changed[replaced], 2 * blend), blend + 1)
        reach = widened(replaced, frames_in(_LONGEST_GAP, rate), limits)
        solved = widened(with_whole_runs(replaced, unseen, reach), frames_in(_RUN_UP, rate), limits)
        usual = limits.start + spread_evenly(count_frames(limits), _USUAL_POSES)
        is_most = 2 * np.count_nonzero(weights) > count_frames(limits) or solved == limits
        stretches.append(ChangedStretch(replaced, weights, solved, None if is_most else usual))
    return stretches
