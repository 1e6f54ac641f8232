"""The whole vectors of a few texts, as the store keeps them. A text may have several."""

from collections.abc import Sequence

import numpy as np

from sayonce.embed.base import Vectors, unit

_PRIOR_TEXTS = 50


class ExactVectors:
    def __init__(self, data: bytes, counts: Sequence[int], width: int) -> None:
        """`data` has the int8 vectors end to end, and `counts` how many belong to each text."""
        self._rows = np.frombuffer(data, np.int8).reshape(-1, width).astype(np.float32)
        self._lengths = np.sqrt(np.maximum(np.einsum("ij,ij->i", self._rows, self._rows), 1))
        self._starts = np.cumsum([0, *counts])[:-1]

    def centre(self) -> Vectors:
        """Return the mean of the texts' first vectors, shrunk towards zero when there are few."""
        return np.asarray(unit(self._rows[self._starts]).sum(axis=0) / (len(self._starts) + _PRIOR_TEXTS))

    def cosines(self, query: Vectors) -> Vectors:
        """Return the cosine of each text's nearest vector."""
        return np.maximum.reduceat(self._dots(query), self._starts)

    def centred_cosines(self, query: Vectors, centre: Vectors) -> Vectors:
        """Return the same, as seen from `centre` and not from zero."""
        direction = unit(query - centre)
        lengths = np.sqrt(np.maximum(1 - 2 * self._dots(centre) + centre @ centre, 1e-6))
        return np.maximum.reduceat((self._dots(direction) - centre @ direction) / lengths, self._starts)

    def _dots(self, vector: Vectors) -> Vectors:
        return np.asarray(self._rows @ vector / self._lengths)
