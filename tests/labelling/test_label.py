from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import takewright
from takewright import Layout, Marker, MarkerCloud, TakewrightError
from takewright.body import rig
from takewright.demo.performance import perform
from takewright.demo.take import DemoTake, spoil, wear
from takewright.maths.rotations import about_z

CMU = takewright.load_layout("cmu-41")


def assert_labelled_well(made, take, right=0.995, wrong=0.003):
    found_right, found_wrong = made.score(take)
    assert found_right >= right
    assert found_wrong <= wrong


def spoiled(markers, layout, rng):
    cloud, truth = spoil(markers, 60, 0.03, rng)
    return DemoTake(cloud, layout, truth, np.zeros(0))


def test_a_raw_take_is_labelled_and_no_point_gets_two_labels(demo, demo_labelled):
    assert_labelled_well(demo, demo_labelled)
    assert (demo_labelled.columns >= 0).sum() + demo_labelled.unlabelled.sum() == demo.cloud.seen.sum()


@pytest.mark.parametrize("name", takewright.layout_names())
def test_each_built_in_layout_is_recognised_and_labelled(name):
    made = takewright.demo_take(8, 40, name, seed=1)
    take = takewright.label(made.cloud)
    assert take.layout.name == name
    assert_labelled_well(made, take, 0.99, 0.005)


def test_under_heavy_occlusion_the_mistakes_are_reported_as_doubtful():
    made = takewright.demo_take(15, 60, missing=0.55, seed=2)
    take = takewright.label(made.cloud, CMU)
    assert_labelled_well(made, take, 0.95, 0.02)
    doubted = np.zeros(take.columns.shape, bool)
    for doubt in takewright.doubtful_ranges(take, motions=[takewright.solve(take)]):
        doubted[doubt.start : doubt.stop, take.names.index(doubt.marker)] = True
    wrong = (take.columns >= 0) & (np.take_along_axis(made.truth, take.columns, 1) != np.arange(41))
    assert wrong.sum() >= 10  # or the next line would prove nothing
    assert (wrong & ~doubted).sum() <= 0.2 * wrong.sum()
    assert 0 < doubted.sum() < 0.35 * (take.columns >= 0).sum()


def test_markers_left_off_added_and_worn_on_the_wrong_side_spoil_no_neighbour(rng):
    kept = [marker for marker in CMU.markers if marker.name not in ("LFRM", "RTHI", "RBHD")]
    moved = [replace(m, place=tuple(m.place * rig.MIRROR)) if m.name == "RBAC" else m for m in kept]
    worn = Layout("worn", (*moved, Marker("extra", (0.055, 0, 0.51)), Marker("another", (0, 0.09, 0.93))))
    made = spoiled(wear(worn, perform(8, 60), rng), worn, rng)
    made = replace(made, truth=np.where(made.truth < len(moved), made.truth, -1))
    assert_labelled_well(made, takewright.label(made.cloud, CMU))


def test_an_unknown_set_is_named_by_body_part_and_can_be_learned(rng):
    sources = (
        takewright.load_layout("opensim-rajagopal-41").markers + takewright.load_layout("optitrack-baseline-41").markers
    )
    apart = np.linalg.norm(np.array([[np.subtract(a.place, b.place) for a in sources] for b in sources]), axis=2)
    worn = Layout("odd", tuple(m for i, m in enumerate(sources) if (apart[i, :i] > 0.06).all()))
    markers = wear(worn, perform(8, 60), rng)
    made = spoiled(markers, worn, rng)
    found = takewright.label(made.cloud)
    assert found.layout.name == "invented"
    assert len(found.markers) == len(worn.markers)
    assert {name.rpartition("_")[0] for name in found.names} <= set(rig.NAMES)
    assert np.nanmean(takewright.solve(found).residuals) < 0.006

    on_skin = wear(worn, perform(3, 30), rng) + rng.normal(0, 0.002, (90, len(worn.names), 3))  # so not on plates
    learned = takewright.learn_layout([MarkerCloud(on_skin, 30, worn.names)])
    assert_labelled_well(made, takewright.label(made.cloud, learned))


def test_a_carried_prop_and_a_reflection_in_the_floor_stay_unlabelled(rng):
    markers = wear(CMU, perform(8, 60), rng)
    hand, wrist = (markers[:, CMU.names.index(name), None] for name in ("RFIN", "RWRA"))
    stick = hand + np.array([3, 5, 7.0])[:, None] * (hand - wrist) + rng.normal(0, 0.03, (3, 3))
    made = spoiled(np.concatenate([markers, stick, markers * [1, 1, -1]], axis=1), CMU, rng)
    take = takewright.label(made.cloud)
    assert take.actors == ("",)
    assert_labelled_well(replace(made, truth=np.where(made.truth < 41, made.truth, -1)), take, 0.99, 0.01)


