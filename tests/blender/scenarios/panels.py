"""Each panel and list is drawn in each state of a take, on a layout that checks what it is given."""

from itertools import compress, repeat
from types import MethodType, SimpleNamespace

import bpy
import stage
from stage import ops

STEPS = ("live", "takes", "solve", "clean_up", "character", "clips")
_FUNCTIONS = bpy.types.UILayout.bl_rna.functions


class Section(str):
    """A section's label, with those of the sections that it lies `within`."""


class FakeLayout:
    """Stands in for a UILayout, which exists only in a window. `drawn` gathers texts, operators and properties."""

    def __init__(self, drawn, within=()):
        self.__dict__.update(drawn=drawn, within=within)

    def panel(self, name, default_closed):
        body = FakeLayout(self.drawn)

        def label(text):
            self.drawn.append(Section(text))
            self.drawn[-1].within = self.within
            body.__dict__["within"] = (*self.within, text)

        return SimpleNamespace(label=label), body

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
            return (self, self) if name == "panel_prop" else self

        return call

    def _list(self, kind, _, owner, name, active_owner, active):
        if kind.startswith("TAKEWRIGHT"):
            rows = instance(getattr(bpy.types, kind), self)
            items = getattr(owner, name)
            is_listed = rows.filter_items(context(), owner, name)[0] if name == "objects" else repeat(True)
            for index, item in compress(enumerate(items), is_listed):
                rows.draw_item(context(), self, owner, item, 0, active_owner, active, index)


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
        | {"region": SimpleNamespace(width=280, height=730), "space_data": space}
        | {"preferences": SimpleNamespace(system=SimpleNamespace(ui_scale=1.0))}
    )


def instance(kind, layout):
    one = SimpleNamespace(layout=layout, filter_name="", bitflag_filter_item=1)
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
    """What each panel and menu that is there now has drawn, with every section and tab open."""
    sidebar = bpy.context.window_manager.takewright
    drawn = {}
    for sidebar.tool in ("CONTACTS", "GAPS", "MARKERS", "PROBLEMS"):
        for kind in filter(is_shown, kinds()):
            draw(kind, drawn.setdefault(kind.__name__.split("_", 2)[2], []))
    return {name: " ".join(texts) for name, texts in drawn.items()}


def list_folded_headers(open_sections):
    """The labels of the steps and sections that are folded, from the top down, given the sections that are open."""
    sidebar = bpy.context.window_manager.takewright
    steps = {kind.step.lower(): kind for kind in kinds() if hasattr(kind, "step")}
    labels = []
    for step in STEPS:
        if getattr(sidebar, step):
            sections = [text for text in draw(steps[step], []) if isinstance(text, Section)]
            in_view = [one for one in sections if all(outer in open_sections for outer in one.within)]
            labels += [one for one in in_view if one not in open_sections]
        else:
            labels.append(steps[step].bl_label)
    return labels


def list_open_steps():
    sidebar = bpy.context.window_manager.takewright
    return [step for step in STEPS if getattr(sidebar, step)]


def summaries():
    steps = [kind for kind in kinds() if hasattr(kind, "summarise")]
    return {kind.step.lower(): instance(kind, None).summarise(context()) for kind in steps}


def check_each_panel_draws_in_each_state_of_a_take():
    empty = shown()
    assert "Import a marker file" in empty["takes"] and "auto_clean" not in empty["cleanup"]
    assert not any(summaries().values())
    stage.imported()
    assert "Not labelled" in shown()["solve"] and "walk" in summaries().values() and "Raw" in shown()["takes"]
    take = stage.solved()
    stage.swap(take, "LWRA", "LKNE", 100, 160)
    solved = shown()
    assert "cmu-41" in solved["solve"] and "LKNE" in solved["cleanup"] and "problem" in summaries()["clean_up"]
    assert all(name in solved["cleanup"] for name in ("swap_labels", "fill_gaps", "lock_feet", "Scene Frame"))
    assert "41 worn" in solved["solve"] and "1 room" in solved["solve"]
    assert {"pie", "views", "overlays"} <= solved.keys()
    take.takewright.parts["solves"].data, take.takewright.parts["solves"].stamp = b"cut", "cut"
    assert "damaged" in shown()["takes"] and summaries()["solve"] == "Unreadable"
    assert ops.load_demo(seconds=2, egocentric=True) == {"FINISHED"} and "Not refined" in shown()["solve"]
    assert ops.refine_take() == {"FINISHED"} and "swap_labels" not in shown()["cleanup"]


def check_the_step_that_the_take_calls_for_is_open():
    assert list_open_steps() == ["takes", "solve"]
    solved = stage.solved()
    sidebar = bpy.context.window_manager.takewright
    assert list_open_steps() == ["takes", "clean_up"]
    sidebar.character = True
    assert list_open_steps() == ["takes", "character"]
    stage.imported(name="raw")
    assert list_open_steps() == ["takes", "solve"]
    stage.select(solved)
    assert list_open_steps() == ["takes", "clean_up"]
    sidebar.clips = True
    bpy.ops.mesh.primitive_cube_add()
    assert list_open_steps() == ["takes", "clips"], "selecting something else changes nothing"
    sidebar.clips = False
    assert list_open_steps() == ["takes"]
    assert ops.load_demo(seconds=1) == ops.label_and_solve() == {"FINISHED"}
    assert list_open_steps() == ["takes", "clean_up"], "even if the new take was never seen raw"
