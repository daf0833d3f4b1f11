import json
from dataclasses import replace

import numpy as np
import pytest
from marked_takes import VICON, degrees_between, tracks, worn
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

import takewright
from takewright import TakewrightError
from takewright.arrays import length
from takewright.body import rig
from takewright.body.surface import surface
from takewright.demo.performance import perform
from takewright.solving.actor import body_mesh
from takewright.solving.pipeline import adapt

POSE = perform(10, 20)
HEAD = rig.INDEX["Head"]


@pytest.fixture(scope="module")
def take():
    return worn(POSE, 20)


@pytest.fixture(scope="module")
def actor(take):
    return takewright.calibrate(take, "Zoë")


@pytest.fixture(scope="module")
def plain(take, actor):
    return takewright.solve(take, actor)


def row(actor, name):
    return next(one for one in actor.marker_rows() if one.name == name)


def edited(actor):
    actor = actor.with_marker("LFHD", weight=0).with_marker("LKNE", "LeftLeg", offset=(0.06, 0, 0))
    return actor.with_marker_renamed("C7", "Nape").with_nudge("Neck", (0, 0, 0.02)).with_turn("Head", (0.2, 0, 0))


def test_a_turn_is_added_to_its_bone_alone(take, actor, plain):
    motion = takewright.solve(take, actor.with_turn("Head", (0, 0, 0.2)))
    turned = degrees_between(motion.world_rotations, plain.world_rotations)
    assert_allclose(turned[:, HEAD], np.degrees(0.2), atol=0.05)
    assert np.delete(turned, HEAD, axis=1).max() < 0.2
    assert not actor.with_turn("Head", (0, 0, 0.2)).with_turn("Head", (0, 0, 0)).turns


def test_a_nudge_moves_one_joint_under_the_markers(take, actor, plain):
    motion = takewright.solve(take, actor.with_nudge("Neck", (0, 0, 0.02)))
    moved = length(motion.joints - plain.joints).mean(0)
    assert moved[rig.INDEX["Neck"]] == pytest.approx(0.02, abs=0.003)
    assert np.delete(moved, rig.INDEX["Neck"]).max() < 0.004


def test_weight_and_offset_are_obeyed(take, actor, plain):
    marker = VICON.names.index("LFHD")
    shifted = actor.with_marker("LFHD", offset=np.add(row(actor, "LFHD").offset, (0, 0, 0.02)))
    ignored, usual, heavy = (takewright.solve(take, shifted.with_marker("LFHD", weight=w)) for w in (0, 1, 50))
    assert ignored.residuals[:, marker].mean() == pytest.approx(0.02, abs=0.002)
    assert heavy.residuals[:, marker].mean() < 0.002 < usual.residuals[:, marker].mean()


def test_a_marker_put_on_another_bone_gets_its_offset_from_the_take(take, actor):
    marker = VICON.names.index("LELB")
    wrong = replace(actor.model, bones=actor.model.bones.copy(), rest_markers=actor.model.rest_markers.copy())
    wrong.bones[marker], wrong.rest_markers[marker] = rig.INDEX["LeftHand"], wrong.rest_markers[marker] + 0.02
    mended = replace(actor, model=wrong).with_marker("LELB", "LeftArm")
    assert takewright.solve(take, mended).residuals[:, marker].mean() < 0.005
    assert row(adapt(mended, take), "LELB").bone == "LeftArm"


def test_a_renamed_marker_answers_to_both_names_and_renames_the_take(take, actor, plain, demo_labelled):
    markers = [replace(one, name="Nape") if one.name == "C7" else one for one in take.markers]
    for named in (take, tracks(take.points, markers, take.rate)):
        assert_allclose(takewright.solve(named, actor.with_marker_renamed("C7", "Nape")).joints, plain.joints)
    renamed = takewright.name_actors(
        demo_labelled, [takewright.calibrate(demo_labelled).with_marker_renamed("C7", "N")]
    )
    assert renamed.names.index("N") == demo_labelled.names.index("C7")


def test_the_set_up_and_build_survive_the_file_and_a_new_calibration(tmp_path, take, actor):
    edited(actor).save(tmp_path / "actor.json")
    loaded = takewright.load_actor(tmp_path / "actor.json")
    assert loaded.set_up == edited(actor).set_up
    assert_allclose(body_mesh(loaded).vertices, body_mesh(edited(actor)).vertices, atol=1e-5)
    fresh = takewright.calibrate(take.subset([i for i, name in enumerate(take.names) if name != "LFHD"]))
    fresh = fresh.with_set_up(loaded.set_up)
    assert (row(fresh, "LKNE").bone, row(fresh, "Nape").weight, fresh.turns) == ("LeftLeg", 1, loaded.turns)
    assert_allclose(row(fresh, "LKNE").offset, (0.06, 0, 0), atol=1e-6)


@pytest.mark.parametrize("is_static", [False, True])
def test_an_actor_with_a_set_up_solves_as_their_file_does(take, actor, is_static):
    set_up = edited(replace(actor, is_static=is_static)).with_marker("LSHN", "LeftFoot")
    expected = takewright.solve(take, set_up).joints
    for one in (set_up, adapt(set_up, take)):
        assert_allclose(takewright.solve(take, takewright.Actor.from_json(one.to_json())).joints, expected, atol=2e-4)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda actor: actor.with_marker("Nose", weight=1), "unknown marker 'Nose'"),
        (lambda actor: actor.with_marker("C7", "Tail"), "unknown bone 'Tail'"),
        (lambda actor: actor.with_marker("C7", weight=np.nan), "weight"),
        (lambda actor: actor.with_marker("C7", offset=(30, 0, 0)), "in metres"),
        (lambda actor: actor.with_marker_renamed("C7", "LFHD"), "another marker"),
        (lambda actor: actor.with_marker_renamed("C7", "A:B"), "cannot name"),
        (lambda actor: actor.with_nudge("LeftHandIndex1", (0, 0, 0.01)), "unknown bone"),
        (lambda actor: actor.with_turn("Head", (0, 1)), "three numbers"),
    ],
)
def test_a_bad_edit_is_refused_with_its_cause(actor, edit, cause):
    with pytest.raises(TakewrightError, match=cause):
        edit(actor)


