"""The problem list, picking, previews, and the views in the Timeline."""

from pathlib import Path

import bpy
import numpy as np
import stage
from stage import ops


def picked(take):
    return stage.addon("scene.picks").picked(take.takewright)


def spoiled():
    """With two swaps, of which the first does more harm. No range is on, and nothing is picked."""
    take = stage.solved()
    right = take.takewright.session().take.columns
    stage.swap(take, "LKNE", "RWRA", 150, 251), stage.swap(take, "LELB", "RSHN", 40, 80)
    take.takewright.use_range, take.takewright.scope, take.takewright.marker, take.takewright.other = (
        False,
        "TRACKLET",
        "",
        "",
    )
    return take, take.takewright, right


def timeline(take, views, frames=(1, 73), size=(720, 400)):
    shown = bpy.context.scene.takewright.overlays
    shown.views, shown.strip = views, False
    canvas = stage.addon("overlays.canvas").Canvas(np.eye(4), size)
    stage.addon("overlays.timeline").paint_timeline(canvas, bpy.context.scene, take, frames, size)
    return canvas


def in_colour(arrays, colour):
    return arrays[0][np.isclose(arrays[1], colour).all(1)]


def check_an_edit_after_next_applies_to_the_problem_and_a_repair_to_the_whole_take():
    _, settings, right = spoiled()
    assert ops.next_problem() == ops.swap_labels() == {"FINISHED"} and not settings.use_range
    wrong = np.flatnonzero((settings.session().take.columns != right).any(1))
    assert 40 <= wrong.min() <= wrong.max() < 80
    assert ops.next_problem() == ops.smooth() == {"FINISHED"}
    assert settings.session().repairs.touched[[10, 200, 350]].sum(1).min() > 30
    stage.go_to(300)
    assert ops.pick_point(location=(0, 0, 1)) == {"FINISHED"} and settings.scope == "TRACKLET"


def check_the_artists_place_is_kept_through_a_fix():
    take, settings, _ = spoiled()
    assert ops.next_problem() == ops.next_problem() == {"FINISHED"}
    frame = bpy.context.scene.frame_current_final
    assert ops.fix_problem() == {"FINISHED"} and bpy.context.scene.frame_current_final == frame
    with stage.refused("Go to a problem"):
        ops.fix_problem()
    assert ops.next_problem() == {"FINISHED"} and settings.problem_index == 1
    assert ops.previous_problem() == ops.lock_feet() == {"FINISHED"}
    assert settings.problem_index == 0 and set(picked(take)) == {"LKNE", "RWRA"}


def check_problems_are_filtered_and_ignored_for_good():
    _, settings, _ = spoiled()
    total, worst = len(settings.problems), settings.problems[0].name
    settings.problem_filter = {"GAPS"}
    assert {problem.kind for problem in settings.problems} == {"GAP"} and settings.problem_count == total
    settings.problem_filter, settings.problem_search = {"LABELS", "GAPS", "NOISE", "CONTACTS"}, "rshn"
    assert settings.problems and all("RSHN" in problem.markers for problem in settings.problems)
    settings.problem_search, settings.problem_index = "", 0
    assert ops.ignore_problem() == ops.lock_feet() == {"FINISHED"}
    stage.reopened()
    settings = bpy.data.objects["walk"].takewright
    assert settings.problems[0].name != worst
    settings.show_ignored, settings.problem_index = True, 0
    assert settings.problems[0].is_ignored and ops.ignore_problem() == {"FINISHED"} and not settings.ignored


def check_a_gap_that_auto_clean_leaves_can_be_filled_anyway():
    points, names = stage.named_points()
    points[130:330, [names.index(name) for name in ("LFRM", "LWRA", "LWRB", "LFIN", "LELB")]] = np.nan
    settings = stage.imported(points=points, names=names).takewright
    assert ops.label_and_solve() == ops.next_problem() == {"FINISHED"} and "Left " in stage.said(ops.auto_clean)
    name = settings.marker
    assert settings.problems[settings.problem_index].fix == "FORCE" and ops.fix_problem() == {"FINISHED"}
    tracks, marker = settings.session().tracks(slice(130, 330)), settings.session().marker(name)
    assert tracks.filled[:, marker].all() and not tracks.weights[:, marker].any()


