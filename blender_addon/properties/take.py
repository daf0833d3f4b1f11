# mypy: disable-error-code="valid-type"
"""What an object holds if it is a take."""

from typing import TYPE_CHECKING

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import Context, PropertyGroup

from ..scene import playhead, store
from .animation import TakeAnimation
from .choices import Items

if TYPE_CHECKING:
    from takewright.editing.session import Session


class TakewrightPart(PropertyGroup):
    stamp: StringProperty()
    data: StringProperty(subtype="BYTE_STRING")


class TakewrightProblem(PropertyGroup):
    kind: StringProperty()
    text: StringProperty()
    start: IntProperty()
    stop: IntProperty()
    sample: IntProperty()


class TakewrightWornMarker(PropertyGroup):
    place: FloatVectorProperty(size=3)
    normal: FloatVectorProperty(size=3)


def _marker_names(self: "TakewrightTake", context: Context, typed: str) -> list[str]:
    session = store.readable_session(self.id_data)
    return list(session.take.names) if session and session.labels else []


def _show_problem(self: "TakewrightTake", context: Context) -> None:
    if 0 <= self.problem_index < len(self.problems):
        playhead.show_problem(context.scene, self.id_data, self.problems[self.problem_index])


_SCOPES: Items = [
    ("TRACKLET", "This Tracklet", "For as long as the picked point is tracked without a break"),
    ("RANGE", "The Range", "In the range set under Clean Up, or else in the whole take"),
    ("ONWARD", "From Here On", "From the playhead to the end of the take"),
]
_FILLS: Items = [
    ("rigid", "Rigid", "Follow three markers that move with this one"),
    ("spline", "Spline", "Continue the marker's own curve. Best for short gaps"),
    ("skeleton", "Skeleton", "Follow the marker's place on the solved body. Fills any gap"),
]


class TakewrightTake(TakeAnimation, PropertyGroup):
    """`Object.takewright`"""

    version: IntProperty()  # of the stored format; 0 on an object that is no take
    parts: CollectionProperty(type=TakewrightPart)
    scale: FloatProperty(default=1)  # scene units in a metre, when it was last keyed
    source: StringProperty()  # the file that it was imported from, which an export must not replace
    worn: CollectionProperty(type=TakewrightWornMarker)  # on the mesh that shows a layout, in metres
    problems: CollectionProperty(type=TakewrightProblem)
    problem_index: IntProperty(name="Problem", description="Jump to this problem", default=-1, update=_show_problem)

    start: FloatProperty(name="Start", description="The scene frame of the take's first sample", default=1, step=100)

    marker: StringProperty(
        name="Marker", description="The picked marker. Click a point to pick it", search=_marker_names
    )
    other: StringProperty(
        name="Other", description="The marker to swap with. Shift-click to pick it", search=_marker_names
    )
    point: IntProperty(default=-1)  # the cloud's column, when the picked point has no label
    scope: EnumProperty(name="Apply To", description="The frames in which a label is changed", items=_SCOPES)
    use_range: BoolProperty(name="Only in a Range", description="Clean up a range of frames, not the whole take")
    range_start: FloatProperty(name="From", description="The range's first frame in the scene", step=100)
    range_end: FloatProperty(name="To", description="The range's last frame in the scene", step=100)
    only_picked: BoolProperty(name="Only the Picked Marker", description="Leave the other markers as they are")
    fill_method: EnumProperty(name="Method", description="How gaps are filled", items=_FILLS)
    spike_size: FloatProperty(name="mm", description="Millimetres off its path that make a spike", default=10, min=0.1)
    cutoff: FloatProperty(name="Hz", description="Motion faster than this is smoothed away", default=10, min=0.1)

    def session(self) -> "Session":
        """For scripts: the take's points, labels and motion, to read."""
        return store.session_of(self.id_data)


CLASSES = (
    TakewrightPart,
    TakewrightProblem,
    TakewrightWornMarker,
    TakewrightTake,
)
