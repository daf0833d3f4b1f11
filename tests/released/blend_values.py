"""Runs inside Blender: reads from a take the values that a release's expected.json holds, by documented names only."""

import bpy
import numpy as np

import takewright

# Where the values are read: frames of the scene, and samples of the marker take.
KEYED_FRAMES = (7, 41)
PINNED_LIMB_FRAME = 16
CORRECTED_FRAME = 20
MARKER_SAMPLES = [30, 200]
SWAPPED_SAMPLE = 60
GHOST_SAMPLE = 120
LIFTED_SAMPLE = 20  # the artist took the right toe's contact away around it


def select_take(name):
    bpy.ops.object.select_all(action="DESELECT")
    bpy.data.objects[name].select_set(True)
    bpy.context.view_layer.objects.active = bpy.data.objects[name]
    return bpy.data.objects[name].takewright


def read_pose(armature, frame, end="head"):
    """Each bone's head or tail in the world, by name, as the keys and their layers put it."""
    bpy.context.scene.frame_set(frame)
    return {bone.name: list(armature.matrix_world @ getattr(bone, end)) for bone in armature.pose.bones}


def read_bone_path(armature, bone):
    return [read_pose(armature, frame)[bone] for frame in KEYED_FRAMES]


def read_object_path(keyed):
    path = []
    for frame in KEYED_FRAMES:
        bpy.context.scene.frame_set(frame)
        path.append(list(keyed.matrix_world.translation))
    return path


def read_some_vertices(mesh):
    bpy.context.scene.frame_set(KEYED_FRAMES[-1])
    posed = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return [list(posed.matrix_world @ posed.data.vertices[index].co) for index in range(0, 400, 100)]


def read_problems(take, show_ignored=False):
    take.show_ignored = show_ignored
    rows = [[problem.kind, problem.name, problem.text, problem.start, problem.stop] for problem in take.problems]
    take.show_ignored = False
    return rows


def read_ignored_problems(take):
    listed = read_problems(take)
    return [row for row in read_problems(take, show_ignored=True) if row not in listed]


def read_movement(take):
    """What a later solve of any take must give again, to within a centimetre or two."""
    motion = take.session().solved().motion()
    hand = motion.joints[:, motion.skeleton.names.index("LeftHand")]
    return {
        "frames": len(hand),
        "hand": hand[[len(hand) // 8, -1]],
        "keyed_hand": read_bone_path(take.actors[0].armature.object, "LeftHand"),
    }


def read_artists_work(take):
    """What the artist decided in the marker take, which every later solve must keep."""
    session = take.session()
    actor = take.actors[0]
    rig = actor.rig.object
    wrist_markers = [session.marker("LWRA"), session.marker("LWRB")]
    values = {
        "pins": session.take.columns[SWAPPED_SAMPLE, wrist_markers],
        "has_ghost": np.isnan(session.take.points[GHOST_SAMPLE, session.marker("T10")]).all(),
        "planted_where_lifted": session.solved().motion().contacts.planted[LIFTED_SAMPLE, 3],
        "marker_weights": {row.name: row.weight for row in actor.markers if row.name == "LTHI"},
        "bone_turns": {row.name: list(row.turn) for row in actor.bones if any(row.turn)},
        "rig": rig.name,
        "rig_hand": read_bone_path(rig, "LeftHand"),
        "pinned_rig_hand": read_pose(rig, PINNED_LIMB_FRAME)["RightHand"],
        "corrected_rig_head": read_pose(rig, CORRECTED_FRAME, "tail")["Head"],
        "bone_map": {pair.name: pair.bone for pair in actor.bone_map},
        "reach": list(actor.reach),
        "root_motion": take.root_motion,
        "clips": [[clip.name, clip.start, clip.end, clip.loop] for clip in take.clips],
        "props": {prop.object.name: read_object_path(prop.object) for prop in take.props},
        "body": read_some_vertices(actor.body) if actor.body else None,
        "ignored_kinds": [row[0] for row in read_ignored_problems(take)],
    }
    return read_movement(take) | values


def read_stored_solve(take):
    """What any take holds until it is solved again."""
    session = take.session()
    motion = session.solved().motion()
    verdict = session.review.verdict if session.review else None
    values = {
        "joints": motion.joints[len(motion.joints) // 2],
        "keyed_pose": read_pose(take.actors[0].armature.object, CORRECTED_FRAME),
        "planted": motion.contacts.planted.sum(),
        "feet_are_locked": np.nanmax(takewright.measure_feet(motion).drift) < 0.003,
        "problems": read_problems(take),
        "ignored": read_ignored_problems(take),
        "verdict": [verdict.grade, *(finding.text for finding in verdict.findings)] if verdict else None,
    }
    return read_movement(take) | values


def read_marker_take(take):
    session = take.session()
    labelled = session.take
    bpy.ops.takewright.export_c3d(filepath="repaired.c3d", repaired=True)
    exported = takewright.read_markers("repaired.c3d")
    repaired = exported.points[:, [exported.names.index(name) for name in labelled.names]]
    values = {
        "cloud": session.cloud.points.shape,
        "rate": session.cloud.rate,
        "markers": len(labelled.names),
        "marker": labelled.points[MARKER_SAMPLES, session.marker("LFIN")],
        "labels": np.isfinite(labelled.points).all(2).sum(),
        "labels_and_fills": np.isfinite(repaired).all(2).sum(),
        "filled_ghost": repaired[GHOST_SAMPLE, session.marker("T10")],
        "is_smoothed": np.nanmedian(np.linalg.norm(repaired - labelled.points, axis=2)) > 0.0002,
        "rig_pose": read_pose(take.actors[0].rig.object, CORRECTED_FRAME),
    }
    return read_stored_solve(take) | read_artists_work(take) | values


def read_egocentric_take(take):
    refined = take.session().refined.after
    values = {
        "refined": refined.shape,
        "last_joints": refined[-1, :2],
        "camera": read_object_path(take.props[0].object),
    }
    return read_stored_solve(take) | values


# By its key in expected.json: each take's object, and the function that reads it.
TAKES = {
    "marker_take": ("Demo", read_marker_take),
    "egocentric_take": ("Egocentric Demo", read_egocentric_take),
    "headset_take": ("Headset Demo", read_egocentric_take),
}
