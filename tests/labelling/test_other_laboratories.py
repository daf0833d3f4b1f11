"""Takes as they come from elsewhere: other axes and units, parts of a body, clutter, and points that are no markers."""

from dataclasses import replace

import numpy as np
import pytest
from ablation.switching import replaced
from numpy.testing import assert_allclose, assert_array_equal

import takewright
from takewright import Layout, Marker, MarkerCloud
from takewright.arrays import unit
from takewright.body import rig
from takewright.body.surface import surface
from takewright.demo.performance import perform
from takewright.demo.take import spoil, wear
from takewright.labelling.orientation.pipeline import find_convention
from takewright.maths.rotations import from_rotvec, kabsch
from takewright.takes import Convention

CMU = takewright.load_layout("cmu-41")
AT = CMU.names.index
RATE = 40


@pytest.fixture(scope="module")
def pose():
    return perform(6, RATE)


@pytest.fixture
def markers(pose, rng):
    return wear(CMU, pose, rng)


def carried(markers, names, offsets):
    """Points that move rigidly with the named markers, given by their offsets from those in the first frame."""
    own = markers[:, [AT(name) for name in names]]
    rotations, shifts = kabsch(own[0], own, np.ones(len(names)))
    return (own[0].mean(0) + np.array(offsets)) @ rotations.swapaxes(1, 2) + shifts[:, None]


def kinds(findings):
    return {(finding.kind, finding.grade) for finding in findings}


@pytest.mark.parametrize("up", ["Z", "Y", "X"])
@pytest.mark.parametrize("floor", [-1.0, 0.8])
def test_the_up_axis_does_not_depend_on_the_floor_being_at_zero(markers, up, floor):
    standing = markers[:30] - np.nanmin(markers[:30], axis=(0, 1)) + [0.02, 0.02, floor]
    assert takewright.cloud_from_points(Convention("m", up).outward(standing), RATE).convention.up == up


def test_an_upper_body_with_no_floor_may_be_lying_and_is_not_stood_up_in_silence(markers):
    upper = markers[:30, CMU.places[:, 2] > 0.9]
    lying = Convention("m", "Y").outward(upper - upper.mean((0, 1))) + np.array([0, 0, 0.8])
    cloud = takewright.cloud_from_points(lying, RATE)
    assert cloud.convention.up == "Z" or "up" in dict(kinds(cloud.findings))


@pytest.mark.parametrize("up", ["Z", "Y"])
def test_an_upper_body_that_is_bent_double_over_a_floor_is_not_stood_up(markers, up):
    upper = markers[:30, CMU.places[:, 2] > 0.9]
    hips = markers[0, [AT("LFWT"), AT("RFWT"), AT("LBWT"), AT("RBWT")]].mean(0)
    bend = from_rotvec(1.3 * unit(markers[0, AT("LFWT")] - markers[0, AT("RFWT")]))
    bent = Convention("m", up).outward((upper - hips) @ bend.T + hips)
    assert takewright.cloud_from_points(bent, RATE).convention.up == up


@pytest.mark.parametrize("named", [False, True])
def test_six_rigid_clusters_and_a_prop_are_read_and_solved(pose, rng, named):
    parts = {"Pelvis": "Hips", "HMD": "Head", "LeftHand": "LeftHand", "RightHand": "RightHand"}
    parts |= {"LeftAnkle": "LeftLeg", "RightAnkle": "RightLeg"}
    carriers = rig.bones(*parts.values())
    spots = [[0, -0.14, 1], [0, -0.13, 1.67], [0.77, 0, 1.42], [-0.77, 0, 1.42], [0.16, 0, 0.1], [-0.16, 0, 0.1]]
    offsets = (spots - surface().joints[carriers])[:, None] + 0.04 * unit(rng.normal(size=(6, 4, 3)))
    rotations, joints = pose.world(surface().joints)
    worn = (joints[:, carriers, None] + offsets @ rotations[:, carriers].swapaxes(2, 3)).reshape(len(pose), -1, 3)
    points = np.hstack([worn, np.broadcast_to(0.05 * np.eye(3) + [2, 2, 1], (len(pose), 3, 3))])
    names = [f"{part}_{number}" for part in (*parts, "Wand") for number in range(4)][:-1]
    cloud = takewright.cloud_from_points(Convention("cm", "Y").outward(points), RATE, names if named else ())
    assert cloud.convention == Convention("cm", "Y")
    take = takewright.label(cloud)
    assert_allclose(take.points, worn, atol=1e-9)
    assert (take.names == tuple(names[:24])) == named
    assert ("sparse", "check") in kinds(take.findings)
    ends = rig.bones("Hips", "Head", "Hand", "Foot")
    assert np.linalg.norm(takewright.solve(take).joints[:, ends] - joints[:, ends], axis=2).mean() < 0.07


