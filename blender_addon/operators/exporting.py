# mypy: disable-error-code="valid-type"
"""Export Character: a character with its clips, from all its takes, as FBX or glTF."""

import warnings
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Object, PropertyGroup, Scene
from mathutils import Matrix

from takewright.arrays import Array
from takewright.baking import engines
from takewright.baking.animations import Animation, ClipOptions, finish_clip
from takewright.baking.keying import Keying, KeyTrack, Target
from takewright.body import rig as human
from takewright.errors import TakewrightError
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import request

from ..properties.clips import ENGINE, KEEP_ACTIONS, SPLIT
from ..scene import clips, keyframes, layers, library, playhead, store, targets
from ..scene.rigs import aiming, exporting, sampling
from .base import WORKER
from .clips import ClipOperator, get_character, trying_clips
from .files import Saving

_RIG_SETTINGS = ("engine", "split", "keep_actions")


@dataclass(frozen=True, eq=False)
class _Wanted:
    """A clip as plain data, since an undo may move its take while the worker is busy."""

    take_uid: int
    actor: int
    clip_name: str  # empty for a whole take
    name: str
    frames: Array  # of the scene, one for each key
    options: ClipOptions

    @classmethod
    def of(cls, scene: Scene, take: Object, actor: int, clip: PropertyGroup | None) -> "_Wanted":
        frames = clips.find_frames(scene, take, clip)
        root_motion = clips.get_root_motion(take, clip)
        if clip is None:
            return cls(take.session_uid, actor, "", take.name, np.array(frames), ClipOptions(root_motion))
        steps = max(round((len(frames) - 1) / clip.speed), 1)
        options = ClipOptions(root_motion, clip.loop, clip.at_origin, clip.mirror, clip.start_foot)
        return cls(
            take.session_uid, actor, clip.name, clip.name, np.linspace(frames[0], frames[-1], steps + 1), options
        )


@dataclass
class _Gathered:
    game: sampling.GameRig | None = None
    placement: Matrix | None = None  # where the rig stood in the first clip
    animations: dict[_Wanted, Animation] = field(default_factory=dict)