def check_a_sliding_foot_is_locked_from_the_list():
    settings = stage.solved().takewright
    settings.problem_filter = {"CONTACTS"}
    worst = settings.problems[0].harm
    assert ops.next_problem() == ops.open_problem() == ops.next_problem() == ops.fix_problem() == {"FINISHED"}
    assert settings.session().solves[0].locked.any(0).sum() == 1
    assert all(problem.harm < worst for problem in settings.problems)


def check_a_group_is_opened_thinned_out_and_ignored():
    settings = stage.solved().takewright
    settings.problem_filter = {"CONTACTS"}
    [index] = [index for index, row in enumerate(settings.problems) if row.kind == "SLIDING"]
    closed, count = len(settings.problems), settings.problems[index].count
    assert count > 2 and settings.problems[index].line.startswith(f"{count} foot slides")
    assert settings.problem_totals.startswith("Too small to show: ")
    assert ops.open_problem(index=index) == {"FINISHED"}
    assert sum(row.is_part for row in settings.problems) == count == len(settings.problems) - closed
    settings.problem_index = index + 1
    assert ops.ignore_problem() == {"FINISHED"}
    assert settings.problems[index].is_open and settings.problems[index].count == count - 1
    settings.problem_index = index + 1
    assert ops.open_problem() == {"FINISHED"} and len(settings.problems) == closed
    settings.problem_index = index
    assert ops.ignore_problem() == {"FINISHED"} and len(settings.ignored) == count
    assert len(settings.problems) == closed - 1 == settings.problem_count - settings.hidden_count


def check_a_late_entry_is_trimmed_from_the_list_and_the_trim_is_undone():
    points, names = stage.named_points()
    points[:60] = np.nan
    take = stage.imported(points=points, names=names)
    assert ops.label_and_solve() == ops.next_problem() == {"FINISHED"}
    hero = bpy.data.objects.new("Hero", stage.armature_of(take).data.copy())
    bpy.context.scene.collection.objects.link(hero)
    take.takewright.actors[0].rig.object = hero
    assert ops.update_keys() == {"FINISHED"}
    assert take.takewright.problems[0].line.startswith("Enters") and ops.fix_problem() == {"FINISHED"}
    assert take.takewright.actors[0].rig.action.curve_frame_range[0] == 1 + stage.STEP * 60
    stage.go_to(299)
    assert ops.trim(cut="AFTER") == ops.label_and_solve() == {"FINISHED"}
    stage.reopened()
    take = bpy.data.objects["walk"]
    action = take.takewright.actors[0].armature.action
    assert tuple(action.curve_frame_range) == (13, 60) and stage.pose_error(take) < 0.001
    assert ops.export_bvh(filepath="trimmed.bvh") == {"FINISHED"} and "Frames: 240" in Path("trimmed.bvh").read_text()
    assert ops.untrim() == {"FINISHED"} and take.takewright.problems[0].kind == "ENTERING"
    action = take.takewright.actors[0].armature.action
    assert tuple(action.curve_frame_range) == (1, stage.STEP * len(points))
    with stage.refused("not trimmed"):
        ops.untrim()


