# mypy: disable-error-code="valid-type"
"""What an object holds if it is a take."""

from typing import TYPE_CHECKING

from bpy.props import (
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from ..scene import store
from . import cleanup
from .animation import TakeAnimation

if TYPE_CHECKING:
    from takewright.editing.session import Session


class TakewrightPart(PropertyGroup):
    stamp: StringProperty()
    data: StringProperty(subtype="BYTE_STRING")


class TakewrightWornMarker(PropertyGroup):
    place: FloatVectorProperty(size=3)
    normal: FloatVectorProperty(size=3)


class TakewrightTake(cleanup.TakeCleanup, TakeAnimation, PropertyGroup):
    """`Object.takewright`"""

    version: IntProperty()  # of the stored format; 0 on an object that is no take
    parts: CollectionProperty(type=TakewrightPart)
    scale: FloatProperty(default=1)  # scene units in a metre, when it was last keyed
    source: StringProperty()  # the file that it was imported from, which an export must not replace
    worn: CollectionProperty(type=TakewrightWornMarker)  # on the mesh that shows a layout, in metres

    start: FloatProperty(name="Start", description="The scene frame of the take's first sample", default=1, step=100)

    def session(self) -> "Session":
        """For scripts: the take's points, labels and motion, to read."""
        return store.session_of(self.id_data)


CLASSES = (
    TakewrightPart,
    *cleanup.CLASSES,
    TakewrightWornMarker,
    TakewrightTake,
)
