"""Real takes and real rigs, from the folder that TAKEWRIGHT_DATA names."""

import os
from pathlib import Path
from unittest import SkipTest

import addon_utils
import bpy
import numpy as np
import stage
from rigs import assert_follows
from stage import ops

import takewright


def recording(name):
    if "TAKEWRIGHT_DATA" not in os.environ:
        raise SkipTest("set TAKEWRIGHT_DATA to test on real recordings")
    return str(Path(os.environ["TAKEWRIGHT_DATA"], name))


def check_a_raw_take_is_solved_cleaned_and_exported():
    source = recording("files/raw/jstoecker_kick.c3d")
    assert ops.import_markers(filepath=source) == ops.label_and_solve() == {"FINISHED"}
    take = bpy.context.view_layer.objects.active
    assert ops.despike() == ops.fill_gaps() == ops.smooth() == {"FINISHED"}
    free = take.takewright.session().solves[0].feet.drift.mean()
    assert ops.lock_feet() == {"FINISHED"} and stage.pose_error(take) < 0.001
    assert take.takewright.session().solves[0].feet.drift.mean() < 0.8 * free
    assert ops.export_c3d(filepath=stage.path("kick.c3d"), repaired=False) == {"FINISHED"}
    before, after = (takewright.read_markers(path) for path in (source, "kick.c3d"))
    assert after.convention == before.convention and after.seen.sum() == before.seen.sum()
    assert np.array_equal(after.extras.analog, before.extras.analog)


def assert_rig_follows(name, **options):
    path, take = recording(f"files/rigs/{name}.bvh"), stage.solved()
    addon_utils.enable("io_anim_bvh")
    bpy.ops.import_anim.bvh(filepath=path, **options)
    actor = take.takewright.actors[0]
    actor.rig.object = bpy.data.objects[name]
    assert ops.match_bones() == ops.update_keys() == {"FINISHED"}
    assert_follows(take, actor.rig.object, lambda part: actor.bone_map[part].bone)


def check_a_motionbuilder_rig_follows():
    assert_rig_follows("cmu_motionbuilder", global_scale=0.056)


def check_a_biped_rig_follows():
    assert_rig_follows("rocketbox_biped", global_scale=0.01)
