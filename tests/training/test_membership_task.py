import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from takewright.body import rig
from takewright.demo.performance import perform
from takewright.labelling.membership.features import PROP, ROOM
from takewright.runtime.networks import WEIGHTS, Network
from takewright.training.synthesis.cluttered_takes import draw_cluttered_take
from takewright.training.synthesis.poses import PoseSampler


@pytest.fixture(scope="module")
def corpus():
    return perform(10, 6, True)


def test_cluttered_takes_are_seeded_and_their_room_markers_stay_put(corpus):
    sampler = PoseSampler(corpus)
    takes = [draw_cluttered_take(corpus, sampler, np.random.default_rng(seed)) for seed in (0, *range(12))]
    assert_array_equal(takes[0].points, takes[1].points)
    assert {PROP, ROOM} <= set(np.concatenate([take.classes for take in takes]).tolist())
    for take in takes:
        assert (np.nanstd(take.points[:, take.classes == ROOM], axis=0) < 0.004).all()


def test_the_shipped_network_is_the_one_to_train_on_from_and_tells_worn_points_from_others(corpus, monkeypatch):
    pytest.importorskip("torch", reason="needs the train extra")
    from takewright.training import membership_task
    from takewright.training.engine.export import load_exported
    from takewright.training.engine.loop import as_tensors

    monkeypatch.setattr(membership_task, "_TAKES", 6)
    monkeypatch.setattr(membership_task, "read_corpus", lambda _: corpus)
    task = membership_task.membership_task()
    batch = next(task.batches(task.source(None), np.random.default_rng(0)))
    (logits,) = Network("membership")(**{name: batch[name] for name in task.inputs})
    tensors = as_tensors(batch)
    untrained = task.loss(task.network, tensors)
    load_exported(task.network.eval(), WEIGHTS / "membership")
    assert_allclose(logits, task.network(*(tensors[name] for name in task.inputs)).detach(), rtol=0.01, atol=0.1)
    assert task.loss(task.network, tensors) < untrained / 3
    assert np.mean((logits.argmax(1) < rig.BODY_BONES) == (batch["classes"] < rig.BODY_BONES)) > 0.95
