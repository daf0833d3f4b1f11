"""Between a take's samples and the scene's frames. The scene's frame rate is never changed."""

from contextlib import suppress
from dataclasses import dataclass
from math import ceil, floor

import bpy
import numpy as np
from bpy.types import Object, PropertyGroup, Scene

from takewright.editing.reviewing import find_position
from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.names import split_name
from takewright.spans import is_empty, overlap

from . import editors, framing, picks, problem_list
from .store import session_of

_LEAST_SHOWN = 3.0  # seconds of a Timeline that zooms to a problem


@dataclass(frozen=True)
class Clock:
    start: float  # the frame of the first sample
    step: float  # frames from one sample to the next
    count: int

    @classmethod
    def of(cls, scene: Scene, take: Object) -> "Clock":
        session = session_of(take)
        return cls(take.takewright.start, frame_rate(scene) / session.rate, session.span.stop)

    def frame(self, sample: float) -> float:
        return self.start + self.step * sample

    def sample(self, frame: float) -> int:
        """The nearest, which may lie outside the take."""
        return round((frame - self.start) / self.step)

    def clamp(self, sample: int) -> int:
        """The nearest sample that lies in the take."""
        return min(max(sample, 0), self.count - 1)

    def span(self, first: float, last: float) -> slice:
        span = overlap(slice(self.sample(first), self.sample(last) + 1), slice(0, self.count))
        if is_empty(span):
            ends = f"{self.start:g} to {self.frame(self.count - 1):g}"
            raise TakewrightError(f"frames {first:g} to {last:g} hold nothing of the take, which runs from {ends}")
        return span


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def go_to(scene: Scene, frame: float) -> None:
    scene.frame_set(floor(frame), subframe=frame - floor(frame))


def current_sample(scene: Scene, take: Object) -> int:
    return Clock.of(scene, take).span(scene.frame_current_final, scene.frame_current_final).start


def shown_sample(scene: Scene, take: Object) -> int | None:
    """The sample at the playhead, or None if that lies outside the take."""
    clock = Clock.of(scene, take)
    sample = clock.sample(scene.frame_current_final)
    return sample if 0 <= sample < clock.count else None


def cleanup_span(scene: Scene, take: Object) -> slice:
    clock = Clock.of(scene, take)
    settings = take.takewright
    return clock.span(settings.range_start, settings.range_end) if settings.use_range else slice(0, clock.count)


def set_range(settings: PropertyGroup, first: float, last: float) -> None:
    settings.use_range = True
    settings.range_start, settings.range_end = first, last


def scene_range(scene: Scene) -> tuple[int, int]:
    if scene.use_preview_range:
        return scene.frame_preview_start, scene.frame_preview_end
    return scene.frame_start, scene.frame_end


def make_room(scene: Scene, take: Object) -> None:
    clock = Clock.of(scene, take)
    scene.frame_end = max(scene.frame_end, ceil(clock.frame(clock.count - 1)))


def place(scene: Scene, take: Object, start: float) -> None:
    """Start the take at a frame, with the whole of it as the clean-up range."""
    settings = take.takewright
    settings.start = start
    clock = Clock.of(scene, take)
    settings.range_start, settings.range_end = clock.start, clock.frame(clock.count - 1)
    make_room(scene, take)


def show_take(scene: Scene, take: Object) -> None:
    """Frame its actors. In a window, the playhead moves if there is nobody to see where it stands."""
    clock = Clock.of(scene, take)
    session = session_of(take)
    present = clock.sample(scene.frame_current_final)
    sample = framing.find_first_full_sample(session, present)
    if sample != present and not bpy.app.background:
        scene.frame_set(ceil(clock.frame(sample)))
    framing.frame_actors(take, session, sample)


def show_problem(scene: Scene, take: Object, problem: Finding) -> None:
    """Go to its frame, pick and show its markers or its foot, and aim the label tools at its frames.

    The range that limits the other tools is never turned on, and is left alone if the artist has it on.
    """
    clock = Clock.of(scene, take)
    settings = take.takewright
    session = session_of(take)
    markers = [name for name in problem.markers if session.labels and name in session.take.names]
    picks.pick(settings, markers)
    is_contact = bool(problem.markers) and problem_list.categorise(problem.kind) == "CONTACTS"
    if markers:
        settings.scope = "PROBLEM"
    elif is_contact:
        settings.actor = split_name(problem.marker)[0]
    settings.problem_start, settings.problem_stop = problem.start, problem.stop
    first, last = clock.frame(problem.span.start), clock.frame(problem.span.stop - 1)
    if not settings.use_range:
        settings.range_start, settings.range_end = first, last
    sample = problem.frame or problem.span.start
    go_to(scene, clock.frame(sample))
    position = np.full(3, np.nan)
    with suppress(TakewrightError):  # a problem of the whole body has no one position
        position = find_position(session, problem.marker, sample)
    framing.frame_problem(take, session, sample, position)
    if scene.takewright.overlays.views:
        editors.reveal_frames(first, last, _LEAST_SHOWN * frame_rate(scene))


def describe_frames(clock: Clock, span: slice) -> str:
    first, last = (round(clock.frame(sample)) for sample in (span.start, span.stop - 1))
    return f"{first}-{last}" if last > first else str(first)


def describe_finding(clock: Clock, finding: Finding) -> str:
    if finding.start is None or finding.stop is None:
        return finding.line
    frames = describe_frames(clock, finding.span)
    return f"{finding.line} (scene {'frames' if '-' in frames[1:] else 'frame'} {frames})"
