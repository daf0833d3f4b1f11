"""What the user should know about a result: where it is a guess, and signs that the input is not as it should be."""

from collections.abc import Iterator

import numpy as np

from takewright.arrays import Array, runs, unrotate
from takewright.egocentric.camera import STALE
from takewright.egocentric.grounding.placement import Grounded
from takewright.egocentric.grounding.timing import Sampled
from takewright.egocentric.joints import ANKLES, HIPS, KNEES, SHOULDERS, TOES, torso_frame
from takewright.egocentric.prior.features import RATE
from takewright.feet.contacts import contacts_of
from takewright.motion import Motion

_AXES = "check that the camera track is camera to world, on the poses' axes, or give the camera offset"
_SELDOM = 0.35  # share of the frames


def notes_on(sampled: Sampled, grounded: Grounded, motion: Motion) -> Iterator[str]:
    if _leaning(sampled.observations.local) < 0:
        yield "the body faces away from its camera, knees and toes: are the poses mirrored, or left and right swapped?"
    if np.median(torso_frame(grounded.posterior.joints)[:, 2, 2]) < -0.5:
        yield "the wearer is mostly upside down: is the up direction right?"
    if not grounded.is_scale_sure:
        yield f"the wearer hardly moves, so the scale cannot be told: give it if you know it. If they did move, {_AXES}"
    planted = contacts_of(motion).planted.any(1).mean()
    if len(motion.root) > 2 * motion.rate and planted < _SELDOM:
        yield f"a foot is planted in only {planted:.0%} of the frames: if that is wrong, {_AXES}"
    start, stop = sampled.track_times[[0, -1]]
    unseen = runs(~sampled.observations.seen.any(1) & (sampled.times <= stop))
    lengths = {
        "camera track": np.diff(np.r_[start, sampled.camera.times.clip(start, stop), stop]),
        "poses": np.array([(last - first) / RATE for first, last in unseen]),
    }
    for what, seconds in lengths.items():
        if len(gaps := seconds[seconds > 2 * STALE]):
            yield f"gaps in the {what} were bridged: {gaps.sum():.1f} s in all, and {gaps.max():.1f} s at the longest"


def _leaning(local: Array) -> float:
    """Metres by which the camera, the knees and the toes together are usually in front of what carries them."""
    shoulders, hips, knees, ankles, toes = (local[:, both].mean(1) for both in (SHOULDERS, HIPS, KNEES, ANKLES, TOES))
    ahead = -shoulders + knees - (hips + ankles) / 2 + toes - ankles
    return -float(np.median(unrotate(torso_frame(local), ahead)[:, 1]))
