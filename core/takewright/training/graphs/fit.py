"""The fit of a skeleton to markers as two graphs: its kinematics, and a Gauss-Newton step in time linear in its bones.

Positions are relative to the hips. A screw (slide, spin) moves the point p by slide + spin x p.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from takewright.arrays import Array
from takewright.body import freedoms, rig
from takewright.body.freedoms import ROOT
from takewright.maths.rotations import from_quaternion_parts
from takewright.training.graphs.vectors import CROSS, by_depth, constant, cross, outer, pick, total


class Kinematics(nn.Module):
    """Where a pose puts the bones and the markers, and the screw of each degree of freedom.

    Inputs are `root_rotation` (T, 3, 3), `angles` (T, J, 3), the rest `joints` (J, 3), and `attachments` (M, J, 4):
    each marker in homogeneous coordinates on its bone's `rig.AXES`, and zero on the others. Outputs are `frames`
    (J, 4, 3, T), each bone's three axes and its joint; `markers` (M, 3, T); and `screws` (N, 6, T).
    """

    def __init__(self, bones: int) -> None:
        super().__init__()
        self.bones = bones

    def forward(
        self, root_rotation: Tensor, angles: Tensor, joints: Tensor, attachments: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        count = self.bones
        twist, flex, side = angles.permute(1, 2, 0).split(1, 1)
        swing = (flex * flex + side * side).clamp(min=1e-6).sqrt()
        half_cos, half_sin = (0.5 * twist).cos(), (0.5 * twist).sin()
        half_swing = 0.5 * swing
        real = half_swing.cos()
        scale = half_swing.sin() / swing
        # From here on the swing is seen from the twisted bone.
        y = flex * half_cos + side * half_sin
        z = side * half_cos - flex * half_sin
        quaternion = torch.cat([real * half_cos, real * half_sin, scale * y, scale * z], 1)

        # Adding `0 * twist` repeats a constant in every frame.
        parents = rig.PARENTS[:count].clip(0)
        to_parent_axes = rig.AXES[parents].swapaxes(1, 2)
        table = np.einsum("jab,qbc->jcaq", to_parent_axes @ rig.AXES[:count], _build_rotation_table())
        offsets = constant(to_parent_axes) @ (joints - pick(joints, parents))[..., None]
        rotations = constant(table.reshape(count, 9, 16)) @ outer(quaternion, quaternion)
        frames = self._chain_bones(root_rotation, torch.cat([rotations, offsets + 0 * twist], 1))
        markers = attachments.reshape(-1, 4 * count) @ frames.reshape(4 * count, -1)

        # The right Jacobian of the swing gives the axes of flexion and of sideways bending.
        first_order = 2 * scale * scale
        second_order = (1 - 2 * real * scale) / (swing * swing)
        cos = half_cos * half_cos - half_sin * half_sin
        sin = 2 * half_cos * half_sin
        y = flex * cos + side * sin
        z = side * cos - flex * sin
        along, across, up, origin = (part[:, 0] for part in frames.split(1, 1))
        tilt = first_order * along + second_order * (y * up - z * across)
        flex_axis = cos * across - sin * up + side * tilt
        side_axis = sin * across + cos * up - flex * tilt

        free = np.flatnonzero(rig.FREE[:count])
        spins = pick(torch.cat([along, flex_axis, side_axis], 1).reshape(3 * count, 3, -1), free)
        slides = cross(pick(origin, free // 3), spins)
        root_screws = torch.eye(ROOT)[..., None] + 0 * twist[:1]
        screws = torch.cat([root_screws, torch.cat([slides, spins], 1)])
        return frames, markers.reshape(attachments.shape[0], 3, -1), screws

    def _chain_bones(self, root_rotation: Tensor, local: Tensor) -> Tensor:
        """`local` (J, 12, T) holds each bone's axes and joint in its parent's axes."""
        levels = by_depth(rig.CARRIES[: self.bones, : self.bones])
        hips = constant(np.r_[rig.AXES[0].T, np.zeros((1, 3))]) @ root_rotation.permute(2, 1, 0).reshape(3, -1)
        frames = [hips.reshape(1, 4, 3, -1)]
        # It sums each row's three products, and adds the parent's joint to the last.
        sums = np.c_[np.eye(4).repeat(3, 1), np.eye(4)[3]]
        for above, bones in pairwise(levels):
            count = len(bones)
            parent = pick(frames[-1], np.searchsorted(above, rig.PARENTS[bones]))
            products = pick(local, bones).reshape(count, 4, 3, 1, -1) * parent[:, None, :3]
            terms = torch.cat([products.reshape(count, 12, -1), parent[:, 3].reshape(count, 1, -1)], 1)
            frames.append((constant(sums) @ terms).reshape(count, 4, 3, -1))
        return pick(torch.cat(frames), np.argsort(np.concatenate(levels)))


class Elimination(nn.Module):
    """Solves each frame's normal equations by the articulated-body algorithm (Featherstone, 1983).

    A marker's weight is a point mass, and its weighted residual a force. Besides the `markers` and `screws` of
    `Kinematics`, the inputs are `targets` (T, M, 3) and `weights` (T, M); `loss` (2,), the inverse squares of the loss
    scale and of the residual at which outliers fade; `owners` (J, M), 1 where a bone carries a marker; `levers` (N,),
    the metres by which the force through a joint is multiplied to damp it; and, each (T, N), what the priors add to the
    `descent` and the `diagonal`, and `stops`: the stiffness that holds an angle on its upper limit, or its negative on
    the lower.

    Outputs are the `step` (T, N) and the factors: `pivots` (T, N) and `gains` (T, N, 7). Where its parent has moved by
    the screw v, an unknown's step is its gains times (-v, 1).
    """

    def __init__(self, bones: int) -> None:
        super().__init__()
        self.bones = bones
        self.unknowns = freedoms.count(bones)
        self.levels = by_depth(freedoms.CARRIES[: self.unknowns, : self.unknowns])

    def forward(
        self,
        markers: Tensor,
        screws: Tensor,
        targets: Tensor,
        weights: Tensor,
        loss: Tensor,
        owners: Tensor,
        levers: Tensor,
        descent: Tensor,
        diagonal: Tensor,
        stops: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        residuals = targets.permute(1, 2, 0) - markers
        squares = total(residuals * residuals)
        robust = weights.T[:, None] / ((1 + squares * loss[0]).sqrt() * (1 + squares * loss[1]))
        points = torch.cat([markers, 0 * squares + 1], 1)
        moments = (robust * points)[:, :, None] * torch.cat([points, residuals], 1)[:, None]
        moments = (owners @ moments.flatten(1)).reshape(self.bones, 28, -1)

        # An angle on its limit is held only if the markers below it and the priors push it further.
        wrenches = (constant(_build_inertia_table()[36:]) @ moments).reshape(self.bones, -1)
        below = constant(rig.CARRIES[freedoms.BONES[: self.unknowns], : self.bones]) @ wrenches
        below = below.reshape(self.unknowns, 6, -1)
        push = total(screws * below)[:, 0] + descent.T
        diagonal = diagonal.T + (stops.T * torch.where(push > 0, 1.0, -1.0)).relu()
        # Gauss-Newton leaves out that a chain under load is stiff, as a taut string is, and so the spine would ring.
        forces = below[:, :3]
        diagonal = diagonal + levers[:, None] * total(forces * forces)[:, 0].sqrt()

        pulls = descent.T[:, None, None] * torch.eye(7)[6, :, None, None]
        pivots, gains = self._eliminate(moments, screws[:, None], diagonal[:, None, None], pulls)
        steps = self._substitute(screws, gains)
        order = np.argsort(np.concatenate(self.levels))
        step, pivot, gain = (pick(torch.cat(parts), order) for parts in (steps, pivots, gains))
        return (
            step.reshape(self.unknowns, -1).T,
            pivot.reshape(self.unknowns, -1).T,
            gain.reshape(self.unknowns, 7, -1).permute(2, 0, 1),
        )

    def _eliminate(
        self, moments: Tensor, screws: Tensor, diagonal: Tensor, pulls: Tensor
    ) -> tuple[list[Tensor], list[Tensor]]:
        """From the tips inwards. `bodies` (n, 7, 6, T) are the articulated inertias, each above its wrench."""
        is_last = np.diff(freedoms.BONES[: self.unknowns], append=-1) != 0  # a bone's markers hang from its last angle
        table = constant(_build_inertia_table())
        pivots, gains = [], []
        bodies = moments  # never read: the deepest level has no children
        children = np.zeros(0, int)
        for level in reversed(self.levels):
            screw = pick(screws, level)  # not one split for all levels: a GPU's kernel may have only so many outputs
            joins = level[:, None] == freedoms.PARENTS[children]
            if len(children) and not np.array_equal(joins, np.eye(len(level))):
                bodies = (constant(joins) @ bodies.reshape(len(children), -1)).reshape(len(level), 7, 6, -1)
            if is_last[level].any():
                tables = table if is_last[level].all() else table * constant(is_last[level, None, None])
                own = (tables @ pick(moments, freedoms.BONES[level])).reshape(len(level), 7, 6, -1)
                bodies = bodies + own if len(children) else own
            row = total(bodies * screw) + pick(pulls, level)
            column = row[:, :6].reshape(len(level), 1, 6, -1)
            pivots.append(total(column * screw) + pick(diagonal, level))
            gains.append(row / pivots[-1])
            bodies = bodies - gains[-1] * column
            children = level
        return pivots[::-1], gains[::-1]

    def _substitute(self, screws: Tensor, gains: list[Tensor]) -> list[Tensor]:
        """From the hips outwards. `moved` (n, 7, T) is (-v, 1)."""
        padded = torch.cat([screws, 0 * screws[:, :1]], 1)
        moved = torch.eye(7)[6, None, :, None]
        above = np.array([-1])
        steps = []
        for level, gain in zip(self.levels, gains, strict=True):
            moved = pick(moved, np.searchsorted(above, freedoms.PARENTS[level]))
            steps.append(total(gain.reshape(len(level), 7, -1) * moved))
            moved = moved - steps[-1] * pick(padded, level)
            above = level
        return steps


def _build_rotation_table() -> Array:
    """(16, 3, 3): a rotation matrix is linear in the products of its unit quaternion's parts."""
    samples = np.random.default_rng(0).normal(size=(32, 4))
    samples /= np.linalg.norm(samples, axis=1, keepdims=True)
    products = (samples[:, :, None] * samples[:, None]).reshape(-1, 16)
    table = np.linalg.lstsq(products, from_quaternion_parts(*samples.T).reshape(-1, 9), rcond=1e-9)[0]
    return table.round().reshape(16, 3, 3)


def _build_inertia_table() -> Array:
    """(42, 28): the spatial inertia and the wrench, from the weighted sums of (p, 1) times (p, 1, residual)."""
    levers = np.zeros((4, 3, 6))  # a marker's Jacobian by a screw is these, weighted by (p, 1)
    levers[:3, :, 3:] = CROSS.transpose(1, 2, 0)
    levers[3, :, :3] = np.eye(3)
    table = np.zeros((7, 6, 4, 7))
    table[:6, :, :, :4] = np.einsum("aci,bcj->ijab", levers, levers)
    table[6, :, :, 4:] = levers.transpose(2, 0, 1)
    return table.reshape(42, 28)
