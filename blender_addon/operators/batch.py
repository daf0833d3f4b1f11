# mypy: disable-error-code="valid-type"
"""The batch: many marker files to BVH files, or to FBX or glTF files of one character. No take enters the scene."""

import warnings
from contextlib import closing
from dataclasses import replace
from math import floor
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Object, Scene

from takewright.arrays import Array
from takewright.baking.animations import Animation, ClipOptions, Travel, finish_clip
from takewright.baking.engines import ENGINES
from takewright.baking.keying import Keying, KeyTrack
from takewright.editing import archive
from takewright.editing.documents import Subjects
from takewright.errors import TakewrightError
from takewright.worker import remote
from takewright.worker.client import Result, Steps
from takewright.worker.messages import WorkerFault
from takewright.worker.remote import request

from ..properties.clips import ENGINE, ROOT_MOTIONS
from ..scene import keyframes, playhead, store
from ..scene.rigs import aiming, characters, exporting, sampling
from ..scene.rigs.exporting import Export
from .base import WORKER, TakeOperator
from .importing import MarkerFiles
from .solving import subjects_of

if TYPE_CHECKING:
    from takewright.batch.planning import PlannedTake
    from takewright.batch.report import Report

_MOST_ACTORS = 32
_LONGEST_NAME = 50  # bytes of a take's name that its animation gets
_PAGE = "takewright_batch_page"  # a custom property of the scene
_FOLDERS = {"BVH": "solved", "GLB": "clips", "FBX": "clips"}  # unless another is given
_FORMATS = [
    ("BVH", "BVH", "The solved skeletons, as .bvh files"),
    ("GLB", "glTF", "The character, as .glb files"),
    ("FBX", "FBX", "The character, as .fbx files"),
]


_FORMAT = {"name": "Format", "description": "What each take is written as", "items": _FORMATS}


def find_last_page(scene: Scene) -> str:
    return str(scene.get(_PAGE, ""))