class TAKEWRIGHT_OT_export_character(Saving, ClipOperator):
    """Write the character with its meshes and all its clips, or else the whole take, to a .glb, .gltf or .fbx file"""

    bl_idname = "takewright.export_character"
    bl_label = "Export Character"
    needs = "solve"
    filter_glob: StringProperty(default="*.glb;*.gltf;*.fbx", options={"HIDDEN"})
    engine: EnumProperty(options={"SKIP_SAVE"}, **ENGINE)
    split: BoolProperty(options={"SKIP_SAVE"}, **SPLIT)
    keep_actions: BoolProperty(options={"SKIP_SAVE"}, **KEEP_ACTIONS)
    overwrite: BoolProperty(
        name="Overwrite",
        description="Also replace files that were changed since the last export under this name, or are not from it",
        options={"SKIP_SAVE"},
    )

    @property
    def suffix(self) -> str:  # type: ignore[override]
        typed = Path(self.filepath).suffix
        return typed if typed.lower() in exporting.SUFFIXES else engines.ENGINES[self.engine].suffix

    def invoke(self, context: Context, event: Event) -> set[str]:
        take = store.current_take(context)
        assert take is not None
        rig = library.find_character(context.scene, take) or take
        self._default_to(rig)
        self.filepath = str(_propose_path(rig, engines.ENGINES[self.engine].suffix))
        return super(Saving, self).invoke(context, event)

    def _default_to(self, rig: Object) -> None:
        for name in _RIG_SETTINGS:
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(rig.takewright_rig, name))

    def steps(self, context: Context, take: Object) -> Steps[None]:
        from takewright.baking.export_files import save_export  # which enabling the extension need not wait for

        rig = get_character(context.scene, take)
        self._default_to(rig)
        path = self._check_path()
        engine = engines.ENGINES[self.engine]
        wanted = _list_wanted(context.scene, take, rig)
        uid, actor = take.session_uid, library.find_actor(context.scene, take, rig)
        gathered = yield from self._gather(context, take, wanted)
        assert gathered.game and actor is not None

        rig = targets.get_shown_link(context.scene, _find_take(uid).takewright.actors[actor]).object
        animations = [gathered.animations[one] for one in wanted]
        if self.keep_actions:
            animations += yield from self._sample_own_actions(context, rig, gathered.game, animations)
        contents = _share_out(path, animations, engine, self.split)
        is_at_origin = any(one.options.at_origin for one in wanted)
        placement = aiming.to_stage(rig).inverted() if is_at_origin else gathered.placement
        files, notes = exporting.encode(bpy.context, exporting.Export(rig, gathered.game, placement, engine, contents))
        rate = playhead.frame_rate(context.scene)
        files[engines.path_of_sidecar(path)] = engines.encode_sidecar(contents, engine, rate)
        with warnings.catch_warnings(record=True, action="always") as caught:
            save_export(path, files, self.overwrite)

        for name in _RIG_SETTINGS if self.interactive else ():
            setattr(rig.takewright_rig, name, getattr(self, name))
        self.report({"INFO"}, f"Wrote {path}, with {', '.join(one.name for one in wanted)}")
        if any(bone.use_deform and bone.bbone_segments > 1 for bone in rig.data.bones):
            notes.append("The file cannot hold the curves of Bendy Bones, so its skin differs a little")
        for note in (*notes, *(str(warning.message) for warning in caught)):
            self.report({"WARNING"}, note)

    def _check_path(self) -> Path:
        typed = Path(self.filepath).suffix
        if typed[1:].isalpha() and typed.lower() not in exporting.SUFFIXES:
            raise TakewrightError(f"cannot write a {typed} file: choose from {', '.join(exporting.SUFFIXES)}")
        path = self.path()
        if not path.parent.is_dir():
            raise TakewrightError(f"cannot write {path}: there is no such folder")
        return path

    def _gather(self, context: Context, take: Object, wanted: list[_Wanted]) -> Steps[_Gathered]:
        """Plays each clip on the character, and then has the takes play again as they did before."""
        playing = [one.session_uid for one in store.takes_in(context.scene.objects) if _is_playing(one)]
        playing = playing or [take.session_uid]
        shown_clips = {one.take_uid: _find_take(one.take_uid).takewright.playing_clip for one in wanted}
        order = list(shown_clips)
        gathered = _Gathered()
        try:
            # The solver's armature gains its root bone with the first clip that needs one.
            for one in sorted(wanted, key=lambda one: (order.index(one.take_uid), one.options.root_motion != "ROOT")):
                with trying_clips(_find_take(one.take_uid)):
                    yield from self._gather_clip(context, one, gathered)
                _find_take(one.take_uid).takewright.playing_clip = shown_clips[one.take_uid]
        except TakewrightError:
            with suppress(TakewrightError):  # the first cause is the one to tell
                yield from self._play_again(context, order, playing)
            raise
        yield from self._play_again(context, order, playing)
        return gathered

    def _play_again(self, context: Context, exported: list[int], playing: list[int]) -> Steps[None]:
        for uid in exported:
            if uid not in playing and targets.is_out_of_date(context.scene, _find_take(uid)):  # its keys are a clip's
                yield from self.update_keys(context, _find_take(uid))
        for uid in playing:
            if uid in exported or not _is_playing(_find_take(uid)):
                yield from self.update_keys(context, _find_take(uid))

    def _gather_clip(self, context: Context, wanted: _Wanted, gathered: _Gathered) -> Steps[None]:
        take = yield from self.play(context, _find_take(wanted.take_uid), wanted.clip_name)
        keying = targets.make_keying(context.scene, take)
        asked = request(remote.clip_travel.find_travel, wanted.actor, keying, wanted.frames)
        travel = (yield from WORKER.call(asked, store.stored(take))).answer
        finer_tracks = yield from _make_finer_tracks(wanted, keying)

        actor = _find_take(wanted.take_uid).takewright.actors[wanted.actor]
        link = targets.get_shown_link(context.scene, actor)
        game = gathered.game = gathered.game or sampling.GameRig.of(context.scene, link.object, travel.root)
        uses_finer = finer_tracks and (yield from keyframes.is_as_written(link))  # edited keys count as they are
        with layers.playing_instead(link, finer_tracks) if uses_finer else nullcontext():
            played, placement = yield from sampling.sample(context, link.object, game, wanted.name, wanted.frames)
        gathered.placement = gathered.placement or placement
        twins = _name_twins(game.skeleton.names, travel.parts)
        gathered.animations[wanted] = finish_clip(played, game.skeleton, travel, wanted.options, twins)

    def _sample_own_actions(
        self, context: Context, rig: Object, game: sampling.GameRig, own_clips: list[Animation]
    ) -> Steps[list[Animation]]:
        animations = []
        for action in sampling.list_own_actions(rig):
            if any(clip.name == action.name for clip in own_clips):
                self.report({"WARNING"}, f"The clip {action.name!r} is written in place of the rig's own of that name")
                continue
            first, last = action.frame_range
            frames = first + np.arange(max(round(last - first), 1) + 1)
            sampled = yield from sampling.sample_action(context, rig, game, action, frames, from_rest=True)
            animations.append(replace(sampled, first_frame=max(first, 0)))
        return animations


