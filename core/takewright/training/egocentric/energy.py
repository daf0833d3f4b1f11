"""The energy of a window of motion. It is written once, here, and exported to ONNX together with its gradient.

Joints lie along one axis of 45 numbers, and sums, differences and shifts are products with constant matrices:
their gradients are again products, which every provider of ONNX Runtime runs well.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.fx import GraphModule
from torch.fx.experimental.proxy_tensor import make_fx

from takewright.egocentric.fitting.energy import LENS_TERMS, TERMS
from takewright.egocentric.joints import COUNT, PARENTS
from takewright.egocentric.prior.encoder import WINDOW
from takewright.egocentric.prior.features import STRIDE
from takewright.training.egocentric.network import Decoder
from takewright.training.engine.onnx_files import encode_onnx

_TRACED_BATCH = 13  # a prime that divides no other size
_AXES, _JOINTS = torch.eye(3), torch.eye(COUNT)
_PER_JOINT = torch.kron(_JOINTS, torch.ones(3, 1))
_PER_BONE = _PER_JOINT[3:, 1:].contiguous()
_TO_BONES = torch.kron((_JOINTS - _JOINTS[PARENTS]).T[:, 1:].contiguous(), _AXES)
_QUARTER_TURN = torch.kron(_JOINTS, torch.tensor([[0.0, 1, 0], [-1, 0, 0], [0, 0, 0]]))


def compute_energy(joints: Tensor, terms: Mapping[str, Tensor], differences: tuple[Tensor, Tensor]) -> Tensor:
    """(windows,) for `joints` (windows, frames, 45). `egocentric/fitting/energy.py` says what the terms hold."""
    off = joints - terms["observed"]
    depth = (off * terms["rays"]) @ _PER_JOINT
    miss = _square(off) @ _PER_JOINT - terms["ray_discounts"] * _square(depth)
    bones = joints @ _TO_BONES
    lengths = (_square(bones) @ _PER_BONE + 1e-6).sqrt()
    steps, bends = (difference @ joints for difference in differences)
    parts = [
        terms["data_weights"] * (1 + terms["loss_precisions"] * miss).log(),
        terms["precisions"] * _square(joints - terms["means"]),
        terms["length_weights"] * _square(lengths - terms["lengths"])
        + terms["bone_weights"] * (_square(bones - terms["bones"]) @ _PER_BONE),
        terms["velocity_weights"] * _square(steps) + terms["acceleration_weights"] * _square(bends),
    ]
    if "peaks" in terms:
        sight = joints - terms["camera"]
        column, row = ((sight * terms[name]) @ _PER_JOINT for name in ("to_column", "to_row"))
        apart = (_square(column) + _square(row)) / (_square(sight) @ _PER_JOINT + 1e-6)
        parts.append(terms["peaks"] * apart / (2 + apart))  # the peak less the heatmap's value
    return sum((part.flatten(1).sum(1) for part in parts[1:]), parts[0].flatten(1).sum(1))


def _square(values: Tensor) -> Tensor:
    return values * values


def build_differences(frames: int) -> tuple[Tensor, Tensor]:
    """Square matrices for the step from each frame and the bend at each, with zeros where there is none."""
    eye = torch.eye(frames)
    return nn.functional.pad(eye.diff(1, 0), (0, 0, 0, 1)), nn.functional.pad(eye.diff(2, 0), (0, 0, 1, 1))


class LatentEnergy:
    """Of a window's latent, which has one more step at each end for the decoder's convolution to read."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder.requires_grad_(False)
        steps = WINDOW // STRIDE
        self._shifts = [torch.eye(steps + 2)[start : start + steps].clone() for start in range(3)]
        self._differences = build_differences(WINDOW)

    def __call__(self, latent: Tensor, terms: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The energy, and the joints in the world."""
        poses = self._decoder.flat_poses(torch.cat([shift @ latent for shift in self._shifts], -1))
        joints = terms["cosines"] * poses + terms["sines"] * (poses @ _QUARTER_TURN) + terms["origins"]
        return compute_energy(joints, terms, self._differences), joints


class _Traced(nn.Module):
    def __init__(self, latent_energy: LatentEnergy, example: dict[str, Tensor]) -> None:
        super().__init__()

        def total(latent: Tensor, terms: list[Tensor]) -> tuple[Tensor, tuple[Tensor, Tensor]]:
            values, joints = latent_energy(latent, dict(zip(list(example)[1:], terms, strict=True)))
            return values.sum(), (values, joints)

        def with_gradient(latent: Tensor, terms: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
            gradient, (values, joints) = torch.func.grad(total, has_aux=True)(latent, terms)
            return values, gradient, joints

        latent, *terms = example.values()
        self.traced = _free_batch_size(make_fx(with_gradient)(latent, terms))

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.traced(inputs[0], list(inputs[1:]))


def _free_batch_size(traced: GraphModule) -> GraphModule:
    """Tracing writes the batch's size into every change of shape, and a symbolic trace does too. This takes it out."""
    graph, aten = traced.graph, torch.ops.aten
    inputs = graph.find_nodes(op="placeholder")
    with graph.inserting_after(inputs[-1]):
        batch = graph.call_function(aten.sym_size.int, (inputs[0], 0))
    for node in graph.nodes:
        if node.target in (aten.view.default, aten._unsafe_view.default, aten.expand.default):
            first, *rest = node.args[1]
            if first % _TRACED_BATCH == 0:
                node.update_arg(1, [batch if node.target == aten.expand.default else -1, *rest])
    traced.recompile()
    return traced


def export_energies(network: nn.Module) -> dict[str, bytes]:
    """The graphs that the optimiser calls, without and with the reprojection term, by their names' endings."""
    decoder = network.get_submodule("decoder")
    assert isinstance(decoder, Decoder)
    graphs = {}
    for ending, widths in (("_energy", TERMS), ("_energy_lens", TERMS | LENS_TERMS)):
        example = {"latent": torch.zeros(_TRACED_BATCH, WINDOW // STRIDE + 2, decoder.direct.in_features // 3)}
        example |= {name: torch.ones(_TRACED_BATCH, WINDOW, width) for name, width in widths.items()}
        traced = _Traced(LatentEnergy(decoder), example)
        free = [tuple({0: "windows"} for _ in example)]
        graphs[ending] = encode_onnx(traced, example, free, ("energy", "gradient", "joints"))
    return graphs
