"""An embedder that needs no model: texts are close when they share words, or pieces of words."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from sayonce.embed.base import Vectors, unit

_WIDTH = 256


class SimHashEmbedder:
    name = "simhash"

    def embed(self, texts: Sequence[str]) -> Vectors:
        return unit(np.array([_sum_of_signs(text) for text in texts], np.float32).reshape(-1, _WIDTH))


def _sum_of_signs(text: str) -> Vectors:
    features: Counter[str] = Counter()
    for word in set(re.findall(r"\w+", text.casefold())):
        padded = f"<{word}>"
        # A long word has more pieces and so weighs more, which stands in for its rarity.
        features.update([word, *(padded[start : start + 4] for start in range(len(padded) - 3))])
    hashes = b"".join(hashlib.blake2s(feature.encode()).digest() for feature in features.elements())
    bits = np.unpackbits(np.frombuffer(hashes, np.uint8)).reshape(-1, _WIDTH)
    return np.asarray(2 * bits.sum(axis=0, dtype=np.float32) - len(bits))
