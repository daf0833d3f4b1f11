"""The most that a marker file may hold. Readers check these before they allocate."""

from takewright.errors import TakewrightError

MAX_BYTES = 8 * 2**30
MAX_FRAMES = 5_000_000
MAX_COLUMNS = 10_000
MAX_SAMPLES = 400_000_000  # frames times columns
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 1_000_000
MIN_RATE = 0.1  # frames a second
MAX_RATE = 100_000
_SURELY_AFFORDABLE = 1_000_000  # cells
_MOST_CELLS_FOR_EACH_HELD = 30


def check_shape(frames: int, columns: int) -> None:
    check_count(frames, MAX_FRAMES, "frames")
    check_count(columns, MAX_COLUMNS, "points in a frame")
    check_count(frames * columns, MAX_SAMPLES, "samples (frames times points)")


def check_filled(cells: int, held: int) -> None:
    """A small file may not claim a vast table by leaving nearly all of it out."""
    if cells > max(_SURELY_AFFORDABLE, _MOST_CELLS_FOR_EACH_HELD * held):
        raise TakewrightError("its rows are far too short for all that its header names")


def is_rate(rate: float) -> bool:
    return MIN_RATE <= rate <= MAX_RATE


def check_rate(rate: float) -> None:
    if not is_rate(rate):
        raise TakewrightError(f"the frame rate is {rate:g}, and must be from {MIN_RATE} to {MAX_RATE:,}")


def check_count(count: float, limit: int, what: str) -> None:
    if count > limit:
        shown = f"{count:,.0f}" if isinstance(count, float) else f"{count:,}"  # a header's count may not fit a float
        raise TakewrightError(f"{shown} {what} are over the limit of {limit:,}")