def check_several_markers_are_picked_repaired_and_used_as_donors():
    take = stage.solved()
    settings, session = take.takewright, take.takewright.session()
    assert ops.pick_markers(part="Head") == {"FINISHED"} and set(picked(take)) == {"LFHD", "RFHD", "LBHD", "RBHD"}
    assert ops.set_donors() == ops.pick_markers(part="Left Foot", extend=True) == {"FINISHED"}
    settings.only_picked = True
    assert ops.smooth() == {"FINISHED"}
    touched = {session.take.names[one] for one in np.flatnonzero(settings.session().repairs.touched.any(0))}
    assert touched == set(picked(take)) > {"LFHD", "LTOE", "LHEE"} and ops.revert_repairs() == {"FINISHED"}
    settings.marker, settings.other, settings.only_picked, settings.longest_gap = "C7", "", False, 0.02
    assert picked(take) == ["C7"] and "longer than 0.02 s" in stage.said(ops.fill_gaps)
    with stage.refused("three or more"):
        ops.set_donors()
    request = stage.addon("operators.cleanup.repairs")._request_repair("FILL", bpy.context.scene, take)
    assert set(request.kwargs["donors"]) == {"LFHD", "RFHD", "LBHD", "RBHD"}


def check_a_preview_changes_nothing_and_shows_what_is_then_applied():
    take = stage.solved()
    settings, before, preview = take.takewright, stage.stamps(take), stage.addon("scene.picks").Preview
    red, settings.marker, settings.cutoff = stage.addon("overlays.curves").PREVIEWED, "LFIN", 3
    assert not len(in_colour(timeline(take, {"CURVES"}).line_arrays(), red))
    for kind, operator in (("FILL", ops.fill_gaps), ("SMOOTH", ops.smooth)):
        assert ops.preview_repair(kind=kind) == {"FINISHED"} and stage.stamps(take) == before
        proposal = preview.of(settings.session())
        assert kind == "FILL" or len(in_colour(timeline(take, {"CURVES"}).line_arrays(), red))
        assert operator() == {"FINISHED"} and not preview.kind
        shown, before = np.isfinite(proposal.points), stage.stamps(take)
        assert shown.any() and np.allclose(settings.session().points(proposal.span)[shown], proposal.points[shown])


def check_the_curves_follow_the_marker_and_tell_filled_samples_apart():
    take = stage.solved()
    session, band = take.takewright.session(), stage.addon("overlays.band")
    marker = int((session.take.columns < 0).sum(0).argmax())
    take.takewright.marker, bpy.context.scene.takewright.overlays.curves = session.take.names[marker], {"POSITION"}
    ends, _ = timeline(take, {"CURVES"}, size=(1440, 400)).line_arrays()
    lowest_lane = ends[(ends[:, 1] < 130) & (ends[:, 0] > band.NAMES)]
    heights = session.take.points[(lowest_lane[:, 0] / 4).round().astype(int), marker, 2]
    assert np.corrcoef(heights, lowest_lane[:, 1])[0, 1] > 0.9999
    take.takewright.fill_method, was = "skeleton", session.take.columns[:, marker] < 0
    assert ops.fill_gaps() == {"FINISHED"}
    filled = in_colour(timeline(take, {"CURVES"}, size=(1440, 400)).line_arrays(), band.FILLED)
    drawn, beside = set((filled[:, 0] / 4).round()), np.convolve(was, np.ones(3), "same")
    assert (
        set() < set(30 + np.flatnonzero(was[30:])) <= drawn - {24} <= set(np.flatnonzero(beside))
    )  # 24 is the names' edge


def check_zooming_out_loses_no_spike():
    band = stage.addon("overlays.band")
    values = np.zeros((1, 36001))
    values[0, [12345, 36000]], values[0, 200:300] = (5, -2), np.nan
    edges, least, greatest = band.Pyramid(values).blocks(band.Band(0, 1, 500, 1, -100, 40000), 250)
    assert len(edges) <= 251 and edges[greatest.argmax()] <= 12345 < edges[greatest.argmax() + 1]
    assert (least[0, -1], greatest.max()) == (-2, 5)
    for first, last in ((-500, -100), (50000, 60000)):
        assert not band.Pyramid(values).blocks(band.Band(0, 1, 500, 1, first, last), 250)[1].size


