"""The egocentric prior: a sequential convolutional VAE whose encoder denoises."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from takewright.egocentric.joints import COUNT
from takewright.egocentric.prior.features import CENTRE, FEATURES, SPREAD, STRIDE

_HINTS = COUNT + 4 + 3 + 1  # the joints' expected errors, the contacts, the vertical and the height


def with_neighbours(steps: Tensor, reach: int = 1) -> Tensor:
    """(B, T, 3C): a linear layer over this is a convolution of kernel 3, whose gradient exports to ONNX."""
    padded = functional.pad(steps, (0, 0, reach, reach))
    return torch.cat([padded[:, : -2 * reach], steps, padded[:, 2 * reach :]], -1)


class _Block(nn.Module):
    """A gated convolution that also hears the mean of the whole window, where an estimator's bias shows."""

    def __init__(self, width: int, reach: int = 1, pooled: bool = False) -> None:
        super().__init__()
        self.reach = reach
        self.norm = nn.LayerNorm(width)
        self.gate, self.value = nn.Linear(3 * width, width), nn.Linear(3 * width, width)
        self.context = nn.Linear(width, width, bias=False) if pooled else None
        self.merge = nn.Linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        normed = self.norm(hidden)
        if torch.is_autocast_enabled(hidden.device.type):
            normed = normed.bfloat16()  # before it is copied three times
        near = with_neighbours(normed, self.reach)
        gate, value = self.gate(near), self.value(near)
        if self.context is not None:
            value = value + self.context(normed.mean(1, keepdim=True))
        return hidden + self.merge(functional.silu(gate) * value)


def _halve(hidden: Tensor) -> Tensor:
    return hidden.unflatten(1, (-1, 2)).mean(2)


def _double(hidden: Tensor) -> Tensor:
    return torch.stack([hidden, hidden], 2).flatten(1, 2)


class Encoder(nn.Module):
    """Convolutions at three time scales. A window's length is a multiple of 8 frames."""

    def __init__(self, width: int, latent: int) -> None:
        super().__init__()
        self.embed = nn.Linear(STRIDE * FEATURES, width)
        self.fine = nn.ModuleList([_Block(width), _Block(width, pooled=True), _Block(width)])
        self.middle = nn.ModuleList([_Block(width, pooled=True), _Block(width, pooled=True)])
        self.coarse = nn.ModuleList([_Block(width, pooled=True), _Block(width, 2), _Block(width, 4, pooled=True)])
        self.code = nn.Linear(width + STRIDE * 3 * COUNT, latent)
        self.log_blur = nn.Parameter(torch.full((latent,), -3.0))
        self.norm = nn.LayerNorm(width)
        self.hint = nn.Linear(width, STRIDE * _HINTS)
        self.gauge = nn.Linear(width, 5)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The latent's mean; per frame, the hints of `prior/encoder.py`; per window, the gauges."""
        steps = features.unflatten(1, (-1, STRIDE))
        fine = self.fine[0](self.embed(steps.flatten(2)).float())
        middle_in = _halve(fine)
        middle = self.middle[0](middle_in)
        coarse = coarse_in = _halve(middle)
        for block in self.coarse:
            coarse = block(coarse)
        middle = self.middle[1](middle + _double(coarse - coarse_in))
        fine = self.fine[2](self.fine[1](fine + _double(middle - middle_in)))
        normed = self.norm(fine)
        hints = self.hint(normed).float().unflatten(2, (STRIDE, _HINTS)).flatten(1, 2)
        weight, *gauges = self.gauge(normed).float().unbind(-1)
        scale = torch.stack([(weight.softmax(1) * gauge).sum(1) for gauge in gauges], -1)
        return self.code(torch.cat([fine, steps[..., : 3 * COUNT].flatten(2)], -1)).float(), hints, scale


class Decoder(nn.Module):
    """Small, because the optimiser runs it and its gradient at every step."""

    def __init__(self, width: int, latent: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(3 * latent, width), nn.Linear(width, STRIDE * 3 * COUNT)])
        self.direct = nn.Linear(3 * latent, STRIDE * 3 * COUNT, bias=False)
        self.register_buffer("centre", torch.tensor(CENTRE).flatten(), persistent=False)

    def forward(self, latent: Tensor) -> Tensor:
        """(B, frames, 15, 3) in metres."""
        return self.flat_poses(with_neighbours(latent)).unflatten(2, (COUNT, 3))

    def flat_poses(self, near: Tensor) -> Tensor:
        hidden = self.layers[0](near)
        poses = self.direct(near).float() + self.layers[1](hidden * hidden.sigmoid()).float()
        return SPREAD * poses.unflatten(2, (STRIDE, -1)).flatten(1, 2) + self.get_buffer("centre")


class EgoPrior(nn.Module):
    def __init__(self, width: int = 192, latent: int = 64, decoder_width: int = 128) -> None:
        super().__init__()
        self.encoder, self.decoder = Encoder(width, latent), Decoder(decoder_width, latent)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        latent, hints, scale = self.encoder(features)
        return latent, self.decoder(latent), hints, scale
