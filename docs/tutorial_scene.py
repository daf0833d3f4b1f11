"""Makes what the tutorial starts from: a robot called Hero, and a take called dirty.c3d beside the .blend.

Save an empty scene in a new folder. Then open this file in Blender's Text Editor, and press Run Script.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector

import takewright

COLOURS = {"Paint": (0.9, 0.33, 0.05, 1), "Steel": (0.62, 0.66, 0.7, 1), "Glass": (0.02, 0.05, 0.08, 1)}
# Each bone's parent, head and tail in metres, with the size of its block and its material. The robot faces -Y.
TRUNK = {
    "Root": (None, (0, 0, 0), (0, 0.2, 0), None, None),
    "Hips": ("Root", (0, 0, 0.74), (0, 0, 0.86), (0.3, 0.19, 0.15), "Paint"),
    "Spine": ("Hips", (0, 0, 0.86), (0, 0, 0.93), (0.19, 0.14, 0.1), "Steel"),
    "Spine1": ("Spine", (0, 0, 0.93), (0, 0, 1.0), (0.21, 0.15, 0.1), "Steel"),
    "Chest": ("Spine1", (0, 0, 1.0), (0, 0, 1.26), (0.36, 0.23, 0.28), "Paint"),
    "Neck": ("Chest", (0, 0, 1.26), (0, 0, 1.33), (0.08, 0.08, 0.12), "Steel"),
    "Head": ("Neck", (0, 0, 1.33), (0, 0, 1.57), (0.28, 0.25, 0.24), "Paint"),
}
LEFT_SIDE = {
    "Shoulder": ("Chest", (0.04, 0, 1.21), (0.22, 0, 1.21), (0.2, 0.09, 0.09), "Steel"),
    "UpperArm": ("Shoulder", (0.22, 0, 1.21), (0.46, 0.01, 1.21), (0.27, 0.08, 0.08), "Steel"),
    "Forearm": ("UpperArm", (0.46, 0.01, 1.21), (0.69, 0, 1.21), (0.23, 0.11, 0.11), "Paint"),
    "Hand": ("Forearm", (0.69, 0, 1.21), (0.82, 0, 1.21), (0.14, 0.1, 0.05), "Steel"),
    "Thigh": ("Hips", (0.1, 0, 0.74), (0.1, -0.01, 0.42), (0.1, 0.11, 0.35), "Steel"),
    "Shin": ("Thigh", (0.1, -0.01, 0.42), (0.1, 0, 0.09), (0.13, 0.14, 0.32), "Paint"),
    "Foot": ("Shin", (0.1, 0, 0.09), (0.1, -0.12, 0.02), (0.13, 0.2, 0.09), "Steel"),
    "Toe": ("Foot", (0.1, -0.12, 0.02), (0.1, -0.2, 0.02), (0.13, 0.09, 0.04), "Steel"),
}


def list_bones() -> dict[str, tuple]:
    bones = dict(TRUNK)
    for side, mirror in ((".L", (1, 1, 1)), (".R", (-1, 1, 1))):
        for name, (parent, head, tail, size, material) in LEFT_SIDE.items():
            parent = parent if parent in TRUNK else parent + side
            bones[name + side] = parent, np.multiply(head, mirror), np.multiply(tail, mirror), size, material
    return bones


def add_block(mesh: bpy.types.Mesh, centre: Sequence, size: Sequence, bone_index: int, material: str) -> None:
    block = bmesh.new()
    bmesh.ops.create_cube(block, size=1, matrix=Matrix.LocRotScale(Vector(centre), None, size))
    bmesh.ops.bevel(block, geom=block.edges[:], offset=0.3 * min(size), segments=3, profile=0.5, affect="EDGES")
    weights = block.verts.layers.deform.verify()
    for vertex in block.verts:
        vertex[weights][bone_index] = 1
    for face in block.faces:
        face.material_index = list(COLOURS).index(material)
        face.smooth = True
    block.from_mesh(mesh)
    block.to_mesh(mesh)
    block.free()


def add_robot() -> bpy.types.Object:
    rig = bpy.data.objects.new("Hero", bpy.data.armatures.new("Hero"))
    skin = bpy.data.objects.new("Hero Skin", bpy.data.meshes.new("Hero Skin"))
    skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = rig
    for one in (rig, skin):
        bpy.context.collection.objects.link(one)
    for name, colour in COLOURS.items():
        material = bpy.data.materials.new(name)
        material.diffuse_color = colour
        material.use_nodes = True
        material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = colour
        skin.data.materials.append(material)

    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (parent, head, tail, size, material) in list_bones().items():
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = head, tail
        bone.parent = rig.data.edit_bones.get(parent or "")
        if size:
            centre = (bone.head + bone.tail) / 2
            centre.z = size[2] / 2 if name.startswith("Foot") else centre.z  # on the floor
            add_block(skin.data, centre, size, skin.vertex_groups.new(name=name).index, material)
    bpy.ops.object.mode_set(mode="OBJECT")
    add_block(skin.data, (0, -0.115, 1.47), (0.2, 0.05, 0.08), skin.vertex_groups["Head"].index, "Glass")
    rig.data.display_type = "STICK"
    rig.location = 0.9, 1.3, 0
    return rig


def make_dirty_take() -> takewright.MarkerCloud:
    """The demo has gaps, ghosts and no names. Here its right hand and forearm also vanish in mid-wave."""
    demo = takewright.demo_take()
    is_hidden = np.isin(demo.truth, [demo.layout.names.index(name) for name in ("RFRM", "RWRA", "RWRB", "RFIN")])
    is_hidden[:796] = is_hidden[816:] = False
    points = np.where(is_hidden[..., None], np.nan, demo.cloud.points)
    return replace(demo.cloud, points=points)


if __name__ == "__main__":
    if not bpy.data.filepath:
        raise RuntimeError("Save the scene first, so that the take can be written beside it")
    take = Path(bpy.path.abspath("//dirty.c3d"))
    if not take.exists():
        takewright.write_markers(take, make_dirty_take())
    add_robot()
