# mypy: disable-error-code="valid-type"
"""What belongs to the computer, and so is not saved in a .blend."""

import bpy
from bpy.props import EnumProperty
from bpy.types import AddonPreferences, Context


class TakewrightPreferences(AddonPreferences):
    bl_idname = __package__
    device: EnumProperty(
        name="Device",
        description="Where the networks run. The message after a solve names the one that was really used",
        items=[
            ("auto", "Automatic", "A GPU for very long takes. If it fails, the CPU takes over and a warning says so"),
            ("cpu", "CPU", "Never use a GPU"),
            ("gpu", "GPU", "Stop with an error if there is no GPU, or if it fails"),
        ],
    )

    def draw(self, context: Context) -> None:
        row = self.layout.row()
        row.use_property_split = True
        row.prop(self, "device", expand=True)


def device() -> str:
    addon = bpy.context.preferences.addons.get(__package__)  # a script may enable the extension without preferences
    return addon.preferences.device if addon else "auto"
