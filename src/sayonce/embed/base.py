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
