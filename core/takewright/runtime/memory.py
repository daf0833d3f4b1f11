"""Lets a process of our own use the memory that it has freed again."""

import ctypes
import sys

# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call it before any thread starts. Otherwise glibc gives each a heap, whose free space the others cannot use."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)
        # Temporary arrays come from that heap and go back to it, which saves the system clearing new pages for each.
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**27)


def release_free_memory() -> None:
    """By itself, glibc gives back only what is free at the end of its heap."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)
