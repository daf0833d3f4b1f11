# mypy: disable-error-code="valid-type"
"""What a scene holds for all of its takes."""

from bpy.props import BoolProperty, CollectionProperty, EnumProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from takewright.body.layout import layout_names

from .animation import BodyOverlays, SceneAnimation, TakewrightDocument
from .choices import Items

_COLOURINGS: Items = [
    ("SIDE", "Side", "Left is blue, right is orange and the middle is white"),
    ("CONFIDENCE", "Confidence", "A sure label is blue and a doubtful one yellow"),
]
_VIEWS: Items = [
    ("HEALTH", "Health", "A row for each marker, with its gaps, fills, doubts and misfits"),
    ("CURVES", "Curves", "The picked markers over time"),
]
_CURVES: Items = [
    ("POSITION", "Position", "X, Y and Z in the take's own space"),
    ("SPEED", "Speed", "In metres a second"),
    ("RESIDUAL", "Residual", "The distance from the marker's place on the solved body"),
]


class TakewrightOverlays(BodyOverlays, PropertyGroup):
    colouring: EnumProperty(name="Colour By", description="What a marker's colour shows", items=_COLOURINGS)
    markers: BoolProperty(name="Markers", description="Show the markers as dots", default=True)
    names: BoolProperty(name="Names", description="Show the markers' names")
    sticks: BoolProperty(name="Sticks", description="Join neighbouring markers", default=True)
    ghosts: BoolProperty(name="Ghosts", description="Show points with no label as grey crosses", default=True)
    filled: BoolProperty(name="Filled", description="Ring the samples that were filled in", default=True)
    residuals: BoolProperty(name="Residuals", description="Tie each marker to its place on the body", default=True)
    trails: BoolProperty(name="Trails", description="Show the paths of the picked markers, or of all if none is picked")
    strip: BoolProperty(name="Timeline", description="Show contacts, gaps and doubts along the timeline", default=True)
    views: EnumProperty(name="Views", description="What a tall Timeline shows", items=_VIEWS, options={"ENUM_FLAG"})
    curves: EnumProperty(name="Curves", items=_CURVES, options={"ENUM_FLAG"}, default={item[0] for item in _CURVES})
    health_order: EnumProperty(
        name="Order",
        items=[
            ("BODY", "By Body Part", "From head to foot"),
            ("WORST", "Worst First", "By the share of samples that are amiss"),
        ],
    )


class TakewrightScene(SceneAnimation, PropertyGroup):
    """`Scene.takewright`"""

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
        name="Frame 0", description="The timecode of frame 0. If empty, it becomes the hour of the first take placed"
    )
    layouts: CollectionProperty(type=TakewrightDocument)
    overlays: PointerProperty(type=TakewrightOverlays)


CLASSES = (TakewrightOverlays, TakewrightScene)
