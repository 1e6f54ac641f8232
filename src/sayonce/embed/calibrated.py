"""An embedder with its scale measured, so that one threshold means the same under every model."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from sayonce.embed.base import Embedder, Vectors, quantised
from sayonce.embed.exact import ExactVectors
from sayonce.errors import UnavailableError

_UNRELATED = (
    "Retry the upload when the connection drops.",
    "My grandmother grows tomatoes on her balcony.",
    "Invoices are rounded to whole cents.",
    "Which planet has the most moons?",
    "The sidebar collapses on narrow screens.",
    "He lost the match in the final minute.",
)
_GIBBERISH = ("qwzx vbnk", "jkhf sdlkq wprt", "xqzvy", "blorf gnarp zuntle", "asdfgh", "fnordle wibzak mrrp")


@dataclass(slots=True)
class _Known:
    lock: threading.Lock = field(default_factory=threading.Lock)
    vector: Vectors | None = None


class Calibrated:
    def __init__(self, embedder: Embedder, *, in_process: bool = True, understands: bool = True) -> None:
        self.embedder = embedder
        self.name = embedder.name
        self.in_process = in_process  # Else its time has no bound, and no hook may wait for it.
        self.understands = understands  # Else it only compares spellings.
        probes = embedder.embed([*_UNRELATED, *_GIBBERISH])
        unrelated = probes[: len(_UNRELATED)]
        self.width = int(probes.shape[1])
        self._baseline = min(
            0.95, float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean())
        )
        mean = unrelated.mean(axis=0)
        # What all its vectors share: next to nothing for MiniLM, and most of their length for E5.
        self.origin: Vectors = mean * max(0.0, self._baseline) / max(1e-9, float(mean @ mean))
        self._gibberish = probes[len(_UNRELATED) :]
        # One prompt is asked about several times, and by two threads at once.
        self._known = lru_cache(maxsize=32)(lambda text: _Known())

    def vector(self, text: str) -> Vectors:
        known = self._known(text)
        with known.lock:
            if known.vector is None:
                known.vector = self.embed([text])[0]
            return known.vector

    def forget_queries(self) -> None:
        self._known.cache_clear()

    def embed(self, texts: Sequence[str]) -> Vectors:
        vectors = self.embedder.embed(texts)
        if vectors.shape[1] != self.width:
            raise UnavailableError(
                f"{self.name} now gives {vectors.shape[1]} dimensions in place of {self.width}. "
                "Memories will be embedded again."
            )
        return vectors

    def packed(self, texts: Sequence[str]) -> list[bytes]:
        """Return each vector as it is stored."""
        return [row.tobytes() for row in quantised(self.embed(texts))]

    def closeness(self, cosines: Vectors) -> Vectors:
        """Rescale cosines to 0 for unrelated texts and 1 for the same. Some models start at 0.7."""
        return np.asarray((cosines - self._baseline) / (1 - self._baseline), np.float32)

    def cosines(self, vector: Vectors, packed: Sequence[bytes]) -> list[float]:
        """Return the cosine to the nearest passage of each stored text."""
        counts = [len(data) // self.width for data in packed]
        return [float(value) for value in ExactVectors(b"".join(packed), counts, self.width).cosines(vector)]

    def noise(self, vector: Vectors) -> float:
        """Return the vector's closeness to gibberish, which a real match must exceed."""
        return float(self.closeness(self._gibberish @ vector).max())
