import numpy as np
import pytest
from numpy.testing import assert_allclose

from takewright.demo.ego import demo_ego
from takewright.egocentric.fitting.energy import LENS_TERMS, TERMS
from takewright.egocentric.joints import FEET, LIMB_BONES, bone_lengths, torso_frame
from takewright.egocentric.prior.encoder import WINDOW
from takewright.egocentric.prior.features import FEATURES, STRIDE
from takewright.runtime.networks import WEIGHTS, Network
from takewright.training.egocentric.corpus import draw_take, read_subject

torch = pytest.importorskip("torch", reason="needs the train extra")


@pytest.fixture(scope="module")
def prior():
    from takewright.training.egocentric.network import EgoPrior
    from takewright.training.engine.export import load_exported

    load_exported(network := EgoPrior(), WEIGHTS / "ego")
    return network


def test_the_weights_to_train_on_from_are_those_that_ship(prior, rng):
    features = rng.normal(0, 0.5, (2, 40, FEATURES)).astype(np.float32)
    for found, expected in zip(Network("ego")(features=features), prior(torch.tensor(features)), strict=True):
        assert_allclose(found, expected.detach().numpy(), atol=0.02)


@pytest.mark.parametrize(("name", "widths"), [("ego_energy", TERMS), ("ego_energy_lens", TERMS | LENS_TERMS)])
def test_the_shipped_graphs_give_the_energy_and_its_gradient(prior, rng, name, widths):
    from takewright.training.egocentric.energy import LatentEnergy

    terms = {term: rng.uniform(0.1, 0.5, (3, WINDOW, width)).astype(np.float32) for term, width in widths.items()}
    latent = torch.tensor(rng.normal(0, 0.5, (3, WINDOW // STRIDE + 2, 64)), dtype=torch.float32, requires_grad=True)
    values, joints = LatentEnergy(prior.decoder)(latent, {term: torch.tensor(array) for term, array in terms.items()})
    expected = values, torch.autograd.grad(values.sum(), latent)[0], joints
    for found, wanted in zip(Network(name)(latent=latent.detach().numpy(), **terms), expected, strict=True):
        assert_allclose(found, wanted.detach().numpy(), atol=0.002 * float(wanted.detach().abs().max()))


def test_examples_are_seeded_and_a_small_prior_learns_from_them():
    from takewright.training.egocentric.network import EgoPrior
    from takewright.training.egocentric.task import ego_task, make_batch
    from takewright.training.engine.loop import as_tensors

    joints = demo_ego().joints
    axes = torso_frame(joints).swapaxes(1, 2)  # for the head, and for both hands
    takes = np.concatenate([joints, joints[:, :1], axes, axes[:, :2], axes[:, :2]], 1)[:288].reshape(6, 48, 23, 3)
    one, again = (make_batch(takes.astype(np.float32), np.random.default_rng(1)) for _ in range(2))
    assert all(np.array_equal(one[name], again[name]) and np.isfinite(one[name]).all() for name in one)
    torch.manual_seed(0)
    network, loss, losses = EgoPrior(width=16, latent=16, decoder_width=16), ego_task().loss, []
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(25):
        optimiser.zero_grad()
        losses.append(loss(network, as_tensors(one)))
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < 0.6 * losses[0]


@pytest.mark.parametrize("file", ["100style.npz", "cmu_24hz/cmu_035.npz"])
def test_corpus_takes_are_human_and_stand_on_the_floor(recordings, file, rng):
    take = draw_take(next(read_subject(recordings / "motion/train" / file)), rng)
    assert 2 < bone_lengths(take[:, :15])[:, LIMB_BONES].sum(1).mean() < 3.4
    assert 0 < np.median(take[:, FEET, 2].min(1)) < 0.06
