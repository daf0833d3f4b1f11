"""Checks a chosen range of frames, or set of names."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.maths.series import smoothstep

Frames: TypeAlias = tuple[int, int] | None  # start and stop, counted from 0 with the stop left out; None for all
Names: TypeAlias = str | Iterable[str] | None  # None for all


def frame_range(frames: Frames, count: int) -> slice:
    if frames is None:
        return slice(0, count)
    whole_numbers = np.shape(frames) == (2,) and all(isinstance(end, int | np.integer) for end in frames)
    if not whole_numbers or not 0 <= frames[0] < frames[1] <= count:
        raise TakewrightError(f"frames must be whole numbers (start, stop), 0 <= start < stop <= {count}, not {frames}")
    return slice(*frames)


def find_indices(wanted: Names, names: Sequence[str], kind: str) -> list[int]:
    """Indices of the wanted names, in the order given. `kind` says what they name, for the error."""
    if wanted is None:
        return list(range(len(names)))
    wanted = [wanted] if isinstance(wanted, str) else list(dict.fromkeys(wanted))
    for name in wanted:
        if name not in names:
            raise TakewrightError(f"unknown {kind} {name!r}: choose from {', '.join(names)}")
    return [names.index(name) for name in wanted]


def check_positive(value: float, what: str) -> None:
    if not 0 < value < np.inf:
        raise TakewrightError(f"{what} must be above zero, not {value}")


def make_fade(span: slice, count: int, width: int) -> Array:
    """A weight for each frame of `span` that rises over `width` frames from each end, unless the take ends there."""
    frames = np.arange(span.start, span.stop)
    since = frames - span.start + 1 if span.start > 0 else np.full(len(frames), np.inf)
    until = span.stop - frames if span.stop < count else np.inf
    rise = min(width + 1, (len(frames) + 1) / 2)  # a short span still reaches full weight in its middle
    return smoothstep(np.minimum(since, until) / rise)
