# mypy: disable-error-code="valid-type"
"""Solved motion out: keys on an armature, and BVH files."""

from typing import ClassVar

from bpy.props import IntProperty, StringProperty
from bpy.types import Context, Object

from takewright.body import rig as human
from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.requests.keys import ExportBvh, Rekey

from ..scene import armatures, playhead
from .base import TakeOperator
from .files import Saving
from .landing import EditJob


class TAKEWRIGHT_OT_update_keys(EditJob):
    """Key the solved motion again, with the present rig, timing and key settings"""

    bl_idname, bl_label = "takewright.update_keys", "Update Keys"
    needs = "solve"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        take = yield from self.edit(context, take, Rekey(), afresh=True)
        playhead.make_room(context.scene, take)


class TAKEWRIGHT_OT_match_bones(TakeOperator):
    """List the rig's bone for each part of the body, as matched by name, so that you can correct it"""

    bl_idname, bl_label = "takewright.match_bones", "Match Bones"
    actor: IntProperty(name="Actor", description="Which of the take's actors, counted from 0", min=0)

    def run(self, context: Context, take: Object) -> None:
        actors = take.takewright.actors
        if self.actor >= len(actors) or (rig := actors[self.actor].rig.object) is None or rig.type != "ARMATURE":
            raise TakewrightError("choose a rig for the actor first")
        pairs, bone_map = armatures.describe(rig, take.takewright.scale, {}).matched(), actors[self.actor].bone_map
        bone_map.clear()
        for name in human.NAMES:
            pair = bone_map.add()
            pair.name, pair.bone = name, pairs.get(name, "")
        self.report({"INFO"}, f"Matched {len(pairs)} bones")


class TAKEWRIGHT_OT_export_bvh(Saving):
    """Write the actor's solved motion to a BVH file, at the capture rate. Keys that you edited are not included"""

    bl_idname, bl_label = "takewright.export_bvh", "Export BVH"
    bl_options: ClassVar[set[str]] = set()
    needs, suffix = "solve", ".bvh"
    filter_glob: StringProperty(default="*.bvh", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.ask(ExportBvh(self.path(), take.takewright.actor), take)


CLASSES = (TAKEWRIGHT_OT_update_keys, TAKEWRIGHT_OT_match_bones, TAKEWRIGHT_OT_export_bvh)
