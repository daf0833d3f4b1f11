"""Minimises the energy over the prior's latent, in overlapping windows that advance together."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from takewright.arrays import Array
from takewright.egocentric.fitting.lbfgs import minimise
from takewright.egocentric.joints import ANKLES, COUNT, FEET, KNEES
from takewright.egocentric.prior.encoder import OVERLAP, WINDOW, blend, cover
from takewright.egocentric.prior.features import STRIDE
from takewright.egocentric.settings import ENERGY
from takewright.runtime.networks import Network, batch_size
from takewright.runtime.progress import Progress, silent
from takewright.runtime.threads import in_parallel, spans

_POSITIONS = ("origins", "observed", "means", "camera")


def fit_latent(latent: Array, terms: dict[str, Array], progress: Progress = silent) -> Array:
    """The joints (frames, 15, 3) of least energy, starting from the encoder's `latent`."""
    windows = cover(len(terms["observed"]), WINDOW, OVERLAP, STRIDE)
    network = Network("ego_energy_lens" if "peaks" in terms else "ego_energy")

    def run(batch: slice) -> Array:
        start, inputs, centres = cut_windows(latent, terms, windows[batch])

        def evaluate(points: Array, rows: Array) -> list[Array]:
            """The energies, their gradients and the joints of the windows in `rows`."""
            chosen = inputs if len(rows) == len(start) else {name: values[rows] for name, values in inputs.items()}
            return network(latent=points.reshape(-1, *start.shape[1:]), **chosen)

        def objective(points: Array, rows: Array) -> tuple[Array, Array]:
            values, gradients, _ = evaluate(points, rows)
            return values, gradients.reshape(points.shape)

        best = minimise(objective, start.reshape(len(start), -1), ENERGY.iterations, ENERGY.history)
        _, _, joints = evaluate(best, np.arange(len(best)))
        return joints + centres

    batches = spans(len(windows), batch_size(40))
    pieces = []
    for piece in in_parallel(run, batches):
        pieces.append(piece)
        progress("Refining", len(pieces) / len(batches))
    return blend(np.concatenate(pieces), windows, OVERLAP).reshape(-1, COUNT, 3)


def cut_windows(latent: Array, terms: dict[str, Array], windows: Array) -> tuple[Array, dict[str, Array], Array]:
    """Each window's latent, its terms and its centre. Positions are from that, so that float32 serves a long walk."""
    steps = windows[:, :1] // STRIDE + np.arange(WINDOW // STRIDE + 2)
    start = np.pad(latent, [(1, 1), (0, 0)])[steps].astype(np.float32)
    centres = terms["origins"][windows[:, :1]]
    inputs = {}
    for name, values in terms.items():
        centred = values[windows] - centres if name in _POSITIONS else values[windows]
        inputs[name] = centred.astype(np.float32)
    return start, inputs, centres


def plant_feet(joints: Array, terms: dict[str, Array]) -> Array:
    """Stops the guessed feet of `joints` (frames, 15, 3) from sliding, which the latent is too coarse to do.

    Each level path goes through a Whittaker smoother, whose penalty is the weight of each step in `terms`.
    """
    planted = joints.copy()
    steps = sparse.eye(len(joints) - 1, len(joints), 1) - sparse.eye(len(joints) - 1, len(joints))
    bends = steps.tocsr()[1:] - steps.tocsr()[:-1]
    for joint in FEET:
        precisions = terms["precisions"][:, 3 * joint]
        weights = terms["velocity_weights"][:-1, 3 * joint]
        sureness = weights * ENERGY.slide**2
        weights = weights * (1 + ENERGY.firmness * sureness**4)
        nearness = sparse.diags(precisions) + bends.T @ bends / ENERGY.release**2
        stillness = steps.T @ sparse.diags(weights) @ steps
        planted[:, joint, :2] = spsolve((nearness + stillness).tocsc(), nearness @ joints[:, joint, :2])
    planted[:, KNEES] += (planted - joints)[:, ANKLES] / 2
    return planted
