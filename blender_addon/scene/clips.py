"""A clip's place in its take. It is kept in seconds, and shown in the scene's frames."""

from math import ceil, floor

import bpy
from bpy.types import Object, PropertyGroup, Scene

from takewright.errors import TakewrightError

from . import store
from .playhead import Clock, frame_rate


def get_start(clip: PropertyGroup) -> int:
    return _read_ends(bpy.context.scene, clip)[0]


def get_end(clip: PropertyGroup) -> int:
    return _read_ends(bpy.context.scene, clip)[1]


def set_start(clip: PropertyGroup, frame: int) -> None:
    set_ends(bpy.context.scene, clip, frame, clip.end)


def set_end(clip: PropertyGroup, frame: int) -> None:
    set_ends(bpy.context.scene, clip, clip.start, frame)


def set_ends(scene: Scene, clip: PropertyGroup, first: int, last: int) -> None:
    if _is_in_frames(clip):
        settings = clip.id_data.takewright
        clip.at_origin = settings.root_motion != "HIPS"  # without root motion it was cut to stay on the stage
        del clip["start"]
        clip.pop("end", None)
    clip.first = (first - clip.id_data.takewright.start) / frame_rate(scene)
    clip.seconds = (last - first) / frame_rate(scene)


def migrate(scene: Scene, take: Object) -> None:
    """Release 0.2 kept a clip's ends as frames of the scene."""
    for clip in () if take.library else take.takewright.clips:
        if _is_in_frames(clip):
            set_ends(scene, clip, *_read_ends(scene, clip))


@bpy.app.handlers.persistent
def migrate_all(*_: object) -> None:
    for scene in bpy.data.scenes:
        for take in store.takes_in(scene.objects):
            migrate(scene, take)


def find_whole_frames(scene: Scene, take: Object, span: slice) -> range:
    clock = Clock.of(scene, take)
    return range(ceil(clock.frame(span.start) - 1e-3), floor(clock.frame(span.stop - 1) + 1e-3) + 1)


def find_frames(scene: Scene, take: Object, clip: PropertyGroup | None) -> range:
    """The scene's frames of a clip, or with None those of the whole solve."""
    solves = store.session_of(take).solves
    if not solves:
        raise TakewrightError(f"the take {take.name!r} is not solved")
    solved = find_whole_frames(scene, take, solves[0].span)
    if len(solved) < 2:
        raise TakewrightError("the take is shorter than two of the scene's frames")
    if clip is None:
        return solved
    first, last = _read_ends(scene, clip)
    if not solved.start <= first < last < solved.stop:
        ends = f"{solved.start} to {solved.stop - 1}"
        raise TakewrightError(f"the clip {clip.name!r} must be two or more of the solved frames, {ends}")
    return range(first, last + 1)


def get_root_motion(take: Object, clip: PropertyGroup | None) -> str:
    return str(clip.root_motion if clip and clip.root_motion != "TAKE" else take.takewright.root_motion)


def read_playing(scene: Scene, take: Object) -> tuple[str, tuple[int, int] | None]:
    """The root motion with which the take is to be keyed, and the ends of the loop if it plays one."""
    clip = take.takewright.clips.get(take.takewright.playing_clip) if take.takewright.playing_clip else None
    return get_root_motion(take, clip), _read_ends(scene, clip) if clip and clip.loop else None


def _is_in_frames(clip: PropertyGroup) -> bool:
    return "start" in clip and not clip.is_property_set("seconds")


def _read_ends(scene: Scene, clip: PropertyGroup) -> tuple[int, int]:
    if _is_in_frames(clip):
        return clip["start"], clip.get("end", 0)
    take = clip.id_data
    exact_first = take.takewright.start + clip.first * frame_rate(scene)
    first = round(exact_first)
    last = first + round(clip.seconds * frame_rate(scene))
    session = store.readable_session(take)
    if session and session.solves:
        # At another frame rate, rounding may put an end just outside the take that it was cut from.
        span = session.solves[0].span
        clock = Clock.of(scene, take)
        solved = find_whole_frames(scene, take, span)
        if exact_first > clock.frame(span.start) - 1e-2:
            first = max(first, solved.start)
        if exact_first + clip.seconds * frame_rate(scene) < clock.frame(span.stop - 1) + 1e-2:
            last = min(last, solved.stop - 1)
    return first, last
