"""What the rest of the product knows of an embedder."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Stored beside each vector, so that vectors of two models are never compared."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text. Safe to call from several threads."""


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def quantised(vectors: Vectors) -> NDArray[np.int8]:
    """Each row uses the whole range. Only its direction is kept, which is all that a cosine reads."""
    peaks = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    return np.asarray(np.rint(vectors * (127 / peaks)), np.int8)
