"""What the user should know about a result: where it is a guess, and signs that the input is not as it should be."""

from collections.abc import Iterator

import numpy as np

from takewright.arrays import Array, runs, unrotate
from takewright.egocentric.camera import STALE
from takewright.egocentric.grounding.ground import Grounded
from takewright.egocentric.grounding.maps import Jump
from takewright.egocentric.grounding.timing import Sampled
from takewright.egocentric.joints import ANKLES, HIPS, KNEES, SHOULDERS, TOES, TORSO, torso_frame
from takewright.egocentric.prior.features import RATE
from takewright.egocentric.settings import MAPS
from takewright.feet.contacts import contacts_of
from takewright.motion import Motion

_UNTOLD = 0.3  # the standard deviation of the log of the scale
_SELDOM = 0.35  # share of the frames


def notes_on(sampled: Sampled, grounded: Grounded, jumps: list[Jump], motion: Motion) -> Iterator[str]:
    yield from _on_body(grounded, motion)
    yield from _on_tracker(sampled, grounded, jumps)


def _on_body(grounded: Grounded, motion: Motion) -> Iterator[str]:
    observations = grounded.observations
    if observations.has([*TORSO, *KNEES, *ANKLES]) and _leaning(observations.local) < 0:
        yield "the body faces away from its camera, knees and toes: are the poses mirrored, or left and right swapped?"
    torso = torso_frame(observations.relative if observations.has(TORSO) else grounded.posterior.joints)
    if np.median(torso[:, 2, 2]) < -0.5:
        yield "the wearer is mostly upside down: is the up direction right?"
    if not grounded.is_scale_sure:
        sigma = grounded.placement.scale_sigma
        how = f"may be off by {2 * sigma:.0%}" if sigma < _UNTOLD else "cannot be told"
        yield f"the scale {how}: it needs clear steps over the ground, unlike a treadmill's. Give it if you know it"
    planted = contacts_of(motion).planted.any(1).mean()
    if len(motion.root) > 2 * motion.rate and planted < _SELDOM:
        yield f"a foot is planted in only {planted:.0%} of the frames: if that is wrong, check scale and offsets"


def _on_tracker(sampled: Sampled, grounded: Grounded, jumps: list[Jump]) -> Iterator[str]:
    start, stop = sampled.track_times[[0, -1]]
    scale, maps = grounded.placement.scale, sampled.camera.map_starts
    if large := [jump for jump in jumps if scale * jump.distance > MAPS.least_jump or jump.angle > MAPS.least_turn]:
        yield (
            f"the camera track jumps {_listed([jump.time - start for jump in large])}, by up to "
            f"{scale * max(jump.distance for jump in large):.2f} m and "
            f"{np.degrees(max(jump.angle for jump in large)):.0f} degrees: that was taken out"
        )
    if maps is not None and len(maps):
        yield (
            f"the tracker began a new map {_listed(list(maps - start))}: each was grounded by itself and joined at "
            "the feet, so the heading after it is a guess"
        )
    seen = sampled.observations.seen.any(1) | ~sampled.observations.has(SHOULDERS)  # hands come and go
    unseen = runs(~seen & (sampled.times <= stop))
    lengths = {
        "camera track": np.diff(np.r_[start, sampled.camera.times.clip(start, stop), stop]),
        "poses": np.array([(last - first) / RATE for first, last in unseen]),
    }
    for what, seconds in lengths.items():
        if len(gaps := seconds[seconds > 2 * STALE]):
            yield f"gaps in the {what} were bridged: {gaps.sum():.1f} s in all, and {gaps.max():.1f} s at the longest"


def _listed(seconds: list[float]) -> str:
    more = f" and {len(seconds) - 3} more times" if len(seconds) > 3 else ""
    return f"at {', '.join(f'{time:.1f}' for time in seconds[:3])} s{more}"


def _leaning(local: Array) -> float:
    """Metres by which the camera, the knees and the toes together are usually in front of what carries them."""
    shoulders, hips, knees, ankles, toes = (local[:, both].mean(1) for both in (SHOULDERS, HIPS, KNEES, ANKLES, TOES))
    ahead = -shoulders + knees - (hips + ankles) / 2 + np.nan_to_num(toes - ankles)
    return -float(np.median(unrotate(torso_frame(local), ahead)[:, 1]))
