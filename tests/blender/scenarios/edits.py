"""Cleaning up a solved take."""

import bpy
import numpy as np
import stage
from stage import ops


def joints(take):
    return take.takewright.session().solves[0].motion().joints


def pick(take, sample, column, other=False):
    stage.go_to(sample)
    assert ops.pick_point(location=take.takewright.session().cloud.points[sample, column], other=other) == {"FINISHED"}


def column_of(take, sample, name):
    session = take.takewright.session()
    return session.take.columns[sample, session.marker(name)]


def check_a_swap_tops_the_problems_and_is_mended_from_there():
    take = stage.solved()
    settings, good, action = take.takewright, joints(take), stage.armature_of(take).animation_data.action
    before = stage.keys(action)
    stage.swap(take, "LKNE", "RWRA", 150, 200)
    assert stage.armature_of(take).animation_data.action == action and stage.pose_error(take) < 0.001
    untouched = np.r_[:24, 46:72]
    assert all(np.array_equal(keys[untouched], before[name][untouched]) for name, keys in stage.keys(action).items())

    settings.use_range = False
    assert ops.next_problem() == {"FINISHED"} and settings.marker in ("LKNE", "RWRA")
    assert 150 <= (bpy.context.scene.frame_current_final - 1) / stage.STEP + 0.01 <= 200
    first = settings.marker
    assert ops.next_problem() == ops.previous_problem() == {"FINISHED"} and settings.marker == first
    stage.swap(take, "LKNE", "RWRA", 150, 200)
    assert np.abs(joints(take) - good).max() < 0.005
    assert not any(problem.kind == "SWAP" for problem in settings.problems)


def check_a_ghost_and_a_label_for_a_tracklet_hold_through_labelling_again():
    take = stage.solved()
    settings, was = take.takewright, take.takewright.session().take.columns
    sample = int(np.flatnonzero(was[100:, take.takewright.session().marker("LELB")] >= 0)[0]) + 100
    column = column_of(take, sample, "LELB")
    pick(take, sample, column)
    assert settings.marker == "LELB" and ops.mark_ghost() == {"FINISHED"}
    assert column_of(take, sample, "LELB") == -1 and settings.point == column
    assert ops.label_and_solve() == {"FINISHED"} and column_of(take, sample, "LELB") != column
    assert ops.assign_label(label="LELB") == {"FINISHED"} and column_of(take, sample, "LELB") == column
    assert settings.session().labels.pinned.sum() > 10 and not settings.session().labels.ghosts.any()
    with stage.refused("marker 'NOPE'"):
        ops.assign_label(label="NOPE")
    assert ops.clear_pins() == {"FINISHED"} and not settings.session().labels.pinned.any()


def check_a_swap_from_here_on_reaches_the_end():
    take = stage.solved()
    session = take.takewright.session()
    pair = [session.marker("LFHD"), session.marker("RFHD")]
    sample = 250 + int((session.take.columns[250:, pair] >= 0).all(1).argmax())
    pick(take, sample, column_of(take, sample, "LFHD"))
    with stage.refused("Shift-click"):
        ops.swap_labels()
    pick(take, sample, column_of(take, sample, "RFHD"), other=True)
    take.takewright.scope = "ONWARD"
    assert ops.swap_labels() == {"FINISHED"}
    expected = session.take.columns.copy()
    expected[sample:, pair] = expected[sample:, pair[::-1]]
    assert np.array_equal(take.takewright.session().take.columns, expected)


def check_gaps_are_filled_and_repairs_can_be_reverted():
    take = stage.solved()
    settings = take.takewright
    assert any(problem.kind == "GAP" for problem in settings.problems)
    for settings.fill_method in ("spline", "rigid", "skeleton"):
        assert ops.fill_gaps() == {"FINISHED"}
    assert not any(problem.kind == "GAP" for problem in settings.problems) and stage.pose_error(take) < 0.001
    assert ops.despike() == ops.revert_repairs() == {"FINISHED"} and settings.session().repairs is None
    settings.cutoff = 90
    with stage.refused("half the frame rate"):
        ops.smooth()


def check_smoothed_markers_are_exported_once():
    take = stage.solved()
    assert ops.export_c3d(filepath=stage.path("raw.c3d")) == ops.smooth() == {"FINISHED"}
    assert ops.export_c3d(filepath=stage.path("smooth.c3d")) == {"FINISHED"}
    raw, smooth = (stage.takewright.read_markers(f"{name}.c3d", up="Z") for name in ("raw", "smooth"))
    assert smooth.names == raw.names and np.array_equal(smooth.seen, raw.seen)
    np.testing.assert_allclose(smooth.points[:, :41], take.takewright.session().points(slice(None)), atol=1e-5)


def check_feet_are_locked_gently_on_the_whole_take_and_exactly_in_a_range_and_stay_locked():
    take, step = stage.solved(), slice(170, 245)

    def drift():
        """Of the left foot, which makes one step in these frames."""
        return take.takewright.session().solves[0].feet.drift[step, :2].max()

    free = drift()
    for is_exact in (False, True):
        if is_exact:
            stage.set_range(take, step.start - 30, step.stop + 30)
        assert ops.lock_feet() == {"FINISHED"} and stage.pose_error(take) < 0.001
        for operator in (ops.label_and_solve, ops.resolve):
            assert operator() == {"FINISHED"} and take.takewright.session().solves[0].exact.any() == is_exact
            assert drift() < (0.001 if is_exact else 0.75 * free), (drift(), free)
        assert ops.unlock_feet() == {"FINISHED"} and abs(drift() - free) < 0.001 < free


def check_a_contact_is_removed_and_added():
    take = stage.solved()
    with stage.refused("Set a range"):
        ops.add_contact()
    stage.go_to(10), ops.set_range(), ops.step_samples(count=29), ops.set_range(end=True)
    take.takewright.feet, take.takewright.sole_part = "Left", "Heel"
    assert ops.remove_contact() == ops.resolve() == {"FINISHED"}
    planted = take.takewright.session().solves[0].planted
    assert np.array_equal(np.flatnonzero(~planted[:60, 0]), np.arange(10, 40)) and planted[:60, 1:].all()
    assert ops.add_contact() == {"FINISHED"} and take.takewright.session().solves[0].planted[:60].all()
    stage.set_range(take, 900, 950)
    with stage.refused("hold nothing of the take"):
        ops.add_contact()


def check_layouts_and_actors_are_saved_loaded_and_recognised():
    take, scene = stage.solved(), bpy.context.scene.takewright
    assert ops.learn_layout() == ops.save_layout(filepath=stage.path("ours")) == {"FINISHED"}
    assert scene.layout == "walk" and ops.save_actor(filepath=stage.path("Maya.json")) == {"FINISHED"}
    names = take.takewright.session().take.names
    stage.clear()
    assert ops.load_layout(filepath=stage.path("ours.json")) == ops.show_layout() == {"FINISHED"}
    assert tuple(bpy.data.objects["walk"].takewright.worn.keys()) == names
    with stage.refused("not a usable actor file"):
        ops.load_actor(filepath=stage.path("ours.json"))
    assert ops.load_actor(filepath=stage.path("Maya.json")) == {"FINISHED"}
    take = stage.imported(points=stage.demo().cloud.points[200:], name="later")
    assert ops.label_and_solve() == {"FINISHED"} and stage.armature_of(take).name == "Maya"
    assert take.takewright.session().take.layout.name == "walk"
    assert ops.forget_actor(actor="Maya") == {"FINISHED"} and not bpy.context.scene.takewright.cast
