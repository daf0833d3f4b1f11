# mypy: disable-error-code="valid-type"
"""The settings for what is made from a solve: actors, props, contacts and keys."""

import re
from math import radians

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, PropertyGroup

from takewright.body import rig as human
from takewright.motion import LIMBS

from ..scene.rigs import characters
from .choices import Items
from .clips import RigClips, TakeClips


def space_words(name: str) -> str:
    return re.sub(r"\B(?=[A-Z])", " ", name)


_KEY_RATES = [
    ("SCENE", "Scene", "A key on each whole frame of the scene. The take still holds every sample", 1),
    ("CAPTURE", "Capture", "A key for every sample, on fractional frames if need be", 0),
]
_SIDES: Items = [
    ("BOTH", "Both", "Both sides"),
    ("Left", "Left", "The left side"),
    ("Right", "Right", "The right side"),
]
_SOLE_PARTS: Items = [("BOTH", "Whole Foot", "Heel and toe"), ("Heel", "Heel", "The heel"), ("Toe", "Toe", "The ball")]
_CONTACT_PARTS: Items = [
    *_SOLE_PARTS,
    *((part, part, f"The {part.lower()}") for part in ("Hand", "Elbow", "Knee", "Seat", "Back", "Head")),
]
_LIMBS: Items = [(limb, space_words(limb), "") for limb in LIMBS]
_MOST_POSTURE = radians(45) - 1e-6  # single precision must not round it past retargeting's limit


class TakewrightDocument(PropertyGroup):
    text: StringProperty()  # of a layout, actor or prop file


class TakewrightLink(PropertyGroup):
    """An object that the take keys, and what is needed to tell our keys from the artist's."""

    object: PointerProperty(
        type=bpy.types.Object,
        name="Rig",
        description="Your own armature, to be keyed as well as the solver's",
        poll=lambda _, candidate: characters.can_be_chosen(candidate),
    )
    action: PointerProperty(type=bpy.types.Action)  # ours
    corrections: PointerProperty(type=bpy.types.Action)  # the artist's, which is added to it
    keyed: PointerProperty(type=bpy.types.Object)  # the object that those two are for
    fingerprint: StringProperty()  # of the keys as we left them
    recipe: StringProperty()  # of everything that they were made from
    keying: StringProperty()  # their timing and other settings, as JSON
    corrected: StringProperty()  # a digest of the corrections that they were made for
    faults: StringProperty()  # what is wrong with how they play, as a JSON list of findings


def _keep_pair(row: PropertyGroup, context: Context) -> None:
    if row.bone != row.shown:
        actor_path = row.path_from_id().rpartition(".")[0]
        characters.keep_manual_pairs(row.id_data.path_resolve(actor_path))


class TakewrightBonePair(PropertyGroup):
    bone: StringProperty(
        name="Bone", description="The rig's bone that plays this part. Leave it empty to skip it", update=_keep_pair
    )
    shown: StringProperty(default="?")  # what we last put in `bone`


class TakewrightManualPair(PropertyGroup):
    bone: StringProperty()


def _posture_angle(name: str, description: str) -> object:
    return FloatProperty(name=name, description=description, subtype="ANGLE", min=-_MOST_POSTURE, max=_MOST_POSTURE)


class TakewrightRig(RigClips, PropertyGroup):
    """`Object.takewright_rig`: what a character keeps from one take to the next."""

    pairs: CollectionProperty(type=TakewrightManualPair)  # by our bone names
    neutral: FloatVectorProperty(size=9)  # its orientation with no aim
    first_bone: FloatVectorProperty(size=9)  # the rest axes of its first bone at that time
    head_offset: _posture_angle("Head", "Lift the chin in every take, or lower it")
    shoulder_offset: _posture_angle("Shoulders", "Raise the shoulders in every take, or drop them")
    arm_spacing: _posture_angle("Arm Spacing", "Hold the arms further from the body in every take, or nearer to it")


class TakewrightMarkerRow(PropertyGroup):
    bone: StringProperty(
        name="Bone",
        description="The bone that carries the marker",
        search=lambda self, context, typed: human.NAMES,
    )
    weight: FloatProperty(
        name="Weight", description="How hard it pulls the solve. 0 leaves it out", default=1, min=0, max=100, soft_max=5
    )
    offset: FloatVectorProperty(
        name="Offset", description="Metres from its bone's joint, in the T-pose", subtype="XYZ", precision=3, step=0.1
    )
    residual: FloatProperty()  # metres by which it usually misses the body


class TakewrightBoneRow(PropertyGroup):
    nudge: FloatVectorProperty(
        name="Nudge", description="Metres to move its joint by, in the T-pose", subtype="XYZ", precision=3, step=0.1
    )
    turn: FloatVectorProperty(
        name="Turn", description="A rotation that is added in every frame, about the T-pose's axes", subtype="EULER"
    )


class TakewrightActor(PropertyGroup):
    armature: PointerProperty(type=TakewrightLink)  # our own
    rig: PointerProperty(type=TakewrightLink)  # the artist's
    bone_map: CollectionProperty(type=TakewrightBonePair)  # a view of the rig's, through which it is edited
    mapped: PointerProperty(type=bpy.types.Object)  # that rig
    bone_index: IntProperty(name="Part")
    markers: CollectionProperty(type=TakewrightMarkerRow)  # these two show the calibration, and are edited to change it
    bones: CollectionProperty(type=TakewrightBoneRow)
    marker_index: IntProperty(name="Marker")
    joint_index: IntProperty(name="Bone")
    calibrated: StringProperty()  # a digest of what they and the body were made from
    body: PointerProperty(type=bpy.types.Object)
    body_shape: StringProperty()  # a digest of its vertices as we left them
    reach: FloatVectorProperty(
        name="Reach",
        description="At 1 the limb touches what the actor's touched, and at 0 it only copies their rotations",
        size=len(LIMBS),
        default=[1] * len(LIMBS),
        min=0,
        max=1,
    )
    lock_feet: BoolProperty(
        name="Lock Feet", description="Hold the character's feet wherever the actor's are planted", default=True
    )
    keep_contacts: BoolProperty(
        name="Keep Contacts",
        description="Where a correction moves the body, bend the limbs so that planted feet and hands stay put",
        default=True,
    )
    twist: BoolProperty(name="Twist Bones", description="Give twist bones their share of a limb's roll", default=True)


class TakeAnimation(TakeClips):
    """Part of `Object.takewright`."""

    actors: CollectionProperty(type=TakewrightActor)
    props: CollectionProperty(type=TakewrightLink)
    # A new take is set to SCENE. The default is for those from before 0.3, since Blender stores no untouched setting.
    key_rate: EnumProperty(name="Key Rate", description="How many keys are made", items=_KEY_RATES, default="CAPTURE")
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
    feet: EnumProperty(name="Side", description="The feet, hands, elbows or knees to work on", items=_SIDES)
    sole_part: EnumProperty(name="Part", description="The part of the body that a contact is for", items=_CONTACT_PARTS)
    limb: EnumProperty(name="Limb", description="The character's limb to pin", items=_LIMBS)
    prop_index: IntProperty(name="Prop")
