# mypy: disable-error-code="valid-type"
"""What a scene holds for live capture. Opening a .blend never connects."""

from bpy.props import PointerProperty, StringProperty
from bpy.types import Object, PropertyGroup

from ..scene.rigs import characters


class TakewrightLive(PropertyGroup):
    """`Scene.takewright.live`"""

    source: StringProperty(
        name="Source",
        description="natnet://HOST for Motive, or qtm://HOST for QTM. Add :PORT if it is not the usual one",
        default="natnet://127.0.0.1",
    )
    actor: StringProperty(
        name="Actor",
        description="A saved actor to start from. Leave it empty to have the person measured as they move",
        search=lambda self, context, typed: context.scene.takewright.cast.keys(),
    )
    character: PointerProperty(
        type=Object,
        name="Character",
        description="The armature that follows the actor. Without one, a plain body does",
        poll=lambda _, one: characters.can_be_chosen(one),
    )
    folder: StringProperty(
        name="Folder",
        description="For recordings. If empty, a folder beside the .blend, or in your home folder if it is unsaved",
        subtype="DIR_PATH",
    )
    take_name: StringProperty(name="Name", description="Each recording gets this name and a number", default="Take")