@pytest.mark.parametrize(
    "damage", [{"turns": {"Tail": [0, 0, 1]}}, {"markers": {"C7": {"weight": -1}}}, {"markers": {"C7": {"name": 3}}}]
)
def test_a_damaged_set_up_is_refused(tmp_path, actor, damage):
    actor.save(path := tmp_path / "actor.json")
    document = json.loads(path.read_bytes())
    path.write_text(json.dumps(document | {"set_up": document["set_up"] | damage}))
    with pytest.raises(TakewrightError, match="not a usable actor file"):
        takewright.load_actor(path)


def test_an_actor_from_a_static_trial_keeps_the_skeleton_and_adapts(take, plain):
    static = takewright.calibrate(worn(POSE[np.full(20, 22)], 20))
    adapted, fixed = (takewright.solve(take, one) for one in (static, replace(static, is_static=False)))
    assert static.is_static
    assert_allclose(adapted.skeleton.heads, static.skeleton().heads)
    assert adapted.residuals.mean() < min(0.9 * fixed.residuals.mean(), 1.5 * plain.residuals.mean())


def test_several_takes_calibrate_one_actor_with_all_their_markers(take, plain):
    first = replace(take, points=take.points[:100], filled=take.filled[:100]).subset(list(range(3, 53)))
    second = replace(take, points=take.points[100:] + 5, filled=take.filled[100:]).subset(list(range(50)))
    both = takewright.calibrate([first, second])
    assert set(both.markers) == set(VICON.names)
    assert length(takewright.solve(take, both).joints - plain.joints).mean() < 0.005
    with pytest.raises(TakewrightError, match=r"take \d are not where"):
        takewright.calibrate([first, replace(second, points=0.8 * second.points)])


@pytest.mark.parametrize("size", [0.6, 1.05])
def test_the_body_takes_the_actors_build(size):
    body = surface()
    build = body.builds[
        np.linalg.norm(body.builds @ body.skin_modes.reshape(len(body.skin_modes), -1), axis=1).argmax()
    ]
    vertices = body.nearest(VICON.places)
    skin, joints = (
        size * (a + np.tensordot(build, b, 1))
        for a, b in ((body.skin, body.skin_modes), (body.joints, body.joint_modes))
    )
    points = body.carry(
        vertices, skin[vertices] + 0.012 * body.normals[vertices], joints, replace(POSE, root=size * POSE.root)
    )
    actor = takewright.calibrate(tracks(points.astype(float), rate=20))
    mesh, average = body_mesh(actor), body_mesh(replace(actor, stored_build=replace(actor.build, modes=0 * build)))
    own, usual = (
        KDTree(one.vertices).query(skin[body.bones[:, 0] < rig.BODY_BONES])[0].mean() for one in (mesh, average)
    )
    assert own < min(0.016, 0.8 * usual)
    assert np.ptp(mesh.vertices[:, 2]) == pytest.approx(1.75 * size, rel=0.03)


def test_the_mesh_faces_outwards_and_follows_its_skeleton(plain):
    mesh = body_mesh(plain.skeleton)
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    assert 0.05 < (np.cross(a, b) * c).sum() / 6 < 0.1  # cubic metres
    assert mesh.bones.max() < rig.BODY_BONES
    assert_allclose(mesh.weights.sum(1), 1, atol=1e-5)
    posed = mesh.posed(plain.skeleton.heads, plain.world_rotations[170], plain.joints[170])
    assert KDTree(posed).query(plain.markers[170])[0].mean() < 0.025


def test_planted_soles_come_out_level_though_the_heel_markers_are_worn_high(take, plain):
    heels = [VICON.names.index(name) for name in ("LHEL", "RHEL")]
    points = take.points.copy()
    points[:, heels] += 0.03 * plain.world_rotations[..., 2][:, rig.bones("Foot")]
    motion = takewright.solve(replace(take, points=points))
    assert np.degrees(np.arccos(motion.world_rotations[0, rig.bones("Foot"), 2, 2])).max() < 2


def test_a_knee_lies_between_markers_named_after_its_landmarks_even_in_a_static_trial():
    take, (outer, inner) = worn(POSE[:2], 20), (VICON.names.index(name) for name in ("LKNE", "LKNI"))
    take.points[:, [outer, inner]] += [0, 0, -0.02]
    nameless = [replace(marker, name=str(index)) for index, marker in enumerate(take.markers)]
    named, unnamed = (
        length(takewright.solve(one).joints[0, rig.INDEX["LeftLeg"]] - take.points[0, [outer, inner]].mean(0))
        for one in (take, tracks(take.points, nameless, 20))
    )
    assert named < 0.6 * unnamed


def test_bare_toes_bend_as_the_heel_lifts():
    motion = takewright.solve(worn(perform(5, 60), keep=lambda place: place[2] > 0.1 or place[1] > -0.135))
    foot, toes = (motion.world_rotations[:, rig.INDEX[name]] for name in ("LeftFoot", "LeftToeBase"))
    pushing = motion.contacts.planted[:, 1] & (foot[:, 2, 1] > 0.2)
    assert pushing.sum() > 5
    assert np.abs(toes[pushing, 2, 1]).max() < 0.1
    assert degrees_between(foot, toes)[:20].max() < 2
