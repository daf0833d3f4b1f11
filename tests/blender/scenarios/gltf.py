"""Reads a .glb file without Blender's importer, which would hide what an engine sees."""

import json
import struct
from pathlib import Path

import numpy as np


class Gltf:
    def __init__(self, path):
        data = Path(path).read_bytes()
        [size] = struct.unpack_from("<I", data, 12)
        self.tree = json.loads(data[20 : 20 + size])
        self._buffer = data[28 + size :]
        self.nodes = {node["name"]: node for node in self.tree["nodes"]}
        self.animations = {animation["name"]: animation for animation in self.tree.get("animations", [])}

    def parent(self, name):
        index = list(self.nodes).index(name)
        return next((other for other, node in self.nodes.items() if index in node.get("children", ())), None)

    def tracks(self, animation):
        """Each sampler, by its node's name and its property."""
        names, found = list(self.nodes), self.animations[animation]
        return {
            (names[channel["target"]["node"]], channel["target"]["path"]): found["samplers"][channel["sampler"]]
            for channel in found["channels"]
        }

    def track(self, animation, node, path):
        return self._read(self.tracks(animation)[node, path]["output"])

    def times(self, animation):
        return self._read(self.animations[animation]["samplers"][0]["input"])[:, 0]

    def _read(self, index):
        accessor = self.tree["accessors"][index]
        view = self.tree["bufferViews"][accessor["bufferView"]]
        values = np.frombuffer(self._buffer, "<f4", view["byteLength"] // 4, view.get("byteOffset", 0))
        return values.reshape(accessor["count"], -1)
