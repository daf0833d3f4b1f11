"""Short takes of one person among props, furniture and ghosts, with the truth about each lasting point."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from takewright.arrays import Array, length, rotate, unit
from takewright.body import rig
from takewright.body.kinematics import Pose, mirrored
from takewright.body.layout import layout_names, load_layout
from takewright.body.surface import surface
from takewright.labelling.membership.features import COMPUTED, GHOST, PROP, ROOM
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec
from takewright.training.synthesis import things
from takewright.training.synthesis.coverage import choose_coverage, draw_covering, draw_keypoints
from takewright.training.synthesis.marker_sets import MarkerSet
from takewright.training.synthesis.performers import SyntheticActor
from takewright.training.synthesis.poses import PoseSampler, draw_postures
from takewright.training.synthesis.things import find_bones_under, log_uniform

_FRAMES = 24
_COVERAGE_ODDS = {
    "whole": 0.62, "legs": 0.1, "no arms": 0.05, "upper": 0.13, "one arm": 0.06, "one leg": 0.01, "keypoints": 0.03,
}  # fmt: skip
_PLAYING = 0.3  # share of the takes with arms in which one arm is held still, as on an instrument or a rifle
_ARMS = [np.flatnonzero(rig.CARRIES[bone]) for bone in rig.bones("Shoulder")]


@dataclass(frozen=True)
class ClutteredTake:
    """M lasting points, as labelling would have gathered them."""

    points: Array  # (frames, M, 3)
    classes: Array  # (M,) the bone that each is worn on, or else its kind
    names: tuple[str, ...]  # of the first ones
    is_expected: Array  # (M,) by a layout
    steadiness: Array  # (M,) the share of its samples that would be in long tracks


def draw_cluttered_take(corpus: Pose, sampler: PoseSampler, rng: np.random.Generator) -> ClutteredTake:
    """From a stretch of the `corpus`, whose poses are in order of time."""
    coverage = choose_coverage(_COVERAGE_ODDS, rng)
    worn = draw_keypoints(rng) if coverage == "keypoints" else _draw_worn(coverage, rng)
    is_seated = rng.random() < (0.3 if coverage in ("upper", "one arm") else 0.04)
    is_playing = coverage in ("whole", "upper") and rng.random() < _PLAYING
    actor = _perform(worn, _draw_motion(corpus, sampler, is_seated, is_playing, rng), rng)

    parts = [(actor.markers, find_bones_under(actor))]
    for draw, kind, chance in (
        (things.draw_instrument if is_playing else things.draw_prop, PROP, 0.7),
        (things.draw_prop, PROP, 0.2),
        (things.draw_seat, PROP, 0.6 if is_seated else 0),
        (things.draw_room, ROOM, 0.35),
        (things.draw_joint_centres, COMPUTED, 0 if coverage == "keypoints" else 0.04),
        (things.draw_ghost_runs, GHOST, 0.25),
    ):
        if rng.random() < chance:
            points = draw(actor, rng)
            parts.append((points, np.full(points.shape[1], kind)))
    points = np.concatenate([points for points, _ in parts], axis=1)
    classes = np.concatenate([classes for _, classes in parts])
    points = rng.normal(points, log_uniform(0.00005, 0.0015, rng))
    points[~_draw_seen(points, classes, rng)] = np.nan
    if rng.random() < 0.02:
        points = points[:1]

    is_kept = np.isfinite(points[..., 0]).sum(0) > 0
    is_worn = classes < rig.BODY_BONES
    names = _draw_names(worn, classes, rng)
    has_name = np.array([bool(name) for name in names])
    order = np.argsort(~has_name, kind="stable")
    order = order[is_kept[order]]
    has_layout = not has_name.any() and rng.random() < 0.35
    expected_shares = np.select([is_worn, classes == GHOST], [0.93, 0.3], 0.03)
    is_expected = np.less(rng.random(len(classes)), has_layout * expected_shares)
    usual_steadiness = 1 if rng.random() < 0.6 else rng.random()
    steadiness = np.where(classes == GHOST, rng.beta(0.3, 3, len(classes)), rng.normal(usual_steadiness, 0.1))
    is_broken = rng.random(len(classes)) < 0.04
    steadiness = np.where(is_broken, rng.random(len(classes)), steadiness).clip(0, 1)
    points = (points - np.nanmean(points, axis=(0, 1))).astype(np.float32)
    given = tuple(names[index] for index in order if names[index])
    return ClutteredTake(points[:, order], classes[order], given, is_expected[order], steadiness[order])


def _draw_worn(coverage: str, rng: np.random.Generator) -> MarkerSet:
    """Some sets are thinned out, some are mostly rigid clusters, and some have a few markers on stalks."""
    worn = draw_covering(coverage, rng)
    has_clusters = rng.random() < 0.2
    if has_clusters or (coverage == "whole" and rng.random() < 0.25):
        _, alike = np.unique((np.abs(surface().skin[worn.vertices]) / 0.1).astype(int), axis=0, return_inverse=True)
        is_kept = rng.random(alike.max() + 1)[alike.ravel()] < rng.uniform(0.45, 0.85)
        is_kept |= worn.is_on_plate
        worn = worn[is_kept] if is_kept.sum() >= 13 else worn
    if has_clusters and len(worn.vertices) < 45:
        worn = _turn_into_clusters(worn, rng)
    is_on_body = surface().bones[worn.vertices, 0] < rig.BODY_BONES
    on_stalk = is_on_body & (rng.random(len(is_on_body)) < 0.02)
    worn.offsets[on_stalk] += surface().normals[worn.vertices[on_stalk]] * rng.uniform(0.02, 0.07)
    return worn


def _turn_into_clusters(worn: MarkerSet, rng: np.random.Generator) -> MarkerSet:
    """On some of the bones, alike on both sides, one marker becomes a small rigid cluster."""
    body = surface()
    bones = body.bones[worn.vertices, 0]
    is_chosen = rng.random(len(rig.NAMES))[np.minimum(bones, rig.OPPOSITE[bones])] < rng.uniform(0.3, 0.9)
    _, firsts = np.unique(bones, return_index=True)
    hosts = firsts[is_chosen[firsts] & (bones[firsts] < rig.BODY_BONES)]
    added = worn[np.repeat(hosts, rng.integers(2, 4))]
    normals = body.normals[added.vertices]
    sideways = unit(np.cross(normals, rng.normal(size=normals.shape)))
    added.offsets += sideways * rng.uniform(0.025, 0.06, (len(normals), 1)) + normals * rng.uniform(0, 0.02)
    return worn + added


def _draw_motion(
    corpus: Pose, sampler: PoseSampler, is_seated: bool, is_playing: bool, rng: np.random.Generator
) -> Pose:
    """A stretch of motion, whole or damped. Some are moved to another posture: bent, seated, or with arms held out."""
    span = min(round(float(log_uniform(6, 120, rng))), len(corpus))
    start = rng.integers(len(corpus) - span + 1)
    pose = corpus[start + np.linspace(0, span - 1, _FRAMES).round().astype(int)]
    pose = mirrored(pose) if rng.random() < 0.5 else pose
    pose.angles[:, rig.BODY_BONES :] = sampler.draw(rng, _FRAMES).angles[:, rig.BODY_BONES :]
    pose.angles[:, rig.bones("Hand")] += rng.normal(0, rng.uniform(0, 0.25), (_FRAMES, 2, 3))

    is_moved = is_seated or rng.random() < 0.25
    posture = draw_postures(sampler, rng, 1, is_whole=True, is_seated=is_seated) if is_moved else pose[:1].copy()
    if rng.random() < 0.1:
        posture.root_rotation[:] = posture.root_rotation @ from_rotvec(np.array([rng.uniform(0.4, 1.2), 0, 0]))
        posture.angles[:, rig.bones("UpLeg"), 1] += rng.uniform(0.4, 1.2)
    is_damped = rng.random() < (0.7 if is_moved or is_playing else 0.25)
    share = float(log_uniform(0.003, 1, rng)) if is_damped else 1.0
    shares = np.full(len(rig.NAMES), share)
    for arm, is_still in zip(_ARMS, rng.permutation([is_playing, False]), strict=True):
        if is_still or rng.random() < 0.35:
            posture.angles[:, arm[1]] = rng.normal([0, 0.7, 0.9], 0.4)
            posture.angles[:, arm[2]] = rng.normal([0, 1.5, 0], [0.7, 0.45, 0])
            shares[arm] *= log_uniform(0.003, 0.1, rng) if is_still else log_uniform(0.01, 1, rng)
    angles = posture.angles + shares[:, None] * (pose.angles - pose.angles[0])
    trunk_share = share * (0.1 if is_seated else 1)
    turns = from_rotvec(trunk_share * to_rotvec(pose.root_rotation[0].T @ pose.root_rotation))
    root = trunk_share * (pose.root - pose.root[0]).clip(-4, 4)
    rotations = (posture.root_rotation @ turns).astype(np.float32)
    pose = Pose(root.astype(np.float32), rotations, np.clip(angles, rig.LOWER, rig.UPPER).astype(np.float32))
    return _plant_feet(pose, rng) if is_damped and rng.random() < 0.6 else pose


def _plant_feet(pose: Pose, rng: np.random.Generator) -> Pose:
    """A marker on a foot that bears weight is as still as one on the floor. The corpus's feet slide."""
    if rng.random() < 0.4:
        legs = np.flatnonzero(rig.LEG_SIDE)
        pose.angles[:, legs] = pose.angles[0, legs]
    foot = rng.choice(rig.bones("Foot"))
    rotations, joints = pose.world(surface().joints)
    back = rotations[0, foot] @ rotations[:, foot].swapaxes(1, 2)
    return Pose(joints[0, foot] + rotate(back, pose.root - joints[:, foot]), back @ pose.root_rotation, pose.angles)


