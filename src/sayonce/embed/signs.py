"""Shortlist the nearest texts by the signs of their vectors: one bit a dimension, where the store has eight.

A text may have several vectors, and counts by its nearest. `exact.py` then puts the shortlist in order.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sayonce.embed.arrays import Keys, Mask, best, grown, ranges
from sayonce.embed.base import Vectors, unit

_GATHER_BELOW = 0.2  # Copying rows out pays only when few of them are wanted.
_STRONG = 0.4  # The share of a query's dimensions, the largest, whose agreement counts three times.
_CROWD = 50_000  # Among more, more lie nearly as close, so the shortlist grows.
_CHUNK = 16_384  # Rows compared at once, so that the work stays in the processor's cache.

Words = NDArray[np.uint64]


class SignTable:
    def __init__(self, origin: Vectors) -> None:
        """`origin` is what all of a model's vectors share. Signs measured from zero would show only that."""
        self._origin = origin
        self.size = 0
        self._words = [np.zeros(0, np.uint64) for _ in _packed(origin > 0)]  # Each has 64 signs of every row.
        self._owner = np.zeros(0, np.int32)
        self._first = np.zeros(0, np.int32)  # These two are by key.
        self._count = np.zeros(0, np.uint8)

    def add(self, packed: Sequence[tuple[int, bytes]]) -> None:
        if not packed:
            return
        width = len(self._origin)
        keys = np.array([key for key, _ in packed])
        counts = np.array([len(data) // width for _, data in packed])
        rows = np.frombuffer(b"".join(data for _, data in packed), np.int8).reshape(-1, width)
        start, end = self.size, self.size + len(rows)
        self._words = [grown(word, end) for word in self._words]
        for word, signs in zip(self._words, _packed(unit(rows.astype("f4")) > self._origin).T, strict=True):
            word[start:end] = signs
        self._owner = grown(self._owner, end)
        self.cover(int(keys.max()) + 1)
        self._owner[start:end] = np.repeat(keys, counts)
        self._first[keys], self._count[keys] = start + np.cumsum(counts) - counts, counts
        self.size = end

    def cover(self, keys: int) -> None:
        """Let keys below this be asked about."""
        self._first, self._count = grown(self._first, keys), grown(self._count, keys)

    def held(self, keys: int) -> Mask:
        self.cover(keys)
        return self._count[:keys] > 0

    def rows_of(self, keys: Mask) -> int:
        return int(self._count[: len(keys)][keys].sum())

    def shortlist(self, direction: Vectors, allowed: Mask, count: int) -> Keys:
        """Return the allowed keys whose signs agree best: enough of them to hold the nearest `count`."""
        among = int(np.count_nonzero(allowed))
        count = round(2 * count * max(1, among / _CROWD) ** 0.6)
        rows: Keys | slice = slice(self.size)
        if among < _GATHER_BELOW * len(allowed):
            keys = np.flatnonzero(allowed)
            rows = ranges(self._first[keys], self._count[keys])
        owners = self._owner[rows]
        scores = _agreement(direction, [word[rows] for word in self._words])
        scores *= allowed.take(owners, mode="clip") & (owners < len(allowed))
        depth = 2 * count
        while True:  # A few long texts may own all of the best rows.
            found = owners[best(scores, depth)].astype(np.int64)
            distinct = found[np.sort(np.unique(found, return_index=True)[1])]
            if len(distinct) >= count or len(found) < depth:
                return np.asarray(distinct[:count])
            depth *= 4


def _agreement(direction: Vectors, words: Sequence[Words]) -> NDArray[np.uint16]:
    """Return a positive score for each row."""
    sizes = np.abs(direction)
    signs, strong = _packed(direction > 0), _packed(sizes >= np.sort(sizes)[-int(_STRONG * len(sizes))])
    plain, weighty = np.zeros((2, len(words[0])), np.uint16)
    for start in range(0, len(plain), _CHUNK):
        part = slice(start, start + _CHUNK)
        for word, sign, mask in zip(words, signs, strong, strict=True):
            same = word[part] ^ ~sign
            plain[part] += np.bitwise_count(same)
            same &= mask
            weighty[part] += np.bitwise_count(same)
    return np.asarray(1 + plain + 2 * weighty, np.uint16)


def _packed(bits: Mask) -> Words:
    """Pack the last axis into words of 64 bits."""
    packed = np.packbits(bits, axis=-1)
    padding = np.zeros((*packed.shape[:-1], -packed.shape[-1] % 8), np.uint8)
    return np.concatenate([packed, padding], axis=-1).view(np.uint64)
