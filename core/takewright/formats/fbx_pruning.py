"""Takes tracks out of a binary FBX file. Blender's exporter writes all of them, for every bone in every clip."""

import struct
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

_HEADER = 27  # bytes: the signature, and the version
_FOOTER_ID = 20  # bytes after the records, which padding to a multiple of 16 follows
_FOOTER_END = 140  # bytes after that padding
_WIDE_VERSION = 7500  # from which offsets have 64 bits
_ID = struct.Struct("<xq")
_LENGTH = struct.Struct("<xI")


@dataclass
class _Record:
    name: bytes
    count: int  # of its values
    values: bytes  # as they are stored
    children: "list[_Record] | None"  # None if it has no list of them, not even an empty one

    def child(self, name: bytes) -> "_Record":
        return next(one for one in self.children or () if one.name == name)

    def read_id(self, at: int = 0) -> int:
        return int(_ID.unpack_from(self.values, at)[0])

    def read_text(self, at: int = 0) -> str:
        """An object's name is followed by a zero and its class."""
        start = at + _LENGTH.size
        text = self.values[start : start + _LENGTH.unpack_from(self.values, at)[0]]
        return text.partition(b"\0")[0].decode(errors="replace")


def keep_tracks(data: bytes, wanted: Collection[tuple[str, str]]) -> bytes:
    """The file with only the `wanted` tracks. Each is a node's name and a property, such as "Lcl Rotation"."""
    version = struct.unpack_from("<I", data, _HEADER - 4)[0]
    layout = struct.Struct("<QQQB" if version >= _WIDE_VERSION else "<IIIB")
    records, end = _read_records(data, _HEADER, layout)
    top = _Record(b"", 0, b"", records)
    objects, connections = top.child(b"Objects"), top.child(b"Connections")
    by_id = {one.read_id(): one for one in objects.children or ()}

    # A connection holds its kind, in two letters, the ids of a part and of its owner, and perhaps a property.
    part_at = _LENGTH.size + 2
    owner_at = part_at + _ID.size
    links = [(one, one.read_id(part_at), one.read_id(owner_at)) for one in connections.children or ()]
    parts = defaultdict(list)
    tracks = set()
    for link, part, owner in links:
        parts[owner].append(part)
        is_track = by_id[part].name == b"AnimationCurveNode" and by_id[owner].name != b"AnimationLayer"
        if is_track and (by_id[owner].read_text(_ID.size), link.read_text(owner_at + _ID.size)) not in wanted:
            tracks.add(part)
    dropped = tracks.union(*(parts[track] for track in tracks))

    objects.children = [one for key, one in by_id.items() if key not in dropped]
    connections.children = [link for link, part, _ in links if part not in dropped]
    _lower_counts(top.child(b"Definitions"), Counter(by_id[key].name.decode() for key in dropped))
    written = bytearray(data[:_HEADER])
    _write_records(written, records, layout)
    written += data[end : end + _FOOTER_ID]
    return bytes(written + bytes(16 - len(written) % 16) + data[-_FOOTER_END:])


def _lower_counts(definitions: _Record, dropped: Counter[str]) -> None:
    """A file states how many objects it has in all, and of each kind."""
    kinds = [one for one in definitions.children or () if one.name == b"ObjectType"]
    for holder, fewer in [(definitions, dropped.total()), *((kind, dropped[kind.read_text()]) for kind in kinds)]:
        count = holder.child(b"Count")
        count.values = b"I" + struct.pack("<I", _LENGTH.unpack(count.values)[0] - fewer)


def _read_records(data: bytes, at: int, layout: struct.Struct) -> tuple[list[_Record], int]:
    """A list of records, and where the empty one that closes it ends."""
    records: list[_Record] = []
    while True:
        end, count, size, letters = layout.unpack_from(data, at)
        name_at = at + layout.size
        if not end:
            return records, name_at
        values_at = name_at + letters
        children = _read_records(data, values_at + size, layout)[0] if values_at + size < end else None
        records.append(_Record(data[name_at:values_at], count, data[values_at : values_at + size], children))
        at = end


def _write_records(written: bytearray, records: list[_Record], layout: struct.Struct) -> None:
    for record in records:
        at = len(written)
        written += bytes(layout.size) + record.name + record.values
        if record.children is not None:
            _write_records(written, record.children, layout)
        layout.pack_into(written, at, len(written), record.count, len(record.values), len(record.name))
    written += bytes(layout.size)
