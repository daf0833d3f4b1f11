"""Poses in NumPy's files. Nothing is unpickled, and an array is made only from bytes that are really there."""

import io
import lzma
import math
import tokenize
import zipfile
import zlib
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.poses.pose_limits import MAX_ARRAY_BYTES
from takewright.formats.poses.record import PoseRecord, field_keys
from takewright.storage.limits import check_count

_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError, OverflowError)


def read_pose_npz(path: Path, with_images: bool) -> PoseRecord:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
            keys = {
                field: key for field, key in field_keys(list(members)).items() if with_images or field != "heatmaps"
            }
            check_count(sum(members[key].file_size for key in keys.values()), MAX_ARRAY_BYTES, "unpacked bytes")
            fields = {field: _array(archive.read(members[key]), f"`{field}`") for field, key in keys.items()}
    except _DAMAGE as error:
        raise TakewrightError("it is not a whole npz file") from error
    return PoseRecord.from_fields(fields)


def read_pose_npy(path: Path) -> PoseRecord:
    check_count(path.stat().st_size, MAX_ARRAY_BYTES, "bytes")
    return PoseRecord.from_fields({"joints": _array(path.read_bytes(), "it")})


def _array(data: bytes, what: str) -> Array:
    file, layout = io.BytesIO(data), np.lib.format
    try:
        read_header = (
            layout.read_array_header_1_0 if layout.read_magic(file) == (1, 0) else layout.read_array_header_2_0
        )
        shape, is_fortran, kind = read_header(file)
        if kind.kind not in "fiubSU":
            raise TakewrightError(f"{what} holds Python objects or records: save plain arrays of numbers or texts")
        if math.prod(shape) * kind.itemsize != len(data) - file.tell() or (0 in shape and max(shape) > len(data)):
            raise ValueError
        return np.frombuffer(data, kind, offset=file.tell()).reshape(shape, order="F" if is_fortran else "C")
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError) as error:
        raise TakewrightError(f"{what} is not a whole NumPy array") from error
