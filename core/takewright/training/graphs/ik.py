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
        own_axes = constant(rig.AXES[:_BONES])
        parents = rig.PARENTS[:_BONES].clip(0)
        children = np.where(rig.END[:_BONES] < _BONES, rig.END[:_BONES], np.arange(_BONES))
        offsets = (rest - pick(rest, parents))[:, None] @ own_axes[parents]

        # At rest each bone points at its child, or else along its own axis.
        to_child = own_axes.transpose(1, 2) @ (pick(rest, children) - rest)[..., None]
        has_child = (_length(to_child) > 1e-4).float()
        along = has_child * to_child
        along = _unit(along + (1 - has_child) * (own_axes.transpose(1, 2) @ constant(rig.ALONG[:_BONES, :, None])))
        to_rest = _build_frame(along, torch.eye(3)[1, :, None].expand_as(along))[..., 0].transpose(1, 2)

        points = joints.permute(1, 2, 0)
        twist_axes, flex_axes = (axis[:, 0] for axis in axes.permute(1, 2, 3, 0).split(1, 1))
        wanted = _build_frame(twist_axes, flex_axes)
        targets = has_child * pick(points, children) + _TRUST_IN_AXIS * _mix_rows(along.transpose(1, 2), wanted)[:, 0]

        # The frames and positions are those of the level above, starting with the hips.
        frames, positions = wanted[:1], points[:1]
        angles = [0 * points[:1]]
        for above, bones in pairwise(_LEVELS):
            parent_rows = np.searchsorted(above, parents[bones])
            frames = pick(frames, parent_rows)
            positions = pick(positions, parent_rows) + _mix_rows(pick(offsets, bones), frames)[:, 0]
            unturned = _mix_rows(own_axes[bones].transpose(1, 2) @ own_axes[parents[bones]], frames)
            direction = pick(targets, bones) - pick(has_child, bones) * positions
            aimed = _build_frame(direction, pick(flex_axes, bones))
            unlimited = _to_twist_swing(_dot_rows(_mix_rows(pick(to_rest, bones), aimed), unturned))
            above_lower = unlimited.maximum(constant(rig.LOWER[bones, :, None]))
            angles.append(above_lower.minimum(constant(rig.UPPER[bones, :, None])))
            frames = _turn(unturned, angles[-1])
        root_rotation = _mix_rows(own_axes[:1], wanted[:1])[0].permute(2, 1, 0)
        order = np.argsort(np.concatenate(_LEVELS))
        return joints[:, 0], root_rotation, pick(torch.cat(angles), order).permute(2, 0, 1)


def _length(vectors: Tensor) -> Tensor:
    return total(vectors * vectors).clamp(min=_TINY).sqrt()


def _unit(vectors: Tensor) -> Tensor:
    return vectors / _length(vectors)


def _mix_rows(shares: Tensor, rows: Tensor) -> Tensor:
    """Matrices (n, R, 3) that are the same in every frame, times rotations."""
    count = int(rows.shape[0])
    return (shares @ rows.reshape(count, 3, -1)).reshape(count, int(shares.shape[1]), 3, -1)


def _dot_rows(rows: Tensor, others: Tensor) -> Tensor:
    """(n, 9, T): each row of one rotation with each of the other."""
    return total(rows[:, :, None] * others[:, None]).reshape(int(rows.shape[0]), 9, -1)


def _build_frame(first: Tensor, second: Tensor) -> Tensor:
    x = _unit(first)
    z = _unit(cross(x, second))
    return torch.cat([x, cross(z, x), z], 1).reshape(int(x.shape[0]), 3, 3, -1)


def _to_twist_swing(flat: Tensor) -> Tensor:
    """Twist and swing each come from a vector and a cosine, by the half-angle form of the arc tangent."""
    entry = np.eye(9)  # each picks one entry of the flattened matrix
    sines = constant(np.array([entry[5] - entry[7], 0 - entry[2], entry[1]])) @ flat
    cosines = constant(np.array([entry[4] + entry[8], entry[0], entry[0]])) @ flat
    # Flex and side are two parts of one swing, so they share its size.
    squares = (torch.tensor([[1.0, 0, 0], [0, 1, 1], [0, 1, 1]]) @ (sines * sines)).clamp(min=_TINY)
    size = squares.sqrt()
    twice_axis = 2 * sines / size
    half_tangent = size / ((squares + cosines * cosines).sqrt() + cosines).clamp(min=_TINY)
    return twice_axis * half_tangent.atan()


def _turn(rows: Tensor, angles: Tensor) -> Tensor:
    """By a swing, after Rodrigues' formula, and then by a twist about the new x."""
    count = int(rows.shape[0])
    x, y, z = rows.reshape(count, 9, -1).split(3, 1)
    twist, flex, side = angles.split(1, 1)
    size = (flex * flex + side * side).clamp(min=_TINY).sqrt()
    flex, side = flex / size, side / size
    cos, sin = size.cos(), size.sin()
    towards = side * y - flex * z
    change = (cos - 1) * towards - sin * x
    x = cos * x + sin * towards
    y = y + side * change
    z = z - flex * change
    cos, sin = twist.cos(), twist.sin()
    return torch.cat([x, cos * y + sin * z, cos * z - sin * y], 1).reshape(count, 3, 3, -1)
