"""Receives markers from Qualisys Track Manager, on its little-endian TCP port.

`qtm-rt` reads the packets. The stream is cut into packets here, since its own receiver believes any size that a packet
states, and never returns from one that states none.
"""

import re
import socket
import struct
import time
from collections.abc import Iterator

import numpy as np
from qtm_rt.packet import QRTPacket, QRTPacketType, RTDataQRTPacket, RTheader

from takewright.errors import TakewrightError
from takewright.live.link import MOST_POINTS, BadPacket, Frame, Link
from takewright.takes import Convention

_VERSION = "1.13"  # later servers speak it too, and its 3D packets are those of today
_RETRY = 0.25  # seconds
_PATIENCE = 3.0  # seconds of silence before we connect again: a dead cable closes no connection
_LONGEST = 2**20  # bytes in a packet
_MOST_COMPONENTS = 32
_UP_AXIS = re.compile(rb"<AxisUpwards>\s*\+?(-?[XYZ])")
_ANSWERS = (QRTPacketType.PacketCommand.value, QRTPacketType.PacketXML.value)
_NO_FRAMES = "answers, but sends no frames: start a measurement in QTM, or play a file with real-time output"

Packets = Iterator[tuple[int, bytes]]  # each one's kind and body


class _Refusal(Exception):
    """QTM's answer to a command that it does not obey."""


def receive_frames(server: tuple[str, int], link: Link) -> Iterator[Frame]:
    """Until the link is closing. It connects again whenever the connection ends or falls silent."""
    while not link.closing.is_set():
        try:
            with socket.create_connection(server, timeout=1) as connection:
                yield from _stream(connection, link)
        except _Refusal:
            link.why_silent = _NO_FRAMES
        except BadPacket:  # nothing says where the next one starts
            link.skipped += 1
        except OSError:
            link.why_silent = Link.why_silent
        link.closing.wait(_RETRY)


def _stream(connection: socket.socket, link: Link) -> Iterator[Frame]:
    packets = _read_packets(connection, link)
    _await_answer(packets)  # its greeting
    _send(connection, f"Version {_VERSION}")
    try:
        _await_answer(packets)
    except _Refusal as refusal:
        raise TakewrightError(f"it does not speak version {_VERSION} of QTM's protocol: update QTM") from refusal
    _send(connection, "GetParameters 3D")
    up = _UP_AXIS.search(_await_answer(packets))
    convention = Convention("mm", up[1].decode() if up else "Z")
    _send(connection, "StreamFrames AllFrames 3D 3DNoLabels")
    link.why_silent = _NO_FRAMES
    for kind, body in packets:
        try:
            if kind == QRTPacketType.PacketData.value:
                yield decode_frame(body).converted(convention)
            elif kind > QRTPacketType.PacketNone.value:
                raise BadPacket
        except BadPacket:
            link.skipped += 1


def _send(connection: socket.socket, command: str) -> None:
    body = command.encode() + b"\0"
    connection.sendall(RTheader.pack(RTheader.size + len(body), QRTPacketType.PacketCommand.value) + body)


def _await_answer(packets: Packets) -> bytes:
    for kind, body in packets:
        if kind == QRTPacketType.PacketError.value:
            raise _Refusal
        if kind in _ANSWERS:
            return body
    raise TimeoutError


def _read_packets(connection: socket.socket, link: Link) -> Packets:
    connection.settimeout(_RETRY)
    unread = b""
    heard_at = time.monotonic()
    while not link.closing.is_set() and time.monotonic() < heard_at + _PATIENCE:
        try:
            received = connection.recv(2**16)
        except TimeoutError:
            continue
        if not received:
            raise ConnectionResetError
        unread += received
        while len(unread) >= RTheader.size:
            size, kind = RTheader.unpack_from(unread)
            if not RTheader.size <= size <= _LONGEST:
                raise BadPacket
            if len(unread) < size:
                break
            yield kind, unread[RTheader.size : size]
            unread = unread[size:]
            heard_at = time.monotonic()


def decode_frame(body: bytes) -> Frame:
    """The labelled markers and the others, in millimetres. The labelled ones get negative ids."""
    try:
        if not 0 < RTDataQRTPacket.unpack_from(body)[2] <= _MOST_COMPONENTS:
            raise BadPacket
        packet = QRTPacket(body)
        _, labelled = packet.get_3d_markers() or (None, [])
        _, others = packet.get_3d_markers_no_label() or (None, [])
    except (struct.error, ValueError) as error:
        raise BadPacket from error
    if len(labelled) + len(others) > MOST_POINTS:
        raise BadPacket
    ids = [*range(-len(labelled), 0), *(marker.id for marker in others)]
    points = np.array([marker[:3] for marker in labelled + others]).reshape(-1, 3)
    return Frame(packet.framenumber, packet.timestamp / 1e6, np.array(ids, int), points)
