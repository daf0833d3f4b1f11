"""For each rule in the ablation benchmark, a small case that goes wrong without it."""

from dataclasses import replace
from functools import cache, partial
from unittest.mock import patch

import numpy as np
import pytest
from ablation.labelling import RULES
from scipy import sparse

import takewright
from takewright import Layout, Marker, MarkerCloud
from takewright.body import rig
from takewright.body.nomenclature.reading import read_names
from takewright.body.surface import surface
from takewright.demo.performance import perform
from takewright.demo.take import wear
from takewright.labelling.actors.appearances import find_appearances
from takewright.labelling.actors.one_actor import label_actor
from takewright.labelling.assignment import predictions
from takewright.labelling.assignment.distances import learn_distances
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.membership.carrying import BoneFit
from takewright.labelling.membership.features import Sightings
from takewright.labelling.membership.vetting import vet
from takewright.labelling.naming.centres import locate_centres
from takewright.labelling.naming.clusters import locate_clusters
from takewright.labelling.naming.constraints import Constraints
from takewright.labelling.naming.matching import match_names, score_names
from takewright.labelling.orientation.pipeline import find_convention
from takewright.labelling.perception.anchors import locate_on_template, predict_signatures
from takewright.labelling.perception.evidence import PointEvidence
from takewright.labelling.tracking.linking import link_frames
from takewright.labelling.tracking.points import Points
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.maths.rotations import from_rotvec, kabsch
from takewright.takes import Convention

CMU = takewright.load_layout("cmu-41")
AT = CMU.names.index
RATE = 30
FRAMES = 4 * RATE
CASES = {}


def case(*rules):
    """Registers a function that returns how many things went wrong."""

    def register(function):
        CASES.update(dict.fromkeys(rules, function))
        return function

    return register


@cache
def pose():
    return perform(5, RATE)[-FRAMES:]


def walking(layout=CMU, seed=0):
    return wear(layout, pose(), np.random.default_rng(seed))


def standing():
    return wear(CMU, perform(1, RATE)[np.zeros(FRAMES, int)], np.random.default_rng(0))


def carried(markers, names, offsets):
    own = markers[:, [AT(name) for name in names]]
    rotations, shifts = kabsch(own[0], own, np.ones(len(names)))
    return (own[0].mean(0) + np.array(offsets)) @ rotations.swapaxes(1, 2) + shifts[:, None]


def wobble(metres):
    return metres * np.sin(np.arange(FRAMES)[:, None] * [0.31, 0.47, 0.59]) / np.sqrt(1.5)


def posteriors_at(on_template, on_body=1.0):
    signatures = predict_signatures(np.array(on_template), 0.012)
    signatures[:, len(surface().body_anchors) :] = 0
    return (signatures / signatures.sum(1, keepdims=True) * np.reshape(on_body, (-1, 1))).astype(np.float32)


def count_wrong(cloud, truth, layout=None):
    """The samples that differ from `truth` (frames, markers, 3)."""
    points = takewright.label(cloud, layout).points
    if points.shape != truth.shape:
        return truth.size
    return int((np.nan_to_num(points) != np.nan_to_num(truth)).any(2).sum())


# Orientation and tracking.


@case("the up network")
def legs_beside_the_origin():
    legs = standing()[:5, CMU.places[:, 2] < 1.1]
    points = Convention("m", "Y").outward(legs - legs.min((0, 1)) + [0.02, 0.02, -1])
    cloud = takewright.cloud_from_points(points, RATE)
    return len(cloud.findings) + (cloud.convention.up != "Y")


@case("common up axes")
def upper_body_that_is_bent_double():
    upper = standing()[:5, CMU.places[:, 2] > 0.9]
    leaning = (upper - upper.mean((0, 1))) @ from_rotvec(np.array([1.4, 0, 0])).T
    return int(takewright.cloud_from_points(leaning, RATE).convention.up != "Z")