def test_a_vague_body_keeps_the_stated_units_and_still_gives_the_up_axis(markers):
    raw = MarkerCloud(Convention("cm", "Y").outward(markers[:30]), RATE)
    with replaced("takewright.labelling.orientation.settings.ORIENTATION.least_fit", 1):
        convention, findings = find_convention(raw, "in", None, None, None)
    assert convention == Convention("in", "Y")
    assert ("body", "bad") in kinds(findings)


@pytest.mark.parametrize(("units", "size"), [("in", 1), ("cm", 0.65), ("cm", 1), ("ft", 1), ("mm", 1.1)])
def test_units_come_from_the_size_of_the_body(markers, units, size):
    cloud = takewright.cloud_from_points(Convention(units).outward(size * markers), RATE)
    assert (cloud.convention.units, cloud.findings) == (units, ())


def test_a_left_handed_file_keeps_its_names_and_teaches_the_right_layout(markers, tmp_path):
    cloud = takewright.cloud_from_points(markers * [1, -1, 1], RATE, CMU.names)
    take = takewright.label(cloud)
    assert cloud.convention.mirrored
    assert take.mends == ()
    assert ("mirrored", "check") in kinds(takewright.assess(take).reasons)
    assert np.linalg.norm(takewright.learn_layout([cloud]).places - CMU.places, axis=1).max() < 0.08
    takewright.write_labelled(tmp_path / "take.c3d", take)
    written = takewright.read_markers(tmp_path / "take.c3d", mirrored=False)
    assert_allclose(written.points, markers * [1, -1, 1], atol=1e-5)


@pytest.mark.parametrize("named", [False, True])
def test_shoes_room_markers_and_a_club_are_not_worn(markers, named):
    shoes = markers[:1, [AT(side + name) for side in "LR" for name in ("ANK", "HEE", "TOE", "MT5")]] + [3, 3, 0]
    room = markers[:1, [AT("LFWT"), AT("RKNE")]] + [[0.4, 0, 0], [-0.3, -0.3, 0]]
    club = carried(
        markers, ["RWRA", "RWRB", "RFIN"], [[-0.05, -y, 0.03 * (-1) ** n] for n, y in enumerate((0.2, 0.3, 0.7, 0.9))]
    )
    others = np.concatenate([np.broadcast_to(np.hstack([shoes, room]), (len(markers), 10, 3)), club], axis=1)
    names = (*CMU.names, *(f"Thing{letter}" for letter in "ABCDEFGHIJKLMN")) if named else ()
    take = takewright.label(MarkerCloud(np.concatenate([markers, others], axis=1), RATE, names))
    assert take.names == CMU.names
    assert_array_equal(take.points, markers)


def test_a_name_is_not_given_to_a_point_that_is_not_worn(markers):
    headset = carried(markers, ["LFHD", "RFHD", "LBHD"], [[0, -0.2, 0], [0.08, -0.18, 0.05], [-0.08, -0.18, 0.02]])
    markers[60:, AT("RWRA")] = np.nan
    take = takewright.label(MarkerCloud(np.concatenate([markers, headset], axis=1), RATE, (*CMU.names, "", "", "")))
    assert_array_equal(take.points[:, :41], markers)