def whose(take, truth, actor):
    """The share of an actor's labels that are right, if they are the first person and if the second."""
    own = take.only(actor)
    given = np.take_along_axis(truth, own.columns, 1) - np.arange(41)
    return [np.mean(given[own.columns >= 0] == offset) for offset in (0, 41)]


def test_two_actors_who_brush_past_each_other_keep_their_identities(rng):
    first, second = wear(CMU, perform(8, 60), rng), 0.9 * wear(CMU, perform(8, 60), rng) @ about_z(np.array(np.pi))
    second += (first[200].mean(0) - second[200].mean(0)) * [1, 1, 0] + np.array([0.45, 0.2, 0])
    cloud, truth = spoil(np.concatenate([first, second], axis=1), 60, 0.03, rng)
    take = takewright.label(cloud)
    assert take.actors == ("Actor1", "Actor2")
    assert sorted(np.argmax(whose(take, truth, actor)) for actor in take.actors) == [0, 1]
    assert min(max(whose(take, truth, actor)) for actor in take.actors) > 0.995
    assert (take.columns >= 0).sum() > 0.99 * (truth >= 0).sum()


def test_five_actors_who_stand_close_together_are_told_apart(rng):
    pose, crowd = perform(10, 30), []
    for index in range(5):
        markers = wear(CMU, pose[50 * index : 50 * index + 80], rng) @ about_z(np.array(rng.uniform(0, 6)))
        crowd.append(markers - markers.mean(1, keepdims=True) * [1, 1, 0] + 1.1 * np.array([index % 2, index // 2, 0]))
    cloud, truth = spoil(np.concatenate(crowd, axis=1), 30, 0.03, rng)
    take = takewright.label(cloud, CMU)
    assert len(take.actors) == 5
    assert (take.columns >= 0).sum() > 0.99 * (truth >= 0).sum()
    frames, markers = np.nonzero(take.columns >= 0)
    assert np.mean(truth[frames, take.columns[frames, markers]] % 41 == markers % 41) > 0.995


def test_an_actor_who_leaves_and_returns_is_the_same_and_a_stranger_is_not(rng):
    first, second = wear(CMU, perform(15, 40), rng), 0.88 * wear(CMU, perform(15, 40), rng)
    first[130:460], second[:210], second[380:] = np.nan, np.nan, np.nan
    take = takewright.label(MarkerCloud(np.concatenate([first, second], axis=1), 40), CMU)
    truth = np.tile(np.arange(82), (600, 1))
    assert [whose(take, truth, actor) for actor in take.actors] == [[1, 0], [0, 1]]
    assert (take.columns >= 0).sum() > 0.99 * take.cloud.seen.sum()
    assert all(np.isfinite(motion.joints).all() for motion in takewright.solve_all(take))


def face(rng):
    across, up = rng.uniform(-1, 1, (2, 20))
    half = np.c_[0.07 * np.abs(across), -0.08 * np.sqrt(2 - across**2 - up**2), 1.6 + 0.1 * up]
    speaking = np.sin(np.arange(60) / 4)[:, None, None] * 0.01 * (np.tile(up, 2)[:, None] < -0.3) * [0, 0, 1]
    return np.r_[half, half * rig.MIRROR] + speaking


@pytest.mark.parametrize("layout", [None, "cmu-41"])
@pytest.mark.parametrize("kind", ["rigid", "face", "noise", "grid", "few", "empty"])
def test_what_is_no_body_is_refused(rng, kind, layout):
    points = {
        "rigid": np.tile(rng.random((40, 3)) * [0.6, 0.4, 1.7], (60, 1, 1)),
        "face": face(rng),
        "noise": rng.random((60, 40, 3)) * [0.6, 0.4, 1.7],
        "grid": np.tile(np.mgrid[:3, :3, :5].reshape(3, -1).T * 0.3, (60, 1, 1)),
        "few": rng.random((60, 4, 3)),
        "empty": np.full((60, 40, 3), np.nan),
    }[kind]
    with pytest.raises(TakewrightError, match="no human body"):
        takewright.label(takewright.cloud_from_points(points, 60), layout)


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_a_take_of_a_few_frames_is_labelled_and_solved(rng, frames):
    take = takewright.label(MarkerCloud(wear(CMU, perform(3, 60), rng)[-frames:], 60), CMU)
    assert_array_equal(take.columns, np.tile(np.arange(41), (frames, 1)))
    assert np.nanmean(takewright.solve(take).residuals) < 0.005
