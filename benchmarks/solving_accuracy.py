"""Solves synthetic markers on held-out motion, and compares joints, rotations and foot contacts with the truth.

TAKEWRIGHT_DATA=FOLDER python benchmarks/solving_accuracy.py [EVERY_NTH_CLIP]
"""

import sys
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from real_data import data_folder, held_out_motions
from tables import print_head, print_row

import takewright
from takewright.arrays import Array, length, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.body.mesh import Build
from takewright.body.surface import surface
from takewright.demo.take import spoil
from takewright.maths.rotations import about_z, from_rotvec, heading_of, nearest_rotation
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.marker_model import MarkerModel
from takewright.solving.observations import Observations
from takewright.training.synthesis.corpus import pose_from_world

LAYOUTS = ("cmu-41", "vicon-53", "plug-in-gait-39", "optitrack-baseline-41", "frontwaist-53")
OWN_POSTURE = "on skin, own posture"
# Standard deviations of a person's mean pitch, roll and turn, in degrees.
HABITS = {
    "Hips": (4, 1, 0), "Spine": (3, 1, 1), "Spine1": (3, 1, 1), "Spine2": (3, 1, 1),
    "Neck": (7, 2, 2), "Head": (6, 2, 2),
}  # fmt: skip


@dataclass(frozen=True)
class Case:
    take: takewright.LabelledTake
    actor: takewright.Actor  # the true one
    truth: takewright.Motion


def make_case(source: takewright.Motion, layout: takewright.Layout, kind: str, rng: np.random.Generator) -> Case:
    """A random build, whose markers sit off their template positions, with 3% of them missing and 0.3 mm of noise."""
    body = surface()
    modes = body.builds[rng.integers(len(body.builds))]
    build = Build(rng.normal(1, 0.05), modes)
    tolerances = np.array([[marker.tolerance] for marker in layout.markers])
    vertices = body.nearest(layout.places + 0.4 * tolerances * rng.normal(size=layout.places.shape))
    joints = build.shaped(body.joints, body.joint_modes).astype(np.float32)
    rest = build.shaped(body.skin[vertices], body.skin_modes[:, vertices]) + 0.014 * body.normals[vertices]
    bones = BodyPrior.for_markers(layout.markers, 1).model.bones
    model = MarkerModel(joints[: rig.BODY_BONES], bones, rest.astype(np.float32))
    actor = takewright.Actor("", layout.names, model, np.full(len(rest), 0.0005, np.float32))

    moved = takewright.retarget(source, actor.skeleton(), lock=False)
    pose = pose_from_world(moved.root.astype(np.float32), moved.world_rotations)
    if kind == OWN_POSTURE:
        pose = with_own_posture(pose, rng)
    truth = _to_motion(actor, pose, source.rate)
    if kind != "on bones":
        markers = body.carry(vertices, model.rest_markers, joints, pose)
        local = unrotate(truth.world_rotations[:, model.bones], markers - truth.joints[:, model.bones])
        rest_markers = (np.median(local, axis=0) + model.joints[model.bones]).astype(np.float32)
        spreads = np.sqrt(local.var(0).sum(1) + 0.0005**2).astype(np.float32)
        actor = replace(actor, model=replace(model, rest_markers=rest_markers), residual_rms=spreads)
    else:
        markers = model.place(truth.world_rotations, truth.joints)
    cloud, who = spoil(markers.astype(float), source.rate, 0.03, rng)
    columns = np.full((len(who), len(rest) + 1), -1)  # ghosts go into the last, which is dropped
    np.put_along_axis(columns, who, np.arange(who.shape[1]), axis=1)
    columns = columns[:, :-1]
    take = takewright.LabelledTake(cloud, layout, layout.markers, ("",) * len(rest), columns, columns >= 0)
    return Case(take, actor, replace(truth, contacts=takewright.find_contacts(truth)))


