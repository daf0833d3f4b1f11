"""A C3D file that grows as frames come, and is whole after each addition, so that it survives a kill."""

import os
import secrets
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from takewright.arrays import Array
from takewright.extras import MEASURED
from takewright.formats.c3d.parameters import BLOCK, WORD_MAX
from takewright.formats.c3d.writer import encode_head, pack_samples
from takewright.formats.recording import Recording, unnamed
from takewright.storage import limits
from takewright.storage.files import patiently
from takewright.storage.ledger import MARKERS, Destination, Results, SourceFile

_SCALE = 0.1  # millimetres to a step of a residual
_SAMPLE_BYTES = 16
_SPARE_COLUMNS = 32
_CHUNK_FRAMES = 1000


class GrowingC3d:
    """The file is made when the first frames come, and never in place of another unless `overwrite` is set.

    Every frame of a C3D is equally wide. If the spare columns run out, the file is copied to a wider one.
    """

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path = path
        self.frames = 0
        self._used = 0  # columns
        self._width = 0
        self._file: BinaryIO
        # A stream is no file that a ledger could name, so nothing shows that a file here may be replaced.
        self._results = Results(SourceFile(path), [Destination(path, MARKERS)], overwrite=overwrite)
        self._results.check({})

    def append(self, points: Array, rate: float) -> None:
        """`points` is (frames, columns, 3) in millimetres, and may have more columns than before."""
        self._rate = rate
        self._used = max(self._used, points.shape[1], 1)
        if self._used > self._width:
            self._set_width(self._used * 3 // 2 + _SPARE_COLUMNS)
        limits.check_shape(self.frames + len(points), self._width)
        padded = np.full((len(points), self._width, 3), np.nan)
        padded[:, : points.shape[1]] = points
        data = _pack(padded).tobytes()
        head = self._encode_head(self.frames + len(points), self._width)
        if self.frames:
            self._file.seek(len(head) + self.frames * self._width * _SAMPLE_BYTES)
            self._file.write(data)
            self._file.seek(0)  # the count follows the frames, so it never promises too many
            self._file.write(head)
            self._file.flush()
        else:
            self._results.write({self.path: head + data}, {})
            self._open()
        self.frames += len(points)

    def close(self) -> None:
        if self.frames:
            self._file.close()

    def drop_unfinished(self) -> None:
        """After a write has failed part of the way, as on a full disk. Close the file first."""
        if self.frames:
            size = len(self._encode_head(self.frames, self._width)) + self.frames * self._width * _SAMPLE_BYTES
            os.truncate(self.path, size)

    def trim(self) -> None:
        """Drops the spare columns and fills the last block, unless readers would take that filling for frames."""
        if not self.frames:
            return
        self._set_width(self._used)
        if self.frames < WORD_MAX:
            self._file.write(bytes(-self._file.seek(0, 2) % BLOCK))

    def _open(self) -> None:
        self._file = patiently(lambda: self.path.open("r+b"))

    def _encode_head(self, frames: int, width: int) -> bytes:
        shape_alone = np.broadcast_to(np.nan, (frames, width, 3))
        names = tuple(map(unnamed, range(width)))
        return encode_head(Recording(shape_alone, self._rate, names, "mm"), _SCALE)

    def _set_width(self, width: int) -> None:
        if self.frames:
            draft = self.path.with_name(f".{secrets.token_hex(8)}.part")
            try:
                self._copy_to(draft, width)
                self._file.close()  # Windows replaces no open file
                patiently(partial(draft.replace, self.path))
                self._width = width
            finally:
                draft.unlink(missing_ok=True)
            self._open()
        else:
            self._width = width

    def _copy_to(self, draft: Path, width: int) -> None:
        kept = min(width, self._width) * _SAMPLE_BYTES
        chunk = _pack(np.full((_CHUNK_FRAMES, width, 3), np.nan)).view(np.uint8)
        self._file.seek(len(self._encode_head(self.frames, self._width)))
        with draft.open("wb") as copy:
            copy.write(self._encode_head(self.frames, width))
            for start in range(0, self.frames, _CHUNK_FRAMES):
                count = min(_CHUNK_FRAMES, self.frames - start)
                rows = np.frombuffer(self._file.read(count * self._width * _SAMPLE_BYTES), np.uint8)
                chunk[:count, :kept] = rows.reshape(count, -1)[:, :kept]
                copy.write(chunk[:count].tobytes())


def _pack(points: Array) -> Array:
    return pack_samples(points, np.full(points.shape[:2], MEASURED))