def check_the_health_view_shows_each_gap_in_its_markers_row():
    take = stage.solved()
    session, size = take.takewright.session(), (1440, 700)
    bars = in_colour(timeline(take, {"HEALTH"}, (-8, 81.999), size).arrays(), stage.addon("overlays.band").GAP)
    band = stage.addon("overlays.timeline").lay_out_bands(
        bpy.context.scene.takewright.overlays, session, size, 1, True
    )["HEALTH"]
    shown = np.zeros(session.take.columns.shape, bool)
    for corners in bars.reshape(-1, 6, 2)[1:]:  # the first is the legend's
        name = stage.addon("overlays.health").name_at(session, "BODY", band, corners[:, 1].mean())
        start, stop = (np.sort(corners[:, 0])[[0, -1]] / 3.2 - 44.5).round().astype(int)
        shown[start:stop, session.marker(name)] = True
    assert shown.any() and np.array_equal(shown, session.take.columns < 0)


def check_the_views_draw_on_the_gpu():
    import gpu
    from mathutils import Matrix

    take = stage.solved()
    take.takewright.marker = "LFIN"
    stage.start_the_gpu()
    screen = gpu.types.GPUOffScreen(720, 400)
    with screen.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.state.depth_test_set("NONE")  # as in an editor; a render leaves it on
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / 720, 2 / 400, 1, 1)))
        stage.addon("overlays.drawing").show(timeline(take, {"CURVES"}), 9)
        pixels = gpu.state.active_framebuffer_get().read_color(0, 0, 720, 400, 4, 0, "FLOAT")
    blue = np.isclose(np.array(pixels.to_list())[..., :3], stage.addon("overlays.canvas").BLUE[:3], atol=0.2).all(2)
    assert blue.any(0).sum() > 500


def check_auto_clean_does_the_whole_take_whatever_the_range():
    take = stage.solved()
    free = take.takewright.session().solves[0].feet.drift.mean()
    stage.set_range(take, 10, 20)
    assert "Filled" in stage.said(ops.auto_clean) and stage.pose_error(take) < 0.001
    session = take.takewright.session()
    assert session.solves[0].locked.all() and session.solves[0].feet.drift.mean() < free / 2
    assert session.repairs.filled[100:].any()


def check_a_characters_mesh_selects_its_take():
    first = stage.solved()
    hero = bpy.data.objects.new("Hero", stage.armature_of(first).data.copy())
    skin, hat = (bpy.data.objects.new(name, bpy.data.meshes.new(name)) for name in ("Skin", "Hat"))
    for one in (hero, skin, hat):
        bpy.context.scene.collection.objects.link(one)
    skin.modifiers.new("Armature", "ARMATURE").object, hat.parent = hero, hero
    hat.modifiers.new("Smooth", "SUBSURF")
    first.takewright.actors[0].rig.object = hero
    stage.imported(name="second")
    for mesh in (skin, hat):
        stage.select(mesh)
        assert stage.addon("scene.store").current_take(bpy.context) == first
        assert not stage.addon("scene.sources").find_marker_objects(bpy.context)


def check_a_verdict_is_told_and_the_files_labels_can_be_trusted():
    import panels

    points, names = stage.named_points()
    pair = [names.index("LKNE"), names.index("RWRA")]
    points[100:160, pair] = points[100:160, pair[::-1]]
    settings = stage.imported(points=points, names=names).takewright
    assert ops.label_and_solve() == {"FINISHED"} and any(problem.kind == "RENAMED" for problem in settings.problems)
    bpy.context.scene.takewright.trust_labels = True
    assert "Verdict: " in stage.said(ops.label_and_solve)
    assert "Good" not in panels.shown()["takes"]
    assert "Swapped: " in panels.shown()["solve"]
    assert ops.show_finding(index=0) == {"FINISHED"}
    assert settings.marker in ("LKNE", "RWRA") and 19 < bpy.context.scene.frame_current < 30
    bpy.context.scene.takewright.trust_labels = bpy.context.scene.takewright.recognise = False
    stage.imported(name="unnamed")
    assert "named by body part" in stage.said(ops.label_and_solve)
