from dataclasses import replace

import numpy as np
import pytest
from sample_tracks import hidden, noisy, tumbling
from scipy.interpolate import CubicSpline
from scipy.signal import butter, sosfiltfilt
from walkers import X, standing, turned, walk

from takewright.arrays import length
from takewright.body import rig
from takewright.errors import TakewrightError
from takewright.feet.contacts import find_contacts
from takewright.maths.quaternions import to_rotvec
from takewright.repair.denoising import denoise_markers
from takewright.repair.fills import fill_by_spline
from takewright.repair.filters import filter_markers, filter_motion, high_pass, low_pass
from takewright.repair.gaps import fill_gaps
from takewright.repair.resampling import resample_markers, resample_motion
from takewright.repair.spikes import find_spikes, remove_spikes, remove_sure_spikes


@pytest.mark.parametrize(
    ("method", "gap"), [("spline", (50, 62)), ("rigid", (50, 200)), ("rigid", (0, 40)), ("skeleton", (50, 240))]
)
def test_fills_are_close_marked_and_move_nothing_else(method, gap):
    whole = tumbling()
    tracks = hidden(whole, ("A", gap))
    result = fill_gaps(tracks, method, motion=replace(standing(240), markers=whole.points + 0.01))
    assert length(result.points - whole.points).max() < 0.001
    assert np.array_equal(result.filled, ~tracks.present) and not tracks.filled.any()
    assert np.array_equal(result.points[tracks.present], whole.points[tracks.present])


def test_only_the_chosen_gaps_are_filled():
    tracks = hidden(tumbling(), ("A", (10, 20)), ("A", (100, 180)), ("B", (10, 20)), ("A", (200, 210)))
    assert np.array_equal(
        fill_gaps(tracks, "spline", (15, 190), "A", longest=0.5).filled, tracks.selected((15, 20), "A")
    )


def test_what_cannot_be_filled_stays_a_gap():
    assert not fill_gaps(hidden(tumbling(), ("A", (0, 20)), ("B", None)), "spline").filled.any()
    assert not fill_gaps(hidden(tumbling(), ("E", (100, 120)), ("B", None)), "rigid").filled.any()


def test_a_skeleton_fills_only_its_own_actor():
    whole = replace(tumbling(), names=("Ann:A", "Bo:A", "Bo:B", "Bo:C", "Ann:B"))
    motion = replace(standing(240), markers=whole.points[:, [0, 4]], actor="Ann")
    result = fill_gaps(hidden(whole, (None, (10, 20))), "skeleton", motion=motion)
    assert result.filled[15].tolist() == [True, False, False, False, True]
    other = replace(motion, markers=whole.points[:, 1:4], actor="Bo")
    result = fill_gaps(hidden(whole, (None, (10, 20))), "skeleton", motion=[other, motion])
    assert np.allclose(result.points, whole.points, atol=1e-5)


def test_another_persons_skeleton_is_refused_even_with_the_same_markers():
    bo = hidden(replace(tumbling(), names=tuple(f"Bo:{name}" for name in "ABCDE")), ("Bo:A", (10, 20)))
    with pytest.raises(TakewrightError, match="unknown actor 'Ann': choose from Bo"):
        fill_gaps(bo, "skeleton", motion=replace(standing(240), markers=tumbling().points, actor="Ann"))


@pytest.mark.parametrize("rate", [60, 120, 360])
def test_spikes_are_found_and_mended_and_honest_motion_is_not(rate):
    whole = hidden(noisy(tumbling(rate), 0.0003), ("D", (70, 90)))
    spikes = whole.selected((20, 21), "A") | whole.selected((22, 23), "A") | whole.selected((40, 43), "B")
    beside_gap = whole.selected((69, 70), "D")
    tracks = replace(whole, points=whole.points + 0.06 * (spikes | beside_gap)[..., None])
    assert not find_spikes(whole).any()
    assert np.array_equal(find_spikes(tracks), spikes | beside_gap)
    assert np.array_equal(find_spikes(tracks, (30, 100), ["A", "B"]), whole.selected((40, 43), "B"))
    mended = remove_spikes(tracks)
    assert np.array_equal(mended.filled, spikes) and np.array_equal(mended.present, whole.present & ~beside_gap)
    assert np.nanmax(length(mended.points - whole.points)) < 0.004


