# mypy: disable-error-code="valid-type"
"""Setting a character up: its bone map, its root bone and its aim."""

from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import Context, Object, PropertyGroup

from takewright.baking.rigs import Rig
from takewright.errors import TakewrightError

from ..scene import armatures, store
from ..scene.rigs import aiming, characters
from .base import TakeOperator


class _OnCharacter(TakeOperator):
    actor: IntProperty(name="Actor", description="Which of the take's actors, counted from 0", min=0)

    def run(self, context: Context, take: Object) -> None:
        actors = take.takewright.actors
        rig = actors[self.actor].rig.object if self.actor < len(actors) else None
        if rig is None or rig.type != "ARMATURE":
            raise TakewrightError("choose a rig for the actor first")
        context.view_layer.update()
        self.change(context, actors[self.actor], rig)

    def change(self, context: Context, actor: PropertyGroup, rig: Object) -> None:
        raise NotImplementedError

    @staticmethod
    def describe(context: Context, actor: PropertyGroup) -> Rig:
        return characters.describe(context.scene, actor.rig.object, store.units_per_metre(context.scene), actor)

    def show_map(self, context: Context, actor: PropertyGroup) -> None:
        from takewright.humanoid.matching import unmatched_bones

        pairs = self.describe(context, actor).match_bones()
        characters.show_pairs(actor, pairs)
        message = f"Matched {len(pairs)} bones"
        if unmatched := unmatched_bones(pairs):
            message += f". Unmatched: {', '.join(unmatched)}"
        self.report({"INFO"}, message)


class TAKEWRIGHT_OT_match_bones(_OnCharacter):
    """List the rig's bone for each part of the body, as matched by name and by shape. Pairs that you chose are kept"""

    bl_idname = "takewright.match_bones"
    bl_label = "Match Bones"
    reset: BoolProperty(name="Reset", description="Forget the pairs that you chose", options={"SKIP_SAVE"})

    def change(self, context: Context, actor: PropertyGroup, rig: Object) -> None:
        if self.reset:
            actor.bone_map.clear()
            rig.takewright_rig.pairs.clear()
        self.show_map(context, actor)


class TAKEWRIGHT_OT_mirror_bones(_OnCharacter):
    """Repeat one side's pairs on the other side of the rig"""

    bl_idname = "takewright.mirror_bones"
    bl_label = "Mirror"
    side: EnumProperty(name="From", items=[(side, side, f"Copy the {side.lower()} side") for side in ("Left", "Right")])

    def change(self, context: Context, actor: PropertyGroup, rig: Object) -> None:
        from takewright.humanoid.matching import mirror_bones

        described = self.describe(context, actor)
        pairs = described.match_bones()
        for ours, theirs in mirror_bones(described.skeleton, pairs, self.side).items():
            if pairs.get(ours) != theirs:
                characters.set_pair(rig, ours, theirs)
        self.show_map(context, actor)


class TAKEWRIGHT_OT_add_root_bone(_OnCharacter):
    """Add a bone at the rig's origin, above all its others, to carry root motion"""

    bl_idname = "takewright.add_root_bone"
    bl_label = "Add Root Bone"

    def change(self, context: Context, actor: PropertyGroup, rig: Object) -> None:
        if rig.data.library or rig.data.override_library:
            raise TakewrightError(f"the bones of {rig.name!r} are linked from another file: add the root there")
        matrix = aiming.rest_matrix(rig)
        armatures.add_root(context, rig, store.units_per_metre(context.scene), matrix)
        aiming.settle(rig, matrix)


class TAKEWRIGHT_OT_reset_aim(_OnCharacter):
    """Take the rig's present orientation as neutral, so that Update Keys has it perform along the take's axes again"""

    bl_idname = "takewright.reset_aim"
    bl_label = "Reset Aim"

    def change(self, context: Context, actor: PropertyGroup, rig: Object) -> None:
        aiming.forget(rig)
        actor.rig.recipe = ""
