"""The three ways in which a C3D file may store its numbers."""

from enum import IntEnum

import numpy as np

from takewright.arrays import Array

BLOCK = 512  # bytes; sections start on a block, and blocks count from 1
SIGNATURE = 0x50
WORD_MAX = 0xFFFF


class Processor(IntEnum):
    INTEL = 84
    DEC = 85
    MIPS = 86

    def integers(self, data: bytes) -> Array:
        return np.frombuffer(data, ">i2" if self is Processor.MIPS else "<i2")

    def words(self, data: bytes) -> Array:
        return np.frombuffer(data, ">u2" if self is Processor.MIPS else "<u2")

    def floats(self, data: bytes) -> Array:
        if self is not Processor.DEC:
            return np.frombuffer(data, ">f4" if self is Processor.MIPS else "<f4")
        # A DEC float is an IEEE one with its halves swapped and an exponent that is greater by two.
        bits = np.frombuffer(data, "<u4")
        bits = (bits << 16) | (bits >> 16)
        two = np.uint32(2 << 23)
        return np.where((bits & 0x7F800000) > two, bits - two, np.uint32(0)).view(np.float32)
