import os
import signal
import socket
import subprocess
import sys
from contextlib import closing, suppress
from threading import Thread

import numpy as np
import pytest
from mock_servers import LOOPBACK, Motive, free_port, wait_until
from pythonosc.osc_bundle import OscBundle

import takewright
from takewright.cli import main
from takewright.formats.c3d.reader import read_c3d
from takewright.live.addresses import Address
from takewright.live.following.follower import Follower
from takewright.live.natnet.server import Replay


def assert_starts_as(recording, cloud):
    """The same points in each frame, in whatever columns."""
    count = min(len(recording.points), len(cloud.points))
    for recorded, sent in zip(recording.points[:count] / 1000, cloud.points[:count], strict=True):
        seen = [np.sort(points[np.isfinite(points[:, 0])], axis=0) for points in (recorded, sent)]
        np.testing.assert_allclose(*seen, atol=1e-5)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
def test_live_follows_a_replay_and_its_recording_outlasts_ctrl_c(demo, tmp_path):
    takewright.write_markers(tmp_path / "take.c3d", demo.cloud)
    address = f"{LOOPBACK}:{free_port()}"
    with socket.socket(type=socket.SOCK_DGRAM) as ear:
        ear.bind((LOOPBACK, 0))
        ear.settimeout(120)
        target = f"vmc://{LOOPBACK}:{ear.getsockname()[1]}"
        commands = [
            ["replay", "take.c3d", "--listen", address, "--up", "Z"],
            ["live", f"natnet://{address}", "--layout", "cmu-41", "--send", target, "--record", "out.c3d"],
        ]
        options = {"cwd": tmp_path, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
        # A shell's background job ignores Ctrl-C, and so would its children.
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        processes = [subprocess.Popen([sys.executable, "-m", "takewright", *words], **options) for words in commands]
        try:
            messages = [list(OscBundle(ear.recv(65535))) for _ in range(30)][-1]
            for process in processes:
                os.killpg(process.pid, signal.SIGINT)
            said = [process.communicate(timeout=60)[0] for process in processes]
        finally:
            for process in processes:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    assert [process.returncode for process in processes] == [0, 0]
    frame = round(messages[-1].params[0] * demo.cloud.rate)
    x, y, z = demo.joints[frame % len(demo.joints), 0]
    assert messages[2].params[1:4] == pytest.approx([-x, z, -y], abs=0.1)
    recording = read_c3d(tmp_path / "out.c3d")
    assert f"Wrote out.c3d: {len(recording.points):,} frames at 60 Hz" in said[1]
    assert len(recording.points) > frame
    assert_starts_as(recording, demo.cloud)


def test_the_recording_goes_on_if_solving_fails(demo, tmp_path, monkeypatch):
    cloud = demo.cloud.excerpt(slice(40))
    address = Address("natnet", LOOPBACK, free_port())
    monkeypatch.setattr(Follower, "__init__", lambda self, *_, **__: setattr(self, "notes", []))
    monkeypatch.setattr(Follower, "close", lambda self: None)
    monkeypatch.setattr(Follower, "follow", lambda *_: 1 / 0)
    with (
        closing(Replay(cloud, address)) as server,
        takewright.LiveStream(str(address), record=tmp_path / "out.c3d") as stream,
    ):
        playing = Thread(target=server.play, args=[False], daemon=True)
        playing.start()
        wait_until(lambda: stream.poll() or (stream.receiver.received == 40 and stream.notes))
        playing.join()
        assert "the recording goes on" in stream.notes[0]
    recording = read_c3d(tmp_path / "out.c3d")
    assert len(recording.points) == 40
    assert_starts_as(recording, cloud)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--record", "raw.c3d"], "raw.c3d is kept"),
        (["--record", "raw.c3d", "--actor", "raw.c3d", "--overwrite"], "it is an input"),
        (["--record", "out.trc"], "must end in .c3d"),
        (["--send", "natnet://127.0.0.1"], "write vmc://"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_sent(words, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "raw.c3d").write_text("the only copy")
    with closing(Motive()) as server:
        assert main(["live", server.address, *words]) == 1
        server.socket.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.socket.recv(1000)
    assert cause in capsys.readouterr().err
    assert (tmp_path / "raw.c3d").read_text() == "the only copy"


def test_other_commands_do_not_load_the_live_code():
    code = "import sys, takewright.cli; print([one for one in sys.modules if 'takewright.live' in one])\n"
    code += "import takewright.api; print({'qtm_rt', 'pythonosc', 'takewright.live.following'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\nset()\n"
