# mypy: disable-error-code="valid-type"
"""Solved motion out: keys on an armature, and BVH files."""

from typing import ClassVar

from bpy.props import StringProperty
from bpy.types import Context, Object

from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.requests.keys import ExportBvh, Rekey

from ..scene import layers, playhead, targets
from ..scene.rigs import characters
from .base import TakeOperator
from .files import Saving
from .landing import EditJob


class TAKEWRIGHT_OT_update_keys(EditJob):
    """Key the solved motion again, with the present rig, timing and key settings"""

    bl_idname, bl_label = "takewright.update_keys", "Update Keys"
    needs = "solve"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        characters.forget_flesh()  # the artist may have painted weights
        take = yield from self.edit(context, take, Rekey(), afresh=True)
        playhead.make_room(context.scene, take)


class TAKEWRIGHT_OT_add_correction_layer(TakeOperator):
    """Put the solved keys in a strip, so that what you key from now on is added to them. A character has one already"""

    bl_idname, bl_label = "takewright.add_correction_layer", "Add Correction Layer"
    needs = "solve"

    def run(self, context: Context, take: Object) -> None:
        link = targets.shown_link(context.scene, targets.chosen_actor(take))
        if not (link.object and link.action):
            raise TakewrightError("the actor has no keys: press Update Keys first")
        layers.leave_tweak_mode(link)
        layers.play(link, link.action, layered=True)


class TAKEWRIGHT_OT_export_bvh(Saving):
    """Write the actor's solved motion to a BVH file, at the capture rate. Keys that you edited are not included"""

    bl_idname, bl_label = "takewright.export_bvh", "Export BVH"
    bl_options: ClassVar[set[str]] = set()
    needs, suffix = "solve", ".bvh"
    filter_glob: StringProperty(default="*.bvh", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.ask(ExportBvh(self.path(), take.takewright.actor), take)


CLASSES = (TAKEWRIGHT_OT_update_keys, TAKEWRIGHT_OT_add_correction_layer, TAKEWRIGHT_OT_export_bvh)
