import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from takewright import TakewrightError
from takewright.editing import archive
from takewright.editing.markers import label_edits, repairs
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.editing.solved import SERIES
from takewright.extras import Event, Extras
from takewright.findings import Finding


def test_every_part_comes_back(solved_session):
    session = label_edits.swap(solved_session, "LKNE", "RKNE", slice(10, 20))
    session = repairs.smooth(session, slice(30, 90), ["C7"], 6)
    session = replace(session, props=(PropPath("Bat", 5, np.ones((3, 3)), np.eye(4)[:3]),))
    back = archive.decode_changes(archive.encode_changes(session))
    np.testing.assert_allclose(back.cloud.points, session.cloud.points, atol=1e-6)
    np.testing.assert_array_equal(back.repairs.points, session.repairs.points)
    assert back.take.names == session.take.names and np.array_equal(back.take.columns, session.take.columns)
    assert np.array_equal(back.labels.pinned, session.labels.pinned) and back.labels.pinned.any()
    assert all(np.array_equal(getattr(back.solves[0], name), getattr(session.solves[0], name)) for name in SERIES)
    assert (back.props[0].name, back.props[0].start) == ("Bat", 5)


def test_timecode_events_and_analog_data_come_back(labelled_session, rng):
    extras = Extras(180, "01:02:03:04", (Event("Strike", 7.5, "Left"),), rng.random((180, 4, 2), np.float32))
    back = archive.decode_changes(archive.encode_changes(Session(replace(labelled_session.cloud, extras=extras))))
    assert (back.cloud.extras.timecode, back.cloud.extras.events) == (extras.timecode, extras.events)
    assert np.array_equal(back.cloud.extras.analog, extras.analog)


def test_findings_and_a_layouts_rigid_pairs_come_back(solved_session):
    findings = (Finding("slipped", "check", "C7 slipped", np.int64(3), 9, ("C7",)), Finding("up", "good", "Z is up"))
    cloud = replace(solved_session.cloud, findings=findings[1:])
    layout = replace(solved_session.take.layout, rigid=(("LFHD", "RFHD", 0.12),))
    take = replace(solved_session.take, cloud=cloud, layout=layout, findings=findings)
    solves = (replace(solved_session.solves[0], findings=findings[:1]),)
    session = Session(cloud, replace(solved_session.labels, take=take), solves=solves)
    back = archive.decode_changes(archive.encode_changes(session))
    assert (back.cloud.findings, back.take.findings, back.solves[0].findings) == (findings[1:], findings, findings[:1])
    assert back.take.layout == layout and back.cloud.convention == cloud.convention


def test_an_edit_encodes_only_what_it_changed(solved_session):
    swapped = label_edits.swap(solved_session, "LKNE", "RKNE", slice(10, 20))
    assert list(archive.encode_changes(swapped, solved_session)) == ["labels"]


def test_a_newer_format_is_refused(labelled_session, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(archive.packing, "VERSION", archive.VERSION + 1)
        parts = archive.encode_changes(labelled_session)
    with pytest.raises(TakewrightError, match="newer Takewright"):
        archive.decode_changes(parts)


@pytest.mark.parametrize("part", ["cloud", "labels", "solves"])
def test_a_cut_or_corrupted_part_is_called_damaged(solved_session, part):
    parts = archive.encode_changes(solved_session)
    whole = parts[part]
    for damaged in (whole[:1], whole[:100], whole[:-30], whole[:200] + b"\xff" * 50 + whole[250:]):
        with pytest.raises(TakewrightError, match="damaged"):
            archive.decode_changes(parts | {part: damaged})


def test_a_pickled_array_is_not_loaded():
    buffer = io.BytesIO(archive.pack(None, {}))
    with zipfile.ZipFile(buffer, "a") as file, file.open("trap.npy", "w") as entry:
        np.save(entry, np.array([{}]), allow_pickle=True)
    with pytest.raises(ValueError, match="allow_pickle"):
        archive.unpack(buffer.getvalue())
