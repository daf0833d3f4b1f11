"""The time to refine a two-minute track, and to minimise the same energies with torch, one window at a time.

PYTHONPATH=benchmarks python -m egocentric.speed
"""

from functools import partial

import numpy as np
import torch
from tables import print_head, print_row
from timing import best_of

from takewright.arrays import Array, length
from takewright.demo.ego import demo_ego, perform_joints, record_headset
from takewright.egocentric.fitting.latent_fit import cut_windows, fit_latent
from takewright.egocentric.grounding.ground import ground
from takewright.egocentric.grounding.placement import find_placement
from takewright.egocentric.grounding.sampling import sample
from takewright.egocentric.joints import WRISTS
from takewright.egocentric.pipeline import build_problem, refine
from takewright.egocentric.prior.encoder import OVERLAP, WINDOW, blend, cover
from takewright.egocentric.prior.features import STRIDE
from takewright.egocentric.settings import ENERGY
from takewright.egocentric.wearer import Wearer
from takewright.runtime.networks import WEIGHTS
from takewright.runtime.threads import CORES, single_threaded_blas
from takewright.training.egocentric.energy import LatentEnergy
from takewright.training.egocentric.network import EgoPrior
from takewright.training.engine.export import load_exported


def with_torch(energy: LatentEnergy, latent: Array, terms: dict[str, Array], threads: int) -> Array:
    torch.set_num_threads(threads)
    windows = cover(len(terms["observed"]), WINDOW, OVERLAP, STRIDE)
    starts, inputs, centres = cut_windows(latent, terms, windows)
    pieces = [
        one_window(energy, start, {name: torch.tensor(values[row, None]) for name, values in inputs.items()})
        for row, start in enumerate(starts)
    ]
    return blend(np.concatenate(pieces) + centres, windows, OVERLAP).reshape(len(terms["observed"]), -1, 3)


def one_window(energy: LatentEnergy, start: Array, terms: dict[str, torch.Tensor]) -> Array:
    latent = torch.tensor(start[None], requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [latent], max_iter=ENERGY.iterations, history_size=ENERGY.history, line_search_fn="strong_wolfe"
    )

    def closure() -> torch.Tensor:
        optimiser.zero_grad()
        value = energy(latent, terms)[0].sum()
        value.backward()
        return value

    optimiser.step(closure)
    return energy(latent.detach(), terms)[1].numpy()


def main() -> None:
    track, prior = demo_ego(seconds=120).track, EgoPrior()
    load_exported(prior, WEIGHTS / "ego")
    whole = best_of(lambda: refine(track))
    headset = record_headset(*perform_joints(120), WRISTS)
    from_hands = best_of(lambda: refine(headset))
    with single_threaded_blas():
        sampled = sample(track, 0)
        grounded = ground(sampled, find_placement(sampled), None, Wearer())
        latent, terms = build_problem(track, sampled, grounded)
        ours, joints = best_of(lambda: fit_latent(latent, terms)), fit_latent(latent, terms)
    peer = partial(with_torch, LatentEnergy(prior.decoder), latent, terms)
    others = peer(1)
    theirs = min(best_of(partial(peer, threads), 1) for threads in (1, CORES))  # whichever suits torch better
    print_head(f"{len(track.joints)} frames, cores: {CORES}", "Seconds", "ms a frame")
    rows = {"All of `refine`": whole, "Its L-BFGS": ours, "`torch.optim.LBFGS`": theirs}
    for name, seconds in (rows | {"`refine` from head and hands": from_hands}).items():
        print_row(name, f"{seconds:.2f}", f"{1000 * seconds / len(track.joints):.2f}")
    print(f"\nOur L-BFGS is {theirs / ours:.1f} times as fast, and all of `refine` {theirs / whole:.1f} times.")
    print(f"The two minima are {1000 * length(joints - others).mean():.2f} mm apart.")


if __name__ == "__main__":
    main()
