"""Works out from an object's keys at which frames it was sampled, and in which of them it was not seen."""

from collections.abc import Iterable, Iterator

import numpy as np
from bpy.types import ID, Object

from takewright.arrays import Array

from . import actions
from .keyframes import keys_of

_LEAST_RATE = 10  # samples a second; keys further apart were set by hand, and what lies between them is no gap


def influences(start: Object) -> list[Object]:
    """The object, and all that move it as parents or through constraints."""
    found = [start]
    for one in found:
        holders = [one, *(one.pose.bones if one.pose else ())]
        targets = [getattr(constraint, "target", None) for holder in holders for constraint in holder.constraints]
        found += [other for other in dict.fromkeys([one.parent, *targets]) if other and other not in found]
    return found


def key_times(owner: ID) -> Iterator[tuple[str, Array]]:
    """The path of each curve that plays on the owner, and the scene frames of its keys."""
    animation = owner.animation_data
    for curve in actions.curves_played_by(animation):
        yield curve.data_path, keys_of(curve)[:, 0].astype(float)
    for strip in (
        (strip for track in animation.nla_tracks if not track.mute for strip in track.strips) if animation else ()
    ):
        for curve in actions.curves_played_by(strip):
            frames = keys_of(curve)[:, 0].astype(float)
            frames = frames[(frames >= strip.action_frame_start) & (frames <= strip.action_frame_end)]
            period = strip.action_frame_end - strip.action_frame_start
            repeats = np.add.outer(period * np.arange(np.ceil(strip.repeat)), frames - strip.action_frame_start)
            frames = strip.frame_start + strip.scale * np.unique(repeats)
            yield curve.data_path, frames[frames <= strip.frame_end + 1e-3]


def sampling(times: Iterable[Array], frame_rate: float) -> tuple[float, float, int] | None:
    """The first frame, the step and the number of the samples; None if no curve is keyed densely."""
    dense = [one for one in times if len(one) > 2 and 0 < np.median(np.diff(one)) <= frame_rate / _LEAST_RATE]
    if not dense:
        return None
    steps = np.concatenate([np.diff(one) for one in dense])
    usual = np.median(steps)
    rate = frame_rate / steps[np.abs(steps - usual) < 0.25 * usual].mean()
    # Key times have few digits, and a rate that is slightly off would drift by whole samples over a long take.
    rate = next((near for near in (round(rate), round(rate * 1.001) / 1.001) if abs(near / rate - 1) < 2e-4), rate)
    first, last = min(one[0] for one in dense), max(one[-1] for one in dense)
    return first, frame_rate / rate, round((last - first) * rate / frame_rate) + 1


def keyed(times: list[Array], first: float, step: float, count: int) -> Array | None:
    """Which samples have a key on one of these curves; None if they are not keyed on nearly every sample."""
    samples = np.unique(np.round((np.concatenate([[], *times]) - first) / step).astype(int))
    if len(samples) < 3 or np.median(np.diff(samples)) > 1:
        return None
    return np.isin(np.arange(count), samples)
