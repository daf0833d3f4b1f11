"""NatNet 3.0 to 4.x as bytes. A packet is one datagram: its kind, its length and its body, all little-endian."""

import math
import socket
import struct
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from takewright.live.link import MOST_POINTS, BadPacket, Frame

LONGEST = 65535  # bytes in a datagram
SIZED = (4, 1)  # from this version, each section of a frame states its size

_HEAD = struct.Struct("<HH")
_NAME_BYTES = 256
_MARKER = np.dtype([("id", "<i4"), ("point", "<f4", 3), ("size", "<f4"), ("flags", "<u2"), ("residual", "<f4")])
_OCCLUDED = 0x01  # the server made the point up from a model
_SEEN_AND_UNLABELLED = 0x12
_POINT_BYTES = 12
_RIGID_BODY_BYTES = 38
# A frame ends with its timecode, its time in seconds, three or four more stamps, its flags and an end tag.
_ENDING = struct.Struct("<8xd24x6x")
_SIZED_ENDING = struct.Struct("<8xd32x6x")
_CONNECTION = struct.Struct("<QH?4s")  # the clock's rate, the data port, whether it is multicast, and the group


class Kind(IntEnum):
    CONNECT = 0
    SERVER_INFO = 1
    REQUEST = 2
    RESPONSE = 3
    REQUEST_MODELS = 4
    MODELS = 5
    FRAME = 7
    DISCONNECT = 9
    KEEP_ALIVE = 10
    UNRECOGNISED = 100


@dataclass(frozen=True)
class ServerInfo:
    version: tuple[int, int]  # of NatNet
    group: tuple[str, int] | None = None  # where frames go, if they are multicast


def pack(kind: Kind, body: bytes = b"") -> bytes:
    return _HEAD.pack(kind, len(body)) + body


def unpack(packet: bytes) -> tuple[int, bytes]:
    """Its kind and its body."""
    if len(packet) < _HEAD.size:
        raise BadPacket
    kind, size = _HEAD.unpack_from(packet)
    if size != len(packet) - _HEAD.size:
        raise BadPacket
    return kind, packet[_HEAD.size :]


def decode_server_info(body: bytes) -> ServerInfo:
    """The server's name is followed by its own version, NatNet's, and from 3.0 by how it sends its frames."""
    versions = body[_NAME_BYTES : _NAME_BYTES + 8]
    connection = body[_NAME_BYTES + 8 :]
    if len(versions) < 8:
        raise BadPacket
    version = versions[4], versions[5]
    if len(connection) < _CONNECTION.size:
        return ServerInfo(version)
    _, port, is_multicast, group = _CONNECTION.unpack_from(connection)
    if is_multicast and not (port and 224 <= group[0] <= 239):
        raise BadPacket
    return ServerInfo(version, (socket.inet_ntoa(group), port) if is_multicast else None)


def encode_server_info(name: str, version: tuple[int, int]) -> bytes:
    """Of a unicast server."""
    versions = bytes([0, 0, 0, 0, *version, 0, 0])
    return name.encode().ljust(_NAME_BYTES, b"\0") + versions + _CONNECTION.pack(10**7, 0, False, bytes(4))


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def take(self, size: int) -> bytes:
        start, self._at = self._at, self._at + size
        if self._at > len(self._data):
            raise BadPacket
        return self._data[start : self._at]

    def count(self) -> int:
        return int.from_bytes(self.take(4), "little")

    def skip_name(self) -> None:
        end = self._data.find(0, self._at)
        if end < 0:
            raise BadPacket
        self._at = end + 1


def decode_frame(body: bytes, version: tuple[int, int]) -> Frame:
    """In the server's units and axes.

    Only the list of labelled markers is read. It holds the unlabelled points too, and the older list of those may
    repeat labelled ones. The time is read from the end, so that the sections which later versions add do not matter.
    """
    is_sized = version >= SIZED
    ending = _SIZED_ENDING if is_sized else _ENDING
    reader = _Reader(body[: -ending.size])
    number = reader.count()
    if is_sized:
        _skip_sized_sections(reader)
    else:
        _skip_sections(reader)
    count = reader.count()
    if count > MOST_POINTS or (is_sized and reader.count() != count * _MARKER.itemsize):
        raise BadPacket
    markers = np.frombuffer(reader.take(count * _MARKER.itemsize), _MARKER)
    (time,) = ending.unpack(body[-ending.size :])
    if not math.isfinite(time) or abs(time) > 1e12:
        raise BadPacket
    seen = markers[markers["flags"] & _OCCLUDED == 0]
    return Frame(number, time, seen["id"], seen["point"])


def _skip_sized_sections(reader: _Reader) -> None:
    for _ in ("marker sets", "older unlabelled list", "rigid bodies", "skeletons", "assets"):
        reader.count()
        reader.take(reader.count())


def _skip_sections(reader: _Reader) -> None:
    for _ in range(reader.count()):  # marker sets
        reader.skip_name()
        reader.take(reader.count() * _POINT_BYTES)
    reader.take(reader.count() * _POINT_BYTES)  # the older unlabelled list
    reader.take(reader.count() * _RIGID_BODY_BYTES)
    for _ in range(reader.count()):  # skeletons: each has an id, and a rigid body for each bone
        reader.count()
        reader.take(reader.count() * _RIGID_BODY_BYTES)


def encode_frame(frame: Frame) -> bytes:
    """As the version `SIZED` has it, with nothing but markers."""
    markers = np.zeros(len(frame.ids), _MARKER)
    markers["id"] = frame.ids
    markers["point"] = frame.points
    markers["size"] = 0.014
    markers["flags"] = _SEEN_AND_UNLABELLED
    empty_section = bytes(8)
    before = struct.pack("<I", frame.number) + 5 * empty_section
    listed = struct.pack("<II", len(markers), markers.nbytes) + markers.tobytes()
    return before + listed + 2 * empty_section + _SIZED_ENDING.pack(frame.time)
