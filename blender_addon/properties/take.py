# mypy: disable-error-code="valid-type"
"""What an object holds if it is a take: its data, what the artist has picked, its problems and its tools' settings."""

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

from takewright.editing.session import Session

from ..scene import playhead, problem_list, store
from .animation import TakeAnimation
from .choices import Items

_SCOPES: Items = [
    ("TRACKLET", "This Trajectory", "For as long as the picked point is tracked without a break"),
    ("RANGE", "The Range", "In the range set under Clean Up, or else in the whole take"),
    ("ONWARD", "From Here On", "From the playhead to the end of the take"),
    ("PROBLEM", "The Problem", "In the frames of the problem that you last went to"),
]
_FILLS = [
    ("auto", "Automatic", "The best method for each gap. A gap that none fills well is left", 3),
    ("rigid", "Rigid", "Follow three markers that move with this one", 0),
    ("spline", "Spline", "Continue the marker's own curve. Best for short gaps", 1),
    ("skeleton", "Skeleton", "Follow the marker's place on the solved body. Fills any gap", 2),
]
_FILTERS = [
    ("LABELS", "Labels", "Swapped, unlabelled, doubtful and renamed markers", "BOOKMARKS", 1),
    ("GAPS", "Gaps", "Hidden markers, and an actor who is out of view", "GHOST_DISABLED", 2),
    ("NOISE", "Noise", "Markers that pop, slip or lie off the body", "RNDCURVE", 4),
    ("CONTACTS", "Contacts", "Sliding and sinking", "MOD_DYNAMICPAINT", 8),
]


class TakewrightName(PropertyGroup):
    """A marker, by its `name`."""


def _filter(self: PropertyGroup, context: Context) -> None:
    if not problem_list.Quiet.is_on and (session := store.readable_session(self.id_data)):
        problem_list.refresh(self.id_data.takewright, session)


class TakewrightProblem(PropertyGroup):
    """Its `name` is a marker, some markers or a body part, and its frames are the take's samples."""

    kind: StringProperty()
    text: StringProperty()
    line: StringProperty(get=lambda self: problem_list.describe_row(self))  # as the list shows it
    markers: StringProperty()  # a JSON list; release 0.1 had only `name`
    start: IntProperty()
    stop: IntProperty()
    sample: IntProperty()
    harm: FloatProperty()
    fix: StringProperty()
    is_ignored: BoolProperty()
    count: IntProperty()  # of its parts, if it is a group
    parts: StringProperty()  # a JSON list of them
    is_open: BoolProperty(name="Open", description="List each problem of this group", update=_filter)
    is_part: BoolProperty()  # of the open group above it


def _list_marker_names(self: PropertyGroup, context: Context, typed: str) -> list[str]:
    session = store.readable_session(self.id_data)
    return list(session.take.names) if session and session.labels else []


def _show_problem(self: PropertyGroup, context: Context) -> None:
    problem = None if problem_list.Quiet.is_on else problem_list.get_current(self)
    if problem:
        self.next_index = self.problem_index + 1
        shown = problem if problem.fix == "TRIM" else problem.singles[0]  # a group's worst
        playhead.show_problem(context.scene, self.id_data, shown)


class TakeCleanup:
    """Part of `Object.takewright`."""

    problems: CollectionProperty(type=TakewrightProblem)  # those that pass the filters
    problem_count: IntProperty()  # with those that do not, and without the parts of groups
    hidden_count: IntProperty()  # of those, the ones that are filtered out or ignored
    problem_totals: StringProperty()  # counts what is too small to be a row
    problem_index: IntProperty(name="Problem", description="Go to this problem", default=-1, update=_show_problem)
    next_index: IntProperty()  # where Next goes
    problem_start: IntProperty()  # the samples of the problem that the artist last went to
    problem_stop: IntProperty()
    ignored: CollectionProperty(type=TakewrightProblem)
    problem_filter: EnumProperty(
        name="Show", items=_FILTERS, options={"ENUM_FLAG"}, default={item[0] for item in _FILTERS}, update=_filter
    )
    problem_search: StringProperty(
        name="Search", description="List only the problems of markers with this in their names", update=_filter
    )
    show_ignored: BoolProperty(
        name="Show Ignored", description="List the problems that you ignored too", update=_filter
    )

    marker: StringProperty(
        name="Marker",
        description="The picked marker. Click a point to pick it",
        search=_list_marker_names,
        update=lambda self, context: self.also_picked.clear(),
    )
    other: StringProperty(
        name="Other", description="The marker to swap with. Shift-click to pick it", search=_list_marker_names
    )
    also_picked: CollectionProperty(type=TakewrightName)
    point: IntProperty(default=-1)  # the cloud's column, when the picked point has no label
    scope: EnumProperty(name="Apply To", description="The frames in which a label is changed", items=_SCOPES)
    use_range: BoolProperty(name="Only in a Range", description="Clean up a range of frames, not the whole take")
    range_start: FloatProperty(name="From", description="The range's first scene frame", step=100)
    range_end: FloatProperty(name="To", description="The range's last scene frame", step=100)

    only_picked: BoolProperty(name="Only the Picked Markers", description="Leave the other markers as they are")
    fill_method: EnumProperty(name="Method", description="How gaps are filled", items=_FILLS, default="auto")
    longest_gap: FloatProperty(name="Longest Gap", description="Seconds. Longer gaps are left, and 0 means any", min=0)
    donors: CollectionProperty(type=TakewrightName)  # the markers that a rigid fill may follow; none means any
    spike_size: FloatProperty(name="mm", description="Millimetres off its path that make a spike", default=10, min=0.1)
    cutoff: FloatProperty(name="Hz", description="Motion faster than this is smoothed away", default=10, min=0.1)


class TakewrightPart(PropertyGroup):
    stamp: StringProperty()
    data: StringProperty(subtype="BYTE_STRING")


class TakewrightWornMarker(PropertyGroup):
    place: FloatVectorProperty(size=3)
    normal: FloatVectorProperty(size=3)


class TakewrightTake(TakeCleanup, TakeAnimation, PropertyGroup):
    """`Object.takewright`"""

    version: IntProperty()  # of the stored format; 0 on an object that is no take
    parts: CollectionProperty(type=TakewrightPart)
    scale: FloatProperty(default=1)  # scene units in a metre, when it was last keyed
    source: StringProperty()  # the file that it was imported from, which an export must not replace
    worn: CollectionProperty(type=TakewrightWornMarker)  # on the mesh that shows a layout, in metres

    start: FloatProperty(name="Start", description="The scene frame of the take's first sample", default=1, step=100)

    def session(self) -> Session:
        """For scripts: the take's points, labels and motion, to read."""
        return store.session_of(self.id_data)