def with_own_posture(pose: Pose, rng: np.random.Generator) -> Pose:
    """With random habits of posture in place of the constant turns that the clip's own skeleton gives its trunk.

    The clips hold the head flexed by 27 degrees on average, for one. The limbs point as they did.
    """
    rotations = pose.world(surface().joints)[0][:, : rig.BODY_BONES]
    uprightness = rotations[:, rig.bones("Spine2", "UpLeg"), 2, 2].sum(1)
    upright = uprightness >= np.median(uprightness)
    headings = about_z(heading_of(rotations[upright, 0]))
    habit = np.eye(3)
    for name, degrees in HABITS.items():
        bone = rig.INDEX[name]
        usual = nearest_rotation((headings.swapaxes(1, 2) @ rotations[upright, bone]).mean(0))
        habit = habit @ from_rotvec(np.radians(degrees) * rng.normal(size=3))
        rotations[:, bone] = rotations[:, bone] @ usual.T @ habit
    for collar in rig.bones("Shoulder"):  # the clips never move these
        rotations[:, collar] = rotations[:, rig.PARENTS[collar]]
    return pose_from_world(pose.root, rotations)


def _to_motion(actor: takewright.Actor, pose: Pose, rate: float) -> takewright.Motion:
    return takewright.Motion(actor.skeleton(), pose.root, pose.local_rotations()[:, : rig.BODY_BONES], rate)


def solve_by_network(case: Case) -> takewright.Motion:
    """With the network's own bone lengths, and no fit to the markers."""
    worn = Observations.from_points(case.take.points, case.take.markers)
    _, guess = worn.estimate(np.arange(len(worn.points)))
    usual = surface().joints
    joints = usual[: rig.BODY_BONES].copy()
    for bone, parent in enumerate(rig.PARENTS[1 : rig.BODY_BONES], 1):
        joints[bone] = joints[parent] + guess.stretch[bone] * (usual[bone] - usual[parent])
    pose = guess.pose(joints)
    pose = replace(pose, root=pose.root + worn.origin)
    actor = replace(case.actor, model=replace(case.actor.model, joints=joints))
    return _to_motion(actor, pose, case.take.rate)


def sum_errors(motion: takewright.Motion, truth: takewright.Motion) -> dict[str, Array]:
    """Each is summed over the frames."""
    cosines = ((motion.rotations * truth.rotations).sum((2, 3)) - 1) / 2
    planted = takewright.find_contacts(motion).planted
    true = takewright.find_contacts(truth).planted
    return {
        "frames": np.array(len(truth.root)),
        "mm": 1000 * length(motion.joints - truth.joints).sum(0),
        "degrees": np.degrees(np.arccos(cosines.clip(-1, 1))).sum(0),
        "contacts": np.array([2 * (planted & true).sum(), planted.sum() + true.sum()]),
        "sliding": len(planted) * np.array([takewright.measure_feet(one).mean_sliding for one in (motion, truth)]),
    }


def main() -> None:
    every = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    totals: dict[str, dict[str, Array]] = defaultdict(lambda: defaultdict(lambda: np.array(0.0)))
    for index, source in list(enumerate(held_out_motions(data_folder())))[::every]:
        layout = takewright.load_layout(LAYOUTS[index % len(LAYOUTS)])
        for kind in ("on bones", "on skin", OWN_POSTURE):
            case = make_case(source, layout, kind, np.random.default_rng(index))
            solves = {
                "actor known": takewright.solve(case.take, case.actor),
                "actor from the take": takewright.solve(case.take),
                "network and IK alone": solve_by_network(case),
            }
            for name, motion in solves.items():
                total = totals[f"{kind} | {name}"]
                for measure, value in sum_errors(motion, case.truth).items():
                    total[measure] = total[measure] + value
    print_head(
        "Markers",
        "Solve",
        "Joints, mm",
        "Rotations, degrees",
        "Without the toes",
        "Contacts, F1",
        "Sliding against the truth",
    )
    for name, total in totals.items():
        mm = total["mm"] / total["frames"]
        degrees = total["degrees"] / total["frames"]
        f1 = np.divide(*total["contacts"])
        sliding = np.divide(*total["sliding"]) - 1
        print_row(
            name,
            f"{mm.mean():.1f}",
            f"{degrees.mean():.2f}",
            f"{np.delete(degrees, rig.bones('ToeBase')).mean():.2f}",
            f"{f1:.3f}",
            f"{sliding:+.1%}",
        )


if __name__ == "__main__":
    main()
