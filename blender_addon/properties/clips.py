# mypy: disable-error-code="valid-type"
"""The settings for clips and root motion."""

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from .choices import Items

ROOT_MOTIONS: Items = [
    ("HIPS", "Hips", "The hips travel, and the root bone stays at the origin"),
    ("ROOT", "Root Bone", "The root bone carries the travel and the heading"),
    ("IN_PLACE", "In Place", "The travel is taken out"),
]


class TakewrightClip(PropertyGroup):
    start: IntProperty(name="Start", description="The clip's first frame in the scene")
    end: IntProperty(name="End", description="The clip's last frame in the scene")
    loop: BoolProperty(name="Loop", description="Bend the motion so that the last frame repeats the first")


class RigClips:
    """Part of `Object.takewright_rig`."""


class TakeClips:
    """Part of `Object.takewright`."""

    root_motion: EnumProperty(name="Root Motion", description="What carries the travel", items=ROOT_MOTIONS)
    clips: CollectionProperty(type=TakewrightClip)
    clip_index: IntProperty(name="Clip")
    playing_clip: StringProperty()  # its name; if it loops, only it is keyed
