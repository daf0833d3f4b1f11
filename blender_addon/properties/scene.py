# mypy: disable-error-code="valid-type"
"""What a scene holds for all of its takes."""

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
from bpy.types import Object, PropertyGroup

from takewright.body.layout import layout_names

from ..scene import solo, store
from .animation import TakewrightDocument
from .choices import AUTOMATIC, UNITS, UP_AXES, Items
from .live import TakewrightLive

_POSE_SOURCES: Items = [
    ("FILE", "File", "An npz, CSV or JSON file of joints in the camera's frame"),
    ("SELECTION", "Selected", "The selected empties or armature, with the joints found by their names"),
    ("HEADSET", "Headset", "An animated object for the head, and one for each hand if there are any"),
]
_CAMERA_SOURCES: Items = [
    ("FILE", "File", "A TUM, COLMAP or Aria track"),
    ("OBJECT", "Object", "An animated camera in the scene. It is left as it is"),
]
_SPACES: Items = [
    ("AUTO", "Automatic", "Camera for a file. For a selection, World if it stays near the scene's camera"),
    ("WORLD", "World", "The joints are in the same world as the camera, as a headset gives them. There may be none"),
    ("CAMERA", "Camera", "The joints' places are the estimator's own numbers: X right, Y down the image, Z ahead"),
]
_ENGINES: Items = [
    AUTOMATIC,
    ("openxr", "OpenXR", "Right-handed with Y up, as in WebXR, SteamVR and Godot too"),
    ("unity", "Unity", "Left-handed with Y up"),
    ("unreal", "Unreal", "Left-handed with Z up"),
]
_JOINT_SETS: Items = [
    AUTOMATIC,
    ("ego", "Head Camera", "The 15 joints from the neck to the left toe"),
    ("coco", "COCO", "17 joints, from the nose"),
    ("mediapipe", "MediaPipe", "33 joints"),
    ("h36m", "Human3.6M", "17 joints, from the pelvis"),
    ("hands", "Hands", "The left wrist and the right"),
]
_COLOURINGS: Items = [
    ("SIDE", "Side", "Left is blue, right is orange and the middle is white"),
    ("CONFIDENCE", "Confidence", "A sure label is blue and a doubtful one yellow"),
]
_VIEWS: Items = [
    ("HEALTH", "Health", "A row for each marker, with its gaps, fills, doubtful labels and large residuals"),
    ("CURVES", "Curves", "The picked markers over time"),
]
_CURVES: Items = [
    ("POSITION", "Position", "X, Y and Z in the take's own space"),
    ("SPEED", "Speed", "In metres a second"),
    ("RESIDUAL", "Residual", "The distance from the marker's place on the solved body"),
]


class TakewrightEgo(PropertyGroup):
    """`Scene.takewright.ego`"""

    poses_from: EnumProperty(name="Poses", description="Where the poses come from", items=_POSE_SOURCES)
    poses_file: StringProperty(name="Poses", description="The joints in the camera's frame", subtype="FILE_PATH")
    camera_from: EnumProperty(name="Camera", description="Where the camera's path comes from", items=_CAMERA_SOURCES)
    camera_file: StringProperty(name="Camera", description="The camera's path, as tracked", subtype="FILE_PATH")
    camera: PointerProperty(
        type=Object, name="Camera", description="The head-mounted camera", poll=lambda _, one: one.type == "CAMERA"
    )

    head: PointerProperty(type=Object, name="Head", description="Any object that moves with the head")
    left_hand: PointerProperty(type=Object, name="Left Hand", description="One that moves with the left wrist, if any")
    right_hand: PointerProperty(
        type=Object, name="Right Hand", description="One that moves with the right wrist, if any"
    )

    space: EnumProperty(name="Space", description="What the joints' positions are measured in", items=_SPACES)
    engine: EnumProperty(name="Engine", description="The engine whose axes a headset's file has", items=_ENGINES)
    joint_set: EnumProperty(name="Joints", description="The order of joints that have no names", items=_JOINT_SETS)
    units: EnumProperty(name="Units", description="The unit of the poses' numbers", items=UNITS)
    rate: FloatProperty(name="Pose Rate", description="Poses in a second. 0 takes it from the file", min=0)
    camera_rate: FloatProperty(
        name="Image Rate", description="Images in a second, for a track with no times. 0 means the poses' rate", min=0
    )
    calibration_file: StringProperty(
        name="Lens", description="A fisheye calibration, for poses with 2D points or heatmaps", subtype="FILE_PATH"
    )

    scale: FloatProperty(
        name="Scale", description="Metres in one unit of the camera's track. 0 estimates it", min=0, precision=3
    )
    is_scale_arbitrary: BoolProperty(
        name="Arbitrary Scale",
        description="Keep the estimated scale even if it is near 1, as for a single camera's SLAM",
    )
    height: FloatProperty(name="Height", description="The wearer's, in metres. 0 estimates it", min=0, max=2.4)
    seated: BoolProperty(name="Seated", description="The wearer sits on a chair, and their legs are not tracked")
    up: EnumProperty(name="Up", description="The axis that points up in the camera's track", items=UP_AXES)
    use_floor: BoolProperty(name="Give the Floor", description="Use this height, and do not estimate it")
    floor: FloatProperty(name="Floor", description="Metres from the track's origin up to the floor", precision=3)
    use_time_offset: BoolProperty(name="Give the Time Offset", description="Use this offset, and do not estimate it")
    time_offset: FloatProperty(
        name="Time Offset", description="Seconds to add to the poses' times to reach the camera's clock", precision=3
    )
    mount_location: FloatVectorProperty(
        name="Mount", description="Metres from the tracked device to the poses' camera", subtype="XYZ", precision=3
    )
    mount_rotation: FloatVectorProperty(
        name="Turn", description="How the poses' camera is turned on the tracked device", subtype="EULER"
    )


