"""What the results of a single take may replace."""

import hashlib
import pickle
import shutil
from pathlib import Path

import pytest

from takewright import TakewrightError
from takewright.storage.ledger import BVH, LEDGER_NAME, MARKERS, Destination, Results, SourceFile


@pytest.fixture(autouse=True)
def in_a_folder_with_two_takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    for name in ("a.c3d", "b.c3d"):
        Path(name).write_text(name)


def run(take, *names, text="new", asked="out/o.bvh", is_named=True, overwrite=False):
    destination = Destination(Path(asked), BVH if asked.endswith(".bvh") else MARKERS, is_named)
    results = Results(SourceFile(Path(take)), [destination], overwrite=overwrite)
    results.check()
    return results.write({Path(asked).with_name(name): f"HIERARCHY {text}".encode() for name in names})


def contents():
    return {path.name: path.read_text().removeprefix("HIERARCHY ") for path in Path("out").glob("[!.]*")}


def test_a_named_file_is_replaced_by_its_own_kind_and_needs_no_ledger():
    Path("out/o.bvh").write_text("hierarchy of another program")
    run("a.c3d", "o.bvh")
    assert [path.name for path in Path("out").iterdir()] == ["o.bvh"] and contents() == {"o.bvh": "new"}
    Path("out/o.bvh").write_text("notes")
    with pytest.raises(TakewrightError, match="not a BVH file"):
        run("a.c3d", "o.bvh")


@pytest.mark.parametrize("is_ours", [False, True])
def test_a_persons_file_that_is_foreign_or_edited_is_kept_and_nothing_is_written(is_ours):
    if is_ours:
        run("a.c3d", "o.B.bvh")
    Path("out/o.B.bvh").write_text("HIERARCHY mine")
    with pytest.raises(TakewrightError, match=r"o\.B\.bvh is kept"):
        run("a.c3d", "o.A.bvh", "o.B.bvh")
    assert contents() == {"o.B.bvh": "mine"}
    run("a.c3d", "o.A.bvh", "o.B.bvh", overwrite=True)
    run("b.c3d", "o.A.bvh", "o.B.bvh", text="b")
    assert contents() == {"o.A.bvh": "b", "o.B.bvh": "b"}


def test_only_the_same_takes_unchanged_results_are_removed():
    Path("out/o.bvh").write_text("HIERARCHY theirs")
    run("b.c3d", "o.X.bvh")
    run("a.c3d", "o.A.bvh", "o.B.bvh")
    Path("out/o.B.bvh").write_text("HIERARCHY edited")
    with pytest.warns(UserWarning, match=r"o\.B\.bvh is out of date"):
        assert run("a.c3d", "o.C.bvh") == [Path("out/o.A.bvh")]
    assert contents() == {"o.bvh": "theirs", "o.X.bvh": "new", "o.B.bvh": "edited", "o.C.bvh": "new"}


def test_a_name_that_we_chose_belongs_to_its_take_wherever_both_are_moved():
    run("a.c3d", "o.bvh", is_named=False)
    with pytest.raises(TakewrightError, match=r"the result of .*a\.c3d"):
        run("b.c3d", "o.bvh", text="b", is_named=False)
    shutil.move("out", "moved")
    run(shutil.move("a.c3d", "moved"), "o.bvh", text="again", asked="moved/o.bvh", is_named=False)
    assert "again" in Path("moved/o.bvh").read_text()


@pytest.mark.parametrize("damaged", ["", "[1]", '{"written": {"o.c3d": 3}}', '{"written": {"o.c3d": {}}}'])
def test_a_damaged_ledger_proves_nothing(damaged):
    run("a.c3d", "o.c3d", asked="out/o.c3d")
    Path("out", LEDGER_NAME).write_text(damaged)
    with pytest.raises(TakewrightError, match="may be a raw take"):
        run("a.c3d", "o.c3d", asked="out/o.c3d")


def test_a_take_has_one_identity_in_the_background_and_in_another_process(tmp_path):
    path = tmp_path / "long.c3d"
    path.write_bytes(bytes(range(256)) * 20_000)
    sent = pickle.loads(pickle.dumps(SourceFile(path)))
    early = SourceFile(path)
    early.identify_meanwhile()
    assert early.identity == sent.identity
    assert early.identity["take_sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
