"""Twist-swing inverse kinematics as a graph: one pass down the tree, with all the bones of a level at once."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from takewright.body import rig
from takewright.training.graphs.vectors import by_depth, constant, cross, pick, total

_TRUST_IN_AXIS = 0.15  # metres: a short bone's direction is told better by its own axis than by its child
_TINY = 1e-18  # clamped to, since the exporter drops an addition this small
_BONES = rig.BODY_BONES
_LEVELS = by_depth(rig.CARRIES[:_BONES, :_BONES])


class TwistSwing(nn.Module):
    """Each bone aims at its child from where its parent really put it, so errors do not add up along a limb.

    Rotations (n, 3, 3, T) are held by their rows here: the axes of a bone's own frame, as the world sees them.
    """

    def forward(self, joints: Tensor, axes: Tensor, rest: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        own, parents = constant(rig.AXES[:_BONES]), rig.PARENTS[:_BONES].clip(0)
        children = np.where((rig.CHILD >= 0) & (rig.CHILD < _BONES), rig.CHILD, np.arange(len(rig.CHILD)))[:_BONES]
        offsets = (rest - pick(rest, parents))[:, None] @ own[parents]
        reach = own.transpose(1, 2) @ (pick(rest, children) - rest)[..., None]
        aims = (_length(reach) > 1e-4).float()
        along = _unit(aims * reach + (1 - aims) * (own.transpose(1, 2) @ constant(rig.ALONG[:_BONES, :, None])))
        to_rest = _frame(along, torch.eye(3)[1, :, None].expand_as(along))[..., 0].transpose(1, 2)
        points = joints.permute(1, 2, 0)
        twisting, flexion = (axis[:, 0] for axis in axes.permute(1, 2, 3, 0).split(1, 1))
        wanted = _frame(twisting, flexion)
        targets = aims * pick(points, children) + _TRUST_IN_AXIS * _mixed(along.transpose(1, 2), wanted)[:, 0]

        frames, positions, angles = wanted[:1], points[:1], [0 * points[:1]]
        for above, bones in pairwise(_LEVELS):
            up = np.searchsorted(above, parents[bones])
            frames = pick(frames, up)
            positions = pick(positions, up) + _mixed(pick(offsets, bones), frames)[:, 0]
            unturned = _mixed(own[bones].transpose(1, 2) @ own[parents[bones]], frames)
            aimed = _frame(pick(targets, bones) - pick(aims, bones) * positions, pick(flexion, bones))
            free = _twist_swing(_dots(_mixed(pick(to_rest, bones), aimed), unturned))
            angles.append(
                free.maximum(constant(rig.LOWER[bones, :, None])).minimum(constant(rig.UPPER[bones, :, None]))
            )
            frames = _turned(unturned, angles[-1])
        root_rotation = _mixed(own[:1], wanted[:1])[0].permute(2, 1, 0)
        return (
            joints[:, 0],
            root_rotation,
            pick(torch.cat(angles), np.argsort(np.concatenate(_LEVELS))).permute(2, 0, 1),
        )


def _length(vectors: Tensor) -> Tensor:
    return total(vectors * vectors).clamp(min=_TINY).sqrt()


def _unit(vectors: Tensor) -> Tensor:
    return vectors / _length(vectors)


def _mixed(shares: Tensor, rows: Tensor) -> Tensor:
    """Matrices (n, R, 3) that are the same in every frame, times rotations."""
    count = int(rows.shape[0])
    return (shares @ rows.reshape(count, 3, -1)).reshape(count, int(shares.shape[1]), 3, -1)


def _dots(rows: Tensor, others: Tensor) -> Tensor:
    """(n, 9, T): each row of one rotation with each of the other."""
    return total(rows[:, :, None] * others[:, None]).reshape(int(rows.shape[0]), 9, -1)


def _frame(first: Tensor, second: Tensor) -> Tensor:
    x = _unit(first)
    z = _unit(cross(x, second))
    return torch.cat([x, cross(z, x), z], 1).reshape(int(x.shape[0]), 3, 3, -1)


def _twist_swing(flat: Tensor) -> Tensor:
    """Twist and swing each come from a vector and a cosine, by the half-angle form of the arc tangent."""
    mix = np.zeros((9, 6))
    mix[5, 0], mix[7, 0], mix[2, 1], mix[1, 2] = 1, -1, -1, 1
    mix[4, 3], mix[8, 3], mix[0, 4], mix[0, 5] = 1, 1, 1, 1
    sines, cosines = constant(mix.T[:3]) @ flat, constant(mix.T[3:]) @ flat
    squares = (torch.tensor([[1.0, 0, 0], [0, 1, 1], [0, 1, 1]]) @ (sines * sines)).clamp(min=_TINY)
    size = squares.sqrt()
    return 2 * sines / size * (size / ((squares + cosines * cosines).sqrt() + cosines).clamp(min=_TINY)).atan()


def _turned(rows: Tensor, angles: Tensor) -> Tensor:
    """By a swing, after Rodrigues' formula, and then by a twist about the new x."""
    count = int(rows.shape[0])
    x, y, z = rows.reshape(count, 9, -1).split(3, 1)
    twist, flex, side = angles.split(1, 1)
    size = (flex * flex + side * side).clamp(min=_TINY).sqrt()
    flex, side, cos, sin = flex / size, side / size, size.cos(), size.sin()
    towards = side * y - flex * z
    change = (cos - 1) * towards - sin * x
    x, y, z = cos * x + sin * towards, y + side * change, z - flex * change
    cos, sin = twist.cos(), twist.sin()
    return torch.cat([x, cos * y + sin * z, cos * z - sin * y], 1).reshape(count, 3, 3, -1)
