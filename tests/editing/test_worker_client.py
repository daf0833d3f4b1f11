import ast
import inspect
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from takewright import TakewrightError
from takewright.editing import archive
from takewright.editing.documents import Document, Subjects
from takewright.editing.session import Session
from takewright.runtime import devices
from takewright.runtime.progress import silent
from takewright.worker import remote
from takewright.worker.client import Client
from takewright.worker.messages import Call, Mailbox, Stored, WorkerFault
from takewright.worker.remote import request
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


def test_the_worker_holds_the_take_between_jobs(client, solved_session):
    reads = []
    take = watched(solved_session, reads)
    swap = request(remote.label_edits.swap, "LKNE", "RKNE", slice(0, 10))
    assert list(finish(client.call(swap, take)).parts) == ["labels", "review"]
    assert set(reads) == set(archive.PARTS)
    reads.clear()
    unpin = request(remote.label_edits.unpin, slice(0, 1))
    reply = finish(client.call(unpin, take))  # as after an undo: the swap is not in `take`
    assert reads == ["labels", "review"]
    assert not archive.decode_changes(reply.parts, solved_session).labels.pinned.any()


@pytest.mark.parametrize("rests", [False, True])
def test_an_edit_goes_on_from_the_last_whether_or_not_the_worker_has_rested(solved_session, rests):
    worker = Worker(silent)
    swap = request(remote.label_edits.swap, "LKNE", "RKNE", slice(0, 10))
    worker.reply_to(Call(swap, archive.encode_changes(solved_session)))
    if rests:
        worker.rest()
    assert worker.reply_to(Call(request(lambda session: session.labels.pinned.any()), {})).answer


def test_the_solver_is_loaded_ahead_only_for_a_take_that_has_no_labels(solved_session, monkeypatch):
    loaded = []
    monkeypatch.setattr("takewright.worker.server.preload", lambda *names: loaded.append(names))
    worker = Worker(silent)
    for session, count in ((solved_session, 0), (Session(solved_session.cloud), 1), (Session(solved_session.cloud), 1)):
        worker.reply_to(Call(request(lambda made=session: made)))
        worker.rest()
        worker.warm_up()
        assert len(loaded) == count


def test_an_error_is_one_line_and_the_worker_lives_on(client, tmp_path):
    client.start()
    process = client.process
    with pytest.raises(TakewrightError, match="no such file"):
        finish(client.call(request(remote.files.read_take, tmp_path / "absent.c3d")))
    assert "cloud" in finish(client.call(request(remote.files.make_demo, 1))).parts and client.process is process


def test_closing_the_steps_ends_the_worker(client):
    steps = client.call(request(remote.files.make_demo, 60))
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
        finish(Client().call(request(remote.files.make_demo, 1)))


def test_a_gpu_that_fails_is_reported_and_the_summary_names_the_cpu(labelled_session, monkeypatch):
    def broken():
        raise TakewrightError("no driver")

    monkeypatch.setattr(devices, "find_gpu", broken)
    monkeypatch.setattr("takewright.runtime.networks._GPU_FRAMES", {"body": 0})
    monkeypatch.setattr(devices, "_state", type(devices._state)())
    solve = request(remote.relabelling.label_and_solve, slice(0, 60), Subjects(Document("cmu-41"), 1, []))
    parts = archive.encode_changes(Session(labelled_session.cloud))
    refused, handed_over = (Worker(silent).reply_to(Call(solve, parts, device=one)) for one in ("gpu", "auto"))
    assert "no driver" in str(refused) and "no driver" in " ".join(handed_over.notes)
    assert "on the CPU, after" in handed_over.summary


def test_a_faults_traceback_reaches_the_client(client):
    with pytest.raises(WorkerFault, match="a fault in Takewright") as fault:
        finish(client.call(request(remote.files.make_demo, "long")))
    assert "Traceback" in fault.value.details and "demo_take" in fault.value.details


@pytest.mark.skipif(os.name == "nt", reason="it sends signals")
@pytest.mark.parametrize(("name", "words", "details"), [("SIGABRT", "try again", "Fatal"), ("SIGKILL", "memory", "")])
def test_a_worker_that_dies_leaves_its_last_words(client, name, words, details):
    finish(client.call(request(remote.files.make_demo, 1)))
    steps = client.call(request(remote.files.make_demo, 60))
    next(steps)
    client.process.send_signal(getattr(signal, name))
    with pytest.raises(WorkerFault, match=words) as fault:
        finish(steps)
    assert details in fault.value.details


def test_running_out_of_memory_is_one_line():
    error = Worker(silent).reply_to(Call(request(lambda: bytearray(2**62))))
    assert type(error) is TakewrightError and "not enough memory" in str(error)


def test_each_stand_in_names_the_module_that_a_type_checker_sees():
    checked = next(node for node in ast.parse(inspect.getsource(remote)).body if isinstance(node, ast.If))
    imported = {one.name: f"{node.module}.{one.name}:run" for node in checked.body for one in node.names}
    assert imported == {name: getattr(remote, name).run for name in imported}


def test_a_request_is_described_without_importing_its_function():
    script = """
import pickle, sys
from takewright.batch import planning  # Export a Batch keeps its books in Blender
from takewright.worker import client, remote
pickle.loads(pickle.dumps(remote.request(remote.relabelling.learn_take_layout, "name")))
sys.exit(bool({"scipy", "onnxruntime", "takewright.editing.markers.relabelling"} & sys.modules.keys()))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_saved_file_never_replaces_one_of_another_kind(solved_session, tmp_path):
    path = tmp_path / "anna.json"
    request(remote.files.save_actor, path, "")(solved_session)
    request(remote.files.save_actor, path, "")(solved_session)
    actor = path.read_bytes()
    with pytest.raises(TakewrightError, match=r"not a Takewright layout file.*choose another name"):
        request(remote.files.save_layout, path, Document("cmu-41"))(solved_session)
    assert path.read_bytes() == actor


def test_the_worker_does_not_see_the_users_own_packages(client):
    client.start()
    assert "-s" in client.process.args


def test_a_locked_message_is_collected_later_and_only_once(tmp_path, monkeypatch):
    def locked(*_, **__):
        raise PermissionError

    sender, receiver = Mailbox(tmp_path), Mailbox(tmp_path)
    sender.post("first")
    with monkeypatch.context() as scanner:
        scanner.setattr(Path, "open", locked)
        assert receiver.collect() is None
    monkeypatch.setattr(Path, "unlink", locked)
    assert [receiver.collect(), receiver.collect()] == ["first", None]
    sender.post("second")
    assert receiver.collect() == "second"
