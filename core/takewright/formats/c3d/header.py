"""Where a C3D file's frames lie and how they are stored.

Most facts are stated twice, in the header block and in the parameters, and real files get either one wrong.
The file's length settles what they disagree on.
"""

import math
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.formats.c3d.parameters import BLOCK, SIGNATURE, WORD_MAX, Parameters, Processor
from takewright.formats.recording import RATE_TOLERANCE, cut_short, no_frames, rate_conflict
from takewright.storage import limits

_MOST_PARAMETER_BYTES = 2**20  # the format allows 255 blocks, and some writers run over


@dataclass(frozen=True)
class C3dHeader:
    block: bytes
    parameters: Parameters
    columns: int
    analog_samples: int  # in each frame, after the points
    scale: float  # file units to an integer step; negative if the samples are floats
    rate: float
    data_start: int  # bytes
    first_frame: int
    frames: int  # that the file holds
    findings: tuple[Finding, ...]

    @property
    def frame_bytes(self) -> int:
        return _frame_bytes(self.columns, self.analog_samples, self.scale)


def read_header(file: BinaryIO, size: int) -> C3dHeader:
    block = file.read(BLOCK)
    if len(block) < 2 or block[1] != SIGNATURE or block[0] < 2:
        raise TakewrightError("it is not a C3D file, or its header is damaged")
    parameters = _read_parameters(file, block, size)
    processor = parameters.processor
    words = processor.words(block[:20]).tolist()
    columns, analog_samples, first, last = words[1:5]
    data_block, analog_in_a_frame = words[8:10]
    scale, _, rate = processor.floats(block[12:24]).tolist()
    scale = _settle_scale(scale, parameters)
    rate, findings = _settle_rate(rate, parameters, analog_in_a_frame if analog_samples else 0)
    data_block = data_block or int(parameters.number("POINT:DATA_START"))
    data_start = (data_block - 1) * BLOCK
    if data_start < BLOCK or data_start == (block[0] - 1) * BLOCK:
        raise TakewrightError("its header is damaged: it does not say where the frames start")

    data_bytes = max(size - data_start, 0)
    first, stated = _stated_frames(first, last, parameters)
    columns = _settle_columns(columns, parameters, stated, analog_samples, scale, data_bytes)
    frame_bytes = _frame_bytes(columns, analog_samples, scale)
    padding = _zeros_at_end(file, data_bytes) if size % BLOCK == 0 else 0
    frames = _count_held_frames(stated, last == WORD_MAX, frame_bytes, data_bytes, padding)
    limits.check_source_shape(frames, columns)
    if frames < stated:
        findings.append(cut_short(frames, stated))
    elif _has_surplus(file, data_start + frames * frame_bytes, frame_bytes, parameters):
        text = f"the file holds more data than the {frames:,} frames that its header counts: the rest was not read"
        findings.append(Finding("surplus", "check", text))
    return C3dHeader(
        block, parameters, columns, analog_samples, scale, rate, data_start, first, frames, tuple(findings)
    )


def _read_parameters(file: BinaryIO, block: bytes, size: int) -> Parameters:
    start = (block[0] - 1) * BLOCK
    if size < start + 4:
        raise TakewrightError("it is cut short before its parameters, so every frame is missing")
    file.seek(start)
    code = file.read(4)[3]
    if code not in list(Processor):
        raise TakewrightError(f"its parameter section is damaged: {code} is no processor type")
    processor = Processor(code)
    # The section's own count of blocks is often wrong, so it is taken to run up to the frames.
    room = (int(processor.words(block[16:18])[0]) - 1) * BLOCK - start
    if start + room > size:
        raise TakewrightError("it is cut short before its first frame, so every frame is missing")
    records = file.read(room - 4 if 0 < room < _MOST_PARAMETER_BYTES else _MOST_PARAMETER_BYTES)
    return Parameters.from_records(records, processor)


def _settle_scale(in_header: float, parameters: Parameters) -> float:
    scale = parameters.number("POINT:SCALE") or in_header
    if not scale or not math.isfinite(scale) or scale * in_header < 0:
        raise TakewrightError("its header is damaged: the scale does not say whether samples are integers or floats")
    return scale


