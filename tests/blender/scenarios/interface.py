"""Tooltips, reasons, overlays, and the examples in the docs."""

import re
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import stage
from stage import ops

FRONT_VIEW = np.array([[0.4, 0, 0, 0], [0, 0, 0.4, -0.4], [0, 0, 0, 0], [0, 0, 0, 1]])


def painted(take, session=None):
    canvas = stage.addon("overlays.canvas").Canvas(FRONT_VIEW, (1000, 1000))
    stage.addon("overlays.drawing").paint_take(canvas, bpy.context.scene, take, session or take.takewright.session())
    return canvas


def amount(canvas):
    return sum(map(len, canvas.corners)) + len(canvas.texts)


def check_every_operator_has_a_tooltip_and_a_reason_when_greyed_out():
    for name in dir(ops):
        operator = getattr(ops, name)
        assert len(operator.get_rna_type().description) > 20, name
        if not operator.poll():
            with stage.refused("poll() "):
                operator()
            assert getattr(bpy.types, operator.idname()).find_obstacle(bpy.context), name
    stage.imported()
    with stage.refused("Run Label & Solve first"):
        ops.lock_feet()
    bpy.ops.mesh.primitive_cube_add(enter_editmode=True)
    with stage.refused("Leave Edit Mode"):
        ops.label_and_solve()


def check_no_label_or_tooltip_uses_a_word_of_the_code():
    described = [getattr(ops, name).get_rna_type() for name in dir(ops)]
    described += [owner.bl_rna.properties["takewright"] for owner in (bpy.types.Object, bpy.types.Scene)]
    texts = []
    while described:
        one = described.pop()
        if one.name != one.identifier:  # or it is not shown
            texts += [one.name, one.description]
        group = getattr(one, "fixed_type", one)
        if group.identifier.upper().startswith("TAKEWRIGHT"):
            described += [inner for inner in getattr(group, "properties", ()) if inner.identifier != "rna_type"]
        described += getattr(one, "enum_items_static", ())
    jargon = re.compile(r"tracklet|misfit|egocentric (take|track)|session|worker|vouch|\bspan\b", re.IGNORECASE)
    assert "Longest Gap" in texts and "From Here On" in texts and not list(filter(jargon.search, texts))


def check_a_raw_cloud_is_drawn_where_its_points_are():
    take = stage.imported()
    stage.go_to(33)
    points = stage.demo().cloud.points[33]
    expected = 500 + 200 * (points[np.isfinite(points[:, 0])][:, [0, 2]] - (0, 1))
    centres = painted(take).corners[-1].reshape(len(expected), -1, 2).mean(1)
    np.testing.assert_allclose(centres, expected, atol=0.01)
    stage.go_to(-10)
    assert not amount(painted(take))


def check_each_overlay_has_a_toggle():
    take = stage.solved()
    shown, settings = bpy.context.scene.takewright.overlays, take.takewright
    stage.set_range(take, 120, 300)
    settings.fill_method = "skeleton"
    assert ops.fill_gaps() == ops.add_contact() == {"FINISHED"}
    stage.swap(take, "LTOE", "LKNE", 120, 300)
    settings.marker = settings.other = ""
    session = settings.session()
    raised = session.with_solved(replace(session.solves[0], floor=session.solves[0].floor + 0.02))
    toggles = {one.identifier for one in shown.bl_rna.properties if one.type == "BOOLEAN"}
    toggles -= {"strip", "before", "after"}  # which have checks of their own
    for wanted in (None, *toggles):
        for toggle in toggles:
            setattr(shown, toggle, toggle == wanted)
        drawn = sum(stage.go_to(sample) or amount(painted(take, raised)) for sample in range(0, 360, 6))
        assert bool(drawn) == bool(wanted), wanted


def check_the_strip_shows_contacts_at_their_frames():
    take = stage.solved()
    canvas = stage.addon("overlays.canvas").Canvas(np.eye(4), (720, 100))
    stage.addon("overlays.timeline").paint_timeline(canvas, bpy.context.scene, take, (1, 73), (720, 100))
    assert [text for _, _, text, _ in canvas.texts] == ["Left foot", "Right foot", "Gaps", "Doubtful"]
    planted = take.takewright.session().solves[0].planted[:, :2].any(1)
    edges = np.flatnonzero(np.diff(planted, prepend=False, append=False))
    np.testing.assert_allclose(np.unique(canvas.corners[1][:, 0]), 2 * edges, atol=3)


def check_the_scripting_pages_examples_run():
    page = (Path(__file__).parents[3] / "docs" / "blender-scripting.md").read_text("utf-8")
    examples, names = re.findall(r"```python\n(.*?)```", page, re.DOTALL), {}
    for example in examples:
        exec(example, names)
    assert len(examples) >= 5 and all(Path(name).stat().st_size for name in ("take.bvh", "take_labelled.c3d"))
    manual = "".join(one.read_text("utf-8") for one in (Path(__file__).parents[3] / "docs").glob("*.md"))
    assert not [name for name in dir(ops) if f"`{name}" not in manual]
