import time

import pytest

from takewright import TakewrightError
from takewright.editing import archive
from takewright.editing.session import Session
from takewright.runtime import devices
from takewright.runtime.progress import silent
from takewright.worker.client import Client, Stored
from takewright.worker.server import Worker


@pytest.fixture(scope="module")
def client():
    running = Client()
    yield running
    running.stop()


def finish(steps):
    try:
        while True:
            next(steps)
            time.sleep(0.005)
    except StopIteration as done:
        return done.value


def watched(session, reads):
    parts = archive.encode_changes(session)
    return Stored({name: f"{name}-{id(session)}" for name in parts}, lambda name: reads.append(name) or parts[name])


def test_the_worker_holds_the_take_between_jobs(client, labelled_session):
    reads = []
    take = watched(labelled_session, reads)
    swap = {"frame": 0, "first": "LKNE", "second": "RKNE", "span": slice(0, 10)}
    assert list(finish(client.call("edits.swap", swap, take)).parts) == ["labels"] and set(reads) == set(archive.PARTS)
    reads.clear()
    reply = finish(
        client.call("edits.unpin", {"span": slice(0, 1)}, take)
    )  # as after an undo: the swap is not in `take`
    assert reads == ["labels"] and not archive.decode_changes(reply.parts, labelled_session).labels.pinned.any()


def test_an_error_is_one_line_and_the_worker_lives_on(client, tmp_path):
    client.start()
    process = client.process
    with pytest.raises(TakewrightError, match="no such file"):
        finish(client.call("files.read", {"path": str(tmp_path / "absent.c3d"), "units": None, "up": None}))
    assert "cloud" in finish(client.call("solve.demo", {"seconds": 1})).parts and client.process is process


def test_closing_the_steps_ends_the_worker(client):
    steps = client.call("solve.demo", {"seconds": 60})
    next(steps)
    process = client.process
    steps.close()
    assert process.poll() is not None and client.process is None


def test_the_worker_ends_with_its_client(client):
    client.start()
    client.process.stdin.close()
    assert client.process.wait(60) == 0


def test_a_worker_that_cannot_start_gives_a_message(monkeypatch, tmp_path):
    monkeypatch.setattr("sys.executable", str(tmp_path / "no-python"))
    with pytest.raises(TakewrightError, match="could not be reached"):
        finish(Client().call("solve.demo", {"seconds": 1}))


def test_a_gpu_that_fails_is_reported_and_the_summary_names_the_cpu(labelled_session, monkeypatch):
    def broken():
        raise TakewrightError("no driver")

    monkeypatch.setattr(devices, "find_gpu", broken)
    monkeypatch.setattr(devices, "_state", type(devices._state)())
    arguments = {
        "layout": {"name": "cmu-41", "text": ""},
        "actors": 1,
        "cast": [],
        "recalibrate": False,
        "props": False,
    }
    request = {"job": "solve.label_and_solve", "on_take": True, "keying": None}
    parts = archive.encode_changes(Session(labelled_session.cloud))
    refused, handed_over = (
        Worker(silent).reply_to(request | {"device": device, "arguments": arguments | {"span": (0, 60)}}, parts)[0]
        for device in ("gpu", "auto")
    )
    assert "no driver" in refused["error"] and "no driver" in " ".join(handed_over["notes"])
    assert "on the CPU, after" in handed_over["summary"]
