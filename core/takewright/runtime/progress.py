"""How long jobs say where they are. A caller cancels by raising from its callback."""

from collections.abc import Callable

# Called with a stage's name when that stage starts or advances, and the share of the whole job that is done.
Progress = Callable[[str, float], None]


def silent(stage: str, done: float) -> None:
    """The default: tell no one."""


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """For a step that covers `start` to `stop` of a larger job."""
    return lambda stage, done: progress(stage, start + done * (stop - start))
