"""The graphs that hold no trained values: Sinkhorn, the costs of links between frames, twist-swing IK and the fit.

They keep to float arithmetic, which every provider of ONNX Runtime has.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from takewright.body import freedoms, rig
from takewright.storage.files import write_whole
from takewright.training.engine.onnx_files import encode_onnx
from takewright.training.graphs.fit import Elimination, Kinematics
from takewright.training.graphs.ik import TwistSwing

_FAR = 1e6


class Sinkhorn(nn.Module):
    """The reject row and column have odds of one and no limit on what they take."""

    rounds = 20
    limit = 30.0  # keeps the odds inside float32, so that no logarithms are needed in the loop

    def forward(self, scores: Tensor) -> Tensor:
        # A point's scores are lowered together, since cutting them off would tie its best label with a good one.
        excess = (scores.amax(2, keepdim=True) - self.limit).clamp(min=0)
        odds = (scores - excess).clamp(min=-self.limit).exp()
        flipped = odds.transpose(1, 2)
        label_scale = (1 + odds.sum(1, keepdim=True)).rsqrt()
        for _ in range(self.rounds):
            point_total = 1 + label_scale @ flipped
            label_scale = (1 + point_total.reciprocal() @ odds).reciprocal()
        odds = odds * label_scale
        return odds / torch.maximum(point_total.transpose(1, 2), odds.sum(2, keepdim=True))


class Links(nn.Module):
    """For each point `here`: its nearest point `there`, how far that is, and how near the closest rival comes.

    Rivals are the point's second choice, and any other point that is near its first.
    """

    def forward(self, here: Tensor, there: Tensor, indices: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        here_squares = here.square().sum(2, keepdim=True)
        there_squares = there.square().sum(2, keepdim=True)
        # One product gives all squared distances: |a|^2 - 2 a.b + |b|^2.
        rows = torch.cat([here, here_squares, 0 * here_squares + 1], 2)
        columns = torch.cat([-2 * there, 0 * there_squares + 1, there_squares], 2)
        costs = rows @ columns.transpose(1, 2)
        least, chosen, second = _find_two_least(costs, 2)
        contested = _find_two_least(costs, 1)[2].transpose(1, 2)
        rival = torch.minimum(second, chosen @ contested)
        nearest = (chosen @ indices[:, None])[..., 0]
        return nearest, least[..., 0].relu().sqrt(), rival[..., 0].relu().sqrt()


def _find_two_least(costs: Tensor, axis: int) -> tuple[Tensor, Tensor, Tensor]:
    """The least cost, where it is, and the next, which is the same if there is a tie."""
    least = costs.amin(axis, keepdim=True)
    chosen = (costs <= least).float()
    second = (costs + _FAR * chosen).amin(axis, keepdim=True)
    is_tied = chosen.sum(axis, keepdim=True) > 1.5
    return least, chosen, torch.where(is_tied, least, second)


Graph = tuple[nn.Module, dict[str, tuple[int | str, ...]], tuple[str, ...]]


def graphs() -> dict[str, Graph]:
    """Each graph's module, its inputs' shapes, and its outputs."""
    bones = rig.BODY_BONES
    return {
        "sinkhorn": (Sinkhorn(), {"scores": ("frames", "points", "labels")}, ("chances",)),
        "links": (
            Links(),
            {"here": ("frames", "points", 3), "there": ("frames", "points", 3), "indices": ("points",)},
            ("nearest", "miss", "rival"),
        ),
        "ik": (
            TwistSwing(),
            {"joints": ("frames", bones, 3), "axes": ("frames", bones, 2, 3), "rest": (bones, 3)},
            ("root", "facing", "angles"),
        ),
        **_list_fit_graphs(bones),
        **_list_fit_graphs(len(rig.NAMES)),
    }


def _list_fit_graphs(bones: int) -> dict[str, Graph]:
    unknowns = freedoms.count(bones)
    return {
        f"kinematics_{bones}": (
            Kinematics(bones),
            {
                "root_rotation": ("frames", 3, 3),
                "angles": ("frames", bones, 3),
                "joints": (bones, 3),
                "attachments": ("points", bones, 4),
            },
            ("bones", "markers", "screws"),
        ),
        f"elimination_{bones}": (
            Elimination(bones),
            {
                "markers": ("points", 3, "frames"),
                "screws": (unknowns, 6, "frames"),
                "targets": ("frames", "points", 3),
                "weights": ("frames", "points"),
                "loss": (2,),
                "owners": (bones, "points"),
                "levers": (unknowns,),
                **dict.fromkeys(("descent", "diagonal", "stops"), ("frames", unknowns)),
            },
            ("step", "pivots", "gains"),
        ),
    }


def example_inputs(shapes: dict[str, tuple[int | str, ...]]) -> dict[str, Tensor]:
    """Random inputs of these shapes, with a few rows along each named axis."""
    rng = np.random.default_rng(0)
    sizes = {"frames": 7, "points": 9, "labels": 11}
    inputs = {}
    for name, shape in shapes.items():
        size = [sizes[axis] if isinstance(axis, str) else axis for axis in shape]
        inputs[name] = torch.tensor(rng.normal(size=size), dtype=torch.float32)
    return inputs


def _find_free_axes(shape: tuple[int | str, ...]) -> dict[int, str]:
    return {axis: name for axis, name in enumerate(shape) if isinstance(name, str)}


def write_graphs(folder: Path) -> None:
    for name, (module, shapes, outputs) in graphs().items():
        free = [_find_free_axes(shape) for shape in shapes.values()]
        write_whole({folder / f"{name}.onnx": encode_onnx(module, example_inputs(shapes), free, outputs)})
        print(f"Wrote {folder / name}.onnx")