def test_a_marker_that_falls_off_loses_its_label_from_then_on(markers):
    worn, falling = markers.copy(), markers[80:, AT("T10")]
    falling[:] = markers[80, AT("T10")]
    falling[:, 2] = np.maximum(falling[:, 2] - 4.9 * (np.arange(len(falling)) / RATE) ** 2, 0.01)
    take = takewright.label(MarkerCloud(markers, RATE))
    assert_array_equal(take.points[:78], worn[:78])
    assert np.isnan(take.points[84:, AT("T10")]).all()
    (finding,) = take.findings
    assert (finding.kind, finding.marker) == ("fallen", "T10")
    assert abs(finding.start - 80) <= 3


@pytest.mark.parametrize("part", ["legs", "upper", "one arm"])
def test_part_of_a_body_keeps_its_markers_on_their_own_limbs(markers, part):
    x, _, z = CMU.places.T
    kept = {"legs": z < 1.1, "upper": z > 0.9, "one arm": (z > 0.9) & (z < 1.55) & (x < 0.2)}[part]
    take = takewright.label(MarkerCloud(markers[:, kept], RATE), recognise=False)
    assert take.layout.name == "invented"
    found = np.array([marker.place for marker in take.markers])[np.argsort(take.columns[0])]
    assert np.linalg.norm(found - CMU.places[kept], axis=1).max() < 0.12


def test_a_recognised_layout_does_not_leave_further_markers_unlabelled(pose, rng):
    worn = Layout("more", (*CMU.markers, Marker("a", (0.055, 0, 0.51)), Marker("b", (-0.055, 0, 0.51))))
    take = takewright.label(MarkerCloud(wear(worn, pose, rng), RATE))
    assert take.layout.name == "cmu-41"
    assert take.names[:41] == CMU.names
    assert not take.unlabelled.any()


def test_a_take_with_only_its_legs_named_is_completed(markers):
    names = tuple(
        name if place[2] < 1.1 else f"*{at}" for at, (name, place) in enumerate(zip(CMU.names, CMU.places, strict=True))
    )
    take = takewright.label(MarkerCloud(markers, RATE, names))
    assert_array_equal(take.points[:, [take.names.index(name) for name in CMU.names]], markers)


def test_trusted_labels_are_not_mended_and_the_verdict_says_what_that_costs(markers):
    markers[100:160, [AT("LFHD"), AT("RTOE")]] = markers[100:160, [AT("RTOE"), AT("LFHD")]]
    take = takewright.label(MarkerCloud(markers, RATE, CMU.names), trust_labels=True)
    assert_array_equal(take.points, markers)
    motion = takewright.solve(take)
    verdict = takewright.assess(take, motion)
    assert verdict.grade != "good"
    assert {"LFHD", "RTOE"} <= {marker for reason in verdict.reasons for marker in reason.markers}
    assert {doubt.marker for doubt in takewright.doubtful_ranges(take, motions=[motion])[:2]} == {"LFHD", "RTOE"}


def test_a_clean_take_is_good_and_a_scrambled_one_is_bad(markers, rng):
    take = takewright.label(MarkerCloud(markers, RATE))
    assert takewright.assess(take, takewright.solve(take)).grade == "good"
    scrambled = replace(take, columns=take.columns[:, rng.permutation(41)])
    assert takewright.assess(scrambled, takewright.solve(scrambled)).grade == "bad"


JOINTS = {"UpLeg": "hip", "Leg": "knee", "Foot": "ankle", "Arm": "shoulder", "ForeArm": "elbow", "Hand": "wrist"}
SEGMENTS = {"UpLeg": "Thigh", "Leg": "Shank", "Foot": "Foot", "Arm": "UpperArm", "ForeArm": "LowerArm", "Hand": "Hand"}


@pytest.mark.parametrize("words", [JOINTS, SEGMENTS])
@pytest.mark.parametrize("handedness", [1, -1])
def test_joint_centres_and_segment_origins_solve_from_their_names(pose, words, handedness):
    bones = {side + bone: f"{side.lower()}_{word}" for side in ("Left", "Right") for bone, word in words.items()}
    bones |= {"Hips": "pelvis", "Neck": "neck", "Head": "head"}
    indices = [rig.INDEX[bone] for bone in bones]
    joints = pose.world(surface().joints)[1][:, indices]
    cloud = takewright.cloud_from_points(
        Convention("cm", "Y", mirrored=handedness < 0).outward(joints), RATE, tuple(bones.values())
    )
    take = takewright.label(cloud)
    assert cloud.convention == Convention("cm", "Y", mirrored=handedness < 0)
    assert [marker.joint for marker in take.markers] == list(bones)
    assert np.linalg.norm(takewright.solve(take).joints[:, indices] - joints, axis=2).mean() < 0.01


