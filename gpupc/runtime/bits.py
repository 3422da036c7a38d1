"""A square matrix of flags, at a bit each."""

from typing import NamedTuple

import numpy as np

from gpupc.runtime.arrays import Bools, Ints

WORD = 64


class BitMatrix(NamedTuple):
    """Flag (x, y) is bit `y % 64` of `words[x, y // 64]`. Bits past the last column are 0."""

    words: Ints

    @staticmethod
    def shape(size: int) -> tuple[int, int]:
        return size, -(-size // WORD)

    @classmethod
    def zeros(cls, size: int) -> "BitMatrix":
        return cls(np.zeros(cls.shape(size), np.int64))

    def at(self, x: Ints, y: Ints) -> Bools:
        flags: Bools = (self.words[x, y // WORD] >> (y % WORD)) & 1 == 1
        return flags

    def rows(self, chosen: slice | Ints) -> Bools:
        packed = self.words[chosen].view(np.uint8)
        return np.unpackbits(packed, 1, len(self.words), "little").view(np.bool_)

    def set_rows(self, chosen: slice, flags: Bools) -> None:
        packed = np.packbits(flags, 1, "little")
        self.words[chosen].view(np.uint8)[:, : packed.shape[1]] = packed
