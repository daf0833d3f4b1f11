"""What the panels with lists share."""

from bpy.types import Context, PropertyGroup, UILayout, UIList


class Rows(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        owner: PropertyGroup,
        item: PropertyGroup,
        icon: int,
        active_owner: object,
        active: str,
    ) -> None:
        self.draw_row(layout, owner, item)

    def draw_row(self, layout: UILayout, owner: PropertyGroup, item: PropertyGroup) -> None:
        raise NotImplementedError


def shown_actor(settings: PropertyGroup) -> tuple[int, PropertyGroup]:
    """The index and the settings of the take's chosen actor, or of its first."""
    index = max(settings.actors.find(settings.actor), 0)
    return index, settings.actors[index]
