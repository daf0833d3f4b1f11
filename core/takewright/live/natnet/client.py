"""Receives markers from a NatNet server, by unicast or multicast as the server says."""

import math
import select
import socket
import struct
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from takewright.errors import TakewrightError
from takewright.live.link import BadPacket, Frame, Link
from takewright.live.natnet import packets
from takewright.live.natnet.packets import Kind, ServerInfo
from takewright.takes import Convention

_RETRY = 0.25  # seconds of silence before we say `connect` again: a server that has restarted knows no client
_KEEP_ALIVE = 1.0  # seconds
_PATIENCE = 0.5  # seconds for which frames are held back, until the server has told its units and axes
_BUFFER_BYTES = 2**22
_ASK_UP, _ASK_UNITS = b"UpAxis\0", b"UnitsToMillimeters\0"
_GUESSES = {
    _ASK_UP: "does not say which axis is up, so Y is assumed: set it to stream with Y up",
    _ASK_UNITS: "does not say what its units are, so metres are assumed",
}
_UP_AXES = {struct.pack("<i", 1): "Y", struct.pack("<i", 2): "Z"}
_NO_FRAMES = "answers, but sends no frames: turn streaming on in Motive, and play or go live"
_NO_MULTICAST = "answers, but its multicast frames do not arrive: turn streaming on in Motive, or choose Unicast"


def receive_frames(server: tuple[str, int], link: Link) -> Iterator[Frame]:
    """Until the link is closing. It connects again whenever the server falls silent."""
    while not link.closing.is_set():
        try:
            yield from _Client(server, link).receive()
        except OSError as error:  # as when a cable is out
            link.why_silent = f"cannot be reached ({error.strerror})"
            link.closing.wait(_RETRY)


class _Client:
    def __init__(self, server: tuple[str, int], link: Link) -> None:
        self._server = server
        self._link = link
        self._sockets: list[socket.socket] = []  # for commands and unicast frames, and then one for multicast
        self._info: ServerInfo | None = None
        self._up = "Y"
        self._millimetres = 1000.0  # in one of the server's units
        self._unanswered: list[bytes] = []
        self._held: deque[Frame] = deque()
        self._met_at = self._spoke_at = self._frame_at = -math.inf

    def receive(self) -> Iterator[Frame]:
        try:
            self._open()
            while not self._link.closing.is_set():
                self._keep_in_touch()
                for ready in select.select(self._sockets, [], [], _RETRY / 5)[0]:
                    self._read(ready)
                if self._held and not self._is_awaiting_answers():
                    self._link.guess = _GUESSES[self._unanswered[0]] if self._unanswered else ""
                    while self._held:
                        yield self._held.popleft().converted(Convention("mm", self._up), self._millimetres)
            self._send(Kind.DISCONNECT)
        finally:
            for one in self._sockets:
                one.close()

    def _open(self) -> None:
        """Listens only on the interface that leads to the server."""
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.connect(self._server)  # which sends nothing
            self._interface = probe.getsockname()[0]
        self._add_socket().bind((self._interface, 0))

    def _add_socket(self) -> socket.socket:
        added = socket.socket(type=socket.SOCK_DGRAM)
        self._sockets.append(added)
        added.setblocking(False)
        with suppress(OSError):  # the system may allow less
            added.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        return added

    def _send(self, kind: Kind, body: bytes = b"") -> None:
        self._sockets[0].sendto(packets.pack(kind, body), self._server)
        self._spoke_at = time.monotonic()

    def _keep_in_touch(self) -> None:
        now = time.monotonic()
        if self._is_awaiting_answers():
            if now > self._spoke_at + _PATIENCE / 5:
                self._ask()
        elif now > max(self._frame_at, self._spoke_at) + _RETRY:
            if now > self._met_at + 4 * _RETRY:
                self._link.why_silent = Link.why_silent
            self._send(Kind.CONNECT, b"Takewright\0")
        elif now > self._spoke_at + _KEEP_ALIVE:
            self._send(Kind.KEEP_ALIVE)
            self._ask()

    def _is_awaiting_answers(self) -> bool:
        return bool(self._unanswered) and time.monotonic() < self._met_at + _PATIENCE

    def _ask(self) -> None:
        """Either a question or its answer may be lost, so each is put until it is answered."""
        for question in self._unanswered:
            self._send(Kind.REQUEST, question)

    def _read(self, ready: socket.socket) -> None:
        try:
            packet, (sender, _) = ready.recvfrom(packets.LONGEST)
        except OSError:  # as on Windows, when nobody listened to our last packet
            return
        if sender != self._server[0]:
            return
        try:
            kind, body = packets.unpack(packet)
            if kind == Kind.FRAME and self._info:
                self._held.append(packets.decode_frame(body, self._info.version))
                self._frame_at = time.monotonic()
            elif kind == Kind.SERVER_INFO:
                self._meet(packets.decode_server_info(body))
            elif kind == Kind.RESPONSE:
                self._learn(body)
        except BadPacket:
            self._link.skipped += 1

    def _meet(self, info: ServerInfo) -> None:
        major, minor = info.version
        if major not in (3, 4):
            if self._info:  # a damaged packet must not end a recording
                raise BadPacket
            advice = ": stream from Motive 2.0 or later" if major < 3 else ""
            raise TakewrightError(f"it speaks NatNet {major}.{minor}, and Takewright reads 3.0 to 4.x{advice}")
        if info != self._info:
            if len(self._sockets) > 1:
                self._sockets.pop().close()
            if info.group:
                self._join(*info.group)
        self._info = info
        self._link.why_silent = _NO_MULTICAST if info.group else _NO_FRAMES
        self._unanswered = list(_GUESSES)
        self._met_at = time.monotonic()
        self._ask()

    def _join(self, group: str, port: int) -> None:
        listener = self._add_socket()
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # other programs may listen too
        listener.bind((self._interface if sys.platform == "win32" else group, port))
        membership = socket.inet_aton(group) + socket.inet_aton(self._interface)
        listener.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)

    def _learn(self, answer: bytes) -> None:
        """An answer does not name its question. The axis is a small integer, and the unit is a float."""
        question = None
        if answer in _UP_AXES:
            question, self._up = _ASK_UP, _UP_AXES[answer]
        elif len(answer) == 4 and 0.01 <= (millimetres := struct.unpack("<f", answer)[0]) <= 1e5:
            question, self._millimetres = _ASK_UNITS, millimetres
        self._unanswered = [one for one in self._unanswered if one != question]
