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
    scene, buffer, to_z_up = json.loads(content[20 : 20 + size]), content[28 + size :], TO_Z_UP["Y"].T

    def array(index: int) -> Array:
        accessor = scene["accessors"][index]
        width, start = _WIDTHS[accessor["type"]], scene["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        return np.frombuffer(buffer, _TYPES[accessor["componentType"]], width * accessor["count"], start).reshape(
            -1, width
        )

    joints, nodes = scene["skins"][0]["joints"], scene["nodes"]
    parents = {child: bone for bone, joint in enumerate(joints) for child in nodes[joint].get("children", ())}
    rest = (
        np.linalg.inv(array(scene["skins"][0]["inverseBindMatrices"]).reshape(-1, 4, 4).astype(float))[..., :3]
        @ to_z_up
    )
    names, tails = tuple(nodes[joint]["name"] for joint in joints), rest[:, 3] + _BONE_LENGTH * rest[:, 1]
    vertices, bones, weights = (
        np.concatenate([array(part["attributes"][name]) for part in scene["meshes"][0]["primitives"]])
        for name in ("POSITION", "JOINTS_0", "WEIGHTS_0")
    )
    skeleton = Skeleton(names, np.array([parents.get(joint, -1) for joint in joints]), rest[:, 3], tails)
    return skeleton, Skin(vertices @ to_z_up, bones.astype(int), weights)
