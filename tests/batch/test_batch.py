import json
import os
import pickle
import pkgutil
import shutil
import subprocess
import sys
import time
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

import takewright
from takewright import TakewrightError, solve_batch
from takewright.batch.job import Job, name_results
from takewright.batch.planning import name_takes
from takewright.cli import main
from takewright.storage.ledger import SourceFile


@pytest.fixture(scope="module")
def shoot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shoot")
    for name, missing in (("calm", 0.0), ("gappy", 0.2), ("walk", 0.03)):
        takewright.write_markers(folder / f"{name}.c3d", takewright.demo_take(2, 30, missing=missing).cloud)
    (folder / "broken.c3d").write_bytes(b"nonsense")
    (folder / "._walk.c3d").write_bytes(b"a resource fork")
    (folder / "notes.txt").write_text("not a take")
    return folder


@pytest.fixture(scope="module")
def solved(shoot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("solved")
    return folder, solve_batch([shoot], folder, labelled=folder / "markers")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_folder_is_solved_past_a_bad_file_and_reported_worst_first(solved):
    folder, report = solved
    takes = json.loads((folder / "batch-report.json").read_bytes())["takes"]
    assert [take["name"] for take in takes[:2]] == ["broken", "gappy"]
    assert takes == report.takes
    assert "broken.c3d" in takes[0]["error"]
    assert takes[1]["files"] == ["gappy.bvh", "markers/gappy.c3d"]
    assert len(contents(folder)) == 8


def test_a_batch_writes_what_a_single_solve_does(shoot, solved, tmp_path):
    assert main(["solve", str(shoot / "walk.c3d"), "-o", str(tmp_path / "walk.bvh")]) == 0
    assert (tmp_path / "walk.bvh").read_bytes() == (solved[0] / "walk.bvh").read_bytes()


def test_an_interrupted_batch_resumes_and_redoes_only_what_changed(shoot, tmp_path):
    takes, folder = shutil.copytree(shoot, tmp_path / "in"), tmp_path / "out"
    (takes / "broken.c3d").unlink()

    def interrupt(stage, done):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve_batch([takes], folder, workers=1, progress=interrupt)
    (folder / "calm.bvh").write_text("edited by hand")
    takewright.write_markers(takes / "gappy.c3d", takewright.demo_take(1, 30).cloud)
    report = solve_batch([takes], folder)
    assert report.resumed == 1
    assert (folder / "calm.bvh").read_text() == "edited by hand"
    assert {take["name"]: take["frames"] for take in report.takes} == {"calm": 60, "gappy": 30, "walk": 60}
    assert solve_batch([takes], folder).resumed == 3
    report = solve_batch([takes / "calm.c3d", takes / "walk.c3d"], folder, takewright.Settings(lock_feet=True))
    assert (report.resumed, [take["name"] for take in report.failed]) == (0, ["calm"])
    assert (folder / "calm.bvh").read_text() == "edited by hand"


def test_a_failure_is_forgotten_once_its_take_is_left_out(shoot, solved, tmp_path):
    folder = shutil.copytree(solved[0], tmp_path / "again")
    assert main(["solve", str(shoot / "walk.c3d"), str(shoot / "calm.c3d"), "-o", str(folder)]) == 0
    assert "broken" not in (folder / "batch-report.json").read_text()


def test_takes_share_the_skeleton_of_a_calibration_take(shoot, tmp_path):
    takes = [str(shoot / f"{name}.c3d") for name in ("walk", "gappy")]
    options = ["--actor", str(shoot / "calm.c3d"), "--rotation-order", "ZXY"]
    assert main(["solve", *takes, *options, "-o", str(tmp_path)]) == 0
    one, other = ((tmp_path / name).read_text().partition("MOTION")[0] for name in ("walk.bvh", "gappy.bvh"))
    assert one == other


def test_a_take_that_kills_its_worker_costs_only_itself(shoot, tmp_path):
    def read_or_crash(source, **options):
        if source.stem == "calm":
            os._exit(1)
        return takewright.read_markers(source, **options)

    class Crashing(takewright.Settings):
        def __setstate__(self, state):  # which runs in the worker, as it receives its job
            vars(self).update(state)
            pkgutil.resolve_name("takewright.workflow").read_markers = read_or_crash

    report = solve_batch([shoot / "calm.c3d", shoot / "walk.c3d"], tmp_path, Crashing())
    assert (tmp_path / "walk.bvh").exists()
    assert [(take["name"], "died" in take.get("error", "")) for take in report.takes] == [
        ("calm", True),
        ("walk", False),
    ]


def test_workers_end_when_the_batch_is_killed(shoot, tmp_path):
    psutil = pytest.importorskip("psutil")
    batch = psutil.Popen(
        [sys.executable, "-m", "takewright", "solve", shoot, "-o", tmp_path], stderr=subprocess.DEVNULL
    )
    workers, report = [], tmp_path / "batch-report.json"
    while batch.poll() is None and not (workers and report.exists() and "broken" in report.read_text()):
        workers = batch.children(recursive=True) or workers
        time.sleep(0.02)
    batch.kill()
    assert workers
    assert all(one.status() == psutil.STATUS_ZOMBIE for one in psutil.wait_procs(workers, timeout=10)[1])


def test_takes_of_one_name_get_results_of_their_own():
    def names(*paths, known=()):
        return list(name_takes([SourceFile(Path(path)) for path in paths], dict(known)))

    assert names("a/walk.c3d", "a/Walk.trc", "b/walk.c3d", "a/run.c3d") == [
        "a.walk.c3d",
        "Walk.trc",
        "b.walk.c3d",
        "run",
    ]
    known = {"walk": {"take": str(Path("a/walk.c3d").absolute())}}
    assert names("a/walk.c3d", "b/walk.c3d", "a/walk.trc", known=known) == ["walk", "b.walk.c3d", "walk.trc"]


def test_a_batch_never_lands_on_its_input_or_on_a_file_that_is_no_report(shoot, tmp_path):
    before = contents(shoot)
    with pytest.raises(TakewrightError, match="it is an input"):
        solve_batch([shoot], tmp_path, labelled=shoot)
    (tmp_path / "mine.json").write_text("{}")
    with pytest.raises(TakewrightError, match="not a batch report"):
        solve_batch([shoot], tmp_path, report=tmp_path / "mine.json")
    assert contents(shoot) == before
    assert contents(tmp_path) == {Path("mine.json"): b"{}"}


def test_a_batch_never_lands_on_the_take_that_calibrates_its_actor(shoot, tmp_path, capsys):
    actor = Path(shutil.copy(shoot / "calm.c3d", tmp_path))
    assert main(["solve", str(shoot), "--actor", str(actor), "-o", str(tmp_path), "--labelled", str(tmp_path)]) == 1
    assert "it is an input" in capsys.readouterr().err
    assert actor.read_bytes() == (shoot / "calm.c3d").read_bytes()


def test_a_cluster_gives_the_same_files_though_a_worker_stops(shoot, solved, tmp_path):
    distributed = pytest.importorskip("distributed")
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(host="127.0.0.1", n_workers=2, threads_per_worker=1, **quiet) as cluster:
        victims = [cluster.workers[0].process.process]

        def stop_one(stage, done):
            if done and victims:
                victims.pop().kill()

        address = cluster.scheduler_address
        solve_batch([shoot], tmp_path, labelled=tmp_path / "markers", scheduler=address, progress=stop_one)
    assert not victims
    assert (tmp_path / "walk.bvh").exists()
    assert contents(tmp_path) == contents(solved[0])


def test_a_cluster_with_no_workers_says_so_and_gives_up(shoot, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("takewright.batch.workers._POLL_SECONDS", 0.1)
    monkeypatch.setattr("takewright.batch.workers._WORKERLESS_SECONDS", 2)
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(host="127.0.0.1", n_workers=0, **quiet) as cluster,
        pytest.warns(UserWarning, match="has no workers"),
        pytest.raises(TakewrightError, match="no workers for 2 s"),
    ):
        solve_batch([shoot], tmp_path, scheduler=cluster.scheduler_address)


@pytest.mark.skipif(os.name == "nt", reason="needs a system without drives")
def test_a_job_made_on_windows_loads_elsewhere():
    job = Job(PureWindowsPath(r"Z:\studio\a.c3d"), PureWindowsPath(r"solved\a.bvh"), None, takewright.Settings())
    assert b"WindowsPath" not in (sent := pickle.dumps(job))
    assert (pickle.loads(sent).source, pickle.loads(sent).bvh) == (Path("/studio/a.c3d"), Path("solved/a.bvh"))


def test_a_batch_runs_where_its_packages_were_added_at_run_time_as_in_blenders_console(shoot, tmp_path):
    script = f"""
import io, sys, types
sys.path[:] = {sys.path!r}
sys.modules["__main__"], sys.stdin, sys.stdout = types.ModuleType("__main__"), None, io.StringIO()
import takewright
assert takewright.solve_batch([{str(shoot / "calm.c3d")!r}], {str(tmp_path)!r}).solved
"""
    bare = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    subprocess.run([sys._base_executable, "-c", script], check=True, env=bare, cwd=tmp_path)


def test_a_loaded_actor_names_their_file_whatever_the_take_calls_them():
    person = takewright.label(takewright.demo_take(1, 30, missing=0).cloud)
    points = np.concatenate([person.points, 0.85 * person.points + [3, 0, 0]], axis=1)
    names = tuple(f"{subject}:{name}" for subject in "AB" for name in person.names)
    pair = takewright.label(takewright.MarkerCloud(points, 30, names), trust_labels=True)
    paths = name_results(Path("pair.bvh"), pair, [takewright.calibrate(pair.only("B"), "Anna")])
    assert sorted(path.name for path in paths) == ["pair.A.bvh", "pair.Anna.bvh"]
