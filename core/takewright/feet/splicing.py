"""Takes a range out of a motion, and puts an edited one back with no seam."""

from dataclasses import replace

from takewright.arrays import Array
from takewright.feet.soles import Soles
from takewright.maths.quaternions import slerp
from takewright.motion import Motion


def excerpt(motion: Motion, span: slice) -> Motion:
    """The pose over some frames, without contacts or markers."""
    root, rotations = motion.root[span], motion.rotations[span]
    return Motion(motion.skeleton, root, rotations, motion.rate, actor=motion.actor, is_estimated=motion.is_estimated)


def splice(motion: Motion, edited: Motion, span: slice, bones: list[int], weight: Array) -> Motion:
    """The motion with the root and `bones` of `span` taken from `edited`, in each frame by its `weight`."""
    root = motion.root.copy()
    root[span] += weight[:, None] * (edited.root - root[span])
    rotations = motion.rotations.copy()
    blended = edited.rotations[:, bones]
    fading = weight < 1
    blended[fading] = slerp(rotations[span][fading][:, bones], blended[fading], weight[fading, None])
    rotations[span, bones] = blended
    return replace(motion, root=root, rotations=rotations)


def with_moved_contacts(motion: Motion, soles: Soles) -> Motion:
    """After a change of pose, the contacts' points must follow the feet."""
    if motion.contacts is None:
        return motion
    return replace(motion, contacts=replace(motion.contacts, points=soles.points(motion)))
