"""Each panel and list is drawn in each state of a take, on a layout that checks what it is given."""

from types import MethodType, SimpleNamespace

import bpy
import stage
from stage import ops

_FUNCTIONS = bpy.types.UILayout.bl_rna.functions


class FakeLayout:
    """Stands in for a UILayout, which exists only in a window. `drawn` gathers texts, operators and properties."""

    def __init__(self, drawn):
        self.__dict__["drawn"] = drawn

    def __setattr__(self, name, value):
        assert name in bpy.types.UILayout.bl_rna.properties, name

    def __getattr__(self, name):
        parameters = _FUNCTIONS[name].parameters

        def call(*values, **options):
            given = dict(zip(parameters.keys(), values, strict=False)) | options
            assert given.keys() <= set(parameters.keys()), (name, options)
            assert given.get("icon", "NONE") in _FUNCTIONS["label"].parameters["icon"].enum_items, given["icon"]
            self.drawn.append(given.get("text") or "")
            if "property" in given and "data" in given:
                assert given["property"] in given["data"].bl_rna.properties, given["property"]
                self.drawn.append(given["property"])
            if "operator" in given:
                self.drawn.append(given["operator"])
                return Arguments(given["operator"])
            if name == "template_list":
                self._list(*values)
            if name in ("menu", "popover"):
                draw(getattr(bpy.types, values[0] if values else options["panel"]), self.drawn)
            return (self, self) if name in ("panel", "panel_prop") else self

        return call

    def _list(self, kind, _, owner, name, active_owner, active):
        if kind.startswith("TAKEWRIGHT"):
            rows = instance(getattr(bpy.types, kind), self)
            for item in getattr(owner, name):
                rows.draw_item(context(), self, owner, item, 0, active_owner, active)


class Arguments:
    def __init__(self, operator):
        module, name = operator.split(".")
        self.__dict__["known"] = getattr(getattr(bpy.ops, module), name).get_rna_type().properties

    def __setattr__(self, name, value):
        assert name in self.known, name


def context():
    space = SimpleNamespace(overlay=SimpleNamespace(show_overlays=False))
    return SimpleNamespace(
        **bpy.context.copy()
        | {"region": SimpleNamespace(width=280), "space_data": space}
        | {"preferences": SimpleNamespace(system=SimpleNamespace(ui_scale=1.0))}
    )


def instance(kind, layout):
    one = SimpleNamespace(layout=layout)
    for parent in reversed(kind.__mro__):
        if parent.__module__.startswith(stage.PACKAGE):
            for name, value in ((name, value) for name, value in vars(parent).items() if not name.startswith("__")):
                setattr(one, name, MethodType(value, one) if type(value) is type(draw) else getattr(kind, name, value))
    return one


def draw(kind, drawn):
    instance(kind, FakeLayout(drawn)).draw(context())
    return drawn


def is_shown(kind):
    parent = getattr(kind, "bl_parent_id", "")
    return (not hasattr(kind, "poll") or kind.poll(context())) and (not parent or is_shown(getattr(bpy.types, parent)))


def kinds():
    return [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith(("TAKEWRIGHT_PT", "TAKEWRIGHT_MT"))]


def shown():
    """What each panel and menu that is there now has drawn."""
    return {kind.__name__.split("_", 2)[2]: " ".join(draw(kind, [])) for kind in kinds() if is_shown(kind)}


def check_each_panel_draws_in_each_state_of_a_take():
    empty = shown()
    assert "Import a marker file" in empty["take"] and "cleanup" not in empty
    stage.imported()
    assert "Not labelled yet" in shown()["take"]
    take = stage.solved()
    solved = shown()
    assert "layout cmu-41" in solved["take"] and take.takewright.problems[0].text in solved["cleanup"]
    take.takewright.parts["solves"].data, take.takewright.parts["solves"].stamp = b"cut", "cut"
    assert "damaged" in shown()["take"]
    assert ops.load_demo(seconds=2, egocentric=True) == {"FINISHED"} and "not refined yet" in shown()["take"]
    assert ops.refine_take() == {"FINISHED"} and "labels" not in shown()
    assert {"repairs", "feet", "pie", "views", "output", "layouts", "overlays"} <= solved.keys()
