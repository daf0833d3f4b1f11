# mypy: disable-error-code="valid-type"
"""Hand poses, over the range or else the whole take."""

from bpy.props import EnumProperty
from bpy.types import Context, Object

from takewright.body.hands import HAND_POSES
from takewright.hands import HANDS
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import request

from ..scene import playhead
from .landing import EditOperator


class _HandEdit(EditOperator):
    needs = "solve"
    side: EnumProperty(name="Hand", items=[("BOTH", "Both", ""), *((side, side, "") for side in HANDS)])

    def get_sides(self) -> list[str]:
        return list(HANDS) if self.side == "BOTH" else [self.side]


class TAKEWRIGHT_OT_pose_hand(_HandEdit):
    """Hold the fingers in this pose through the range, or else the whole take. They ease into it and out of it"""

    bl_idname = "takewright.pose_hand"
    bl_label = "Pose Hand"
    pose: EnumProperty(name="Pose", items=[(pose.upper(), pose.title(), "") for pose in HAND_POSES])

    def steps(self, context: Context, take: Object) -> Steps[None]:
        span = playhead.cleanup_span(context.scene, take)
        edit = request(remote.hands.pose_hands, take.takewright.actor, self.pose.lower(), self.get_sides(), span)
        yield from self.edit(context, take, edit)


class TAKEWRIGHT_OT_clear_hand_pose(_HandEdit):
    """Let the fingers follow their markers again, or relax if they wore none, in the range or else the whole take"""

    bl_idname = "takewright.clear_hand_pose"
    bl_label = "Clear"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        span = playhead.cleanup_span(context.scene, take)
        edit = request(remote.hands.clear_hand_poses, take.takewright.actor, self.get_sides(), span)
        yield from self.edit(context, take, edit)
