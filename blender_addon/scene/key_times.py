"""Works out from an object's keys at which frames it was sampled, and in which of them it was not seen."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import ID, Object, Scene

from takewright.arrays import Array
from takewright.errors import TakewrightError

from . import actions
from .keyframes import keys_of
from .playhead import frame_rate, scene_range

_LEAST_RATE = 10  # samples a second; keys further apart were set by hand, and what lies between them is no gap
_MOST_SAMPLES = 1_000_000


@dataclass(frozen=True)
class Timing:
    start: float
    step: float
    count: int
    is_sampled: bool  # False if nothing is keyed densely, and these are the scene's frames
    keys: dict[ID, list[tuple[str, Array]]]

    @classmethod
    def of(cls, scene: Scene, objects: list[Object]) -> "Timing":
        owners = dict.fromkeys(one for source in objects for one in find_influences(source))
        shapes = filter(None, (getattr(one.data, "shape_keys", None) for one in objects))
        keys = {owner: list(_list_key_times(owner)) for owner in (*owners, *shapes)}
        first, last = scene_range(scene)
        grid = _find_sampling((frames for curves in keys.values() for _, frames in curves), frame_rate(scene))
        start, step, count = grid or (first, 1.0, last - first + 1)
        if count > _MOST_SAMPLES:
            raise TakewrightError(f"the selection's keys span {count:,} samples, and the limit is {_MOST_SAMPLES:,}")
        return cls(start, step, count, bool(grid), keys)

    @property
    def frames(self) -> Array:
        return self.start + self.step * np.arange(self.count)

    def keyed(self, owner: ID, paths: str | tuple[str, ...]) -> Array | None:
        """Which samples have a key on a curve whose path starts so; None if not nearly every one has."""
        times = np.concatenate([[], *(frames for path, frames in self.keys[owner] if path.startswith(paths))])
        samples = np.unique(np.round((times - self.start) / self.step).astype(int))
        if len(samples) < 3 or np.median(np.diff(samples)) > 1:
            return None
        return np.isin(np.arange(self.count), samples)


def find_influences(start: Object) -> list[Object]:
    """The object, and all that move it as parents or through constraints."""
    found = [start]
    for one in found:
        holders = [one, *(one.pose.bones if one.pose else ())]
        targets = [getattr(constraint, "target", None) for holder in holders for constraint in holder.constraints]
        found += [other for other in dict.fromkeys([one.parent, *targets]) if other and other not in found]
    return found


def _list_key_times(owner: ID) -> Iterator[tuple[str, Array]]:
    """The path of each curve that plays on the owner, and the scene frames of its keys."""
    animation = owner.animation_data
    for curve in actions.curves_played_by(animation):
        yield curve.data_path, keys_of(curve)[:, 0].astype(float)
    tracks = animation.nla_tracks if animation else ()
    strips = [strip for track in tracks if not track.mute for strip in track.strips]
    for strip in strips:
        first, last = strip.action_frame_start, strip.action_frame_end
        repeat_starts = (last - first) * np.arange(np.ceil(strip.repeat))
        for curve in actions.curves_played_by(strip):
            frames = keys_of(curve)[:, 0].astype(float)
            offsets = frames[(frames >= first) & (frames <= last)] - first
            frames = strip.frame_start + strip.scale * np.unique(np.add.outer(repeat_starts, offsets))
            yield curve.data_path, frames[frames <= strip.frame_end + 1e-3]


def _find_sampling(times: Iterable[Array], rate_of_scene: float) -> tuple[float, float, int] | None:
    """The first frame, the step and the number of the samples; None if no curve is keyed densely."""
    dense = [one for one in times if len(one) > 2 and 0 < np.median(np.diff(one)) <= rate_of_scene / _LEAST_RATE]
    if not dense:
        return None
    steps = np.concatenate([np.diff(one) for one in dense])
    usual = np.median(steps)
    rate = rate_of_scene / steps[np.abs(steps - usual) < 0.25 * usual].mean()
    # Key times have few digits, and a rate that is slightly off would drift by whole samples over a long take.
    usual_rates = (round(rate), round(rate * 1.001) / 1.001)  # whole, or as in NTSC
    rate = next((near for near in usual_rates if abs(near / rate - 1) < 2e-4), rate)
    first = min(one[0] for one in dense)
    last = max(one[-1] for one in dense)
    return first, rate_of_scene / rate, round((last - first) * rate / rate_of_scene) + 1
