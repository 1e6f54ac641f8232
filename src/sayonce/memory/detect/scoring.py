"""Score a prompt's sentences with the best means at hand, in bounded time."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sayonce.memory.detect import languages
from sayonce.memory.detect.grammar import Parse
from sayonce.memory.detect.words import Words, tokens

if TYPE_CHECKING:
    from sayonce.embed.base import Embedder
    from sayonce.memory.detect.network import Network

WEIGHTS = Path(__file__).parent / "weights"
MODEL = "Xenova/all-MiniLM-L6-v2"  # The network was trained on this embedder, and fits no other.
MOST_CHARACTERS = 320  # Of one sentence, for the embedder.

_NETWORK_SHARE = 0.6
_BUDGET = 130  # Tokens, roughly, that the embedder reads of one prompt.
_COST_OF_A_RUN = 5  # In tokens.
_HOPELESS = -3.5  # Below this score by wording, the embedder would not change the outcome.
_UNREAD = -1.0  # Wording alone is the weaker witness.
_FOREIGN = -4.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Thresholds:
    sure: float
    candidate: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Scorer:
    words: Words
    thresholds: Thresholds
    meaning: Callable[[str], float] | None = None  # The network's score of a normalised sentence.

    def scores(self, parses: Sequence[Parse]) -> list[float]:
        """The embedder reads the sentences whose wording is likeliest, until its budget is spent."""
        english = [index for index, parsed in enumerate(parses) if not languages.is_foreign(parsed.normal)]
        scores = [_FOREIGN] * len(parses)
        for index in english:
            scores[index] = self.words.score(parses[index])
        if self.meaning is None:
            return scores
        left = _BUDGET
        for index in sorted(english, key=lambda index: -scores[index]):
            text = parses[index].normal[:MOST_CHARACTERS]
            cost = _COST_OF_A_RUN + max(len(tokens(text)), len(text) // 4)
            if scores[index] > _HOPELESS and (cost <= left or left == _BUDGET):
                left -= cost
                scores[index] += _NETWORK_SHARE * (self.meaning(text) - scores[index])
            else:
                scores[index] += _UNREAD
        return scores


def scorer_for(embedder: Embedder | None) -> Scorer:
    if embedder is not None and embedder.name == MODEL:
        from sayonce.embed.onnx import OnnxEmbedder

        if isinstance(embedder, OnnxEmbedder) and embedder.shows_inner_layers:
            network, read = _network(), embedder.read
            return Scorer(
                words=_words(),
                thresholds=_thresholds("model"),
                meaning=lambda text: network.score(read(text)),
            )
    return Scorer(words=_words(), thresholds=_thresholds("words"))


@cache
def _words() -> Words:
    return Words.load(WEIGHTS / "words.json")


@cache
def _network() -> Network:
    from sayonce.memory.detect.network import Network

    return Network.load(WEIGHTS / "network.npz")


@cache
def _thresholds(name: str) -> Thresholds:
    return Thresholds(**json.loads((WEIGHTS / "thresholds.json").read_text(encoding="utf-8"))[name])
