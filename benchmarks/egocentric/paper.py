"""The egocentric paper's two stages and the variants in its supplement, with our energy and our L-BFGS."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from egocentric.priors import FRAMES, NUMBERS, Prior
from takewright.arrays import Array
from takewright.egocentric.fisheye import Detections
from takewright.egocentric.fitting.energy import TERMS
from takewright.egocentric.fitting.lbfgs import minimise
from takewright.egocentric.fitting.lens import build_lens_terms
from takewright.egocentric.joints import COUNT, bone_lengths
from takewright.egocentric.prior.encoder import blend, cover
from takewright.egocentric.prior.features import EgoObservations
from takewright.training.egocentric.energy import build_differences, compute_energy

_OVERLAP, _HEATMAP = 2, 1e-2
_LOCAL = {"precisions": 1e-6, "acceleration_weights": 1e-5, "length_weights": 1e-2}
_GLOBAL = {"precisions": 1e-2, "acceleration_weights": 1e-3, "length_weights": 1e-2}


@dataclass(frozen=True)
class Paper:
    priors: tuple[Prior, Prior]  # local and global
    penalty: float = 0  # on the latent's squared length
    is_direct: bool = False  # whether the poses are optimised, and the encoder serves only the penalty
    iterations: int = 30

    def __call__(self, observations: EgoObservations, detections: Detections) -> Array:
        """The joints in the world of `observations`, which must be in metres."""
        windows = cover(len(observations.local), FRAMES, _OVERLAP)
        lengths = {"lengths": bone_lengths(observations.local).mean(0)}
        rotations, positions = observations.rotations[windows], observations.positions[windows, None]
        at_rest = replace(
            observations, rotations=np.eye(3) + 0 * observations.rotations, positions=0 * observations.positions
        )
        heatmaps = {name: values[windows] for name, values in build_lens_terms(at_rest, detections, _HEATMAP).items()}
        local = self._stage(self.priors[0], observations.local[windows], _LOCAL | lengths | heatmaps)
        from_first = (local @ rotations.swapaxes(2, 3) + positions - positions[:, :1]) @ rotations[:, :1]
        refined = self._stage(self.priors[1], from_first, _GLOBAL | lengths)
        return blend(refined @ rotations[:, :1].swapaxes(2, 3) + positions[:, :1], windows, _OVERLAP)

    def _stage(self, prior: Prior, joints: Array, given: dict[str, float | Array]) -> Array:
        poses, differences = torch.tensor(joints).float().flatten(2), build_differences(FRAMES)
        named = dict.fromkeys(TERMS, 0.0) | given | {"means": poses}
        terms = {name: torch.as_tensor(values).float() for name, values in named.items()}
        start = poses if self.is_direct else prior.encode(poses)

        def decoded(points: Tensor) -> Tensor:
            shaped = points.reshape(-1, *start.shape[1:])
            return shaped if self.is_direct else prior.decoder(shaped)

        def objective(points: Array, rows: Array) -> tuple[Array, Array]:
            free = torch.tensor(points, requires_grad=True)
            own = {name: values[rows] if values.ndim == 3 else values for name, values in terms.items()}
            latent = prior.encode(free.reshape(-1, FRAMES, NUMBERS)) if self.is_direct else free
            values = compute_energy(decoded(free), own, differences) + self.penalty * latent.square().flatten(1).sum(1)
            return values.detach().numpy(), torch.autograd.grad(values.sum(), free)[0].numpy()

        best = minimise(objective, start.flatten(1).numpy(), self.iterations)
        return decoded(torch.tensor(best)).numpy().reshape(-1, FRAMES, COUNT, 3)
