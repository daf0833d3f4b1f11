"""The most that a marker file may hold. Readers check these before they allocate."""

from takewright.errors import TakewrightError

MAX_BYTES = 8 * 2**30
MAX_STREAMED_BYTES = 2**40  # of a marker file, of which only the seen samples are kept
MAX_FRAMES = 5_000_000
MAX_SOURCE_COLUMNS = 250_000  # of a marker file, which may have one for each tracklet
MAX_COLUMNS = 10_000  # that are kept, once the tracklets share theirs
MAX_SAMPLES = 400_000_000  # frames times the columns that are kept
MAX_ANALOG_SAMPLES = 2**31
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 16_000_000
MIN_RATE = 0.1  # frames a second
MAX_RATE = 100_000
_SURELY_AFFORDABLE = 1_000_000  # cells
_MOST_CELLS_FOR_EACH_HELD = 30


def check_shape(frames: int, columns: int) -> None:
    check_count(frames, MAX_FRAMES, "frames")
    check_count(columns, MAX_COLUMNS, "points in a frame")
    check_samples(frames * columns)


def is_shape(frames: int, columns: int) -> bool:
    return frames <= MAX_FRAMES and columns <= MAX_COLUMNS and frames * columns <= MAX_SAMPLES


def check_samples(samples: int) -> None:
    check_count(samples, MAX_SAMPLES, "samples (frames times points)")


def check_source_shape(frames: int, columns: int, named: int = 0) -> None:
    """For a marker file's header. Of its columns, only the `named` ones are sure to be kept whole."""
    check_count(columns, MAX_SOURCE_COLUMNS, "columns")
    check_shape(frames, named)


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
