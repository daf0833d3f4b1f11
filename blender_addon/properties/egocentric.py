# mypy: disable-error-code="valid-type"
"""Where an egocentric take comes from, and what the artist knows of it."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, PointerProperty, StringProperty
from bpy.types import Object, PropertyGroup

from .choices import AUTOMATIC, UNITS, UP_AXES, Items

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
_JOINT_SETS: Items = [
    AUTOMATIC,
    ("ego", "Egocentric", "The 15 joints from the neck to the left toe"),
    ("coco", "COCO", "17 joints, from the nose"),
    ("mediapipe", "MediaPipe", "33 joints"),
    ("h36m", "Human3.6M", "17 joints, from the pelvis"),
    ("hands", "Hands", "The left wrist and the right"),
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
