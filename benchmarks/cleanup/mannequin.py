"""Reads the skeleton and skin of a plain binary glTF file: one skin, one mesh, and tightly packed buffers."""

import json
import struct
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.motion import Skeleton
from takewright.retargeting.skin import Skin
from takewright.takes import TO_Z_UP

_WIDTHS, _TYPES = {"VEC3": 3, "VEC4": 4, "MAT4": 16}, {5121: "u1", 5123: "<u2", 5126: "<f4"}
_BONE_LENGTH = 0.08  # metres; glTF has no tails


def read_mannequin(data: Path) -> tuple[Skeleton, Skin]:
    content = (data / "files" / "rigs" / "mannequin.glb").read_bytes()
    (size,) = struct.unpack_from("<I", content, 12)
    scene = json.loads(content[20 : 20 + size])
    buffer = content[28 + size :]
    to_z_up = TO_Z_UP["Y"].T

    def read_array(index: int) -> Array:
        accessor = scene["accessors"][index]
        width = _WIDTHS[accessor["type"]]
        start = scene["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        values = np.frombuffer(buffer, _TYPES[accessor["componentType"]], width * accessor["count"], start)
        return values.reshape(-1, width)

    def read_attribute(name: str) -> Array:
        return np.concatenate([read_array(part["attributes"][name]) for part in scene["meshes"][0]["primitives"]])

    joints = scene["skins"][0]["joints"]
    nodes = [scene["nodes"][joint] for joint in joints]
    parent_of = {child: bone for bone, node in enumerate(nodes) for child in node.get("children", ())}
    parents = np.array([parent_of.get(joint, -1) for joint in joints])
    inverse_binds = read_array(scene["skins"][0]["inverseBindMatrices"]).reshape(-1, 4, 4)
    rest = np.linalg.inv(inverse_binds.astype(float))[..., :3] @ to_z_up
    heads = rest[:, 3]
    skeleton = Skeleton(tuple(node["name"] for node in nodes), parents, heads, heads + _BONE_LENGTH * rest[:, 1])
    vertices = read_attribute("POSITION") @ to_z_up
    return skeleton, Skin(vertices, read_attribute("JOINTS_0").astype(int), read_attribute("WEIGHTS_0"))