def test_two_people_with_the_same_names_are_told_apart(pose, markers, rng):
    other = 0.9 * wear(CMU, pose, rng) + [1.2, 0, 0]
    take = takewright.label(MarkerCloud(np.concatenate([markers, other], axis=1), RATE, 2 * CMU.names))
    assert take.mends == ()
    assert {take.only(actor).points.tobytes() for actor in take.actors} == {markers.tobytes(), other.tobytes()}


def test_someone_who_enters_where_another_just_left_is_another_actor(pose, markers, rng):
    other = 0.85 * wear(CMU, pose, rng)
    other += (markers[100].mean(0) - other[120].mean(0)) * [1, 1, 0]
    markers[100:], other[:120] = np.nan, np.nan
    take = takewright.label(MarkerCloud(np.concatenate([markers, other], axis=1), RATE))
    assert_array_equal(take.points, np.concatenate([markers, other], axis=1))


@pytest.mark.parametrize("stem", ["Track ", "Spur_x"])
def test_columns_that_hold_fragments_are_no_names(markers, stem):
    points = np.full((len(markers), 8 * 41, 3), np.nan)
    for piece, frames in enumerate(np.split(np.arange(len(markers)), 8)):
        points[frames, 41 * piece : 41 * (piece + 1)] = markers[frames]
    take = takewright.label(MarkerCloud(points, RATE, tuple(f"{stem}{number}" for number in range(8 * 41))))
    assert_array_equal(take.points, markers)


def clusters(shift, turn):
    """Plates of four on each thigh and shank, slid down the limb and round it."""
    corners = [(z + up + shift, around + turn) for z in (0.7, 0.3) for up in (-0.04, 0.04) for around in (-0.5, 0.5)]
    spots = np.array([[0.111 + 0.09 * np.cos(angle), -0.09 * np.sin(angle), z] for z, angle in corners])
    places = surface().skin[surface().nearest(np.r_[spots, spots * rig.MIRROR])]
    plates = [Marker(f"plate {index} x", tuple(place.tolist()), 0.005) for index, place in enumerate(places)]
    return Layout("plates", (*(one for one in CMU.markers if one.name[1:] not in ("THI", "SHN")), *plates))


@pytest.mark.parametrize(("shift", "turn"), [(0.06, 0), (0, 1.1), (-0.09, -0.8)])
def test_a_learnt_cluster_keeps_its_order_on_another_person(pose, rng, shift, turn):
    learnt = takewright.learn_layout([MarkerCloud(wear(clusters(0, 0), pose, rng), RATE, clusters(0, 0).names)])
    other = 0.92 * wear(clusters(shift, turn), pose, rng)
    assert_array_equal(takewright.label(MarkerCloud(other, RATE), learnt).points, other)


def test_active_markers_are_known_by_their_columns_after_a_gap(markers, rng):
    from takewright.labelling.assignment.fitting import score_columns
    from takewright.labelling.assignment.voting import Votes
    from takewright.labelling.tracking.linking import link_frames
    from takewright.labelling.tracking.points import Points
    from takewright.labelling.tracking.tracklets import Tracklets

    markers[rng.random(markers.shape[:2]) < 0.02] = np.nan
    for cloud, is_kept in ((MarkerCloud(markers, RATE), True), (spoil(markers, RATE, 0, rng)[0], False)):
        points = Points.from_cloud(cloud)
        tracklets = Tracklets.from_links(points, link_frames(points))
        firsts = cloud.points[tracklets.starts, tracklets.first_columns]
        labels = np.nan_to_num(np.linalg.norm(markers[tracklets.starts] - firsts[:, None], axis=2), nan=9).argmin(1)
        scores = score_columns(tracklets, Votes(labels, np.eye(41, dtype=np.float32)[labels], np.ones(len(labels))))
        assert (np.mean(scores.argmax(1) == labels) > 0.95) if is_kept else not np.any(scores)
