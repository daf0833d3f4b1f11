"""What the lists of the animation panels share."""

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
