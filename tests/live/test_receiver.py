import socket
import struct
import sys
import time
from contextlib import ExitStack, closing, suppress
from itertools import count

import numpy as np
import pytest
from mock_servers import Motive, Qtm, datagram, natnet_frame, qtm_packet, wait_until

from takewright.errors import TakewrightError
from takewright.formats.c3d.reader import read_c3d
from takewright.live import receiver as receiving
from takewright.live.receiver import Receiver
from takewright.live.recorder import Recorder

POINTS = np.array([[1.0, 2, 3], [4, 5, 6]])
FROM_Y_UP = POINTS[:, [0, 2, 1]] * [1, -1, 1]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems' loopback differs")


@pytest.fixture
def connect():
    """Gives a started receiver of a server. Both are closed afterwards."""
    with ExitStack() as opened:

        def connect(server):
            opened.callback(server.close)
            receiver = opened.enter_context(closing(Receiver(server.address)))
            receiver.start()
            return receiver

        yield connect


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        (Motive, {"version": (3, 0)}, FROM_Y_UP),
        (Motive, {"up": 2, "millimetres": 10}, POINTS / 100),
        pytest.param(Motive, {"multicast": True}, FROM_Y_UP, marks=on_linux),
        (Qtm, {}, POINTS / 1000),
        (Qtm, {"up": "+Y"}, FROM_Y_UP / 1000),
    ],
)
def test_points_come_in_metres_with_z_up(connect, kind, options, expected):
    server = kind(**options)
    receiver = connect(server)
    server.accept()
    server.send_frame(120, POINTS)
    frame = receiver.next_frame(20)
    assert frame.time == 1
    assert frame.points == pytest.approx(expected)


def test_axes_are_asked_for_until_they_are_told_and_a_guess_is_announced(connect):
    server = Motive(up=2)
    receiver = connect(server)
    server.greet()
    numbers = count()

    def stream_a_frame():
        server.send_frame(next(numbers), POINTS)
        return receiver.next_frame(0.02)

    wait_until(stream_a_frame)
    assert "Y is assumed" in receiver.guess
    server.socket.setblocking(False)
    with suppress(BlockingIOError):
        while server.socket.recv(1000):  # every question so far is lost
            pass

    def answer_and_stream():
        with suppress(BlockingIOError):
            if answer := server.answers.get(server.socket.recv(1000)[4:]):
                server.send(datagram(3, answer))
        return (frame := stream_a_frame()) and np.allclose(frame.points, POINTS) and not receiver.guess

    wait_until(answer_and_stream)


@pytest.mark.parametrize("kind", [Motive, Qtm])
def test_a_silent_server_is_named_and_is_heard_again_when_it_restarts(connect, kind, monkeypatch):
    monkeypatch.setattr(receiving, "_SILENCE", 0.2)
    server = kind()
    receiver = connect(server)
    server.accept()
    wait_until(lambda: "sends no frames" in receiver.trouble)
    server.send_frame(5000, POINTS)
    assert receiver.next_frame(20).number == 5000
    server.close()
    wait_until(lambda: receiver.trouble.startswith(f"{server.address} does not answer"))
    with closing(kind(port=server.port)) as restarted:
        restarted.accept()
        restarted.send_frame(0, POINTS)
        assert receiver.next_frame(20).number == 0


def test_old_versions_are_refused(connect):
    motive, qtm = Motive(version=(2, 10)), Qtm()
    causes = {connect(motive): r"speaks NatNet 2\.10.*3\.0 to 4\.x", connect(qtm): "update QTM"}
    motive.greet()
    qtm.greet()
    qtm.send(qtm_packet(0, b"Version NOT supported\0"))
    for receiver, cause in causes.items():
        with pytest.raises(TakewrightError, match=cause):
            wait_until(lambda receiver=receiver: receiver.next_frame(0))


def test_bad_natnet_packets_are_counted_and_skipped(connect, rng):
    server = Motive()
    receiver = connect(server)
    server.accept()
    whole = datagram(7, natnet_frame(server.version, 1, POINTS))
    bad = [b"", whole[:-1], whole + bytes(5000), datagram(7, rng.bytes(300)), datagram(1, bytes(264))]
    for packet in bad:
        server.send(packet)
    server.send_frame(2, POINTS)
    assert receiver.next_frame(20).number == 2
    assert receiver.link.skipped == len(bad)


@pytest.mark.parametrize("size", [0, 2**31])
def test_a_qtm_packet_of_an_impossible_size_starts_a_new_connection(connect, size):
    server = Qtm()
    receiver = connect(server)
    server.accept()
    server.send(qtm_packet(3, b"short") + qtm_packet(77, b"") + struct.pack("<II", size, 3))
    server.accept()
    server.send_frame(2, POINTS)
    assert receiver.next_frame(20).number == 2
    assert receiver.link.skipped == 3


@on_linux
def test_frames_from_another_host_are_ignored(connect):
    server = Motive()
    receiver = connect(server)
    server.accept()
    with socket.socket(type=socket.SOCK_DGRAM) as stranger:
        stranger.bind(("127.0.0.2", 0))
        stranger.sendto(datagram(7, natnet_frame(server.version, 1, POINTS)), server.client)
    server.send_frame(2, POINTS)
    assert receiver.next_frame(20).number == 2
    assert receiver.received == 1


def test_a_slow_solver_gets_the_newest_frame_and_the_recorder_gets_each_once(connect, tmp_path):
    server = Qtm()
    receiver = connect(server)
    receiver.recorder = Recorder(tmp_path / "take.c3d")
    server.accept()
    for number in [*range(300), 299, 297, *range(300, 600)]:
        server.send_frame(number, POINTS + number)
    wait_until(lambda: receiver.received == 600)
    time.sleep(0.05)
    assert receiver.next_frame(0).number == 599
    receiver.recorder.close()
    assert read_c3d(tmp_path / "take.c3d").points == pytest.approx(POINTS + np.arange(600)[:, None, None])