class TakewrightOverlays(PropertyGroup):
    """`Scene.takewright.overlays`"""

    contacts: BoolProperty(name="Contacts", description="Show a green disc under a planted heel or toe", default=True)
    footprints: BoolProperty(name="Footprints", description="Show where the feet land in the seconds around now")
    sliding: BoolProperty(name="Sliding", description="Show how far a planted foot has slid", default=True)
    penetration: BoolProperty(name="Penetration", description="Show how deep a foot is in the floor", default=True)
    before: BoolProperty(
        name="Before", description="Show the raw joints from a headset or head camera, in pink", default=True
    )
    after: BoolProperty(name="After", description="Show those joints as they were refined", default=True)
    colouring: EnumProperty(name="Colour By", description="What a marker's colour shows", items=_COLOURINGS)
    markers: BoolProperty(name="Markers", description="Show the markers as dots", default=True)
    names: BoolProperty(name="Names", description="Show the markers' names")
    sticks: BoolProperty(name="Sticks", description="Join neighbouring markers", default=True)
    ghosts: BoolProperty(name="Ghosts", description="Show points with no label as grey crosses", default=True)
    filled: BoolProperty(name="Filled", description="Ring the samples that were filled in", default=True)
    residuals: BoolProperty(name="Residuals", description="Tie each marker to its place on the body", default=True)
    trails: BoolProperty(name="Trails", description="Show the paths of the picked markers, or of all if none is picked")
    strip: BoolProperty(
        name="Timeline", description="Show contacts, gaps and doubtful frames along the timeline", default=True
    )
    views: EnumProperty(name="Views", description="What a tall Timeline shows", items=_VIEWS, options={"ENUM_FLAG"})
    curves: EnumProperty(name="Curves", items=_CURVES, options={"ENUM_FLAG"}, default={item[0] for item in _CURVES})
    health_order: EnumProperty(
        name="Order",
        items=[
            ("BODY", "By Body Part", "From head to foot"),
            ("WORST", "Worst First", "By the share of samples that are amiss"),
        ],
    )


def _find_take_index(self: PropertyGroup) -> int:
    take = store.current_take(bpy.context)
    return self.id_data.objects.values().index(take) if take and self.id_data == bpy.context.scene else -1


def _choose_take(self: PropertyGroup, index: int) -> None:
    objects = self.id_data.objects
    if self.id_data == bpy.context.scene and 0 <= index < len(objects) and store.is_take(objects[index]):
        solo.choose(bpy.context, objects[index])


class TakewrightScene(PropertyGroup):
    """`Scene.takewright`"""

    take_index: IntProperty(  # among the scene's objects
        name="Take", description="The take to work on", options=set(), get=_find_take_index, set=_choose_take
    )
    layout: StringProperty(
        name="Layout",
        description="The marker set. Leave it empty to have it recognised",
        search=lambda self, context, typed: [*self.layouts.keys(), *layout_names()],
    )
    actor_count: IntProperty(name="Actors", description="How many people are in the take. 0 counts them", min=0, max=20)
    trust_labels: BoolProperty(
        name="Trust the File's Labels",
        description="Take the markers' names exactly as they are: mend no swap, and label no further point",
    )
    recognise: BoolProperty(
        name="Recognise Built-in Layouts",
        description="If off, markers with no names are named by body part",
        default=True,
    )
    scene_range: BoolProperty(
        name="Only the Scene's Range", description="Solve the preview range, or the scene's frames"
    )
    timecode_origin: StringProperty(
        name="Frame 0",
        description="The timecode of scene frame 0. If empty, it becomes the hour of the first take placed",
    )
    layouts: CollectionProperty(type=TakewrightDocument)
    find_props: BoolProperty(
        name="Find Props", description="Key an empty for each rigid group of spare points", default=True
    )
    cast: CollectionProperty(type=TakewrightDocument)  # saved actors, who are recognised in any take
    known_props: CollectionProperty(type=TakewrightDocument)  # which are looked for in any take
    ego: PointerProperty(type=TakewrightEgo)
    live: PointerProperty(type=TakewrightLive)
    overlays: PointerProperty(type=TakewrightOverlays)
