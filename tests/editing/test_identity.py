from dataclasses import replace

import numpy as np
import pytest

import takewright
from takewright.editing import archive, locks, solving
from takewright.editing.markers import label_edits, relabelling
from takewright.editing.session import Session


@pytest.fixture(scope="module")
def pair():
    one, other = (takewright.demo_take(2, 60, seed=seed).cloud for seed in (0, 1))
    points = np.concatenate([one.points, other.points + np.array([2.5, 0, 0])], axis=1)
    session = Session(replace(one, points=points, names=tuple(f"*{column}" for column in range(points.shape[1]))))
    return solving.solve_whole(relabelling.relabel(session, session.span), session.span)


def test_a_known_actors_name_goes_to_their_labels_pins_and_locks(pair):
    anna = replace(takewright.Actor.from_json(pair.solved("Actor2").calibration), name="Anna")
    session = locks.lock_feet(pair, "Actor2", "Left", pair.span, exact=False)
    session = label_edits.swap(session, "Actor2:LFHD", "Actor2:RFHD", slice(10, 20))
    pinned = session.take.columns[10:20, session.marker("Actor2:LFHD")]
    for _ in range(2):  # the second time, the pins bear a name that the labeller does not know
        session = solving.solve_whole(
            relabelling.relabel(session, session.span, takewright.Settings(actors=(anna,))), session.span, [anna]
        )
        session = archive.decode_changes(archive.encode_changes(session))
        assert [(one.owner, one.name, one.locked.any()) for one in session.solves] == [
            ("Actor1", "Actor1", False),
            ("Anna", "Anna", True),
        ]
        assert np.array_equal(
            session.take.columns[10:20, session.marker("Anna:LFHD")][pinned >= 0], pinned[pinned >= 0]
        )
    assert np.abs(session.solved("Anna").root - pair.solved("Actor2").root).max() < 0.05


def test_people_keep_their_names_when_the_labeller_numbers_them_otherwise(pair):
    crossed = {"Actor1": "Actor2", "Actor2": "Actor1"}
    before = replace(pair, labels=replace(pair.labels, take=pair.take.with_actor_names(crossed)), solves=())
    after = relabelling.relabel(before, before.span)
    assert np.array_equal(after.take.only("Actor1").columns, before.take.only("Actor1").columns)
