# mypy: disable-error-code="valid-type"
"""The settings for what is made from a solve: actors, props, contacts and keys."""

from math import radians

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
from bpy.types import PropertyGroup

from ..scene import store
from .choices import Items
from .egocentric import TakewrightEgo

_KEY_RATES: Items = [
    ("CAPTURE", "Capture", "A key for every sample, on fractional frames if need be"),
    ("SCENE", "Scene", "A key on each whole frame of the scene"),
]
_SIDES: Items = [("BOTH", "Both", "Both feet"), ("Left", "Left", "The left foot"), ("Right", "Right", "The right foot")]
_SOLE_PARTS: Items = [("BOTH", "Whole Foot", "Heel and toe"), ("Heel", "Heel", "The heel"), ("Toe", "Toe", "The ball")]


class TakewrightDocument(PropertyGroup):
    text: StringProperty()  # of a layout file or an actor file


class TakewrightLink(PropertyGroup):
    """An object that the take keys, and what is needed to tell our keys from the artist's."""

    object: PointerProperty(
        type=bpy.types.Object,
        name="Rig",
        description="Your own armature, to be keyed in place of a new one",
        poll=lambda _, candidate: candidate.type == "ARMATURE" and not store.is_take(candidate.parent),
    )
    action: PointerProperty(type=bpy.types.Action)
    fingerprint: StringProperty()  # of the keys as we left them
    recipe: StringProperty()  # of everything that they were made from


class TakewrightBonePair(PropertyGroup):
    bone: StringProperty(name="Bone", description="The rig's bone that plays this part. Leave it empty to skip it")


class TakewrightActor(PropertyGroup):
    armature: PointerProperty(type=TakewrightLink)  # our own
    rig: PointerProperty(type=TakewrightLink)  # the artist's
    bone_map: CollectionProperty(type=TakewrightBonePair)
    bone_index: IntProperty(name="Part")


class TakeAnimation:
    """Part of `Object.takewright`."""

    actors: CollectionProperty(type=TakewrightActor)
    props: CollectionProperty(type=TakewrightLink)
    key_rate: EnumProperty(name="Key Rate", description="How many keys are made", items=_KEY_RATES)
    reduce_keys: BoolProperty(name="Reduce Keys", description="Drop keys that change less than the tolerances")
    angle_tolerance: FloatProperty(
        name="Angle", description="The most that a bone may turn", subtype="ANGLE", default=radians(0.25), min=1e-5
    )
    distance_tolerance: FloatProperty(
        name="Millimetres", description="The most that the root may move", default=1, min=0.01
    )
    actor: StringProperty(
        name="Actor",
        description="The actor to work on. Empty means the first",
        search=lambda self, context, typed: [actor.name for actor in self.actors],
    )
    feet: EnumProperty(name="Feet", description="The feet to work on", items=_SIDES)
    sole_part: EnumProperty(name="Part", description="The part of the foot that a contact is for", items=_SOLE_PARTS)


class SceneAnimation:
    """Part of `Scene.takewright`."""

    find_props: BoolProperty(
        name="Find Props", description="Key an empty for each rigid group of spare points", default=True
    )
    cast: CollectionProperty(type=TakewrightDocument)  # saved actors, who are recognised in any take
    ego: PointerProperty(type=TakewrightEgo)


class BodyOverlays:
    """Part of `Scene.takewright.overlays`."""

    contacts: BoolProperty(name="Contacts", description="Show a green disc under a planted heel or toe", default=True)
    footprints: BoolProperty(name="Footprints", description="Show where the feet land in the seconds around now")
    sliding: BoolProperty(name="Sliding", description="Show how far a planted foot has slid", default=True)
    penetration: BoolProperty(name="Penetration", description="Show how deep a foot is in the floor", default=True)
    before: BoolProperty(name="Before", description="Show an egocentric take's raw joints, in pink", default=True)
    after: BoolProperty(name="After", description="Show an egocentric take's refined joints", default=True)


CLASSES = (TakewrightDocument, TakewrightLink, TakewrightBonePair, TakewrightActor, TakewrightEgo)
