"""An actor's body, set-up and calibration."""

import bpy
import numpy as np
import stage
from clips import furthest, read_back
from corrections import key_a_nod, nod
from rigs import vertices
from stage import ops

import takewright


def distance_to_markers(take, sample):
    points = take.takewright.session().take.points[sample]
    skin = vertices(take.takewright.actors[0].body, 1 + stage.STEP * sample)
    return np.nanmean(np.linalg.norm(points[:, None] - skin, axis=2).min(1))


def check_a_body_is_worn_through_later_solves_and_exported():
    take = stage.solved()
    assert ops.add_body() == ops.add_body() == {"FINISHED"} and len(bpy.data.meshes) == 1
    body = take.takewright.actors[0].body
    assert distance_to_markers(take, 200) < 0.025
    assert all(abs(sum(one.weight for one in vertex.groups) - 1) < 1e-3 for vertex in body.data.vertices)
    take.takewright.actors[0].bones["LeftLeg"].nudge.z = 0.02
    assert ops.apply_set_up() == ops.label_and_solve(recalibrate=True) == {"FINISHED"}
    assert body.find_armature() == stage.armature_of(take) and distance_to_markers(take, 200) < 0.025
    take.takewright.root_motion = "ROOT"
    assert all(ops.export_character(filepath=stage.path(name)) == {"FINISHED"} for name in ("body.glb", "body.fbx"))
    shown = [vertices(body, 40)[::100]]
    for name in ("body.glb", "body.fbx"):
        _, mesh, first = read_back(name)
        assert furthest(shown, [vertices(mesh, first + 39)]) < 0.001


def check_a_body_follows_a_new_skeleton_unless_it_was_modelled_on():
    take = stage.solved()
    bpy.data.objects.remove(stage.armature_of(take))
    assert ops.add_body() == {"FINISHED"}
    actor, tops = take.takewright.actors[0], []
    for rise in (0, 0.03, 0.06):
        actor.bones["Head"].nudge.z = rise
        assert ops.apply_set_up() == {"FINISHED"}
        tops.append(max(vertex.co.z for vertex in actor.body.data.vertices))
        actor.body.data.vertices[0].co.x += 0.01 * (rise > 0)
    np.testing.assert_allclose(np.diff(tops), [0.03, 0], atol=0.003)


def check_the_set_up_is_obeyed_saved_and_kept_by_each_solve():
    take = stage.solved()
    actor, armature, before = take.takewright.actors[0], stage.armature_of(take), take.takewright.session().solves[0]
    assert ops.add_correction_layer() == {"FINISHED"} and actor.markers["LKNE"].bone in ("LeftUpLeg", "LeftLeg")
    key_a_nod(armature)
    stage.swap(take, "LFHD", "RFHD", 100, 110)
    actor.markers["LWRA"].weight, actor.markers["LTHI"].offset.x = 0, actor.markers["LTHI"].offset.x + 0.02
    actor.markers["LFHD"].name = "Brow"
    actor.bones["Head"].turn.z, actor.bones["LeftLeg"].nudge.z = 0.3, 0.01
    assert ops.apply_set_up() == {"FINISHED"} and stage.armature_of(take) == armature

    def assert_obeyed():
        session = take.takewright.session()
        solved, head, knee = session.solves[0], *map(before.skeleton.names.index, ("Head", "LeftLeg"))
        turn = before.motion().rotations[200, head].T @ solved.motion().rotations[200, head]
        assert abs(np.arctan2(turn[1, 0], turn[0, 0]) - 0.3) < 0.05 and abs(nod(actor.armature, 20) - 0.4) < 1e-3
        assert abs(solved.skeleton.heads[knee, 2] - before.skeleton.heads[knee, 2] - 0.01) < 0.004
        assert np.median(solved.residuals_mm[:, session.marker("LTHI")]) > 5 and actor.markers["LWRA"].weight == 0
        assert "LFHD" not in session.take.names and session.labels.pinned[100:110, session.marker("Brow")].any()

    assert_obeyed()
    take.takewright.use_range = False
    assert ops.resolve() == ops.label_and_solve() == ops.save_actor(filepath=stage.path("Ida.json")) == {"FINISHED"}
    assert_obeyed()
    assert ops.label_and_solve(recalibrate=True) == {"FINISHED"}
    assert_obeyed()
    assert abs(takewright.load_actor("Ida.json").turns["Head"][2] - 0.3) < 1e-5
    actor.markers["Brow"].bone = "Tail"
    with stage.refused("Unknown bone 'Tail'"):
        ops.apply_set_up()
    assert ops.apply_set_up(reset=True) == ops.label_and_solve() == {"FINISHED"}
    assert "LFHD" in take.takewright.session().take.names and not any(actor.bones["Head"].turn)


def check_an_actor_is_calibrated_from_several_takes():
    first = stage.solved()
    second = stage.imported(points=stage.demo(6.0).cloud.points[360:], name="later")
    stage.select(first, second)
    with stage.refused("'later' has no labels"):
        ops.calibrate_actor()
    stage.select(second)
    assert ops.label_and_solve() == {"FINISHED"}
    stage.select(first, second)
    assert "from 2 takes" in stage.said(ops.calibrate_actor, name="Ida") and stage.pose_error(first) < 0.001
    stage.select(second)
    assert ops.label_and_solve() == {"FINISHED"}
    one, other = (take.takewright.session().solves[0] for take in (first, second))
    assert one.name == other.name == "Ida" and np.array_equal(one.skeleton.heads, other.skeleton.heads)
