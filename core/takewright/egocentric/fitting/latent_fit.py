"""Minimises the energy over the prior's latent, in overlapping windows that advance together."""

import numpy as np

from takewright.arrays import Array
from takewright.egocentric.fitting.lbfgs import minimise
from takewright.egocentric.joints import COUNT
from takewright.egocentric.prior.features import STRIDE
from takewright.egocentric.prior.windows import OVERLAP, WINDOW, blend, cover
from takewright.egocentric.settings import ENERGY
from takewright.runtime.networks import Network, batch_size
from takewright.runtime.progress import Progress, silent
from takewright.runtime.threads import in_parallel, spans

_POSITIONS = ("origins", "observed", "means", "camera")


def fit_latent(latent: Array, terms: dict[str, Array], progress: Progress = silent) -> Array:
    """The joints (frames, 15, 3) of least energy, starting from the encoder's `latent`."""
    windows = cover(len(terms["observed"]), WINDOW, OVERLAP, STRIDE)
    network = Network("ego_energy_lens" if "peaks" in terms else "ego_energy")

    def run(span: slice) -> Array:
        start, inputs, centres = window_problems(latent, terms, windows[span])

        def evaluate(points: Array, rows: Array) -> list[Array]:
            chosen = inputs if len(rows) == len(start) else {name: values[rows] for name, values in inputs.items()}
            return network(latent=points.reshape(-1, *start.shape[1:]), **chosen)

        def objective(points: Array, rows: Array) -> tuple[Array, Array]:
            values, gradients, _ = evaluate(points, rows)
            return values, gradients.reshape(points.shape)

        best = minimise(objective, start.reshape(len(start), -1), ENERGY.iterations, ENERGY.history)
        return evaluate(best, np.arange(len(best)))[2] + centres

    batches, pieces = spans(len(windows), batch_size(40)), []
    for piece in in_parallel(run, batches):
        pieces.append(piece)
        progress("Refining", len(pieces) / len(batches))
    return blend(np.concatenate(pieces), windows, OVERLAP).reshape(-1, COUNT, 3)


def window_problems(latent: Array, terms: dict[str, Array], windows: Array) -> tuple[Array, dict[str, Array], Array]:
    """Each window's latent and terms, about a centre of its own so that float32 serves a long walk; the centres."""
    steps = windows[:, :1] // STRIDE + np.arange(WINDOW // STRIDE + 2)
    centres = terms["origins"][windows[:, :1]]
    inputs = {name: values[windows] - (centres if name in _POSITIONS else 0) for name, values in terms.items()}
    start = np.pad(latent, [(1, 1), (0, 0)])[steps].astype(np.float32)
    return start, {name: values.astype(np.float32) for name, values in inputs.items()}, centres
