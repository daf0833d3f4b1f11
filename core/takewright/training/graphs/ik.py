"""Twist-swing inverse kinematics as a graph: one pass down the tree, with all the bones of a level at once."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from takewright.body import rig

_TRUST_IN_AXIS = 0.15  # metres: a short bone's direction is told better by its own axis than by its child
_TINY = 1e-18  # clamped to, since the exporter drops an addition this small
_BONES = rig.BODY_BONES
_DEPTH = rig.CARRIES[:, :_BONES].sum(0) - 1
_LEVELS = [np.flatnonzero(depth == _DEPTH) for depth in range(_DEPTH.max() + 1)]


class TwistSwing(nn.Module):
    """Each bone aims at its child from where its parent really put it, so errors do not add up along a limb.

    Rotations are held by their rows here: the axes of a bone's own frame, as the world sees them.
    """

    def forward(self, joints: Tensor, axes: Tensor, rest: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        own, parents = torch.tensor(rig.AXES[:_BONES]), rig.PARENTS[:_BONES].clip(0)
        children = np.where((rig.CHILD >= 0) & (rig.CHILD < _BONES), rig.CHILD, np.arange(len(rig.CHILD)))[:_BONES]
        offsets = (rest - _pick(rest, parents, 0))[:, None] @ own[parents]
        reach = (_pick(rest, children, 0) - rest)[:, None] @ own
        aims = (_length(reach) > 1e-4).float()
        along = _unit(aims * reach + (1 - aims) * (torch.tensor(rig.ALONG[:_BONES, None]) @ own))
        to_rest = _frame(along, torch.tensor([0.0, 1, 0]).expand_as(along)).transpose(-1, -2)
        flexion = axes[:, :, 1:]
        wanted = _frame(axes[:, :, :1], flexion)
        targets = aims * _pick(joints, children)[:, :, None] + _TRUST_IN_AXIS * along @ wanted

        frames, positions, angles = wanted[:, :1], joints[:, :1, None], [0 * joints[:, :1]]
        for above, bones in pairwise(_LEVELS):
            up = np.searchsorted(above, parents[bones])
            frames = _pick(frames, up)
            positions = _pick(positions, up) + _pick(offsets, bones, 0) @ frames
            unturned = (own[bones].transpose(1, 2) @ own[parents[bones]]) @ frames
            aimed = _frame(_pick(targets, bones) - _pick(aims, bones, 0) * positions, _pick(flexion, bones))
            free = _twist_swing(_pick(to_rest, bones, 0) @ aimed @ unturned.transpose(-1, -2))
            angles.append(free.maximum(torch.tensor(rig.LOWER[bones])).minimum(torch.tensor(rig.UPPER[bones])))
            frames = _rows(angles[-1]) @ unturned
        root_rotation = (own[0] @ wanted[:, 0]).transpose(1, 2)
        return joints[:, 0], root_rotation, _pick(torch.cat(angles, 1), np.argsort(np.concatenate(_LEVELS)))


def _pick(values: Tensor, indices: np.ndarray | list[int], axis: int = 1) -> Tensor:
    return values.index_select(axis, torch.tensor(indices))


def _length(vectors: Tensor) -> Tensor:
    return (vectors * vectors).sum(-1, keepdim=True).clamp(min=_TINY).sqrt()


def _unit(vectors: Tensor) -> Tensor:
    return vectors / _length(vectors)


def _skew(vectors: Tensor) -> Tensor:
    """For rows (..., 1, 3): `other @ _skew(one)` is the cross product of one and other."""
    table = torch.tensor(np.cross(np.eye(3)[:, None], np.eye(3)).reshape(3, 9), dtype=torch.float32)
    return (vectors @ table).reshape(*vectors.shape[:-2], 3, 3)


def _frame(first: Tensor, second: Tensor) -> Tensor:
    x = _unit(first)
    crossing = _skew(x)
    z = _unit(second @ crossing)
    return torch.cat([x, -(z @ crossing), z], -2)


def _twist_swing(rows: Tensor) -> Tensor:
    """Twist and swing each come from a vector and a cosine, by the half-angle form of the arc tangent."""
    flat = rows.flatten(-2)
    mix = torch.zeros(9, 6)
    mix[5, 0], mix[7, 0], mix[2, 1], mix[1, 2] = 1, -1, -1, 1
    mix[4, 3], mix[8, 3], mix[0, 4], mix[0, 5] = 1, 1, 1, 1
    sines, cosines = (flat @ mix).chunk(2, -1)
    squares = ((sines * sines) @ torch.tensor([[1.0, 0, 0], [0, 1, 1], [0, 1, 1]])).clamp(min=_TINY)
    size = squares.sqrt()
    return 2 * sines / size * (size / ((squares + cosines * cosines).sqrt() + cosines).clamp(min=_TINY)).atan()


def _rows(angles: Tensor) -> Tensor:
    """A twist about x, then a swing, each by Rodrigues' formula."""
    parts = (angles[..., None, :] * torch.tensor([[1.0, 0, 0], [0, 1, 1]]))[..., None, :]
    size = _length(parts)
    crossing = _skew(parts / size)
    rotations = torch.eye(3) + size.sin() * crossing + (1 - size.cos()) * (crossing @ crossing)
    return rotations[:, :, 0] @ rotations[:, :, 1]
