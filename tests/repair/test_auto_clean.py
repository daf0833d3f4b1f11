from dataclasses import replace

import numpy as np
import pytest
from walkers import standing

import takewright
from takewright.arrays import length, unit
from takewright.auto_clean import CleanSettings, clean_markers, clean_take
from takewright.tracks import MarkerTracks

HAND = ["LFIN", "LWRA", "LWRB"]


@pytest.fixture(scope="module")
def spoiled(demo_labelled):
    tracks = MarkerTracks.from_take(demo_labelled)
    tracks = tracks.without(tracks.selected((200, 290), [*HAND, "LFRM", "LELB"]))
    spike = tracks.selected((100, 110), "C7") & tracks.present
    spike[spike.any(1).argmax() + 1 :] = False
    return replace(tracks, points=tracks.points + 0.08 * spike[..., None]), spike


def test_a_take_is_despiked_filled_smoothed_and_locked(spoiled):
    tracks, spike = spoiled
    raw, (plain,) = tracks.points.copy(), takewright.solve_all(tracks)
    clean = clean_take(tracks)
    (motion,) = clean.motions
    assert np.array_equal(tracks.points, raw, equal_nan=True) and clean.spikes[spike].all()
    assert 0 < length(clean.tracks.points - raw)[tracks.present & ~clean.spikes].max() <= 0.0041
    assert {gap.marker for gap in clean.tracks.unfilled} >= {"LFIN", "LWRB"} and clean.tracks.filled.any()
    assert sum(gap.stop - gap.start for gap in clean.tracks.unfilled) == (~clean.tracks.present).sum()
    assert "spike" in clean.summary and f"Left {len(clean.tracks.unfilled)} " in clean.summary
    sliding = [np.median(takewright.measure_feet(one).sliding[one.contacts.planted]) for one in (motion, plain)]
    assert sliding[0] < 0.2 * sliding[1]
    assert np.array_equal(motion.skeleton.heads, plain.skeleton.heads)
    jitter = [np.median(length(np.diff(one.joints, 3, axis=0))) for one in (motion, plain)]
    assert jitter[0] < 0.7 * jitter[1]


def test_a_pop_between_two_gaps_is_removed(demo_labelled):
    tracks = MarkerTracks.from_take(demo_labelled)
    marker = tracks.names.index("LKNE")
    frame = 110 + int(tracks.present[110:, marker].argmax())
    stray = tracks.selected((frame, frame + 1), "LKNE")
    tracks = tracks.without(tracks.selected((frame - 6, frame + 7), "LKNE") & ~stray)
    clean = clean_take(replace(tracks, points=tracks.points + 0.09 * stray[..., None]))
    assert clean.spikes[frame, marker] and np.isnan(clean.motions[0].residuals[frame, marker])
    assert length(clean.tracks.points[frame, marker] - tracks.points[frame, marker]) < 0.01


@pytest.fixture(scope="module")
def long_tracks():
    tracks = MarkerTracks.from_take(takewright.label(takewright.demo_take(seconds=17, rate=60).cloud))
    return tracks, takewright.calibrate(tracks)


@pytest.mark.parametrize("mishap", ["none", "slip", "lost arm"])
def test_solving_again_around_a_pop_gives_the_solve_of_the_whole_take(long_tracks, mishap):
    """A stretch alone does not show a marker's earlier slip, nor how an arm was held before its markers went."""
    tracks, actor = long_tracks
    points, names = tracks.points.copy(), tracks.names
    if mishap == "slip":
        front, back = points[:, names.index("LFHD")], points[:, names.index("RBHD")]
        front[200:] += 0.05 * unit(np.cross(front - back, points[:, names.index("RFHD")] - back))[200:]
    if mishap == "lost arm":
        points[60:, [marker.bone in ("LeftArm", "LeftForeArm", "LeftHand") for marker in tracks.markers]] = np.nan
    frame = 900 + int(tracks.present[900:, names.index("LKNE")].argmax())
    stray = tracks.selected((frame, frame + 1), "LKNE")
    spoiled = replace(tracks, points=points + 0.09 * stray[..., None])
    spoiled = spoiled.without(tracks.selected((frame - 6, frame + 7), "LKNE") & ~stray)

    clean = clean_take(spoiled, [actor], settings=CleanSettings(fill=False, lock=False))
    (motion,), whole = clean.motions, takewright.solve(clean.tracks, actor)
    assert clean.spikes[stray].all() and any(one.kind == "slipped" for one in whole.findings) == (mishap == "slip")
    assert length(motion.joints - whole.joints).max() < 0.005
    assert np.nanmax(length(motion.markers - whole.markers)) < 0.01
    assert (motion.contacts.planted == whole.contacts.planted).mean() > 0.995


def test_each_step_can_be_turned_off(spoiled):
    tracks, _ = spoiled
    clean = clean_take(tracks, settings=CleanSettings(despike=False, fill=False, smooth=False, lock=False))
    assert clean.tracks is tracks and np.array_equal(clean.motions[0].joints, takewright.solve(tracks).joints)
    short = clean_markers(tracks, clean.motions, CleanSettings(despike=False, longest=0.1)).tracks
    assert short.filled.any() and all(gap.stop - gap.start <= 6 for gap in short.gaps if gap.method)


def test_a_real_slide_is_not_locked():
    still = standing(240, 120)
    contacts = takewright.find_contacts(still)
    travel = np.linspace(0, 1, 240)[:, None] * [0.3, 0, 0]
    gliding = replace(contacts, points=contacts.points + travel[:, None])
    motion = replace(still, root=still.root + travel, contacts=gliding)
    assert length(takewright.lock_feet(motion).joints - motion.joints).max() < 0.005


def test_the_default_fill_of_a_hidden_hand_does_not_move_the_solve(demo_labelled):
    whole = MarkerTracks.from_take(demo_labelled)
    tracks = whole.without(whole.selected((200, 260), HAND) | whole.selected((300, 306), HAND))
    before = takewright.solve(tracks)
    filled = takewright.fill_gaps(tracks, motion=before, tolerance=1)
    assert filled.filled[200:260].any() and length(takewright.solve(filled).joints - before.joints).max() < 1e-4
