"""Frames of unlabelled points go in, one at a time, and labels and a pose come out."""

from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Self

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.body.layout import Layout
from takewright.errors import NoBodyError, TakewrightError
from takewright.labelling.perception.evidence import MOST_POINTS
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.live.following.background import start_background
from takewright.live.following.calibration import Calibration, Given, calibrate_window
from takewright.live.following.gliding import Glide
from takewright.live.following.point_tracks import PointTracks
from takewright.live.following.search import Look, find_actor, is_in_doubt, mend_limbs, start_tracker
from takewright.live.following.settings import FOLLOW
from takewright.live.following.tracker import Tracker, assign
from takewright.live.following.window import Backlog
from takewright.motion import Motion
from takewright.runtime.threads import single_threaded_blas
from takewright.solving.actor import Actor
from takewright.solving.bare_bones import rest_bare_bones
from takewright.solving.settings import SOLVE
from takewright.takes import Convention

_FARTHEST = 1e7  # in any units; a point beyond is damage, and would overflow
_ENDS = rig.bones("Spine", "Head", "Hand", "Foot")
_NO_BACKGROUND = "the process that calibrates the actor died, so the skeleton stays as it is"
_SECOND_PERSON = "a second person is in view, and only one is followed"


@dataclass(frozen=True, eq=False)
class FollowedFrame:
    """The actor in one frame of a stream."""

    time: float  # the source's, in seconds
    motion: Motion  # of one frame, in metres with Z up
    actor: Actor  # their latest calibration
    labels: tuple[str, ...]  # for each of the frame's points, and "" for one that has none
    convention: Convention  # the stream's units and up axis