def _perform(worn: MarkerSet, pose: Pose, rng: np.random.Generator) -> SyntheticActor:
    """Flesh moves alike in like poses, and a plate or a head moves as one. A few markers are loose."""
    actor = SyntheticActor.random(worn, pose, rng)
    markers = surface().carry(worn.carriers, actor.rest_markers, actor.rest_joints, pose)
    bones = find_bones_under(actor)
    is_on_head = bones == rig.INDEX["Head"]
    _, patches = np.unique(np.where(is_on_head, -1, worn.carriers), return_inverse=True)
    count = patches.max() + 1
    body_angles = pose.angles[:, : rig.BODY_BONES].reshape(len(pose), -1)
    phases = body_angles @ rng.normal(0, 0.7, (body_angles.shape[1], 3 * count)) + rng.uniform(0, 7, 3 * count)
    amplitudes = log_uniform(0.001, 0.008, rng) * rng.lognormal(0, 0.6, count)
    is_loose = rng.random(count) < 0.025
    amplitudes[is_loose] = log_uniform(0.01, 0.045, rng, is_loose.sum())
    flesh = amplitudes[:, None] * np.sin(phases).reshape(len(pose), count, 3)
    markers += np.einsum("tmab,tmb->tma", actor.rotations[:, bones], flesh[:, patches])
    if rng.random() < 0.1:  # one is knocked, or its track strays
        jump = log_uniform(0.02, 0.2, rng) * unit(rng.normal(size=3))
        markers[: rng.integers(1, len(pose) // 2), rng.integers(markers.shape[1])] += jump
    return replace(actor, markers=markers)


def _draw_seen(points: Array, classes: Array, rng: np.random.Generator) -> Array:
    """(frames, M). Some points are seen for only a part of the take, and a thing is hidden where it meets a marker."""
    frames, count, _ = points.shape
    is_worn = classes < rig.BODY_BONES
    seen = rng.random((frames, count)) > (rng.uniform(0, 0.3) if rng.random() < 0.4 else 0)
    is_partial = rng.random(count) < np.where(is_worn, 0.04, 0.15)
    shares = np.where(is_partial, rng.uniform(0.08, 0.9, count), 1)
    shares = np.where(classes == GHOST, log_uniform(0.05, 0.5, rng, count), shares)
    seen &= (np.arange(frames)[:, None] / frames + rng.random(count)) % 1 < shares
    clearance = length(points[:, ~is_worn, None] - points[:, None, is_worn]).min(2)
    seen[:, ~is_worn] &= clearance > 0.03
    return seen


@cache
def _list_usual_names() -> tuple[list[str], Array]:
    markers = [marker for name in layout_names() for marker in load_layout(name).markers]
    return [marker.name for marker in markers], np.array([marker.place for marker in markers])


def _draw_names(worn: MarkerSet, classes: Array, rng: np.random.Generator) -> list[str]:
    """Empty for a point with none. A name may say where a marker is, say nothing, or mislead."""
    if rng.random() < 0.55:
        return [""] * len(classes)
    usual, places = _list_usual_names()
    nearest = length(surface().skin[worn.vertices, None] - places).argmin(1)
    readable_share = rng.choice([0, rng.random(), 0.95])
    thing = rng.choice(["", "", "Stick", "Stick", "X", "X", "X", "L_X"])
    misleading_share = rng.choice([0, 0, 0, 0.4])
    sides = np.where(surface().skin[worn.vertices, 0] > 0, "L_", "R_")
    sides[(np.abs(surface().skin[worn.vertices, 0]) < 0.04) | (rng.random() < 0.25)] = ""
    # The markers of a cluster are named alike, and often by a code that says nothing.
    is_coded = rng.random(GHOST + 1)[classes] < rng.choice([0, 0.25])
    names = []
    for index, kind in enumerate(classes):
        if kind < rig.BODY_BONES:
            name = usual[nearest[index]] if rng.random() < readable_share else f"{sides[index]}X"
            name = "X" if is_coded[index] else name
        else:
            name = rng.choice(usual) if rng.random() < misleading_share else thing
            name = {GHOST: "", COMPUTED: "X"}.get(kind, name)
        luck = rng.random()
        names.append("" if luck < 0.02 else str(rng.choice(usual)) if luck > 0.98 else str(name))
    return names
