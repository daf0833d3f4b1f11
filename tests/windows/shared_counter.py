"""Threads add to one file under its lock, as batches do to their report. Windows' locks are per handle, as here."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from takewright.storage.files import write_whole
from takewright.storage.locks import locked

counter = Path("counter.txt")


def add(_):
    with locked(counter):
        write_whole({counter: str(int(counter.read_text()) + 1).encode()})


counter.write_text("0")
with ThreadPoolExecutor(4) as pool:
    list(pool.map(add, range(60)))