class Follower:
    """Follows one actor. Whatever is not given is worked out from the stream, in a process that `close` ends.

    Args:
        layout: The marker set.
        actor: A calibration. Its skeleton is kept, and its marker offsets are fitted to the stream.
        units: Of the points, such as "mm".
        up: Their axis that points up, such as "Y".
        background: Runs the calibrations, in place of that process.
    """

    def __init__(
        self,
        layout: Layout | None = None,
        actor: Actor | None = None,
        *,
        units: str | None = None,
        up: str | None = None,
        background: Executor | None = None,
    ) -> None:
        Convention(units or "m", up or "Z")  # refuses unknown ones
        self.people = 0  # that the last look found
        self.notes: list[str] = []  # for the user; they are only added to
        self._given = Given(layout, actor, units, up)
        self._resources = ExitStack()
        self._background = background or self._resources.enter_context(start_background())
        self._resources.enter_context(single_threaded_blas())
        self._job: Future[Calibration] | None = None
        self._backlog, self._tracks = Backlog(), PointTracks()
        self._calibration: Calibration | None = None
        self._tracker: Tracker | None = None
        self._glide: Glide | None = None
        self._is_others = np.zeros(0, bool)  # the points that are on another person
        self._time, self._period = np.nan, 0.01
        self._since_look = self._unfollowed = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    def follow(self, points: Array, time: float) -> FollowedFrame | None:
        """The actor's pose, or None while they are not found.

        Args:
            points: (N, 3) in the stream's units and axes, in any order. Rows with NaN are ignored.
            time: In seconds. Frames may be left out, and the clock may start again.
        """
        points = np.asarray(points, float).reshape(-1, 3)
        rows = np.flatnonzero((np.abs(points) < _FARTHEST).all(1))[:MOST_POINTS]
        if len(rows) < LEAST_POINTS:
            self.people = 0
            return self._bridge(len(points), time)
        elapsed = self._advance_clock(time)
        self._tracks.advance(points[rows], elapsed)
        self._is_others = self._tracks.carry(self._is_others)
        if self._calibration:
            self._track(self._calibration, elapsed)
        self._calibrate(elapsed)
        if not self._tracker:
            return None
        labels = np.full(len(points), -1)
        labels[rows] = self._tracker.labels
        return self._describe(self._tracker.calibration, self._tracker.pose, labels, time)

    def _bridge(self, count: int, time: float) -> FollowedFrame | None:
        """The motion carries on through a blink of the cameras. Otherwise it is as if the frame were left out."""
        elapsed = time - self._time
        if not (self._tracker and 0 < elapsed <= FOLLOW.longest_step):
            return None
        return self._describe(self._tracker.calibration, self._tracker.extrapolate(elapsed), np.full(count, -1), time)

    def _describe(self, calibration: Calibration, pose: Pose, labels: Array, time: float) -> FollowedFrame:
        names = [*(marker.name for marker in calibration.markers), ""]
        motion = self._pose_skeleton(calibration, pose)
        return FollowedFrame(time, motion, calibration.actor, tuple(names[i] for i in labels), calibration.convention)

    def _advance_clock(self, time: float) -> float:
        """The seconds since the last frame. A break counts as one frame, after which the actor is sought."""
        elapsed, self._time = time - self._time, time
        if FOLLOW.shortest_step <= elapsed <= FOLLOW.longest_step:
            self._period = elapsed
        else:
            self._since_look = np.inf
        return self._period

    def _track(self, calibration: Calibration, elapsed: float) -> None:
        points = calibration.convention.inward(self._tracks.points)
        self._since_look += elapsed
        if self._glide:
            self._glide.seconds += elapsed
        if self._tracker:
            self._tracker.follow(self._tracks, points, elapsed)
            least = max(SOLVE.least_markers, FOLLOW.least_share * calibration.is_worn.sum())
            if np.count_nonzero(self._tracker.labels >= 0) < least:
                self._tracker, self._since_look = None, np.inf
        soon, usually = FOLLOW.look_intervals
        if self._since_look >= usually or (self._since_look >= soon and self._needs_look(points)):
            self._look(calibration, points)

    def _needs_look(self, points: Array) -> bool:
        if not self._tracker:
            return bool(np.count_nonzero(~self._is_others) >= LEAST_POINTS)
        return is_in_doubt(self._tracker, points[self._tracker.is_newly_spare & ~self._is_others])

    def _look(self, calibration: Calibration, points: Array) -> None:
        look = Look.at(points, calibration)
        if min(self.people, look.people) > 1:  # one look alone may see a person in a few ghosts
            self._note(_SECOND_PERSON)
        self.people, self._since_look = look.people, 0.0
        if not len(look.bodies):
            return
        if self._tracker:
            own = int((look.bodies @ (self._tracker.labels >= 0)).argmax())
            mend_limbs(self._tracker, points, look.label_body(own))
            self._is_others = (np.delete(look.bodies, own, 0).sum(0) > 0.5) & (self._tracker.labels < 0)
        else:
            # Whoever was seen beside the actor is someone else, however alike the two are.
            is_other = look.bodies @ self._is_others > look.bodies.sum(1) / 2
            self._is_others = look.bodies[is_other].sum(0) > 0.5
            proposals = [look.label_body(body) for body in np.flatnonzero(~is_other).tolist()]
            self._tracker = find_actor(calibration, points, proposals)

    def _calibrate(self, elapsed: float) -> None:
        """Keeps the frame, takes up a calibration that is ready, and starts the next when it is due."""
        standings = -self._is_others.astype(int)
        if self._tracker:
            standings[self._tracker.labels >= 0] = 1
        if np.count_nonzero(standings >= 0) >= LEAST_POINTS:
            self._unfollowed = 0.0 if self._tracker else self._unfollowed + elapsed * bool(self.people)
            if self._unfollowed > FOLLOW.patience and not self._job:
                self._unfollowed = 0.0
                self._backlog.clear()
            self._backlog.add(self._tracks.points, self._tracks.ids, standings, elapsed)
        if self._job and self._job.done():
            self._collect(self._job)
        has_moved = self._calibration and not self._calibration.actor.is_static
        longest_wait = FOLLOW.longest_window if has_moved else FOLLOW.still_interval
        if not self._job and (window := self._backlog.take_due(longest_wait)):
            try:
                self._job = self._background.submit(calibrate_window, window, self._given, self._calibration)
            except BrokenExecutor:
                self._note(_NO_BACKGROUND)

    def _collect(self, job: Future[Calibration]) -> None:
        """A failure is only noted, since the last calibration still serves and a recording may be under way."""
        self._job, error = None, job.exception()
        if error is None:
            self._take_up(job.result())
            return
        if isinstance(error, BrokenExecutor):
            self._note(_NO_BACKGROUND)
        elif not isinstance(error, NoBodyError):
            self._note(str(error) if isinstance(error, TakewrightError) else f"a fault in calibration ({error!r})")
        if not self._tracker:
            self._backlog.clear()

    def _take_up(self, calibration: Calibration) -> None:
        """The points that the calibration labelled have been linked since, so its labels still hold for most."""
        for note in calibration.notes:
            self._note(note)
        old = self._tracker
        if old and old.calibration.convention != calibration.convention:
            old = None
        shown = self._pose_skeleton(old.calibration, old.pose) if old else None
        points = calibration.convention.inward(self._tracks.points)
        votes = 3.0 * (self._tracks.ids[:, None] == calibration.track_ids)
        if old:  # whose labels serve where the calibration has none, and never outvote it
            old_names = np.array([*(marker.name for marker in old.calibration.markers), ""])
            votes += old_names[old.labels, None] == [marker.name for marker in calibration.markers]
        self._calibration, self._skeleton, self._glide = calibration, calibration.actor.skeleton(), None
        self._tracker = start_tracker(calibration, points, assign(votes))
        if shown and self._tracker:
            self._glide = Glide(shown, self._pose_skeleton(calibration, self._tracker.pose))

    def _pose_skeleton(self, calibration: Calibration, pose: Pose) -> Motion:
        actor, model, pose = calibration.actor, calibration.posed_model, pose.copy()
        if not model.is_marked[_ENDS].all():  # a bare limb must go on hanging as the body moves
            rest_bare_bones(model, pose, origin_height=0)
        motion = Motion(self._skeleton, pose.root, actor.rotations(pose), 1 / self._period, actor=actor.name)
        return self._glide.apply(motion) if self._glide else motion

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
