"""An edit solves only its own stretch, and must give what a solve of the whole take would."""

from dataclasses import replace

import numpy as np
import pytest

import takewright
from takewright.arrays import length
from takewright.editing import solving
from takewright.editing.markers import label_edits, repairs
from takewright.editing.reviewing import find_problems
from takewright.editing.session import Labels, Session
from takewright.review.verdict import TOTALS
from takewright.solving.actor import Actor
from takewright.solving.stretches import find_changed_stretches

RATE = 60
HIDDEN = slice(420, 600)
ARM = ["LELB", "LFRM", "LWRA", "LWRB", "LFIN"]


@pytest.fixture(scope="module")
def session():
    """Twenty seconds, in three of which a forearm is hidden."""
    made = takewright.demo_take(seconds=20, rate=RATE)
    markers = made.layout.markers
    columns = np.full((len(made.truth), len(markers)), -1)
    frames, worn = np.nonzero(made.truth >= 0)
    columns[frames, made.truth[frames, worn]] = worn
    columns[HIDDEN, np.isin(made.layout.names, ARM)] = -1
    sure = (columns >= 0).astype(np.float32)
    take = takewright.LabelledTake(made.cloud, made.layout, markers, ("",) * len(markers), columns, sure)
    labelled = Session(made.cloud, Labels(take, np.zeros(columns.shape, bool), np.zeros(made.truth.shape, bool)))
    return solving.solve_whole(labelled, labelled.span)


def list_rows(session):
    return {(one.kind, one.title, one.fix) for one in find_problems(session) if one.kind != TOTALS}


@pytest.mark.parametrize(
    "edit",
    [
        lambda session: repairs.smooth(session, slice(495, 525), None, 4),
        lambda session: label_edits.swap(session, "LFHD", "RFHD", slice(800, 860)),
    ],
    ids=["beside a hidden limb", "swap"],
)
def test_a_partial_solve_and_its_review_match_the_whole_with_no_seam(session, edit):
    edited = edit(session)
    partial, whole = solving.resolve_changes(edited, session), solving.solve_whole(edited, session.span)
    moved = partial.solved().moved_since(session.solved())
    assert 0 < moved.stop - moved.start < 1.5 * RATE
    apart = partial.solved().motion().joints - whole.solved().motion().joints
    assert length(apart[moved]).max() < 0.01
    assert length(np.diff(apart, 2, axis=0)).max() < 0.002
    assert (partial.solved().planted == whole.solved().planted).mean() > 0.995
    assert list_rows(partial) == list_rows(whole)


def test_the_frames_between_two_changes_keep_their_pose(session):
    edited = repairs.smooth(repairs.smooth(session, slice(100, 120), None, 4), slice(250, 270), None, 4)
    before, after = session.solved(), solving.resolve_changes(edited, session).solved()
    turned = np.abs(after.rotations - before.rotations).max((1, 2))
    assert turned[100:120].max() > 10 and turned[250:270].max() > 10
    assert turned[135:235].max() <= 1 and not turned[285:].any()


def test_a_limb_that_a_stretch_never_shows_stays_as_the_whole_take_has_it(session):
    arm = [marker.name for marker in session.take.markers if marker.bone in ("LeftArm", "LeftForeArm", "LeftHand")]
    lost = solving.solve_whole(repairs.drop(session, slice(60, 1200), arm), session.span)
    edited = solving.resolve_changes(repairs.smooth(lost, slice(1000, 1030), None, 4), lost)
    assert length(edited.solved().motion().joints - lost.solved().motion().joints).max() < 0.02


def test_distant_changes_are_solved_apart_and_each_with_the_gaps_that_it_meets():
    changed, unseen = np.zeros(6000, bool), np.zeros((6000, 2), bool)
    changed[[1000, 1100, 5000]] = True
    unseen[:, 0] = unseen[4900:5200, 1] = True  # the first marker is not worn
    near, far = find_changed_stretches(changed, unseen, 100, slice(0, 6000))
    assert (near.replaced, near.solved) == (slice(980, 1121), slice(930, 1171))
    assert (far.replaced, far.solved) == (slice(4980, 5021), slice(4850, 5250))


def test_an_actor_turns_its_rotations_back_into_the_pose(session):
    solved = session.solved()
    actor = replace(Actor.from_json(solved.calibration), elbow_rolls=(0.3, -0.2))
    rotations = solved.bone_rotations(slice(None, None, 50))
    np.testing.assert_allclose(actor.rotations(actor.pose_of(rotations)), rotations, atol=1e-4)
