# mypy: disable-error-code="valid-type"
"""Named clips of a take, and a character with its clips as an FBX or glTF file."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil, floor
from pathlib import Path

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup, Scene

from takewright.errors import TakewrightError
from takewright.spans import count_frames
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import request

from ..scene import playhead, store, targets
from ..scene.rigs import exporting
from .base import TakeOperator
from .files import Saving
from .landing import EditOperator


def _find_whole_frames(scene: Scene, take: Object, span: slice) -> range:
    clock = playhead.Clock.of(scene, take)
    return range(ceil(clock.frame(span.start) - 1e-3), floor(clock.frame(span.stop - 1) + 1e-3) + 1)


def _frames_of(scene: Scene, take: Object, clip: PropertyGroup | None) -> range:
    """The scene's frames of a clip, or with None those of the whole solve."""
    solved = _find_whole_frames(scene, take, store.session_of(take).solves[0].span)
    if clip and not solved.start <= clip.start < clip.end < solved.stop:
        ends = f"{solved.start} to {solved.stop - 1}"
        raise TakewrightError(f"the clip {clip.name!r} must be two or more of the solved frames, {ends}")
    if len(solved) < 2:
        raise TakewrightError("the take is shorter than two of the scene's frames")
    return range(clip.start, clip.end + 1) if clip else solved


def _get_chosen_clip(take: Object) -> PropertyGroup:
    settings = take.takewright
    if not 0 <= settings.clip_index < len(settings.clips):
        raise TakewrightError("add a clip first")
    return settings.clips[settings.clip_index]


@contextmanager
def _trying_clips(take: Object) -> Iterator[None]:
    """If the job fails or is cancelled, the clip that was playing is the one wanted again."""
    uid = take.session_uid
    before = take.takewright.playing_clip
    try:
        yield
    except BaseException:
        if found := store.find_take(uid):
            found.takewright.playing_clip = before
        raise


class _ClipOperator(EditOperator):
    needs = "solve"

    def play(self, context: Context, take: Object, name: str) -> Steps[Object]:
        """Brings the keys up to date, for the clip of this name or for the whole take."""
        take.takewright.playing_clip = name
        return self.update_keys(context, take)


class TAKEWRIGHT_OT_add_clip(_ClipOperator):
    """Make a clip of the range, or else of the whole take"""

    bl_idname = "takewright.add_clip"
    bl_label = "Add Clip"
    name: StringProperty(name="Name", description="Of the clip in the exported file", default="Clip")
    loop: BoolProperty(name="Loop", description="Have it end as it begins", options={"SKIP_SAVE"})
    best_cycle: BoolProperty(
        name="Best Cycle", description="Take only the part that loops best, and loop it", options={"SKIP_SAVE"}
    )

    def steps(self, context: Context, take: Object) -> Steps[None]:
        uid = take.session_uid
        span = playhead.cleanup_span(context.scene, take)
        solved = _frames_of(context.scene, take, None)
        frames = _find_whole_frames(context.scene, take, span)
        if self.best_cycle:
            clock = playhead.Clock.of(context.scene, take)
            reply = yield from self.ask(request(remote.solve_edits.find_best_loop, take.takewright.actor, span), take)
            first = round(clock.frame(reply.answer.start))
            duration = round(clock.step * (count_frames(reply.answer) - 1))
            frames = range(first, first + duration + 1)
        start = max(frames.start, solved.start)
        end = min(frames.stop, solved.stop) - 1
        take = store.find_take(uid)
        if take is None or end <= start:
            raise TakewrightError("the range holds fewer than two solved frames")
        clips = take.takewright.clips
        name = store.number_name(self.name.strip() or "Clip", clips.keys())
        clip = clips.add()
        clip.name = name
        clip.start, clip.end = start, end
        clip.loop = self.loop or self.best_cycle
        take.takewright.clip_index = len(clips) - 1


class TAKEWRIGHT_OT_remove_clip(TakeOperator):
    """Remove the chosen clip from the list. The motion stays"""

    bl_idname = "takewright.remove_clip"
    bl_label = "Remove Clip"

    def run(self, context: Context, take: Object) -> None:
        _get_chosen_clip(take)
        settings = take.takewright
        settings.clips.remove(settings.clip_index)
        settings.clip_index = max(settings.clip_index - 1, 0)


class TAKEWRIGHT_OT_play_clip(_ClipOperator):
    """Show the chosen clip as it will be exported, in the preview range"""

    bl_idname = "takewright.play_clip"
    bl_label = "Show Clip"
    whole: BoolProperty(name="Whole Take", description="Go back to the whole take", options={"SKIP_SAVE"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        clip = None if self.whole else _get_chosen_clip(take)
        frames = _frames_of(context.scene, take, clip)
        with _trying_clips(take):
            yield from self.play(context, take, clip.name if clip else "")
        context.scene.use_preview_range = not self.whole
        if not self.whole:
            context.scene.frame_preview_start, context.scene.frame_preview_end = frames[0], frames[-1]
            context.scene.frame_set(frames[0])


class TAKEWRIGHT_OT_export_character(Saving, _ClipOperator):
    """Write the character as it plays, with its meshes and just its clips, to a .glb, .gltf or .fbx file"""

    bl_idname = "takewright.export_character"
    bl_label = "Export Character"
    needs = "solve"
    filter_glob: StringProperty(default="*.glb;*.gltf;*.fbx", options={"HIDDEN"})
    overwrite: BoolProperty(
        name="Overwrite",
        description="Let a .gltf file's buffer and images replace files that were changed, or are not from its export",
        options={"SKIP_SAVE"},
    )

    @property
    def suffix(self) -> str:  # type: ignore[override]
        typed = Path(self.filepath).suffix
        return typed if typed.lower() in exporting.SUFFIXES else ".glb"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        typed = Path(self.filepath).suffix
        if typed[1:].isalpha() and typed.lower() not in exporting.SUFFIXES:
            raise TakewrightError(f"cannot write a {typed} file: choose from {', '.join(exporting.SUFFIXES)}")
        path = self.path()
        if not path.parent.is_dir():
            raise TakewrightError(f"cannot write {path}: there is no such folder")
        settings = take.takewright
        wanted = {clip.name: _frames_of(context.scene, take, clip) for clip in settings.clips}
        if len(wanted) < len(settings.clips) or "" in wanted:
            raise TakewrightError("each clip needs a name of its own")
        wanted = wanted or {"": _frames_of(context.scene, take, None)}
        was_playing = settings.playing_clip
        clips = []
        with _trying_clips(take):
            for name, frames in wanted.items():
                take = yield from self.play(context, take, name)
                rig = targets.get_shown_link(context.scene, targets.get_chosen_actor(take)).object
                sampled = yield from exporting.sample(context, rig, name or take.name, frames)
                clips.append(sampled)
            take = yield from self.play(context, take, was_playing)
        rig = targets.get_shown_link(context.scene, targets.get_chosen_actor(take)).object
        files = exporting.encode(bpy.context, path, rig, clips, rig.matrix_world.copy())
        exporting.write(path, files, self.overwrite)
        self.report({"INFO"}, f"Wrote {path}, with {', '.join(clip.name for clip in clips)}")
        if any(bone.use_deform and bone.bbone_segments > 1 for bone in rig.data.bones):
            self.report({"WARNING"}, "The file cannot hold the curves of Bendy Bones, so its skin differs a little")
