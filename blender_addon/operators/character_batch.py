# mypy: disable-error-code="valid-type"
"""Many marker files to one FBX or glTF file each, on one character, with nothing added to the scene."""

from dataclasses import replace
from math import floor
from pathlib import Path
from typing import ClassVar

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Object

from takewright.baking.keying import Keying, Track
from takewright.editing import archive
from takewright.errors import TakewrightError
from takewright.formats.markers.reading import READERS
from takewright.worker.client import Steps
from takewright.worker.requests.keys import OnCharacters
from takewright.worker.requests.markers import ReadMarkers
from takewright.worker.requests.solving import LabelAndSolve

from ..properties.animation import ROOT_MOTIONS
from ..scene import actions, keyframes, layers, playhead, store
from ..scene.rigs import aiming, characters, exporting
from .base import WORKER, sentence
from .importing import MarkerFiles
from .solving import subjects_of

_MOST_ACTORS = 32


class TAKEWRIGHT_OT_export_batch(MarkerFiles):
    """Solve the chosen marker files, or else the whole folder, and write each on the character as FBX or glTF"""

    bl_idname, bl_label = "takewright.export_batch", "Export a Batch"
    bl_options: ClassVar[set[str]] = set()
    character: StringProperty(
        name="Character",
        description="The armature's name. Empty means the active one, or the active take's rig",
        options={"SKIP_SAVE"},
        search=lambda self, context, typed: [one.name for one in context.scene.objects if one.type == "ARMATURE"],
    )
    output: StringProperty(
        name="Write To", description="The folder for the results, counted from that of the takes", default="clips"
    )
    format: EnumProperty(name="Format", items=[("GLB", "glTF", "A .glb file"), ("FBX", "FBX", "An .fbx file")])
    root_motion: EnumProperty(name="Root Motion", description="What carries the travel", items=ROOT_MOTIONS)
    replace: BoolProperty(name="Replace", description="Write over files that exist, in place of skipping their takes")

    def invoke(self, context: Context, event: Event) -> set[str]:
        if take := store.current_take(context):
            self.root_motion = take.takewright.root_motion
        return super().invoke(context, event)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        scene, rig, takes = context.scene, self._character(context, take), self._takes()
        context.view_layer.update()
        actor = next((one for one in take.takewright.actors if one.rig.object == rig), None) if take else None
        described = characters.describe(scene, rig, scale := store.units_per_metre(scene), actor)
        keying = Keying(0, 1, scale, True, root_motion=self.root_motion, rigs=[described] * _MOST_ACTORS)
        keying = replace(keying, unwanted=[("actor", index) for index in range(_MOST_ACTORS)])
        folder = takes[0].parent / Path(bpy.path.abspath(self.output)).expanduser()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise TakewrightError(f"cannot write to {folder}: {error.strerror}") from error
        name, stems, written, notes = rig.name, [path.stem.lower() for path in takes], 0, []
        for done, path in enumerate(takes):
            stem = path.stem if stems.count(path.stem.lower()) == 1 else path.name
            target = folder / f"{stem}.{self.format.lower()}"
            if not self.replace and (target.exists() or _for_actor(target, 0).exists()):
                notes.append(f"{path.name} was skipped, as its file exists")
                continue
            try:
                for stage, share in self._one(context, path, target, name, keying, notes):
                    yield stage, (done + share * (stage != keyframes.WRITING)) / len(takes)
                written += 1
            except TakewrightError as error:
                notes.append(f"{path.name} was not written: {error}")
        self.report({"INFO"}, f"Wrote {written} of {len(takes)} takes to {folder}")
        for note in notes:
            self.report({"WARNING"}, sentence(note))

    def _character(self, context: Context, take: Object | None) -> Object:
        active = context.view_layer.objects.active
        choices = [active, active and active.find_armature(), take and take.takewright.actors[0].rig.object]
        for one in [context.scene.objects.get(self.character)] if self.character else choices:
            if one and one.type == "ARMATURE":
                return one
        raise TakewrightError("select the character's armature first, or give its name")

    def _takes(self) -> list[Path]:
        paths = self.paths(or_folder=True)
        if paths[0].is_dir():
            folder = paths[0]
            if not (paths := sorted(path for path in folder.iterdir() if path.suffix.lower() in READERS)):
                raise TakewrightError(f"there are no marker files in {folder}")
        return paths

    def _one(
        self, context: Context, path: Path, target: Path, rig: str, keying: Keying, notes: list[str]
    ) -> Steps[None]:
        raw = yield from WORKER.call(ReadMarkers(str(path), **self.convention()))
        session = archive.decode_changes(raw.parts)
        keying = replace(keying, step=playhead.frame_rate(context.scene) / session.rate)
        request = OnCharacters(LabelAndSolve(session.span, subjects_of(context.scene)), keying.rigs)
        solved = yield from WORKER.call(request, raw.stored, keying)
        notes += [f"{path.name}: {note}" for note in (*raw.notes, *solved.notes)]
        if (character := context.scene.objects.get(rig)) is None:
            raise TakewrightError(f"{rig!r} was deleted or renamed meanwhile")
        frames = range(floor(keying.step * (session.span.stop - 1) + 1e-6) + 1)
        played = [keys.tracks for keys in solved.keys if keys.target[0] == "character"]
        for index, tracks in enumerate(played):
            file = target if len(played) == 1 else _for_actor(target, index)
            yield from _export(context, file, character, tracks, path.stem, frames)


def _for_actor(target: Path, index: int) -> Path:
    return target.with_suffix(f".Actor{index + 1}{target.suffix}")


def _export(context: Context, path: Path, rig: Object, tracks: list[Track], name: str, frames: range) -> Steps[None]:
    """A copy of the rig plays the keys, at the origin and with no aim."""
    understudy, placement = rig.copy(), aiming.to_stage(rig).inverted()
    action = keyframes.keyed_action(name, tracks)
    try:
        layers.silence(understudy)
        understudy.constraints.clear()
        understudy.parent, understudy.matrix_basis = None, placement
        actions.assign(understudy, action)
        clip = yield from exporting.sample(context, understudy, name, frames)
    finally:
        bpy.data.batch_remove([understudy, action])
    exporting.write(bpy.context, path, rig, [clip], placement)


CLASSES = (TAKEWRIGHT_OT_export_batch,)
