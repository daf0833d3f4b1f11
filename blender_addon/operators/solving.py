# mypy: disable-error-code="valid-type"
"""Label & Solve, and making the keys again."""

from math import ceil
from typing import Any

from bpy.props import BoolProperty, IntProperty
from bpy.types import Context, Object, Scene

from takewright.body import rig as human
from takewright.editing import timecode
from takewright.errors import TakewrightError
from takewright.worker.client import Steps

from ..scene import armatures, playhead, sources, store
from .base import Job, TakeOperator
from .importing import OnTakeOrSelection, add_solved_take


def layout_choice(scene: Scene) -> dict[str, str]:
    own = scene.takewright.layouts.get(scene.takewright.layout)
    return {"name": scene.takewright.layout, "text": own.text if own else ""}


def solve_settings(scene: Scene) -> dict[str, Any]:
    cast = [actor.text for actor in scene.takewright.cast]
    return {"layout": layout_choice(scene), "actors": scene.takewright.actor_count or None, "cast": cast}


class TAKEWRIGHT_OT_label_and_solve(OnTakeOrSelection):
    """Say which marker each point is, fit a skeleton to each actor, and key it. Labels that you gave are kept"""

    bl_idname, bl_label = "takewright.label_and_solve", "Label & Solve"
    recalibrate: BoolProperty(
        name="Recalibrate", description="Measure the actors again, which makes new armatures", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        again = "Label and solve, and measure the actors anew. Their present armatures are left in the scene"
        return again if properties.recalibrate else str(cls.__doc__)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        if sources.selected_objects(context):
            yield from self._from_selection(context)
        else:
            arguments = self._arguments(context.scene, playhead.Clock.of(context.scene, take))
            yield from self.edit(context, take, "solve.label_and_solve", afresh=True, **arguments)

    def _from_selection(self, context: Context) -> Steps[None]:
        source, raw = yield from self.read_selection(context)
        clock = playhead.Clock(source.start, playhead.frame_rate(context.scene) / source.rate, len(source.points))
        job = "solve.label_and_solve", self._arguments(context.scene, clock)
        self.tell((yield from add_solved_take(context, source.name, raw, source.start, source.rate, *job)))

    def _arguments(self, scene: Scene, clock: playhead.Clock) -> dict[str, Any]:
        settings = scene.takewright
        return solve_settings(scene) | {
            "span": clock.span(*playhead.scene_range(scene)) if settings.scene_range else slice(0, clock.count),
            "recalibrate": self.recalibrate,
            "props": settings.find_props,
        }


class TAKEWRIGHT_OT_update_keys(Job):
    """Key the solved motion again, with the present rig, timing and key settings"""

    bl_idname, bl_label = "takewright.update_keys", "Update Keys"
    needs = "solve"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        take = yield from self.edit(context, take, "solve.rekey", afresh=True)
        playhead.make_room(context.scene, take)


class TAKEWRIGHT_OT_place_at_timecode(TakeOperator):
    """Start the take at its file's timecode, or else at its first frame number. Update Keys then moves its keys"""

    bl_idname, bl_label = "takewright.place_at_timecode", "Place at Timecode"

    def run(self, context: Context, take: Object) -> None:
        scene, cloud = context.scene, store.session_of(take).cloud
        origin = scene.takewright.timecode_origin or timecode.hour_of(cloud.extras.timecode)
        start = timecode.start_frame(cloud, playhead.frame_rate(scene), origin)
        scene.takewright.timecode_origin = origin
        playhead.place(scene, take, start)
        playhead.go_to(scene, ceil(start))


class TAKEWRIGHT_OT_resolve(Job):
    """Solve the range again from the labels as they are. An edit does this by itself for the frames that it changes"""

    bl_idname, bl_label = "takewright.resolve", "Re-solve"
    needs = "labels"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.edit(context, take, "solve.again", span=playhead.cleanup_span(context.scene, take))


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


CLASSES = (
    TAKEWRIGHT_OT_label_and_solve,
    TAKEWRIGHT_OT_update_keys,
    TAKEWRIGHT_OT_place_at_timecode,
    TAKEWRIGHT_OT_resolve,
    TAKEWRIGHT_OT_match_bones,
)