@case("stated units")
def toddler_in_centimetres():
    raw = MarkerCloud(100 * 0.43 * standing()[:5], RATE)
    return int(find_convention(raw, "cm", None, "Z", None)[0].units != "cm")


@case("poor readings")
def points_at_random():
    points = np.random.default_rng(0).uniform(0, [0.4, 0.4, 1.6], (5, 25, 3))
    findings = takewright.cloud_from_points(points, RATE, units="m").findings
    return int(("body", "bad") not in [(finding.kind, finding.grade) for finding in findings])


@case("vague bodies turned over")
def few_markers_on_legs_that_lie():
    names = [side + name for side in "LR" for name in ("FWT", "KNE", "ANK", "TOE")]
    legs = walking()[:12, list(map(AT, names))] @ from_rotvec(np.array([-1.7, 1.2, 0]))
    try:
        take = takewright.label(MarkerCloud(legs, RATE), recognise=False)
    except takewright.TakewrightError:
        return len(names)
    usual = CMU.places[list(map(AT, names))][take.columns[0]]
    return len(names) - (np.linalg.norm(take.layout.places - usual, axis=1) < 0.15).sum()


@case("markers named like joints")
def animation_set():
    words = {"BWT": "Hip", "KNE": "Knee", "ANK": "Ankle", "ELB": "Elbow", "UPA": "Bicep", "SHN": "Calf"}
    names = {side + code: f"{side}t{word}" for side in "LR" for code, word in words.items()}
    return len(locate_centres(list(names.values()), walking()[:, list(map(AT, names))]))


def in_clusters():
    """Three markers on each of the pelvis, head, hands and ankles."""
    carriers = rig.bones("Hips", "Head", "Hand", "Leg")
    spots = np.array([[0, 0.1, 1], [0, 0, 1.77], [0.77, 0, 1.42], [-0.77, 0, 1.42], [0.15, 0, 0.1], [-0.15, 0, 0.1]])
    offsets = (spots - surface().joints[carriers])[:, None] + 0.04 * np.eye(3)
    rotations, joints = pose().world(surface().joints)
    points = joints[:, carriers, None] + offsets @ rotations[:, carriers].swapaxes(2, 3)
    return points.reshape(FRAMES, -1, 3), spots.repeat(3, axis=0)


@case("lone clusters")
def clusters_alone():
    points, spots = in_clusters()
    try:
        take = takewright.label(MarkerCloud(points, RATE))
    except takewright.TakewrightError:
        return len(spots)
    return (np.linalg.norm(take.layout.places - spots[take.columns[0]], axis=1) > 0.2).sum()


@case("clusters walk forwards")
def clusters_with_the_hands_behind():
    points, spots = in_clusters()
    forwards = pose().root_rotation[0] @ [0, -1, 0]
    points = points[:1] + np.arange(FRAMES)[:, None, None] / RATE * forwards
    points[:, 6:12] -= 0.3 * forwards
    places = locate_clusters(MarkerCloud(points, RATE))
    return sum(np.linalg.norm(places[column] - spot) > 0.2 for column, spot in enumerate(spots))


@case("reflections in the floor")
def shiny_floor():
    markers = walking()[:30]
    return count_wrong(MarkerCloud(np.hstack([markers, markers * [1, 1, -1]]), RATE), markers)


@case("fallen markers")
def fall():
    markers = walking()
    markers[60:, AT("T10")] = markers[60, AT("T10")]
    markers[60:, AT("T10"), 2] = np.maximum(markers[60, AT("T10"), 2] - 4.9 * (np.arange(60) / RATE) ** 2, 0.01)
    return (takewright.label(MarkerCloud(markers, RATE, CMU.names)).columns[66:, AT("T10")] >= 0).sum()


