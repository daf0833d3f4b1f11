"""A session as a few byte strings, its parts. Each is a zip of a JSON header and .npy arrays; nothing is pickled.

Files that artists have saved hold these parts. A change to them needs a new VERSION, and code that reads the old.
"""

from takewright.editing.archive.packing import VERSION, check_version, pack, unpack
from takewright.editing.archive.parts import PARTS, decode_changes, encode_changes

__all__ = ["PARTS", "VERSION", "check_version", "decode_changes", "encode_changes", "pack", "unpack"]
