"""Short takes of one person, who has habits of posture and wears the markers a little off their positions."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, spread_evenly, unit
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, mirrored
from takewright.body.layout import Marker
from takewright.body.surface import surface
from takewright.labelling.perception.anchors import marker_at
from takewright.maths.rotations import about_z, from_rotvec, shortest_arc
from takewright.solving.calibration.body_prior import carrying_bones
from takewright.solving.calibration.skin import SkinnedModel
from takewright.training.synthesis.coverage import choose_coverage, draw_covering
from takewright.training.synthesis.performers import SyntheticActor
from takewright.training.synthesis.poses import seat, shrug

_FRAMES = 40
_COVERAGE_ODDS = {"whole": 0.8, "legs": 0.06, "no arms": 0.04, "upper": 0.06, "one arm": 0.03, "one leg": 0.01}
# A corpus's usual angles here are its skeleton's convention, and say nothing of people.
_CONVENTIONAL = rig.bones("Spine", "Spine1", "Spine2", "Neck", "Head", "Shoulder", "Hand")
# Standard deviations of twist, flex and side in degrees: of what a person holds all take, and of what varies besides.
_HABITS = {
    "Spine": (1, 3, 1), "Spine1": (1, 3, 1), "Spine2": (1, 3, 1), "Neck": (2, 7, 2), "Head": (2, 6, 2),
    "Shoulder": (1, 3, 3), "Arm": (6, 4, 4), "ForeArm": (12, 5, 0), "Hand": (1, 9, 5), "UpLeg": (3, 3, 1),
    "ToeBase": (0, 3, 0),
}  # fmt: skip
_FIDGETS = {
    "Spine1": (2, 2, 1), "Spine2": (3, 3, 2), "Shoulder": (1, 3, 3), "ForeArm": (10, 0, 0), "Hand": (1, 12, 7),
    "ToeBase": (0, 8, 0),
}  # fmt: skip


@dataclass(frozen=True)
class ShortTake:
    markers: list[Marker]  # as a layout would give them
    points: Array  # (T, M, 3)
    pose: Pose
    rest_joints: Array  # (J, 3)


def without_conventions(corpus: Pose) -> Pose:
    angles = corpus.angles.copy()
    angles[:, _CONVENTIONAL] -= np.median(angles[:, _CONVENTIONAL], axis=0)
    return replace(corpus, angles=angles)


def draw_short_take(corpus: Pose, rng: np.random.Generator) -> ShortTake:
    """From a stretch of the `corpus`, whose poses are in order of time."""
    body = surface()
    coverage = choose_coverage(_COVERAGE_ODDS, rng)
    worn = draw_covering(coverage, rng)
    worn = worn[body.bones[worn.vertices, 0] < rig.BODY_BONES]
    is_seated = rng.random() < (0.3 if coverage in ("upper", "one arm") else 0.03)
    pose = _draw_poses(corpus, rng, is_seated)
    actor = SyntheticActor.random(worn, pose[:1], rng)
    joints = actor.rest_joints[: rig.BODY_BONES]
    sloppiness = rng.uniform(0.25, 0.7)
    pose = _ground(replace(pose, angles=pose.angles[:, : rig.BODY_BONES]), joints, rng)

    markers = []
    for index, position in enumerate(body.skin[worn.vertices]):
        marker = marker_at(f"M{index}", position)
        x, y, z = rng.normal(position, sloppiness * marker.tolerance).tolist()
        markers.append(replace(marker, place=(x, y, z)))

    bones = rig.within(carrying_bones(worn.carriers), rig.BODY_BONES)
    skin = SkinnedModel(joints, bones, actor.rest_markers, worn.carriers, float(rng.uniform(-0.15, 1.3)))
    rigid = skin.markers(pose)
    points = rigid + np.clip(skin.share, 0, 1) * skin.deformation(pose, rigid)
    # Flesh also moves in ways that the template lacks, and alike in like poses.
    phases = pose.angles.reshape(len(pose), -1) @ rng.normal(0, 0.7, (3 * rig.BODY_BONES, points[0].size))
    amplitude = 0.006 * rng.random() ** 2
    phases += rng.uniform(0, 7, points[0].size)
    points += amplitude * np.sin(phases).reshape(points.shape)
    points[rng.random(points.shape[:2]) < rng.uniform(0, 0.05)] = np.nan
    return ShortTake(markers, rng.normal(points, 0.0003).astype(np.float32), pose, joints)


def _draw_poses(corpus: Pose, rng: np.random.Generator, is_seated: bool) -> Pose:
    span = min(round(np.exp(rng.uniform(np.log(12), np.log(200)))), len(corpus))
    is_static = rng.random() < 0.05
    start = rng.integers(len(corpus) - span + 1)
    steps = spread_evenly(span, _FRAMES)
    pose = corpus[start + (np.zeros_like(steps) if is_static else steps)]
    if rng.random() < 0.5:
        pose = mirrored(pose)
    if is_seated:
        seat(pose, rng)
    straighten = np.radians(rng.uniform(0, 16))  # retargeting left the corpus's limbs a little bent
    for name, share in (("Leg", 1), ("UpLeg", 0.5), ("ForeArm", 1)):
        pose.angles[:, rig.bones(name), 1] -= share * straighten
    pose.angles[:, rig.bones("ForeArm"), 0] -= np.radians(rng.uniform(0, 12))
    for name, degrees in _HABITS.items():  # heavy tails, for cyclists' wrists and readers' necks
        habit = rng.standard_t(4, 3) * 0.8 + rng.normal(0, 0.5, (len(rig.bones(name)), 3))
        pose.angles[:, rig.bones(name)] += np.radians(degrees) * habit
    for name, degrees in _FIDGETS.items():
        restlessness = rng.uniform(0, 1.3)
        fidget = rng.normal(0, 0 if is_static else restlessness, (len(pose), len(rig.bones(name)), 3))
        pose.angles[:, rig.bones(name)] += np.radians(degrees) * fidget
    shrug(pose.angles, np.full(2, rng.uniform(0, 0.22)))
    heading = about_z(np.array(rng.uniform(0, 2 * np.pi)))
    root_rotation = heading @ pose.root_rotation @ from_rotvec(rng.normal(0, 0.02, 3))
    return Pose(0 * pose.root, root_rotation.astype(np.float32), np.clip(pose.angles, rig.LOWER, rig.UPPER))


def _ground(pose: Pose, joints: Array, rng: np.random.Generator) -> Pose:
    """The lower ankle stays at one height, and a foot that is down is about flat."""
    feet = rig.bones("Foot")
    rotations, positions = pose.world(joints)
    heights = positions[:, feet, 2]
    lowest = heights.min(1)
    for foot, is_down in zip(feet, (heights < lowest[:, None] + 0.02).T, strict=True):
        frames = np.flatnonzero(is_down & (rotations[:, foot, 2, 2] > 0.8))
        up = unit(rng.normal([0, 0, 1], 0.025, (len(frames), 3)))
        level = shortest_arc(rotations[frames, foot, :, 2], up) @ rotations[frames, foot]
        local = rotations[frames, rig.PARENTS[foot]].swapaxes(1, 2) @ level
        pose.angles[frames, foot] = np.clip(angles_of(foot, local), rig.LOWER[foot], rig.UPPER[foot])
    root = np.outer(joints[feet[0], 2] - lowest, [0, 0, 1])
    return replace(pose, root=root.astype(np.float32))