def _settle_rate(in_header: float, parameters: Parameters, analog_in_a_frame: int) -> tuple[float, list[Finding]]:
    """POINT:RATE counts, unless the header gives another rate and the analog channels bear that out."""
    rate = parameters.number("POINT:RATE")
    if not limits.is_rate(rate):
        rate = in_header
    limits.check_rate(rate)
    rate = _shortest(rate)
    if not limits.is_rate(in_header) or math.isclose(rate, in_header, rel_tol=RATE_TOLERANCE):
        return rate, []
    claims = {"POINT:RATE": rate, "its header": in_header}
    analog_rate = parameters.number("ANALOG:RATE")
    if analog_in_a_frame and math.isclose(analog_rate, in_header * analog_in_a_frame, rel_tol=RATE_TOLERANCE):
        return _shortest(in_header), [rate_conflict(claims, _shortest(in_header))]
    return rate, [rate_conflict(claims)]


def _shortest(number: float) -> float:
    """The shortest decimal that is stored as the same 32 bits: 59.94, not 59.939998627."""
    return float(str(np.float32(number)))


def _frame_bytes(columns: int, analog_samples: int, scale: float) -> int:
    return (4 * columns + analog_samples) * (4 if scale < 0 else 2)


def _stated_frames(first: int, last: int, parameters: Parameters) -> tuple[int, int]:
    """The first frame's number and the count. The header's 16-bit numbers stick or wrap on a long take."""
    start = _long_number(parameters, "TRIAL:ACTUAL_START_FIELD")
    end = _long_number(parameters, "TRIAL:ACTUAL_END_FIELD")
    spans = [(start, end - start + 1)]
    spans += [(first, int(parameters.number(key))) for key in ("POINT:LONG_FRAMES", "POINT:FRAMES")]
    for start, frames in spans:
        end = start + frames - 1
        # Editors that crop a take leave these parameters stale, so they count only where the header bears them out.
        if frames > 0 and end > WORD_MAX and last in (WORD_MAX, end & WORD_MAX):
            return start, frames
    return first, (last - first + 1) & WORD_MAX


def _long_number(parameters: Parameters, key: str) -> int:
    words = parameters.numbers(key)
    if len(words) == 2 and all(0 <= word <= WORD_MAX for word in words):
        return int(words[0]) + (int(words[1]) << 16)
    number = int(parameters.number(key))
    return number if 0 <= number < 2**32 else 0


def _settle_columns(
    in_header: int, parameters: Parameters, frames: int, analog: int, scale: float, data_bytes: int
) -> int:
    columns = in_header
    used = int(parameters.number("POINT:USED"))
    if used > 0 and used != in_header:
        left_over = {count: data_bytes - frames * _frame_bytes(count, analog, scale) for count in (in_header, used)}
        fitting = [count for count, size in left_over.items() if 0 <= size <= BLOCK]
        if not fitting:
            raise TakewrightError(f"it is damaged: the header counts {in_header:,} points and the parameters {used:,}")
        columns = max(fitting, key=lambda count: count == len(parameters.texts("POINT:LABELS")))
    if not columns:
        raise TakewrightError("it holds no points" + (", only analog channels" if analog else ""))
    return columns


def _zeros_at_end(file: BinaryIO, data_bytes: int) -> int:
    """How many bytes of the last block may be padding."""
    file.seek(-min(data_bytes, BLOCK), 2)
    tail = file.read()
    return len(tail) - len(tail.rstrip(b"\0"))


def _has_surplus(file: BinaryIO, end: int, frame_bytes: int, parameters: Parameters) -> bool:
    """Whether another frame follows `end`. A block of rubbish is common there, and so are rotations."""
    file.seek(end + BLOCK)
    beyond = file.read(frame_bytes)
    return len(beyond) == frame_bytes and any(beyond) and not parameters.number("ROTATION:USED")


def _count_held_frames(stated: int, count_is_stuck: bool, frame_bytes: int, data_bytes: int, padding: int) -> int:
    whole = data_bytes // frame_bytes
    written = min(whole, math.ceil((data_bytes - padding) / frame_bytes))  # leaves out frames that are only padding
    if whole < stated:
        if not written:
            raise no_frames(stated)
        return written
    if count_is_stuck or not stated:
        return max(stated, written)
    # The count has 16 bits, so the true one may be any number of times 65,536 greater.
    wrapped = whole - (whole - stated) % (WORD_MAX + 1)
    return wrapped if wrapped >= written else stated
