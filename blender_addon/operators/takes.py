# mypy: disable-error-code="valid-type"
"""Working with several takes."""

from bpy.props import StringProperty
from bpy.types import Context, Object

from takewright.errors import TakewrightError

from ..scene import playhead, solo, store
from .base import TakeOperator


class TAKEWRIGHT_OT_solo_take(TakeOperator):
    """Show this take alone, or show all the takes again"""

    bl_idname = "takewright.solo_take"
    bl_label = "Solo"
    needs = "nothing"
    take: StringProperty(name="Take", description="Its name. Empty means the active take", options={"SKIP_SAVE"})

    def run(self, context: Context, take: Object) -> None:
        chosen = context.scene.objects.get(self.take) if self.take else take
        if not store.is_take(chosen):
            raise TakewrightError(f"{self.take!r} is not a take in this scene" if self.take else "select a take first")
        if solo.find_soloed(context.scene) == chosen:
            solo.end(context)
            return
        solo.start(context, chosen)
        solo.choose(context, chosen)
        playhead.show_take(context.scene, chosen)
