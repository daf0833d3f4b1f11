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
        if self.actor >= len(actors) or (rig := actors[self.actor].rig.object) is None or rig.type != "ARMATURE":
            raise TakewrightError("choose a rig for the actor first")
        context.view_layer.update()
        self.change(context, actors[self.actor], rig)

    def change(self, context: Context, actor: PropertyGroup, rig: Object) -> None:
        raise NotImplementedError

    @staticmethod
    def described(context: Context, actor: PropertyGroup) -> Rig:
        return characters.describe(context.scene, actor.rig.object, store.units_per_metre(context.scene), actor)

    def show_map(self, context: Context, actor: PropertyGroup) -> None:
        from takewright.humanoid.matching import unmatched_bones

        characters.show_pairs(actor, pairs := self.described(context, actor).matched())
        unmatched = unmatched_bones(pairs)
        self.report({"INFO"}, f"Matched {len(pairs)} bones" + f". Unmatched: {', '.join(unmatched)}" * bool(unmatched))


class TAKEWRIGHT_OT_match_bones(_OnCharacter):
    """List the rig's bone for each part of the body, as matched by name and by shape. Pairs that you chose are kept"""

    bl_idname, bl_label = "takewright.match_bones", "Match Bones"
    reset: BoolProperty(name="Reset", description="Forget the pairs that you chose", options={"SKIP_SAVE"})

    def change(self, context: Context, actor: PropertyGroup, rig: Object) -> None:
        if self.reset:
            actor.bone_map.clear()
            rig.takewright_rig.pairs.clear()
        self.show_map(context, actor)


class TAKEWRIGHT_OT_mirror_bones(_OnCharacter):
    """Repeat one side's pairs on the other side of the rig"""

    bl_idname, bl_label = "takewright.mirror_bones", "Mirror"
    side: EnumProperty(name="From", items=[(side, side, f"Copy the {side.lower()} side") for side in ("Left", "Right")])

    def change(self, context: Context, actor: PropertyGroup, rig: Object) -> None:
        from takewright.humanoid.matching import mirror_bones

        described = self.described(context, actor)
        pairs = described.matched()
        for ours, theirs in mirror_bones(described.skeleton, pairs, self.side).items():
            if pairs.get(ours) != theirs:
                characters.set_pair(rig, ours, theirs)
        self.show_map(context, actor)


class TAKEWRIGHT_OT_add_root_bone(_OnCharacter):
    """Add a bone at the rig's origin, above all its others, to carry root motion"""

    bl_idname, bl_label = "takewright.add_root_bone", "Add Root Bone"

    def change(self, context: Context, actor: PropertyGroup, rig: Object) -> None:
        if rig.data.library or rig.data.override_library:
            raise TakewrightError(f"the bones of {rig.name!r} are linked from another file: add the root there")
        matrix = aiming.rest_matrix(rig)
        armatures.add_root(context, rig, store.units_per_metre(context.scene), matrix)
        aiming.settle(rig, matrix)


class TAKEWRIGHT_OT_reset_aim(_OnCharacter):
    """Take the rig's present orientation as neutral, so that Update Keys has it perform along the take's axes again"""

    bl_idname, bl_label = "takewright.reset_aim", "Reset Aim"

    def change(self, context: Context, actor: PropertyGroup, rig: Object) -> None:
        aiming.forget(rig)
        actor.rig.recipe = ""


CLASSES = (
    TAKEWRIGHT_OT_match_bones,
    TAKEWRIGHT_OT_mirror_bones,
    TAKEWRIGHT_OT_add_root_bone,
    TAKEWRIGHT_OT_reset_aim,
)
