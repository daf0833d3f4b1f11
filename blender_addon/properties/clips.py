# mypy: disable-error-code="valid-type"
"""The settings for clips, root motion and exports."""

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, PropertyGroup

from ..scene import clips
from .choices import Items

ROOT_MOTIONS: Items = [
    ("HIPS", "Hips", "The hips travel, and the root bone stays at the origin"),
    ("ROOT", "Root Bone", "The root bone carries the travel and the heading. A rig that has none carries them itself"),
    ("IN_PLACE", "In Place", "The travel is taken out"),
]
_CLIP_ROOT_MOTIONS: Items = [("TAKE", "As the Take", "Use the root motion of the clip's take"), *ROOT_MOTIONS]
_FEET: Items = [
    ("ANY", "As Cut", "Start at the clip's first frame"),
    ("LEFT", "Left Foot", "Start as the left foot lands"),
    ("RIGHT", "Right Foot", "Start as the right foot lands"),
]
_ENGINES: Items = [
    ("GENERIC", "Any Program", "Keep the rig's scale, the scene's unit and the clips' names"),
    ("GODOT", "Godot", "glTF with no scaled node. The names of loops end in -loop, so that Godot loops them"),
    ("UNITY", "Unity", "FBX in metres, with no scaled node"),
    ("UNREAL", "Unreal", "FBX in centimetres with Z up, and no scaled node"),
]
ENGINE = {"name": "Engine", "description": "The program that the file is for", "items": _ENGINES}
SPLIT = {"name": "A File for Each Clip", "description": "Write the model alone, and each clip as MODEL@CLIP beside it"}
KEEP_ACTIONS = {"name": "Own Animations", "description": "Also write the actions that the rig came with"}


class TakewrightClip(PropertyGroup):
    """It is stored on its take, in seconds, so it follows the take through every edit and any change of frame rate."""

    first: FloatProperty()  # seconds from the take's first sample
    seconds: FloatProperty()  # from its first frame to its last; not set in a clip of release 0.2
    number: IntProperty()  # its place among the character's clips
    actor: IntProperty(default=-1)  # whose it is, or -1 if everyone in the take has it
    start: IntProperty(
        name="Start", description="The clip's first scene frame", get=clips.get_start, set=clips.set_start
    )
    end: IntProperty(name="End", description="The clip's last scene frame", get=clips.get_end, set=clips.set_end)
    loop: BoolProperty(name="Loop", description="Bend the motion so that the last frame repeats the first")
    root_motion: EnumProperty(name="Root Motion", description="What carries the travel", items=_CLIP_ROOT_MOTIONS)
    at_origin: BoolProperty(
        name="From the Origin",
        description="Export it as starting at the origin and facing ahead, and not where it is on the stage",
        default=True,
    )
    mirror: BoolProperty(name="Mirror", description="Export it with left and right exchanged")
    speed: FloatProperty(name="Speed", description="Export it this many times as fast", default=1, min=0.05, max=20)
    start_foot: EnumProperty(
        name="Start On",
        description="In the file, a loop is rotated to start here, and another clip is cut",
        items=_FEET,
    )

    @classmethod
    def register(cls) -> None:
        bpy.app.handlers.load_post.append(clips.migrate_all)

    @classmethod
    def unregister(cls) -> None:
        bpy.app.handlers.load_post.remove(clips.migrate_all)


class TakewrightClipRow(PropertyGroup):
    """A row of a character's list. It also keeps the take in the file, should that be deleted from the scene."""

    take: PointerProperty(type=bpy.types.Object)
    index: IntProperty()  # in the take's clips


def _choose_in_take(self: PropertyGroup, context: Context) -> None:
    row = self.clips[self.clip_index] if 0 <= self.clip_index < len(self.clips) else None
    if row and row.take and not row.take.library:
        row.take.takewright.clip_index = row.index


class RigClips:
    """Part of `Object.takewright_rig`."""

    clips: CollectionProperty(type=TakewrightClipRow)
    clip_index: IntProperty(name="Clip", update=_choose_in_take)
    engine: EnumProperty(**ENGINE)
    split: BoolProperty(**SPLIT)
    keep_actions: BoolProperty(**KEEP_ACTIONS)


class TakeClips:
    """Part of `Object.takewright`."""

    root_motion: EnumProperty(name="Root Motion", description="What carries the travel", items=ROOT_MOTIONS)
    clips: CollectionProperty(type=TakewrightClip)
    clip_index: IntProperty(name="Clip")
    playing_clip: StringProperty()  # its name; if it loops, only it is keyed