@case("lone links")
def ghost_where_another_just_was():
    points = np.full((9, 10, 3), np.nan)
    points[:, :8] = np.eye(8, 3) + np.arange(8)[:, None]
    points[4, 8], points[5, 9] = [0, 5, 0], [0, 5.005, 0]
    return (link_frames(Points.from_cloud(MarkerCloud(points, RATE)))[4, 8] >= 0).sum()


# Actors.


@case("phantom bodies")
def someone_who_flickers_into_view():
    markers, other = walking(), walking(seed=1) + np.array([2, 0, 0])
    other[:50], other[60:] = np.nan, np.nan
    return count_wrong(MarkerCloud(np.hstack([markers, other]), RATE), markers, CMU)


@case("vague bodies must bend")
def still_cloud_of_a_person_s_size():
    points = np.random.default_rng(0).random((40, 3)) * [0.6, 0.4, 1.7]
    try:
        return len(takewright.label(MarkerCloud(np.tile(points, (10, 1, 1)), RATE)).markers)
    except takewright.TakewrightError:
        return 0


@case("named things")
def marker_of_a_named_prop_on_the_body():
    markers = walking()
    holster = carried(markers, ["LFWT", "LBWT", "RBWT", "RFWT"], [[0.19, 0, -0.03]])
    names = (*(f"Ann:{name}" for name in CMU.names), "Kit:a")
    return count_wrong(MarkerCloud(np.hstack([markers, holster]), RATE, names), markers)


@case("second offers")
def marker_claimed_by_the_wrong_actor():
    def find_wrongly(tracklets, *arguments, **options):
        appearances = find_appearances(tracklets, *arguments, **options)
        for appearance in appearances:
            appearance.may_own[tracklets.first_columns == AT("LFIN")] ^= True
        return appearances

    pair = np.hstack([walking()[:20], 0.93 * walking(seed=1)[:20] + np.array([1, 0.5, 0])])
    with patch("takewright.labelling.pipeline.find_appearances", find_wrongly):
        return takewright.label(MarkerCloud(pair, RATE), CMU).unlabelled.sum()


# Assignment, with a made-up network that says just what the case needs.


def make_fit(points, on_template, on_body=1.0):
    """The network's answers are given per column, or per sample."""
    packed = Points.from_cloud(MarkerCloud(points, RATE))
    tracklets = Tracklets.from_links(packed, link_frames(packed))
    frames, indices = np.nonzero(packed.seen & (np.arange(len(points)) % 4 == 0)[:, None])
    cells = frames, packed.columns[frames, indices]
    positions = np.broadcast_to(on_template, points.shape)[cells]
    distinct, rows = np.unique(positions, axis=0, return_inverse=True)
    posteriors = posteriors_at(distinct)[rows.ravel()] * np.broadcast_to(on_body, points.shape[:2])[cells][:, None]
    posteriors = sparse.csr_array(np.where(posteriors > 1e-3, posteriors, 0).astype(np.float32))
    evidence = PointEvidence(frames, indices, posteriors, np.zeros((len(frames), 3)), *np.ones((3, len(frames))))
    return TrackletFit(tracklets, evidence)


def label_with(points, on_template, on_body=1.0, layout=CMU):
    """(frames, columns): each point's index in the layout."""
    fit = make_fit(points, on_template, on_body)
    tracklets, packed = fit.tracklets, fit.tracklets.points
    result = label_actor(fit, layout, Constraints((), np.full(len(tracklets), -1)), False)
    labels = np.full(points.shape[:2], -1)
    labels[np.nonzero(packed.seen)[0], packed.columns[packed.seen]] = result.labels[tracklets.ids[packed.seen]]
    return labels


def count_mislabelled(labels, points):
    return ((labels != np.arange(points.shape[1])) & np.isfinite(points[..., 0])).sum()


def spoiled_demo(seed):
    made = takewright.demo_take(4, RATE, seed=seed, missing=0.45)
    right, wrong = made.score(takewright.label(made.cloud, CMU))
    return 1 - right + wrong


