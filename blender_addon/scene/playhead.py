"""Between a take's samples and the scene's frames. The scene's frame rate is never changed."""

from dataclasses import dataclass
from math import ceil, floor

from bpy.types import Object, PropertyGroup, Scene

from takewright.editing.problems import position_of
from takewright.editing.spans import is_empty, overlap
from takewright.errors import TakewrightError
from takewright.names import split_name

from .store import session_of
from .viewports import reveal

_AROUND_FEET = 1.0  # seconds; a lock needs the whole contact, not only the frames in which it shows a fault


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


def cleanup_span(scene: Scene, take: Object) -> slice:
    clock, settings = Clock.of(scene, take), take.takewright
    return clock.span(settings.range_start, settings.range_end) if settings.use_range else slice(0, clock.count)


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


def show_problem(scene: Scene, take: Object, problem: PropertyGroup) -> None:
    """Go to its frame, pick and show its marker or foot, and make its frames the range."""
    clock, settings, session = Clock.of(scene, take), take.takewright, session_of(take)
    on_foot = problem.kind in ("SLIDING", "PENETRATION")
    margin = round(_AROUND_FEET * session.rate) if on_foot else 0
    if on_foot:
        owner, sole = split_name(problem.name)
        settings.actor, settings.feet = owner, "Left" if sole.startswith("Left") else "Right"
    settings.marker, settings.other, settings.point = "" if on_foot else problem.name, "", -1
    settings.use_range = True
    settings.range_start, settings.range_end = (
        clock.frame(problem.start - margin),
        clock.frame(problem.stop - 1 + margin),
    )
    go_to(scene, clock.frame(problem.sample))
    reveal(take, position_of(session, problem.name, problem.sample))
