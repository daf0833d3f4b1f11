"""The priors of the egocentric paper's supplement, narrowed to the shipped prior's size, and their training."""

import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from takewright.arrays import Array
from takewright.egocentric.joints import COUNT
from takewright.egocentric.simulation.devices import place_cameras
from takewright.training.egocentric.corpus import get_head, read_clips
from takewright.training.egocentric.task import TakePool

FRAMES, NUMBERS = 10, 3 * COUNT
_DIVERGENCE, _BATCH, _RATE = 5e-3, 128, 1.5e-3


class Prior(nn.Module):
    """A VAE over windows (B, 10, 45). The encoder ends in the latent's mean and its log variance."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module) -> None:
        super().__init__()
        self.encoder, self.decoder = encoder, decoder

    def encode(self, windows: Tensor) -> Tensor:
        return self.encoder(windows).chunk(2, -1)[0]

    def loss(self, windows: Tensor) -> Tensor:
        mean, log_variance = self.encoder(windows).chunk(2, -1)
        rebuilt = self.decoder(mean + (log_variance / 2).exp() * torch.randn_like(mean))
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
        return ((rebuilt - windows).square().sum() + _DIVERGENCE * divergence) / len(windows)


class _Swapped(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return values.transpose(1, 2)


class _Recurrent(nn.GRU):
    def forward(self, steps: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(steps)[0]


def _blocks(layer: Callable[[int, int], nn.Module], widths: Sequence[int]) -> list[nn.Module]:
    return [
        part for one, other in pairwise(widths) for part in (layer(one, other), nn.BatchNorm1d(other), nn.LeakyReLU())
    ]


def convolutional(widths: Sequence[int] = (64, 64, 128, 128, 128), latent: int = 528) -> Prior:
    """The paper's own sizes are (64, 64, 128, 256, 512) and 2048."""

    def layer(one: int, other: int) -> nn.Module:
        return nn.Conv1d(one, other, 3, padding=1)

    flat = FRAMES * widths[-1]
    encoder = [_Swapped(), *_blocks(layer, [NUMBERS, *widths]), nn.Flatten(), nn.Linear(flat, 2 * latent)]
    opening = [nn.Linear(latent, flat), nn.Unflatten(1, (-1, FRAMES))]
    decoder = [*opening, *_blocks(layer, [*widths[::-1], widths[0]]), layer(widths[0], NUMBERS), _Swapped()]
    return Prior(nn.Sequential(*encoder), nn.Sequential(*decoder))


def perceptron(widths: Sequence[int] = (320, 320, 384, 448, 448), latent: int = 464) -> Prior:
    flat = FRAMES * NUMBERS
    encoder = [nn.Flatten(), *_blocks(nn.Linear, [flat, *widths]), nn.Linear(widths[-1], 2 * latent)]
    opening = nn.Linear(latent, widths[-1])
    closing = [nn.Linear(widths[0], flat), nn.Unflatten(1, (FRAMES, NUMBERS))]
    decoder = [opening, *_blocks(nn.Linear, [widths[-1], *widths[::-1]]), *closing]
    return Prior(nn.Sequential(*encoder), nn.Sequential(*decoder))


def recurrent(width: int = 320, latent: int = 320) -> Prior:
    """With a latent for each frame."""
    encoder = nn.Sequential(_Recurrent(NUMBERS, width, 2, batch_first=True), nn.Linear(width, 2 * latent))
    return Prior(encoder, nn.Sequential(_Recurrent(latent, width, 2, batch_first=True), nn.Linear(width, NUMBERS)))


KINDS: dict[str, Callable[[], Prior]] = {"convolutional": convolutional, "MLP": perceptron, "GRU": recurrent}


def trained(kind: str, corpus: Path, minutes: float, kept: Path | None) -> tuple[Prior, Prior]:
    """The local and the global prior, which share `minutes` of processor time. They are saved in `kept`."""
    torch.manual_seed(0)
    local, whole = KINDS[kind](), KINDS[kind]()
    priors = nn.ModuleList([local, whole])
    path = kept / f"{kind}-{minutes:g}.pt" if kept else None
    if path and path.exists():
        priors.load_state_dict(torch.load(path, weights_only=True))
    else:
        rng = np.random.default_rng(0)
        pool = TakePool(read_clips(corpus), rng)
        for prior in (local, whole):
            _train(prior, pool, prior is local, 30 * minutes, rng)
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.save(priors.state_dict(), path)
    priors.eval().requires_grad_(False)
    return local, whole


def _train(prior: Prior, pool: TakePool, is_local: bool, seconds: float, rng: np.random.Generator) -> None:
    torch.set_flush_denormal(True)
    optimiser, start = torch.optim.AdamW(prior.parameters(), _RATE, fused=True), time.process_time()
    while (done := (time.process_time() - start) / seconds) < 1:
        optimiser.param_groups[0]["lr"] = _RATE * min(0.02 + 30 * done, 1, 1.5 * (1 - done))
        prior.loss(torch.tensor(_windows(pool, is_local, rng)).flatten(2)).backward()
        nn.utils.clip_grad_norm_(prior.parameters(), 5.0)
        optimiser.step()
        optimiser.zero_grad()


def _windows(pool: TakePool, is_local: bool, rng: np.random.Generator) -> Array:
    """Each frame as its own camera sees it, or as the window's first camera does."""
    takes = pool.draw(rng, _BATCH, FRAMES)
    rotations, positions = (part if is_local else part[:, :1] for part in place_cameras(*get_head(takes), rng))
    return (takes[:, :, :COUNT] - positions[:, :, None]) @ rotations