@case("lifetimes")
def brief_ghosts_beside_a_hidden_marker():
    """Others of the same length flicker all around the body."""
    markers, rng = walking(), np.random.default_rng(0)
    points = np.hstack([markers, np.full((FRAMES, 4, 3), np.nan)])
    points[30:90, AT("LTHI")] = np.nan
    for start in range(4, FRAMES, 12):
        span = slice(start, start + 2)
        points[span, 42:] = markers[span, rng.integers(41, size=3)] + rng.choice([-0.1, 0.1], (3, 3))
        if 30 < start < 80:
            points[span, 41] = markers[span, AT("LTHI")] + [0, 0, 0.06]
    on_template = CMU.places[[*range(41), *[AT("LTHI")] * 4]]
    return (label_with(points, on_template, np.r_[np.ones(42), [0.01] * 3])[:, 41:] >= 0).sum()


def mostly_hidden_marker():
    markers = walking()
    markers[25:, AT("STRN")] = np.nan
    return count_mislabelled(label_with(markers, CMU.places), markers)


def marker_that_the_network_takes_for_a_ghost():
    markers = walking()
    return count_mislabelled(label_with(markers, CMU.places, np.where(np.arange(41) == AT("LTHI"), 0.2, 1)), markers)


@case("extra candidates")
def markers_that_take_turns():
    markers = walking()
    pieces = np.full((FRAMES, 3, 3), np.nan)  # of one marker, which comes back in a new column each time
    for column, start in enumerate((60, 80, 100)):
        pieces[start : start + 17, column] = markers[start : start + 17, AT("LTHI")]
    markers[:, AT("LTHI")] = np.nan
    markers[60:, [AT("RBAC"), AT("T10")]] = np.nan
    labels = label_with(np.hstack([markers, pieces]), CMU.places[[*range(41), *[AT("LTHI")] * 3]], layout=None)
    found = labels[[60, 80, 100], [41, 42, 43]]
    return ((found < 0) | (found != found[0])).sum()


@case("twin candidates")
def marker_seen_at_two_positions():
    markers = walking()
    markers[55:70, AT("LFHD")] = np.nan
    on_template = np.tile(CMU.places, (FRAMES, 1, 1))
    on_template[55:, AT("LFHD")] = surface().skin[surface().nearest(CMU.places[[AT("LFHD")]] + [0, 0.02, -0.09])]
    layout = replace(CMU, markers=(*CMU.markers, Marker("cheek", tuple(on_template[-1, AT("LFHD")]), 0.01)))
    labels = label_with(markers, on_template, layout=layout)[:, AT("LFHD")]
    return int(labels[0] != labels[-1])


@case("lasting misfits forgiven")
def marker_that_comes_back_elsewhere():
    markers = np.vstack([walking(), walking()[::-1]])
    moved = carried(markers, ["LFHD", "RFHD", "LBHD", "RBHD"], [[0, 0, 0.08]])[:, 0]
    moved -= markers[:, [AT(name) for name in ("LFHD", "RFHD", "LBHD", "RBHD")]].mean(1)
    markers[180:, AT("LFHD")] += moved[180:]
    markers[170:180, AT("LFHD")] = np.nan
    return count_mislabelled(label_with(markers, CMU.places), markers)


@case("columns' habits")
def wrists_after_a_long_gap():
    """After the gap the network leans to the wrong order of a wrist's markers, and the arm's others are hidden."""
    markers, pair = walking(), [AT("LWRA"), AT("LWRB")]
    markers[[20, 40]] = np.nan
    markers[80:100, pair] = np.nan
    markers[80:, [AT("LFIN"), AT("LFRM"), AT("LELB"), AT("LUPA")]] = np.nan
    on_template = np.tile(CMU.places, (FRAMES, 1, 1))
    on_template[80:, pair] = np.array([[0.35, 0.65], [0.65, 0.35]]) @ CMU.places[pair]
    return count_mislabelled(label_with(markers, on_template), markers)


