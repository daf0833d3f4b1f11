import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from takewright.arrays import length
from takewright.body import rig
from takewright.body.surface import surface
from takewright.cli import main
from takewright.demo.performance import perform
from takewright.runtime.networks import WEIGHTS, Network
from takewright.training.synthesis.clutter import draw_props_alone
from takewright.training.synthesis.corpus import pose_from_world
from takewright.training.synthesis.poses import PoseSampler
from takewright.training.synthesis.scenes import body_scene, hand_scene


@pytest.fixture(scope="module")
def sampler():
    return PoseSampler(perform(10, 10))


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="needs the train extra")


def run_unquantised(name, **inputs):
    """As on a GPU. The CPU's eight-bit graph rounds to a scale that depends on the whole batch."""
    session = onnxruntime.InferenceSession(WEIGHTS / f"{name}.onnx")
    return session.run(None, {key: np.asarray(value, np.float32) for key, value in inputs.items()})[0]


def test_world_rotations_give_back_the_pose():
    pose = perform(10, 5)
    found = pose_from_world(pose.root, pose.world(surface().joints)[0][:, : rig.BODY_BONES])
    assert_allclose(found.angles, pose.angles, atol=1e-3)


@pytest.mark.parametrize("scene", [body_scene, hand_scene])
def test_scenes_are_seeded_and_hold_gaps_and_ghosts(sampler, scene):
    one, again, other = (scene(sampler, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert all(np.array_equal(one[name], again[name]) for name in one)
    assert not np.array_equal(one["vertices"], other["vertices"])
    assert np.isfinite(one["points"]).all()
    assert one["seen"][one["vertices"] < 0].any()
    assert 0.5 < one["seen"][one["vertices"] >= 0].mean() < 1


def test_scenes_hold_parts_of_bodies_and_things_without_a_body(sampler, rng):
    heights = [
        surface().skin[worn[worn >= 0], 2] for worn in (body_scene(sampler, rng)["vertices"][0] for _ in range(40))
    ]
    spans = {(one.min() < 0.3, one.max() > 1.3) for one in heights if len(one)}
    assert spans == {(True, True), (True, False), (False, True)}
    assert draw_props_alone(4, rng)[1].any()


def test_the_shipped_labeller_knows_where_points_are_in_any_order_and_with_padding(sampler, rng):
    scene, body = body_scene(sampler, rng), surface()
    logits, _ = Network("body")(points=scene["points"], seen=scene["seen"])
    real = scene["seen"] & (scene["vertices"] >= 0)
    guesses = body.skin[body.body_anchors[logits[real][:, :-1].argmax(1)]]
    assert np.median(length(guesses - body.skin[scene["vertices"][real]])) < 0.04
    order = rng.permutation(np.flatnonzero(scene["seen"][0]))
    padded = run_unquantised("body", points=scene["points"], seen=scene["seen"])
    alone = run_unquantised("body", points=scene["points"][:1, order], seen=np.ones((1, len(order))))
    assert_allclose(alone[0], padded[0, order], atol=0.01)


def test_the_eight_bit_labeller_agrees_with_the_exact_one(sampler, rng):
    scene = body_scene(sampler, rng)
    inputs = {"points": scene["points"], "seen": scene["seen"]}
    differences = softmax(Network("body")(**inputs)[0], -1) - softmax(run_unquantised("body", **inputs), -1)
    assert 0 < np.abs(differences[scene["seen"]]).sum(1).mean() < 0.1


@pytest.mark.parametrize("model", ["body", "hand", "solver"])
def test_the_weights_to_train_on_from_are_those_that_ship(torch, model, rng):
    from takewright.training.engine.export import load_exported
    from takewright.training.run import TASKS

    network = TASKS[model]().network.eval()
    load_exported(network, WEIGHTS / model)
    points = {"points": rng.normal(0, 0.1, (2, 12, 3)), "seen": np.ones((2, 12))}
    inputs = {"features": rng.normal(0, 0.5, (2, 421))} if model == "solver" else points
    outputs = network(*(torch.tensor(value).float() for value in inputs.values()))
    expected = outputs[0].detach().numpy()
    assert_allclose(run_unquantised(model, **inputs), expected, atol=0.01 * np.abs(expected).max())


def write_corpus(folder, rng):
    limbs = ["Collar", "Shldr", "ForeArm", "Hand", "Thigh", "Shin", "Foot"]
    joints = ["hip", "abdomen", "chest", "neck", "head", *(side + limb for side in "lr" for limb in limbs)]
    parents = [-1, 0, 1, 2, 3, 2, 5, 6, 7, 0, 9, 10, 2, 12, 13, 14, 0, 16, 17]
    rotvec, root = rng.normal(0, 0.2, (200, 19, 3)), np.zeros((200, 3))
    np.savez(folder / "motion.npz", joints=joints, parents=parents, rotvec=rotvec, root=root, fps=[6])


def test_train_learns_resumes_and_exports(torch, tmp_path, monkeypatch, rng):
    from takewright.training import solver_task

    monkeypatch.setattr(solver_task, "_BODIES", 8)
    write_corpus(tmp_path, rng)
    words = [
        "train",
        "solver",
        "--motion",
        str(tmp_path),
        "--weights",
        str(tmp_path / "w"),
        "--device",
        "cpu",
        "--steps",
    ]
    checkpoint = tmp_path / "w/checkpoints/solver.pt"
    assert main([*words, "3"]) == 0
    early = torch.load(checkpoint)
    assert main([*words, "8"]) == 0
    late = torch.load(checkpoint)
    assert (early["step"], late["step"], late["adam"]["state"][0]["step"]) == (3, 8, 8)
    assert late["network"]["read.weight"].norm() > early["network"]["read.weight"].norm() > 0
    session = onnxruntime.InferenceSession(tmp_path / "w/solver.onnx")
    assert session.run(None, {"features": np.zeros((5, 421), np.float32)})[0].shape == (5, 22, 3)
    assert b"site-packages" not in (tmp_path / "w/solver.onnx").read_bytes()


def test_the_up_network_trains_and_ships_the_weights_to_train_on_from(torch, tmp_path, monkeypatch, rng):
    from takewright.labelling.orientation.up_axis import FEATURES
    from takewright.training import up_task
    from takewright.training.engine.export import load_exported

    monkeypatch.setattr(up_task, "_TAKES", 40)
    write_corpus(tmp_path, rng)
    task = up_task.up_task()
    batch = next(task.batches(task.source(tmp_path), rng))
    assert batch["features"].shape[1:] == (6, 6, FEATURES)
    load_exported(task.network.eval(), WEIGHTS / "up")
    features = torch.tensor(batch["features"]).float()
    assert_allclose(Network("up")(**batch)[0], task.network(features).detach().numpy(), atol=0.05)
    assert task.loss(task.network, {"features": features}) < np.log(6) / 2