class _Batch(MarkerFiles):
    bl_options: ClassVar[set[str]] = set()
    character: StringProperty(
        name="Character",
        description="The armature's name. Empty means the active one, or the active take's rig",
        options={"SKIP_SAVE"},
        search=lambda self, context, typed: [one.name for one in context.scene.objects if one.type == "ARMATURE"],
    )
    engine: EnumProperty(**ENGINE)
    root_motion: EnumProperty(name="Root Motion", description="What carries the travel", items=ROOT_MOTIONS)
    output: StringProperty(
        name="Write To",
        description="The folder for the results, counted from that of the takes",
        options={"SKIP_SAVE"},
    )
    clean: BoolProperty(name="Auto Clean", description="Despike, fill, smooth and lock each take, where that is safe")
    lock_feet: BoolProperty(name="Lock Feet", description="Hold planted feet still and keep them out of the floor")
    labelled: BoolProperty(name="Labelled C3D", description="Also write each take's labelled markers")
    overwrite: BoolProperty(
        name="Overwrite",
        description="Also replace files that were changed, or that no batch wrote. A character's are all written again",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if take := store.current_take(context):
            self.root_motion = take.takewright.root_motion
            if rig := take.takewright.actors[0].rig.object:
                self.engine = rig.takewright_rig.engine
        return super().invoke(context, event)

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        of_format = ("lock_feet",) if self.format == "BVH" else ("character", "engine", "root_motion")
        for name in ("format", *of_format, "clean", "labelled"):
            layout.prop(self, name)
        is_given = self.properties.is_property_set("output")
        layout.prop(self, "output", placeholder="Beside the takes" if is_given else _FOLDERS[self.format])
        for name in ("overwrite", "units", "up", "handedness"):
            layout.prop(self, name)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        takes = self.paths(or_folder=True)
        beside = takes[0] if takes[0].is_dir() else takes[0].parent
        output = self.output if self.properties.is_property_set("output") else _FOLDERS[self.format]
        folder = beside / Path(bpy.path.abspath(output)).expanduser()
        try:
            if self.format == "BVH":
                report = yield from self._solve(context, takes, folder)
            else:
                report = yield from self._export(context, take, takes, folder)
        except WorkerFault:
            raise
        except TakewrightError as error:
            raise TakewrightError(_reword(str(error))) from error
        context.scene[_PAGE] = str(report.page)
        reply = yield from WORKER.call(request(remote.batches.summarise, report))
        self.tell(replace(reply, summary=reply.answer, notes=[_reword(note) for note in reply.notes]))

    def _solve(self, context: Context, takes: list[Path], folder: Path) -> "Steps[Report]":
        solve = request(
            remote.batches.solve_files,
            takes,
            folder,
            subjects_of(context.scene),
            self.read_options(),
            labelled=self.labelled,
            lock_feet=self.lock_feet,
            clean=self.clean,
            overwrite=self.overwrite,
        )
        reply = yield from self.ask(solve)
        return reply.answer

    def _export(self, context: Context, take: Object | None, takes: list[Path], folder: Path) -> "Steps[Report]":
        rig = self._find_character(context, take)
        rig_name = rig.name
        keying = self._make_keying(context, take, rig)
        subjects = subjects_of(context.scene)
        frame_rate = playhead.frame_rate(context.scene)
        # A take is written again if any of these has changed since its file was.
        settings = [self.read_options(), self.clean, self.root_motion, self.engine]
        options = repr([subjects, settings, rig_name, keying.rig(0), frame_rate])
        suffix = f".{self.format.lower()}"
        redo = self.overwrite or getattr(self, "replace", False)
        plan = request(remote.batches.plan_export, takes, folder, options, suffix, labelled=self.labelled, redo=redo)
        reply = yield from self.ask(plan)
        with reply.answer as batch:
            for planned in batch.pending:
                making = self._make_files(context, planned, subjects, rig_name, keying)
                share = 1 / (batch.report.resumed + len(batch.pending))
                try:
                    files, facts = yield from _scale_progress(making, batch.share_done, share)
                except TakewrightError as error:  # the other takes go on
                    files, facts = {}, {"error": str(error)}
                with warnings.catch_warnings(record=True, action="always") as caught:
                    batch.store(planned, files, facts)
                for warning in caught:
                    self.report({"WARNING"}, str(warning.message))
        return batch.report

    def _find_character(self, context: Context, take: Object | None) -> Object:
        active = context.view_layer.objects.active
        if self.character:
            candidates = [context.scene.objects.get(self.character)]
        else:
            candidates = [active, active and active.find_armature(), take and take.takewright.actors[0].rig.object]
        for candidate in candidates:
            if candidate and candidate.type == "ARMATURE":
                return candidate
        raise TakewrightError("select the character's armature first, or give its name")

    def _make_keying(self, context: Context, take: Object | None, rig: Object) -> Keying:
        """Everyone plays the one rig, with the settings of the take's actor who has it, if there is one."""
        context.view_layer.update()
        actors = take.takewright.actors if take else ()
        actor = next((one for one in actors if one.rig.object == rig), None)
        scale = store.units_per_metre(context.scene)
        return Keying(
            start=0,
            step=1,
            scale=scale,
            whole_frames=True,
            root_motion=self.root_motion,
            rigs=[characters.describe(context.scene, rig, scale, actor)] * _MOST_ACTORS,
            unwanted=[("actor", index) for index in range(_MOST_ACTORS)],
        )

    def _make_files(
        self, context: Context, planned: "PlannedTake", subjects: Subjects, rig_name: str, keying: Keying
    ) -> Steps[tuple[dict[Path, bytes], dict[str, Any]]]:
        """Does to one take what Label & Solve and Auto Clean do. Returns its files, and its facts for the report."""
        raw = yield from WORKER.call(request(remote.files.read_take, planned.source.path, **self.read_options()))
        session = archive.decode_changes(raw.parts)
        keying = replace(keying, step=playhead.frame_rate(context.scene) / session.rate)
        solve = request(remote.relabelling.label_and_solve, session.span, subjects)
        result = yield from WORKER.call(solve, raw.stored, None if self.clean else keying)
        stored = result.applied_to(raw.stored)
        facts: dict[str, Any] = {"warnings": [*raw.notes, *result.notes], "device": result.device}
        if self.clean:
            result = yield from WORKER.call(request(remote.fixes.auto_clean), stored, keying)
            stored = result.applied_to(stored)
            facts["warnings"] += result.notes
            facts["cleaned"] = result.summary
        described = yield from WORKER.call(request(remote.batches.describe_export, planned, subjects), stored)
        paths, files, quality = described.answer

        frames = np.arange(floor(keying.step * (session.span.stop - 1) + 1e-6) + 1)
        if len(frames) < 2:
            raise TakewrightError("the take is shorter than two of the scene's frames")
        performances = [keys.tracks for keys in result.keys if keys.target[0] == "character"]
        name = planned.source.path.stem.encode()[:_LONGEST_NAME].decode(errors="ignore")
        for actor, (path, tracks) in enumerate(zip(paths, performances, strict=True)):
            travelled = yield from WORKER.call(request(remote.clip_travel.find_travel, actor, keying, frames), stored)
            rig = context.scene.objects.get(rig_name)
            if rig is None:
                raise TakewrightError(f"{rig_name!r} was deleted or renamed meanwhile")
            game, animation = yield from self._play(context, rig, tracks, frames, travelled.answer)
            at_origin = aiming.to_stage(rig).inverted()
            contents = {path: [replace(animation, name=name)]}
            encoded, notes = exporting.encode(bpy.context, Export(rig, game, at_origin, ENGINES[self.engine], contents))
            files |= encoded
            facts["warnings"] += notes
        return files, quality | facts

    def _play(
        self, context: Context, rig: Object, tracks: list[KeyTrack], frames: Array, travel: Travel
    ) -> Steps[tuple[sampling.GameRig, Animation]]:
        game = sampling.GameRig.of(context.scene, rig, travel.root)
        action = keyframes.make_action("Takewright", tracks)
        try:
            played = yield from sampling.sample_action(context, rig, game, action, frames)
        finally:
            bpy.data.actions.remove(action)
        return game, finish_clip(played, game.skeleton, travel, ClipOptions(self.root_motion), {})


class TAKEWRIGHT_OT_solve_batch(_Batch):
    """Solve the chosen marker files, or else the whole folder, to BVH files or to the character's, with a report"""

    bl_idname = "takewright.solve_batch"
    bl_label = "Run a Batch"
    format: EnumProperty(**_FORMAT)


class TAKEWRIGHT_OT_export_batch(_Batch):
    """Run a batch that writes the character as glTF files, unless it is given another format"""

    bl_idname = "takewright.export_batch"
    bl_label = "Export a Batch"
    bl_options: ClassVar[set[str]] = {"INTERNAL"}
    format: EnumProperty(default="GLB", **_FORMAT)
    replace: BoolProperty(name="Replace", description="The same as Overwrite", options={"SKIP_SAVE", "HIDDEN"})


class TAKEWRIGHT_OT_open_batch_page(TakeOperator):
    """Show the report of this scene's last batch in the web browser"""

    bl_idname = "takewright.open_batch_page"
    bl_label = "Open Report"
    bl_options: ClassVar[set[str]] = set()
    needs = "nothing"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        return "" if find_last_page(context.scene) else "Run a batch first"

    def run(self, context: Context, take: Object) -> None:
        from takewright.batch.page import is_page  # which enabling the extension need not wait for

        page = Path(find_last_page(context.scene))
        if not is_page(page):  # the .blend may be a stranger's
            raise TakewrightError(f"{page} is no longer a batch's report")
        bpy.ops.wm.url_open(url=page.absolute().as_uri())


def _reword(refusal: str) -> str:
    """Names Blender's tick box in place of the command line's option."""
    return refusal.replace("give --overwrite", "tick Overwrite")


def _scale_progress(steps: Steps[Result], start: float, share: float) -> Steps[Result]:
    """For the steps of one take, which make up `share` of the batch."""
    with closing(steps):
        try:
            while True:
                stage, done = next(steps)
                yield stage, start if stage == keyframes.WRITING else start + share * done
        except StopIteration as end:
            return end.value