def plate_layout():
    corners = [[0, 0], [0.06, 0], [0.01, 0.075], [0.085, 0.095]]
    markers = walking()
    plate = carried(markers, ["LFWT", "LBWT", "RBWT", "RFWT"], [[x - 0.04, 0.13, z] for x, z in corners])
    names = ["a", "b", "c", "d"]
    apart = np.linalg.norm(plate[0, :, None] - plate[0], axis=2)
    rigid = tuple((names[one], names[other], apart[one, other]) for one in range(4) for other in range(one))
    added = (Marker(name, (x - 0.04, 0.1, 1 + z), 0.04) for name, (x, z) in zip(names, corners, strict=True))
    return np.hstack([markers, plate]), Layout("plate", (*CMU.markers, *added), rigid)


@case("plates")
def plate_read_upside_down():
    points, layout = plate_layout()
    on_template = layout.places
    middle = on_template[41:].mean(0)
    on_template[41:] = middle + 0.3 * (on_template[:40:-1] - middle)
    return count_mislabelled(label_with(points, on_template, layout=layout), points)


def plate_read_upside_down_for_a_while(sway):
    points, layout = plate_layout()
    points[:, 41:] += wobble(sway)[:, None]
    points[70:85, 41:] = np.nan
    on_template = np.tile(layout.places, (FRAMES, 1, 1))
    on_template[70:, 41:] = layout.places[:40:-1]
    return count_mislabelled(label_with(points, on_template, layout=replace(layout, rigid=())), points)


case("joins across gaps")(partial(spoiled_demo, 1))
case("prediction by skeleton", "prediction by regression")(partial(spoiled_demo, 0))
case("misfits judged again")(partial(plate_read_upside_down_for_a_while, 0.05))


@case("ghosts out of reach")
def ghost_that_won_the_vote():
    markers = walking()
    points = np.hstack([markers, np.full((FRAMES, 1, 3), np.nan)])
    points[30:90, AT("LFWT")] = np.nan
    points[50:60, 41] = markers[50:60, AT("LFWT")] + [0, 0, 0.06]
    fit = make_fit(points, CMU.places[[*range(41), AT("LFWT")]])
    candidates = fit.guess(predict_signatures(CMU.places, 0.02))
    is_ghost = fit.tracklets.first_columns == 41
    candidates.votes.scores[is_ghost] = 0
    skeleton = predictions.SkeletonCheck.calibrate(fit, candidates, ~is_ghost)
    return (predictions._without_unreachable(candidates, skeleton).votes.labels[is_ghost] >= 0).sum()


# Vetting.


def is_first_worn(others, on_template, on_body, markers, kept=slice(None), name=None):
    """Whether the first of some other points is found to be worn, beside the usual markers."""
    points = np.hstack([np.broadcast_to(others, (FRAMES, len(on_template), 3)), markers[:, kept]])
    posteriors = np.vstack([posteriors_at(on_template, on_body), posteriors_at(CMU.places[kept])])
    return int(vet(Sightings(points[::3], posteriors, read_names([name] if name else []))).is_worn[0])


def stand_beside_someone_who_sways():
    swaying = standing() + 0.035 * np.sin(np.arange(FRAMES) / 5)[:, None, None] * [0, 1, 0]
    return is_first_worn(standing()[0, AT("LTHI")] + [0.04, 0, 0.05], [CMU.places[AT("LTHI")]], 0.5, swaying)


def glint_beside_a_foot():
    return is_first_worn(standing()[0, AT("LMT5")] + [0.03, 0.03, 0], [CMU.places[AT("LMT5")]], 0.05, standing())


def chair_under_an_upper_body():
    on_template = [CMU.places[AT("LSHN")]]
    return is_first_worn(standing()[0, AT("LSHN")], on_template, 0.2, standing(), kept=CMU.places[:, 2] > 0.9)


