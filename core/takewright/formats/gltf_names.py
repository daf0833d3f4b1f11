"""Names and orders the animations of a glTF file. Blender's exporter calls them after its actions, and sorts them."""

import json
import struct
from collections.abc import Mapping

_HEADER = struct.Struct("<4sIII4s")  # the signature, version and length of a .glb, and the length and kind of its JSON


def rename_animations(data: bytes, names: Mapping[str, str]) -> bytes:
    """The .glb or .gltf file with its animations in the order of `names`, which has each one's new name."""
    if not data.startswith(b"glTF"):
        return _rename(data, names, indent=1)
    signature, version, _, size, kind = _HEADER.unpack_from(data)
    text = _rename(data[_HEADER.size : _HEADER.size + size], names, indent=None)
    text += b" " * (-len(text) % 4)
    buffer = data[_HEADER.size + size :]
    return _HEADER.pack(signature, version, _HEADER.size + len(text) + len(buffer), len(text), kind) + text + buffer


def _rename(text: bytes, names: Mapping[str, str], indent: int | None) -> bytes:
    tree = json.loads(text)
    by_name = {animation["name"]: animation for animation in tree["animations"]}
    tree["animations"] = [by_name[old] | {"name": new} for old, new in names.items()]
    return json.dumps(tree, indent=indent, ensure_ascii=False).encode()
