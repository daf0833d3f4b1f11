"""How markers move with the body's unknowns: J rest joints, M rest markers and the skin's share, in that order."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array


@dataclass(frozen=True)
class BodyJacobian:
    """A whitened Jacobian (F, 3, M, 3 (J + M) + 1), kept as its factors. In full it is mostly zeros and repeats.

    Where the joints are held, J is 0.
    """

    carried: Array  # (F, M, J) the share of each marker that hangs from each joint, whitened
    bends: Array  # (F, J, 3, 3) how all that hangs from a joint moves with the joint's rest position
    turns: Array  # (F, M, 3, 3) how a marker moves with its own rest position, whitened
    deformation: Array  # (F, 3, M) and with the skin's share, whitened

    @property
    def columns(self) -> int:
        return 3 * (self.bends.shape[1] + self.turns.shape[1]) + 1

    def transposed_times(self, values: Array) -> Array:
        """Each frame's J' (F, columns, K) times its `values` (F, 3, M, K)."""
        frames, joint_count = self.bends.shape[:2]
        width = values.shape[-1]
        products = np.empty((frames, self.columns, width), np.float32)
        by_point = products[:, :-1].reshape(frames, -1, 3, width)
        below_joints = self.carried.swapaxes(1, 2)[:, None] @ values
        np.matmul(self.bends.swapaxes(2, 3), below_joints.swapaxes(1, 2), out=by_point[:, :joint_count])
        np.matmul(self.turns.swapaxes(2, 3), values.swapaxes(1, 2), out=by_point[:, joint_count:])
        products[:, -1:] = self.deformation.reshape(frames, 1, -1) @ values.reshape(frames, -1, width)
        return products

    def hessian(self) -> Array:
        """J' J (columns, columns), summed over the frames."""
        frames, marker_count, joint_count = self.carried.shape
        joints, markers = slice(3 * joint_count), slice(3 * joint_count, -1)
        hessian = np.zeros((self.columns, self.columns), np.float32)

        own = 3 * (joint_count + np.arange(marker_count))[:, None] + np.arange(3)
        hessian[own[:, :, None], own[:, None]] = (self.turns.swapaxes(2, 3) @ self.turns).sum(0)
        if joint_count:
            # By axis and then by joint, so that the innermost loops are long.
            bends = self.bends.transpose(0, 2, 3, 1).reshape(frames, 3, -1)
            pairs = (bends.swapaxes(1, 2) @ bends.copy()).reshape(frames, 3, joint_count, 3, joint_count)
            shared = self.carried.swapaxes(1, 2) @ self.carried
            between = np.einsum("fajbk,fjk->ajbk", pairs, shared)
            hessian[joints, joints] = between.transpose(1, 0, 3, 2).reshape(3 * joint_count, -1)

            turned = (self.turns.transpose(0, 3, 1, 2).reshape(frames, -1, 3) @ bends).reshape(
                frames, 3, marker_count, 3, joint_count
            )
            across = np.einsum("fambj,fmj->ambj", turned, self.carried)
            hessian[markers, joints] = across.transpose(1, 0, 3, 2).reshape(3 * marker_count, -1)
            hessian[joints, markers] = hessian[markers, joints].T
        hessian[-1] = hessian[:, -1] = self.transposed_times(self.deformation[..., None]).sum(0)[:, 0]
        return hessian