def is_flapping_marker_worn(metres, on_body, name=None):
    markers, others = walking(), np.arange(41) != AT("LTHI")
    flapping = (markers[:, AT("LTHI")] + wobble(metres))[:, None]
    return is_first_worn(flapping, [CMU.places[AT("LTHI")]], on_body, markers, others, name)


@case("the learned score")
def club():
    markers = walking()
    hand = ["RWRA", "RWRB", "RFIN"]
    along = markers[0, AT("RFIN")] - markers[0, [AT("RWRA"), AT("RWRB")]].mean(0)
    points = carried(markers, hand, np.outer([1.5, 6, 9], along)) + wobble(0.01)[:, None]
    return is_first_worn(points, CMU.places[[AT("RFIN")] * 3], [0.6, 0.05, 0.05], markers)


@pytest.mark.parametrize(
    "count_faults",
    [
        mostly_hidden_marker,
        marker_that_the_network_takes_for_a_ghost,
        stand_beside_someone_who_sways,
        glint_beside_a_foot,
        chair_under_an_upper_body,
    ],
)
def test_the_learned_score_tells_markers_from_their_surroundings(count_faults):
    assert count_faults() == 0


@pytest.mark.parametrize(("metres", "name"), [(0.03, None), (0.05, "LTHI")])
def test_a_loose_marker_is_still_worn(metres, name):
    assert is_flapping_marker_worn(metres, 1, name)


def test_a_marker_that_the_body_network_misplaces_is_moved_to_the_bone_that_carries_it():
    on_template = CMU.places
    on_template[AT("LTHI")] = on_template[AT("LFIN")] + [0.03, 0, 0]
    membership = vet(Sightings(walking()[::3], posteriors_at(on_template)))
    assert membership.is_worn.all()
    assert np.linalg.norm(membership.on_template - CMU.places, axis=1).max() < 0.08


@case("tracks adrift")
def track_that_runs_from_one_marker_into_another():
    markers = walking()
    track = np.vstack([markers[:80, AT("STRN")], markers[80:, AT("RFWT")]])[:, None]
    others = ~np.isin(CMU.names, ["STRN", "RFWT"])
    return is_first_worn(track, [CMU.places[AT("STRN")]], 1, markers, others)


@case("rigid partners")
def hand_that_the_sketch_has_turned_wrongly():
    seen = Sightings(walking()[::3], posteriors_at(CMU.places), is_expected=True)
    fit = BoneFit.measure(seen.points, seen.posteriors, CMU.places)
    fit.slides[AT("RFIN")] += 0.1
    with patch.object(BoneFit, "measure", return_value=fit):
        return (~vet(seen).is_worn).sum()


@case("planted feet")
def only_marker_of_a_foot_that_stands_still():
    names = [side + name for side in "LR" for name in ("TOE", "KNE", "FWT", "SHO", "ELB", "WRB", "FHD")]
    kept = [*map(AT, names), AT("C7")]
    markers = walking()[30:33, kept]
    markers[:, 0] = markers[0, 0]
    posteriors = posteriors_at(CMU.places[kept], np.r_[0.9, np.ones(14)])
    return (~vet(Sightings(markers - markers.mean((0, 1)), posteriors)).is_worn).sum()


@case("leftovers judged")
def marker_in_which_the_network_sees_nothing():
    markers = walking()
    on_body = np.where(np.arange(41) == AT("LTHI"), 0.01, 1)
    return (label_with(markers, CMU.places, on_body, layout=None) < 0).sum()


@case("a second look without things")
def racket():
    """The hand's markers must be put where they would be without it."""
    markers = walking()
    along = markers[0, AT("RFIN")] - markers[0, [AT("RWRA"), AT("RWRB")]].mean(0)
    offsets = np.outer([1.4, 1.8, 4, 6], along) + np.array([[0.04, 0, 0], [0, 0.05, 0], [0.1, 0, 0], [0, -0.1, 0]])
    held = carried(markers, ["RWRA", "RWRB", "RFIN"], offsets) + wobble(0.01)[:, None]
    takes = (takewright.label(MarkerCloud(points, RATE)) for points in (markers, np.hstack([markers, held])))
    alone, holding = (np.array([marker.place for marker in take.markers]) for take in takes)
    return np.count_nonzero(np.linalg.norm(alone - holding, axis=1) > 0.001)


