"""Props, from spare points to named objects that follow the character."""

import bpy
import numpy as np
import stage
from rigs import character
from stage import ops

from takewright.maths.rotations import about_z

SHAPE = np.array([[0, 0, 0], [0.13, 0, 0], [0, 0.21, 0], [0.04, 0.05, 0.29]])
PATH, TURNS = np.linspace((0, 3, 1), (1, 3, 1.2), 360), about_z(np.linspace(0, 2, 360))


def raw_with_a_prop(name="walk"):
    prop = PATH[:, None] + np.einsum("tab,cb->tca", TURNS, SHAPE)
    return stage.imported(name=name, points=np.concatenate([stage.demo().cloud.points, prop], axis=1))


def with_a_prop(name="walk"):
    take = raw_with_a_prop(name)
    assert ops.label_and_solve() == {"FINISHED"}
    return take


def position(take, sample):
    stage.go_to(sample)
    return np.array(take.takewright.props[0].object.matrix_world.translation)


def check_a_prop_is_defined_pivoted_renamed_and_found_in_another_take():
    scene = bpy.context.scene
    scene.takewright.find_props = False
    take = with_a_prop()
    stage.go_to(100)
    with stage.refused("three unlabelled points"):
        ops.define_prop(name="Box", radius=0.01)
    scene.cursor.location = PATH[100]
    assert ops.define_prop(name="Box") == ops.pivot_prop() == ops.rename_prop(name="Sword") == {"FINISHED"}
    assert len(stage.addon("overlays.bodies").list_prop_columns(take.takewright.session(), 100)) == 4
    assert ops.save_prop(filepath=stage.path("sword.json")) == ops.forget_prop(name="Sword") == {"FINISHED"}
    assert ops.label_and_solve() == {"FINISHED"} and [one.name for one in take.children if not one.data] == ["Sword"]
    np.testing.assert_allclose(position(take, 300), PATH[300], atol=0.001)
    assert ops.remove_prop() == {"FINISHED"} and not take.takewright.session().props
    stage.clear()
    assert ops.load_prop(filepath=stage.path("sword.json")) == {"FINISHED"}
    take = with_a_prop("other")
    assert take.takewright.props.keys() == ["Sword"]
    np.testing.assert_allclose(position(take, 300), PATH[300], atol=0.001)


def check_a_prop_travels_at_the_characters_scale_and_turns_with_it():
    take = with_a_prop()
    free, rig = position(take, 300), character(take)
    assert ops.update_keys() == {"FINISHED"}
    scale = take.takewright.session().solves[0].character.scale
    np.testing.assert_allclose(position(take, 300)[:2], scale * free[:2], atol=0.05)
    carried, rig.rotation_euler.z = position(take, 300), np.pi
    assert scale < 0.8 and ops.smooth() == {"FINISHED"}
    np.testing.assert_allclose(position(take, 300), carried * (-1, -1, 1), atol=0.005)
    take.takewright.actors[0].rig.object = None
    stage.select(take)
    assert ops.update_keys() == {"FINISHED"}
    np.testing.assert_allclose(position(take, 300), free, atol=0.001)
