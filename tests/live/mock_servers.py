"""Servers on loopback that say what a test tells them to. They share no code with the clients."""

import socket
import struct
import time

import numpy as np

LOOPBACK = "127.0.0.1"
GROUP = "239.255.42.99"


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def datagram(kind, body=b""):
    return struct.pack("<HH", kind, len(body)) + body


def natnet_frame(version, number, points, later_sections=0):
    """A frame's body at 120 Hz, with something in every section and an occluded marker beside the points."""
    states_sizes = version >= (4, 1)
    rigid_body = bytes(range(38))
    rows = [(id_, *point, 0.01, 0x12, 0) for id_, point in enumerate(points)] + [(999, 1, 1, 1, 0.01, 0x05, 0)]
    sections = [(2, 2 * (b"set\0" + struct.pack("<i6f", 2, *range(6)))), (1, bytes(12)), (2, 2 * rigid_body)]
    sections += [(1, struct.pack("<ii", 7, 3) + 3 * rigid_body)] + states_sizes * [(1, bytes(12))]
    sections += [(len(rows), b"".join(struct.pack("<iffffHf", *row) for row in rows))]
    sections += (2 + later_sections) * [(1, struct.pack("<iiif", 1, 1, 1, 9.81))]
    body = struct.pack("<i", number)
    for count, data in sections:
        body += (struct.pack("<ii", count, len(data)) if states_sizes else struct.pack("<i", count)) + data
    return body + bytes(8) + struct.pack("<d", number / 120) + bytes(38 if states_sizes else 30)


class Motive:
    def __init__(self, version=(4, 1), port=0, up=1, millimetres=1000, multicast=False):
        self.version = version
        self.answers = {b"UpAxis\0": struct.pack("<i", up), b"UnitsToMillimeters\0": struct.pack("<f", millimetres)}
        self.group = (GROUP, free_port()) if multicast else None
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.settimeout(60)
        self.socket.bind((LOOPBACK, port))
        if multicast:  # its packets cannot leave this computer
            self.socket.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(LOOPBACK))
            self.socket.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, 0)
        self.port = self.socket.getsockname()[1]
        self.address = f"natnet://{LOOPBACK}:{self.port}"

    def greet(self):
        while (heard := self.socket.recvfrom(1000))[0][:2] != b"\0\0":
            pass
        self.client = heard[1]
        info = bytes(260) + bytes([*self.version, 0, 0])
        if self.version >= (3, 0):
            data_port = self.group[1] if self.group else 1511
            info += struct.pack("<QH?", 10**7, data_port, bool(self.group)) + socket.inet_aton(GROUP)
        self.socket.sendto(datagram(1, info), self.client)

    def accept(self):
        self.greet()
        unasked = dict(self.answers)
        while unasked:
            if answer := unasked.pop(self.socket.recv(1000)[4:], None):
                self.socket.sendto(datagram(3, answer), self.client)

    def send(self, packet):
        self.socket.sendto(packet, self.group or self.client)

    def send_frame(self, number, points):
        self.send(datagram(7, natnet_frame(self.version, number, points)))

    def close(self):
        self.socket.close()


def qtm_packet(kind, body):
    return struct.pack("<II", len(body) + 8, kind) + body


def qtm_frame(number, points):
    """A frame's body at 120 Hz. The first point is labelled, and so is one more that is unseen."""
    labelled = np.array([points[0], [np.nan] * 3], "<f4").tobytes()
    others = b"".join(struct.pack("<3fi", *point, id_) for id_, point in enumerate(points[1:]))
    body = struct.pack("<qII", round(number * 1e6 / 120), number, 2)
    for kind, count, data in ((1, 2, labelled), (2, len(points) - 1, others)):
        body += struct.pack("<IIIHH", len(data) + 16, kind, count, 0, 0) + data
    return body


class Qtm:
    def __init__(self, port=0, up="+Z"):
        self.up = up
        self.socket = socket.create_server((LOOPBACK, port))
        self.socket.settimeout(60)
        self.port = self.socket.getsockname()[1]
        self.address = f"qtm://{LOOPBACK}:{self.port}"
        self.client = None

    def greet(self):
        if self.client:
            self.client.close()
        self.client = self.socket.accept()[0]
        self.client.settimeout(60)
        self.send(qtm_packet(1, b"QTM RT Interface connected\0"))
        assert b"Version" in self.client.recv(1000)

    def accept(self):
        self.greet()
        self.send(qtm_packet(6, b"\x01") + qtm_packet(1, b"Version set\0"))  # an event may come at any time
        assert b"GetParameters" in self.client.recv(1000)
        self.send(qtm_packet(2, f"<The_3D><AxisUpwards>{self.up}</AxisUpwards></The_3D>\0".encode()))
        assert b"StreamFrames AllFrames 3D 3DNoLabels" in self.client.recv(1000)

    def send(self, packet):
        self.client.sendall(packet)

    def send_frame(self, number, points):
        self.send(qtm_packet(3, qtm_frame(number, points)))

    def close(self):
        if self.client:
            self.client.close()
        self.socket.close()