@case("no human body")
def markers_that_swim():
    points = walking() + np.random.default_rng(0).normal(0, 0.012, (FRAMES, 41, 3))
    return int(
        [finding.grade for finding in vet(Sightings(points[::3], posteriors_at(CMU.places))).findings] != ["bad"]
    )


# Naming.


@case("whole-take swaps")
def swapped_throughout():
    markers = walking()[:30]
    names = tuple({"LTOE": "LHEE", "LHEE": "LTOE"}.get(name, name) for name in CMU.names)
    return count_wrong(MarkerCloud(markers, RATE, names), markers)


@case("names of fragments")
def fragments():
    markers = walking()[:30]
    points = np.full((30, 3, 41, 3), np.nan)
    points[np.arange(30), np.arange(30) // 10] = markers
    names = tuple(f"Spur_x{number}" for number in range(3 * 41))
    return count_wrong(MarkerCloud(points.reshape(30, -1, 3), RATE, names), markers)


def count_misnamed(on_template, layout=CMU, points=None, plates=0):
    rigidity = learn_distances(walking(layout) if points is None else points)
    scores = score_names(on_template, rigidity, np.ones(len(on_template)), layout, plates, is_chosen=False)
    return (match_names(scores) != np.arange(len(on_template))).sum()


@case("clusters moved")
def cluster_worn_higher():
    def with_cluster(lift):
        spots = [[0.111 + 0.09 * np.cos(a), -0.09 * np.sin(a), z + lift] for z in (0.62, 0.68) for a in (-0.5, 0.5)]
        on_skin = surface().skin[surface().nearest(np.array(spots))]
        cluster = (Marker(str(number), tuple(spot), 0.005) for number, spot in enumerate(on_skin.tolist()))
        return Layout("cluster", (*(marker for marker in CMU.markers if marker.name != "LTHI"), *cluster))

    return count_misnamed(with_cluster(0.12).places, with_cluster(0))


@case("another person's plate")
def plate_of_another_shape():
    points, layout = plate_layout()
    points[:, 41:] += 0.3 * (points[:, 41:] - points[:, 41:].mean(1, keepdims=True))
    by_chance = np.zeros((45, 45))
    by_chance[41, 42] = 6
    return count_misnamed(layout.places, layout, points, by_chance)


@case("worn on the other side")
def offset_marker_on_the_left():
    layout = replace(CMU, markers=(*CMU.markers, Marker("offset", (-0.13, 0.06, 1.17))))
    on_template = layout.places
    on_template[-1] *= rig.MIRROR
    return count_misnamed(on_template, layout)


@case("lone hands")
def thigh_marker_that_looks_like_a_finger():
    legs = CMU.places[CMU.places[:, 2] < 0.6]
    mixed = 0.6 * posteriors_at(CMU.places[[AT("LFIN")]]) + 0.4 * posteriors_at(CMU.places[[AT("LTHI")]])
    posteriors = sparse.csr_array(np.vstack([mixed, posteriors_at(legs)]))
    rows = np.arange(len(legs) + 1)
    evidence = PointEvidence(0 * rows, rows, posteriors, np.zeros((len(rows), 3)), *np.ones((3, len(rows))))
    return int(locate_on_template(evidence.pool(rows, len(rows)))[0, 2] > 1)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_case_goes_wrong_without_the_rule(rule):
    count_faults = CASES[rule.name]
    with_rule = count_faults()
    with rule.switched_off():
        assert count_faults() > with_rule
    if not isinstance(count_faults, partial):  # these cases are too hard to be labelled perfectly
        assert with_rule == 0
