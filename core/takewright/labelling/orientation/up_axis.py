"""Asks a network how likely a body is to be held as it is, with each axis pointing up.

Someone who lies looks like someone who stands, turned over, and someone who bends like someone who reaches out. The
network has learnt what tells them apart: flat feet, hanging arms, a level support, and a floor that is often at zero.
"""

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.labelling.perception.anchors import find_bones
from takewright.runtime.networks import Network
from takewright.takes import TO_Z_UP

# These, and the numbers in `describe_parts`, belong to the trained network. Each part begins at one of the bones.
_FIRST_BONES = np.array(rig.bones("Hips", "Spine1", "Neck", "Arm", "ForeArm", "UpLeg", "Leg", "Foot"))
_PART_OF_BONE = (rig.CARRIES[_FIRST_BONES] * _FIRST_BONES[:, None]).argmax(0)
_RIDGE = 0.04**2
FEATURES = 6 * len(_FIRST_BONES) + 5


def score_axes(points: Array, on_template: Array) -> dict[str, float]:
    """The log likelihood of each of `TO_Z_UP`, up to a constant. The arguments are those of `describe_parts`."""
    (scores,) = Network("up")(features=describe_parts(points, on_template)[None])
    return dict(zip(TO_Z_UP, scores[0].tolist(), strict=True))


def describe_parts(points: Array, on_template: Array) -> Array:
    """(axes, frames, FEATURES): how high each part of the body is, how far out and how tilted, with each axis up.

    Args:
        points: (frames, N, 3) at the template's size and about the recording's own origin. NaN if not on the body.
        on_template: (frames, N, 3)
    """
    seen = np.isfinite(points[..., 0])
    on_template = np.nan_to_num(on_template)
    parts = _PART_OF_BONE[find_bones(on_template.reshape(-1, 3))].reshape(seen.shape)
    members = seen[:, None] & (parts[:, None] == np.arange(len(_FIRST_BONES))[:, None])  # (frames, parts, N)
    shares = members / members.sum(2, keepdims=True).clip(1)
    is_marked = members.any(2)

    turned = points @ np.array(list(TO_Z_UP.values())).swapaxes(1, 2)[:, None]  # (axes, frames, N, 3)
    middle = np.nanmean(turned, axis=2, keepdims=True)
    lowest = np.nanmin(turned[..., 2], axis=2)
    centred = np.nan_to_num(turned - middle)
    centres = shares @ centred
    heights = centres[..., 2] + middle[..., 2] - lowest[..., None]

    # A ridge regression of height on template position gives the up direction in each part's own frame.
    levers = on_template[:, None] - (shares @ on_template)[:, :, None]
    weighted = (shares[..., None] * levers).swapaxes(2, 3)
    tilts = np.linalg.solve(weighted @ levers + _RIDGE * np.eye(3), weighted) @ centred[:, :, None, :, 2:]

    columns = [np.ones_like(heights), 2 * heights, 3 * length(centres[..., :2]), *np.moveaxis(2 * tilts[..., 0], -1, 0)]
    by_part = np.concatenate([column * is_marked for column in columns], axis=2)
    rises = [height - np.median(height, axis=1, keepdims=True) for height in (lowest, middle[..., 0, 2])]
    travel = length(middle[..., 0, :2] - np.median(middle[..., 0, :2], axis=1, keepdims=True))
    support = np.tanh(np.stack([lowest, 8 * lowest, 8 * rises[0], 3 * rises[1], 2 * travel], axis=2))
    return np.concatenate([by_part, 2 * support], axis=2)
