"""What a batch may replace. A take here is a list of its people, so that nothing need be solved."""

import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from takewright import Settings, solve_batch
from takewright.batch.job import Outcome, failure
from takewright.batch.planning import Batch
from takewright.storage.files import write_whole
from takewright.storage.output_paths import for_each_actor

FACTS = {"fit_mm": {"": 1}, "doubtful_percent": 0, "missing_percent": 0, "frames": 1, "layout": "any"}


def pretend(jobs, workers):
    for index, job in enumerate(jobs):
        people = tuple(job.source.read_text().partition("\n")[0].split())
        paths = filter(None, [*for_each_actor(job.bvh, people), job.labelled])
        files = {str(path): f"{job.source} {people}".encode() for path in paths}
        yield index, Outcome(files, FACTS) if people else failure("nobody")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("takewright.batch.run.run_here", pretend)
    monkeypatch.setattr("takewright.storage.files._PAUSES", (0, 0))


def put(name, text="Ann"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(f"{text}\n{name}")
    return name


def results():
    return sorted(path.name for path in Path("out").iterdir() if path.stem != "batch-report")


def reported():
    return {take["name"]: take for take in json.loads(Path("out/batch-report.json").read_text())["takes"]}


def test_two_days_with_one_take_name_are_both_kept_and_both_resume():
    for day in ("day1", "day2"):
        assert not solve_batch([put(f"{day}/take.c3d")], "out", labelled="out").failed
    assert results() == ["day2.take.c3d.bvh", "day2.take.c3d.c3d", "take.bvh", "take.c3d"]
    assert solve_batch(["day2", "day1"], "out", labelled="out").resumed == 2


@pytest.mark.parametrize("name", ["take.c3d", "take.bvh", "take.Bob.bvh"])
def test_a_file_that_no_batch_wrote_is_replaced_only_when_told(name):
    takes = [put("in/take.trc", "Ann Bob" if "Bob" in name else "Ann"), put("in/other.trc")]
    put(f"out/{name}", "raw")
    assert [take["name"] for take in solve_batch(takes, "out", labelled="out").failed] == ["take"]
    assert results() == ["other.bvh", "other.c3d", name] and Path("out", name).read_text().startswith("raw")
    assert not solve_batch(takes, "out", labelled="out", overwrite=True).failed


def test_results_that_are_superseded_go_unless_they_were_edited():
    solve_batch([put("in/take.c3d")], "out", labelled="out")
    assert solve_batch([put("in/take.c3d", "")], "out").failed
    solve_batch([put("in/take.c3d", "Ann Bob")], "out")
    assert results() == ["take.Ann.bvh", "take.Bob.bvh", "take.c3d"]
    put("out/take.Bob.bvh", "edited")
    with pytest.warns(UserWarning, match="take.Bob.bvh is out of date"):
        solve_batch([put("in/take.c3d", "Cy")], "out")
    assert results() == ["take.Bob.bvh", "take.bvh", "take.c3d"]


def test_a_page_that_was_edited_is_replaced_only_when_told():
    page = solve_batch([put("in/first.c3d")], "out").page
    assert "second" in solve_batch([put("in/second.c3d")], "out").page.read_text()
    page.write_bytes(page.read_bytes() + b"A supervisor's note")
    with pytest.warns(UserWarning, match="html is out of date"):
        solve_batch([put("in/third.c3d")], "out")
    assert page.read_text().endswith("note")
    assert "third" in solve_batch(["in"], "out", overwrite=True).page.read_text()


def test_batches_at_once_lose_no_entry():
    all_started = threading.Barrier(4)

    def run(day):
        takes = [put(f"{day}/{day}{number}.c3d", "Ann" * number) for number in range(5)]
        return solve_batch(takes, "out", progress=lambda _, done: done or all_started.wait(30))

    with ThreadPoolExecutor(4) as pool:
        assert [len(report.failed) for report in pool.map(run, "abcd")] == [1] * 4
    assert (len(reported()), len(results())) == (20, 16)


def test_a_batch_that_loses_a_name_to_another_keeps_off_its_results():
    def overtake(stage, done):
        if not done:
            solve_batch([put("day2/take.c3d")], "out")

    assert len(solve_batch([put("day1/take.c3d")], "out", progress=overtake).failed) == 1
    assert "day2" in Path("out/take.bvh").read_text() and "day2" in reported()["take"]["take"]
    assert not solve_batch(["day1"], "out").failed


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_whose_digest_no_release_kept_is_replaced_only_when_told(version):
    entry = {"name": "take", "take": str(Path(put("in/take.c3d")).absolute()), "files": ["take.bvh"]} | FACTS
    report = {"format": "takewright-batch", "version": version, "takes": [entry]}
    if version == 2:
        report["written"] = {"take.bvh": {"take": entry["take"], "name": "take"}}
    put("out/take.bvh", "edited")
    Path("out/batch-report.json").write_text(json.dumps(report))
    for _ in range(2):
        assert [take["name"] for take in solve_batch([put("in/new.c3d"), "in"], "out").failed] == ["take"]
    assert Path("out/take.bvh").read_text().startswith("edited")
    assert solve_batch(["in/new.c3d"], "out").entries["take"] == entry
    assert not solve_batch(["in"], "out", overwrite=True).failed
    assert results() == ["new.bvh", "take.bvh"] and "Ann" in Path("out/take.bvh").read_text()


def test_a_take_that_is_refused_is_not_solved_and_resumes_under_its_old_options(monkeypatch):
    solve_batch([put("in/take.c3d")], "out", labelled="out")
    put("out/take.c3d", "edited")
    monkeypatch.setattr("takewright.batch.run.run_here", None)
    assert solve_batch(["in"], "out", Settings(trust_labels=True), labelled="out").failed
    assert solve_batch(["in"], "out", labelled="out").resumed == 1


def test_results_beside_their_takes_are_not_taken_for_takes():
    for name in "ab":
        report = solve_batch([Path(put(f"out/{name}.trc")).parent], "out", labelled="out")
    assert (report.resumed, report.failed) == (1, [])
    assert results() == ["a.bvh", "a.c3d", "a.trc", "b.bvh", "b.c3d", "b.trc"]
    Path("out/a.trc").unlink()
    assert "a.c3d" in solve_batch(["out"], "out").entries


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_moved_shoot_keeps_its_names_and_is_not_solved_again(move):
    Path("shoot").mkdir()
    solve_batch([put("shoot/in/take.c3d")], "shoot/out", labelled="shoot/out")
    move("shoot", "archive")
    os.utime("archive/in/take.c3d", (5, 5))
    assert solve_batch(["archive/in"], "archive/out", labelled="archive/out").resumed == 1
    report = solve_batch([put("archive/in/take.c3d", "Bob")], "archive/out", labelled="archive/out")
    assert [entry["files"] for entry in report.takes] == [["take.bvh", "take.c3d"]]
    assert "Bob" in Path("archive/out/take.bvh").read_text()


def test_another_take_in_the_place_of_a_moved_one_gets_its_own_name():
    solve_batch([put("day1/take.c3d")], "out")
    shutil.rmtree("day1")
    solve_batch([put("day2/take.c3d")], "out")
    assert results() == ["day2.take.c3d.bvh", "take.bvh"] and "day1" in Path("out/take.bvh").read_text()


def test_files_that_another_program_makes_get_the_same_names_rule_and_report():
    def export(options):
        with Batch(["in"], "out", options, suffix=".glb") as batch:
            for take in batch.pending:
                batch.store(take, {take.result: options.encode()}, FACTS | {"problems": [{}] * 150})
        return batch.report

    put("in/a.c3d"), put("in/b.c3d")
    assert [export("first").resumed for _ in range(2)] == [0, 2]
    put("out/a.glb", "edited")
    assert [take["name"] for take in export("second").failed] == ["a"]
    assert Path("out/b.glb").read_text() == "second" and len(reported()["b"]["problems"]) == 100
    assert json.loads(Path("out/batch-report.json").read_text())["version"] == 3


def test_a_file_that_stays_open_costs_only_its_take_and_one_that_is_soon_closed_nothing(monkeypatch):
    refusals, move = {"a.bvh": 99, "b.bvh": 2, "batch-report.json": 4, "batch-report.html": 0}, Path.replace

    def as_on_windows(draft, path):
        refusals[path.name] -= 1
        if refusals[path.name] >= 0:
            raise PermissionError(13, "Access is denied")
        move(draft, path)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    solve_batch([put("in/a.c3d"), put("in/b.c3d")], "out")
    assert results() == ["b.bvh"] and "Access is denied" in reported()["a"]["error"]


def test_results_may_lie_on_another_drive(monkeypatch):
    def no_way(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(os.path, "relpath", no_way)
    assert not solve_batch([put("in/a.c3d")], "out", labelled="far").failed
    assert solve_batch(["in"], "out", labelled="far").resumed == 1


def test_threads_that_write_to_one_folder_keep_their_own_drafts():
    files = [{Path(f"{number}.bvh"): b"%d" % number * 50_000} for number in range(100)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write_whole, files))
    assert all(path.read_bytes() == data for one in files for path, data in one.items())