def test_a_jolt_of_a_whole_body_is_no_sure_spike():
    whole = noisy(tumbling(), 0.0003).subset([0, 1, 2, 3])
    whole.points[100:102] += 0.04
    spike = whole.selected((50, 51), "A")
    tracks = replace(whole, points=whole.points + 0.04 * spike[..., None])
    assert find_spikes(tracks)[100:102].all()
    result = remove_sure_spikes(tracks)
    assert np.array_equal(result.filled, spike) and length(result.points - whole.points).max() < 0.003


@pytest.mark.parametrize(("cutoff", "rate"), [(6, 120), (10, 24), (10, 360)])
def test_the_filter_is_3_db_down_at_its_cutoff_and_has_no_lag(cutoff, rate):
    wave = np.sin(2 * np.pi * cutoff * np.arange(6 * rate) / rate)
    assert np.allclose(
        low_pass(wave, cutoff, rate)[2 * rate : -2 * rate], wave[2 * rate : -2 * rate] / np.sqrt(2), atol=1e-4
    )


@pytest.mark.parametrize(("cutoff", "rate"), [(10, 120), (0.5, 1000), (12, 30)])
def test_the_filter_is_a_butterworth_run_both_ways_on_each_run_alone(cutoff, rate):
    values = np.random.default_rng(0).normal(size=(3000, 2)).cumsum(0)
    values[[1000, 1002, 1005]] = np.nan
    excess = high_pass(values, np.isfinite(values[:, 0]), cutoff, rate)
    assert not excess[999:1007].any()
    corner = 2 * np.arctan(np.tan(np.pi * cutoff / rate) / (np.sqrt(2) - 1) ** 0.25) / np.pi
    for run in (slice(0, 1000), slice(1006, 3000)):
        padded = np.pad(values[run], ((20_000, 20_000), (0, 0)), "reflect", reflect_type="odd")
        smooth = sosfiltfilt(butter(2, corner, output="sos"), padded, axis=0)[20_000:-20_000]
        np.testing.assert_allclose(values[run] - excess[run], smooth, atol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_a_spline_fill_is_the_cubic_spline_through_whichever_knots_are_seen(seed):
    random = np.random.default_rng(seed)
    count = random.choice([1, 5, 15, 3000])
    tracks = noisy(tumbling(rate=30, seconds=(count + 8) / 30))
    knots = np.r_[0:4, count + 4 : count + 8]
    knots = knots[(random.random(8) < 0.6) | np.isin(knots, [3, count + 4])]
    unseen = tracks.selected(None, "A") & ~np.isin(np.arange(count + 8), knots)[:, None]
    path = fill_by_spline(tracks.without(unseen), 0, slice(4, count + 4))
    expected = CubicSpline(knots, tracks.points[knots, 0])(np.arange(4, count + 4))
    np.testing.assert_allclose(path, expected, rtol=1e-4, atol=1e-4)


def test_filtering_respects_gaps_range_and_markers():
    whole = tumbling()
    tracks = hidden(noisy(whole), ("A", (100, 110)), ("A", (111, 113)), ("A", (118, 120)))
    result = filter_markers(tracks, 8, (40, 200), "A")
    untouched = ~tracks.selected((40, 200), "A")
    assert np.array_equal(result.present, tracks.present)
    assert np.array_equal(result.points[untouched], tracks.points[untouched])
    before, after = (np.nanmean(length(t.points - whole.points)[55:185, 0]) for t in (tracks, result))
    assert after < 0.6 * before
    assert length(result.points - tracks.points)[[40, 199], 0].max() < 1e-4


@pytest.mark.parametrize("rate", [30, 100, 250])
def test_resampled_markers_keep_their_paths_gaps_and_marks(rate):
    tracks = fill_gaps(hidden(tumbling(), ("A", (60, 120)), ("B", (60, 70))), markers="B")
    result = resample_markers(tracks, rate)
    time = np.arange(len(result.points)) * 120 / rate
    assert np.nanmax(length(result.points - tumbling(rate).points[: len(time)])) < 0.001
    assert np.array_equal(result.present[:, 0], (time <= 59) | (time >= 120))
    assert np.array_equal(result.filled[:, 1], (time > 59) & (time < 70))
    assert resample_markers(tracks, 60, (20, 41), ["C", "A"]).points.shape == (11, 2, 3)


def test_denoising_takes_out_noise_and_leaves_an_impact():
    whole = tumbling()
    bounce = 0.03 * np.exp(-np.arange(120) / 8) * np.sin(2 * np.pi * 20 * np.arange(120) / 120)
    whole.points[120:, 0, 2] += bounce
    tracks = hidden(noisy(whole, 0.0005), ("B", (50, 60)), ("C", None))
    result = denoise_markers(tracks)
    before, after, blunt = (length(t.points - whole.points) for t in (tracks, result, filter_markers(tracks, 12)))
    assert np.array_equal(result.present, tracks.present) and np.nanmean(after) < 0.6 * np.nanmean(before)
    assert after[120:140, 0].max() < 0.002 < 0.01 < blunt[120:140, 0].max()


def test_a_filtered_motion_keeps_its_hinges_and_has_no_seam():
    shaking = 0.5 + np.random.default_rng(0).normal(0, 0.03, 240)
    motion = turned(standing(240, 120), LeftLeg=np.outer(shaking, X), Head=np.outer(shaking, X))
    motion = replace(motion, contacts=find_contacts(motion))
    result = filter_motion(motion, 6, (60, 180), "LeftLeg")
    knee = to_rotvec(result.rotations[:, rig.INDEX["LeftLeg"]])
    assert knee[80:160, 0].std() < 0.012 and np.abs(knee[:, 1:]).max() < 1e-9
    assert np.allclose(knee[np.r_[:61, 179:240], 0], shaking[np.r_[:61, 179:240]], atol=1e-3)
    assert np.array_equal(result.rotations[:, rig.INDEX["Head"]], motion.rotations[:, rig.INDEX["Head"]])
    assert result.contacts.points[80:160, 1].std(0).max() < 0.5 * motion.contacts.points[80:160, 1].std(0).max()


def test_markers_and_residuals_describe_the_changed_motion_or_are_dropped():
    shaking = np.random.default_rng(0).normal(0, 0.05, 240)
    motion, head = turned(standing(240, 120), Head=np.outer(shaking, X)), rig.INDEX["Head"]

    def on_head(one):
        return (one.joints[:, head] + one.world_rotations[:, head] @ [0, 0, 0.2])[:, None]

    markers = on_head(motion)
    motion = replace(motion, markers=markers, seen_markers=markers, residuals=np.zeros((240, 1)))
    unplaced = filter_motion(motion, 6)
    assert unplaced.markers is None and unplaced.residuals is None
    motion = replace(motion, marker_bones=np.array([head]))
    result = filter_motion(motion, 6, (60, 180))
    assert np.allclose(result.markers, on_head(result), atol=1e-5)
    assert np.allclose(result.residuals, length(on_head(result) - markers), atol=1e-5)
    assert result.residuals[80:160].mean() > 0.005
    film = resample_motion(motion, 24)
    assert film.markers is film.residuals is film.seen_markers is film.marker_bones is None


def test_a_resampled_motion_is_the_same_motion():
    motion, wanted = walk(120)[0], walk(50)[0]
    result = resample_motion(replace(motion, contacts=find_contacts(motion)), 50)
    assert result.rate == 50 and length(result.joints - wanted.joints).max() < 0.004
    assert (result.contacts.planted == find_contacts(wanted).planted).mean() > 0.97
    assert len(resample_motion(standing(1), 24).root) == len(filter_motion(standing(1)).root) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tracks: fill_gaps(tracks, "magic"), "choose from auto, spline, rigid, skeleton"),
        (lambda tracks: fill_gaps(tracks, "skeleton"), "needs `motion`"),
        (lambda tracks: fill_gaps(tracks, markers="Z"), "choose from A, B"),
        (lambda tracks: fill_gaps(tracks, donors=["B", "C"]), "three or more donors"),
        (lambda tracks: filter_markers(tracks, 60), "below 60 Hz"),
        (lambda tracks: find_spikes(tracks, (5, 5)), "start < stop"),
        (lambda tracks: resample_markers(tracks, 0), "above zero"),
    ],
)
def test_bad_requests_say_what_is_valid(call, message):
    with pytest.raises(TakewrightError, match=message):
        call(tumbling())
