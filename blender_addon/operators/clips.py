# mypy: disable-error-code="valid-type"
"""Cuts named clips from a take, for its character, and shows them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context, Object, Scene

from takewright.errors import TakewrightError
from takewright.spans import count_frames
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import request

from ..scene import clips, library, playhead, store, targets
from ..scene.rigs import characters
from .base import TakeOperator
from .landing import EditOperator

_ROW = {"description": "In the character's list; -1 is the take's own chosen clip", "options": {"SKIP_SAVE", "HIDDEN"}}


def get_character(scene: Scene, take: Object) -> Object:
    rig = library.find_character(scene, take)
    if rig is None:
        raise TakewrightError("the actor has no keys: press Update Keys first")
    return rig


def _find_chosen(scene: Scene, take: Object, row: int) -> tuple[Object, int]:
    """The clip's take, and its index there."""
    entries = library.refresh(scene, get_character(scene, take))
    if 0 <= row < len(entries):
        return entries[row].take, entries[row].index
    if row >= 0 or not 0 <= take.takewright.clip_index < len(take.takewright.clips):
        raise TakewrightError("add a clip first")
    return take, take.takewright.clip_index


@contextmanager
def trying_clips(take: Object) -> Iterator[None]:
    """If the job fails or is cancelled, the clip that was playing is the one wanted again."""
    uid = take.session_uid
    before = take.takewright.playing_clip
    try:
        yield
    except BaseException:
        if found := store.find_take(uid):
            found.takewright.playing_clip = before
        raise


class ClipOperator(EditOperator):
    needs = "solve"

    def play(self, context: Context, take: Object, name: str) -> Steps[Object]:
        """Brings the keys up to date, for the clip of this name or for the whole take."""
        take.takewright.playing_clip = name
        return self.update_keys(context, take)


class TAKEWRIGHT_OT_add_clip(ClipOperator):
    """Give the character a clip of the range, or else of the whole take"""

    bl_idname = "takewright.add_clip"
    bl_label = "Add Clip"
    name: StringProperty(name="Name", description="In the exported file. Empty means the take's", options={"SKIP_SAVE"})
    loop: BoolProperty(name="Loop", description="Have it end as it begins", options={"SKIP_SAVE"})
    best_cycle: BoolProperty(
        name="Best Cycle", description="Take only the part that loops best, and loop it", options={"SKIP_SAVE"}
    )
    mirror: BoolProperty(name="Mirror", description="Export it with left and right exchanged", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        cycle = "Give the character a loop of the stride that repeats best, in the range or else in the whole take"
        return cycle if properties.best_cycle else str(cls.__doc__)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        uid = take.session_uid
        span = playhead.cleanup_span(context.scene, take)
        solved = clips.find_frames(context.scene, take, None)
        frames = clips.find_whole_frames(context.scene, take, span)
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
        self._add(context.scene, take, start, end)

    def _add(self, scene: Scene, take: Object, start: int, end: int) -> None:
        settings = take.takewright
        rig = get_character(scene, take)
        others = [entry.clip for entry in library.refresh(scene, rig)] + list(settings.clips)
        unnamed = (f"{take.name} Stride" if self.best_cycle else take.name) if self.interactive else "Clip"
        name = store.number_name(self.name.strip() or unnamed, [other.name for other in others])
        number = 1 + max((other.number for other in others), default=0)
        clip = settings.clips.add()
        clip.name = name
        clip.number = number
        if settings.actor or self.interactive:
            clip.actor = list(settings.actors).index(targets.get_chosen_actor(take))
        clips.set_ends(scene, clip, start, end)
        clip.loop = self.loop or self.best_cycle
        if clip.loop and self.interactive and settings.root_motion == "HIPS":
            clip.root_motion = "ROOT"  # in a game, hips that travel would jump back at the end of each cycle
        clip.mirror = self.mirror
        rig.takewright_rig.clip_index = len(library.refresh(scene, rig)) - 1


class TAKEWRIGHT_OT_remove_clip(TakeOperator):
    """Remove the chosen clip from the list. The motion stays"""

    bl_idname = "takewright.remove_clip"
    bl_label = "Remove Clip"
    needs = "solve"
    row: IntProperty(name="Row", default=-1, **_ROW)

    def run(self, context: Context, take: Object) -> None:
        source, index = _find_chosen(context.scene, take, self.row)
        source.takewright.clips.remove(index)
        source.takewright.clip_index = max(index - 1, 0)
        library.refresh(context.scene, get_character(context.scene, take))


class TAKEWRIGHT_OT_play_clip(ClipOperator):
    """Play the chosen clip in the preview range, with its loop and its root motion, where its take is on the stage"""

    bl_idname = "takewright.play_clip"
    bl_label = "Show Clip"
    whole: BoolProperty(name="Whole Take", description="Go back to the whole take", options={"SKIP_SAVE"})
    row: IntProperty(name="Row", default=-1, **_ROW)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return "Go back from a clip to the whole take" if properties.whole else str(cls.__doc__)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        shown, clip = take, None
        if not self.whole:
            shown, index = _find_chosen(context.scene, take, self.row)
            clip = shown.takewright.clips[index]
        is_another = shown != take
        frames = clips.find_frames(context.scene, shown, clip)
        with trying_clips(shown):
            shown = yield from self.play(context, shown, clip.name if clip else "")
        if not characters.is_in_scene(context.scene, shown):
            context.scene.collection.objects.link(shown)
        if is_another and store.current_take(context) != shown:
            store.select_only(context, shown)
        context.scene.use_preview_range = not self.whole
        if not self.whole:
            context.scene.frame_preview_start, context.scene.frame_preview_end = frames[0], frames[-1]
            context.scene.frame_set(frames[0])
