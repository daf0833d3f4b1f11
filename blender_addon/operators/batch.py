# mypy: disable-error-code="valid-type"
"""Many marker files to BVH files, or to FBX or glTF files of one character. Nothing is added to the scene."""

import warnings
from contextlib import closing
from dataclasses import replace
from math import floor
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Object

from takewright.baking.keying import Keying, KeyTrack
from takewright.editing import archive
from takewright.editing.documents import Subjects
from takewright.errors import TakewrightError
from takewright.worker import remote
from takewright.worker.client import Result, Steps
from takewright.worker.remote import request

from ..properties.clips import ROOT_MOTIONS
from ..scene import actions, keyframes, layers, playhead, store
from ..scene.rigs import aiming, characters, exporting
from .base import WORKER
from .importing import MarkerFiles
from .solving import subjects_of

if TYPE_CHECKING:
    from takewright.batch.planning import PlannedTake

_MOST_ACTORS = 32
_OUTPUT_TIP = "The folder for the results, counted from that of the takes"


class _BatchOperator(MarkerFiles):
    bl_options: ClassVar[set[str]] = set()
    clean: BoolProperty(name="Auto Clean", description="Despike, fill, smooth and lock each take, where that is safe")

    def find_folder(self, takes: list[Path]) -> Path:
        beside = takes[0] if takes[0].is_dir() else takes[0].parent
        return beside / Path(bpy.path.abspath(self.output)).expanduser()


class TAKEWRIGHT_OT_solve_batch(_BatchOperator):
    """Solve the chosen marker files, or else the whole folder, to BVH files and a report. A stopped batch resumes"""

    bl_idname = "takewright.solve_batch"
    bl_label = "Solve a Batch"
    output: StringProperty(name="Write To", description=_OUTPUT_TIP, default="solved")
    labelled: BoolProperty(name="Labelled C3D", description="Also write each take's labelled markers")
    lock_feet: BoolProperty(name="Lock Feet", description="Hold planted feet still and keep them out of the floor")
    overwrite: BoolProperty(
        name="Overwrite", description="Replace files that no batch wrote for the same take", options={"SKIP_SAVE"}
    )

    def steps(self, context: Context, take: Object) -> Steps[None]:
        takes = self.paths(or_folder=True)
        solve = request(
            remote.batches.solve_files,
            takes,
            self.find_folder(takes),
            subjects_of(context.scene),
            self.read_options(),
            labelled=self.labelled,
            lock_feet=self.lock_feet,
            clean=self.clean,
            overwrite=self.overwrite,
        )
        reply = yield from WORKER.call(solve)
        self.tell(replace(reply, summary=reply.answer))


class TAKEWRIGHT_OT_export_batch(_BatchOperator):
    """Solve the chosen marker files, or else the whole folder, to FBX or glTF files of the character, and a report"""

    bl_idname = "takewright.export_batch"
    bl_label = "Export a Batch"
    character: StringProperty(
        name="Character",
        description="The armature's name. Empty means the active one, or the active take's rig",
        options={"SKIP_SAVE"},
        search=lambda self, context, typed: [one.name for one in context.scene.objects if one.type == "ARMATURE"],
    )
    output: StringProperty(name="Write To", description=_OUTPUT_TIP, default="clips")
    format: EnumProperty(name="Format", items=[("GLB", "glTF", "A .glb file"), ("FBX", "FBX", "An .fbx file")])
    root_motion: EnumProperty(name="Root Motion", description="What carries the travel", items=ROOT_MOTIONS)
    replace: BoolProperty(
        name="Replace",
        description="Write every take again, also over files that were changed or that no batch wrote",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if take := store.current_take(context):
            self.root_motion = take.takewright.root_motion
        return super().invoke(context, event)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        rig = self._find_character(context, take)
        rig_name = rig.name
        takes = self.paths(or_folder=True)
        keying = self._make_keying(context, take, rig)
        subjects = subjects_of(context.scene)
        frame_rate = playhead.frame_rate(context.scene)
        # A take is written again if any of these has changed since its file was.
        options = repr(
            [subjects, self.read_options(), self.clean, rig_name, keying.rig(0), self.root_motion, frame_rate]
        )
        suffix = f".{self.format.lower()}"
        plan = request(remote.batches.plan_export, takes, self.find_folder(takes), options, suffix, self.replace)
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
        summarised = yield from WORKER.call(request(remote.batches.summarise_export, batch.report))
        self.tell(replace(summarised, summary=summarised.answer))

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
        described = yield from WORKER.call(request(remote.batches.describe_export, planned.result), stored)
        paths, quality = described.answer

        frames = range(floor(keying.step * (session.span.stop - 1) + 1e-6) + 1)
        performances = [keys.tracks for keys in result.keys if keys.target[0] == "character"]
        files: dict[Path, bytes] = {}
        for path, tracks in zip(paths, performances, strict=True):
            rig = context.scene.objects.get(rig_name)
            if rig is None:
                raise TakewrightError(f"{rig_name!r} was deleted or renamed meanwhile")
            files |= yield from _encode(context, path, rig, tracks, planned.source.path.stem, frames)
        return files, quality | facts


def _scale_progress(steps: Steps[Result], start: float, share: float) -> Steps[Result]:
    """For the steps of one take, which make up `share` of the batch."""
    with closing(steps):
        try:
            while True:
                stage, done = next(steps)
                yield stage, start if stage == keyframes.WRITING else start + share * done
        except StopIteration as end:
            return end.value


def _encode(
    context: Context, path: Path, rig: Object, tracks: list[KeyTrack], name: str, frames: range
) -> Steps[dict[Path, bytes]]:
    """A copy of the rig plays the keys, at the origin and with no aim."""
    placement = aiming.to_stage(rig).inverted()
    copy = rig.copy()
    action = keyframes.make_action(name, tracks)
    try:
        layers.silence(copy)
        copy.constraints.clear()
        copy.parent = None
        copy.matrix_basis = placement
        actions.assign(copy, action)
        clip = yield from exporting.sample(context, copy, name, frames)
    finally:
        bpy.data.batch_remove([copy, action])
    return exporting.encode(bpy.context, path, rig, [clip], placement)
