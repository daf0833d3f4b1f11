"""Plays a take as a unicast NatNet server, so that live solving can be tried with no cameras."""

import select
import socket
import struct
import time
from contextlib import suppress
from itertools import count

import numpy as np

from takewright.errors import TakewrightError
from takewright.live.addresses import Address
from takewright.live.link import MOST_POINTS, BadPacket, Frame
from takewright.live.natnet import packets
from takewright.live.natnet.packets import Kind
from takewright.takes import Convention, MarkerCloud

_MOTIVES_OWN = Convention("m", "Y")
_FORGOTTEN = 10.0  # seconds after which a client that says nothing gets no more frames
_NAP = 0.1  # seconds; on Windows, Ctrl-C cannot end a wait


class Replay:
    """Listens from the start, and must be closed."""

    def __init__(self, cloud: MarkerCloud, address: Address) -> None:
        most = int(cloud.seen.sum(1).max())
        if most > MOST_POINTS:
            raise TakewrightError(f"a frame has {most:,} points, and a stream can carry {MOST_POINTS:,}")
        self._cloud = cloud
        self._heard_at: dict[tuple[str, int], float] = {}  # for each client
        self._answers = {
            b"FrameRate": struct.pack("<f", cloud.rate),
            b"UnitsToMillimeters": struct.pack("<f", 1000),
            b"UpAxis": struct.pack("<i", 1),
        }
        own = address.resolve()
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        try:
            self._socket.bind(own)
        except OSError as error:
            self.close()
            raise TakewrightError(f"cannot listen on {address}: {error.strerror}") from error

    def close(self) -> None:
        self._socket.close()

    def play(self, loop: bool = True) -> None:
        """Waits for a first client, and then plays in real time."""
        cloud = self._cloud
        while not self._heard_at:
            self._answer_until(time.monotonic() + _NAP)
        start = time.monotonic()
        for number in count() if loop else range(len(cloud.points)):
            seconds = number / cloud.rate
            self._answer_until(start + seconds)
            row = number % len(cloud.points)
            columns = np.flatnonzero(cloud.seen[row])
            frame = Frame(number, seconds, columns + 1, _MOTIVES_OWN.outward(cloud.points[row, columns]))
            body = packets.encode_frame(frame)
            oldest = time.monotonic() - _FORGOTTEN
            self._heard_at = {client: heard for client, heard in self._heard_at.items() if heard > oldest}
            for client in self._heard_at:
                self._send(Kind.FRAME, body, client)

    def _answer_until(self, deadline: float) -> None:
        while True:
            if select.select([self._socket], [], [], max(deadline - time.monotonic(), 0))[0]:
                with suppress(OSError, BadPacket):  # Windows reports here that a client has gone
                    self._answer(*self._socket.recvfrom(packets.LONGEST))
            if time.monotonic() >= deadline:
                return

    def _answer(self, packet: bytes, client: tuple[str, int]) -> None:
        kind, body = packets.unpack(packet)
        if kind == Kind.CONNECT or client in self._heard_at:
            self._heard_at[client] = time.monotonic()
        if kind == Kind.CONNECT:
            self._send(Kind.SERVER_INFO, packets.encode_server_info("Takewright", packets.SIZED), client)
        elif kind == Kind.REQUEST:
            answer = self._answers.get(body.partition(b"\0")[0], b"")
            self._send(Kind.RESPONSE if answer else Kind.UNRECOGNISED, answer, client)
        elif kind == Kind.REQUEST_MODELS:
            self._send(Kind.MODELS, bytes(4), client)
        elif kind == Kind.DISCONNECT:
            self._heard_at.pop(client, None)

    def _send(self, kind: Kind, body: bytes, client: tuple[str, int]) -> None:
        with suppress(OSError):  # one client's trouble must not stop the others' frames
            self._socket.sendto(packets.pack(kind, body), client)
