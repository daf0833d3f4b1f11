"""Standard output and error that cannot cost a command its results."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from takewright.errors import TakewrightError


class _Forgiving:
    """Goes on in silence once the reader has gone, as after `| head`."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Windows gives redirected output a code page like cp1252

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            with Path(os.devnull).open("wb") as nowhere:  # also takes what Python flushes when it exits
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows's word for a closed pipe
                raise TakewrightError(f"cannot print: {error.strerror}") from error
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def forgiving_streams() -> Iterator[None]:
    out: Any = _Forgiving(sys.stdout or io.StringIO())
    err: Any = _Forgiving(sys.stderr or io.StringIO())
    with redirect_stdout(out), redirect_stderr(err):
        yield