def _make_finer_tracks(wanted: _Wanted, keying: Keying) -> Steps[list[KeyTrack]]:
    """A key for each sample of a retimed clip, if it would be read between the keys that it has. Otherwise none."""
    if not keying.whole_frames or not (wanted.frames % 1).any():
        return []
    target: Target = ("character" if keying.rig(wanted.actor) else "actor", wanted.actor)
    asked = request(remote.keys.recreate_keys, {target: replace(keying, whole_frames=False)})
    reply = yield from WORKER.call(asked, store.stored(_find_take(wanted.take_uid)))
    return [track.excerpt(wanted.frames[0], wanted.frames[-1]) for track in reply.answer[target]]


def _propose_path(rig: Object, suffix: str) -> Path:
    """Beside the .blend. A file of the rig's name that no export wrote may be the one that the rig came from."""
    path = Path(bpy.data.filepath).parent / (bpy.path.clean_name(rig.name) + suffix)
    is_foreign = path.exists() and not engines.path_of_sidecar(path).exists()
    return path.with_stem(f"{path.stem}_clips") if is_foreign else path


def _find_take(uid: int) -> Object:
    take = store.find_take(uid)
    if take is None:
        raise TakewrightError("a take was deleted meanwhile, so nothing was written")
    return take


def _is_playing(take: Object) -> bool:
    """Whether all its characters show it."""
    links = [actor.rig for actor in take.takewright.actors if actor.rig.object]
    return bool(links) and all(map(layers.is_playing, links))


def _list_wanted(scene: Scene, take: Object, rig: Object) -> list[_Wanted]:
    """The character's clips, or else the whole take."""
    entries = library.refresh(scene, rig)
    sources: dict[str, str] = {}
    for entry in entries:
        name, source = entry.clip.name, entry.take.name
        if not name or entry.take.takewright.clips.keys().count(name) > 1:
            raise TakewrightError(f"each clip of the take {source!r} needs a name of its own")
        if sources.setdefault(name, source) != source:
            raise TakewrightError(f"the takes {sources[name]!r} and {source!r} both have a clip {name!r}: rename one")
        if entry.take.library:
            raise TakewrightError(f"the take {source!r} is linked from another file: make it local first")
    actor = library.find_actor(scene, take, rig)
    assert actor is not None
    wanted = [_Wanted.of(scene, entry.take, entry.actor, entry.clip) for entry in entries]
    return wanted or [_Wanted.of(scene, take, actor, None)]


def _refuse_namesakes(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise TakewrightError(f"each clip needs a name of its own, and {count} would be called {name!r}")


def _share_out(
    path: Path, animations: list[Animation], engine: engines.Engine, split: bool
) -> dict[Path, list[Animation]]:
    """The animations of each file."""
    _refuse_namesakes([engine.name_animation(animation) for animation in animations])
    if not split:
        return {path: animations}
    paths = [engines.path_of_clip(path, animation.name) for animation in animations]
    _refuse_namesakes([one.name.casefold() for one in paths])
    return {path: []} | {one: [animation] for one, animation in zip(paths, animations, strict=True)}


def _name_twins(names: tuple[str, ...], parts: dict[str, str]) -> dict[str, str]:
    """Each bone's counterpart on the other side, by the part that it plays or else by its name."""
    flipped = {name: bpy.utils.flip_name(name) for name in names if name not in parts.values()}
    twins = {name: twin for name, twin in flipped.items() if twin != name and twin in flipped}
    for ours, theirs in parts.items():
        opposite = human.NAMES[human.OPPOSITE[human.INDEX[ours]]]
        if opposite in parts:
            twins[theirs] = parts[opposite]
    return twins
