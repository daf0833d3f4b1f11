"""The most that a marker file may hold. Readers check these before they allocate."""

from takewright.errors import TakewrightError

MAX_BYTES = 8 * 2**30
MAX_FRAMES = 5_000_000
MAX_COLUMNS = 10_000
MAX_SAMPLES = 400_000_000  # frames times columns
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 1_000_000
MIN_RATE, MAX_RATE = 0.1, 100_000
_SURELY_AFFORDABLE = 1_000_000  # cells
_MOST_CELLS_FOR_EACH_HELD = 30


def check_bytes(size: int) -> None:
    _check(size, MAX_BYTES, "bytes")


def check_lines(lines: int) -> None:
    _check(lines, MAX_LINES, "lines")


def check_shape(frames: int, columns: int) -> None:
    _check(frames, MAX_FRAMES, "frames")
    _check(columns, MAX_COLUMNS, "points in a frame")
    _check(frames * columns, MAX_SAMPLES, "samples (frames times points)")


def check_filled(cells: int, held: int) -> None:
    """A small file may not claim a vast table by leaving nearly all of it out."""
    if cells > max(_SURELY_AFFORDABLE, _MOST_CELLS_FOR_EACH_HELD * held):
        raise TakewrightError("its rows are far too short for all that its header names")


def is_rate(rate: float) -> bool:
    return MIN_RATE <= rate <= MAX_RATE


def check_rate(rate: float) -> None:
    if not is_rate(rate):
        raise TakewrightError(f"the frame rate is {rate:g}, and must be from {MIN_RATE} to {MAX_RATE:,}")


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TakewrightError(f"{count:,} {what} are over the limit of {limit:,}")
