"""Score a prompt's statements with the best means at hand, in bounded time."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from sayonce.language.detect import languages
from sayonce.language.detect.grammar import Parse
from sayonce.language.detect.regression import Regression
from sayonce.patterns import Pattern

if TYPE_CHECKING:
    from sayonce.embed.base import Embedder
    from sayonce.language.detect.network import Network

WEIGHTS = Path(__file__).parent / "weights"

_NETWORK_SHARE = 0.8
_BUDGET = 130  # Tokens, roughly, that the embedder reads of one prompt.
_MOST_TOKENS = 70  # Of one sentence.
_TOKEN = Pattern(r"[a-z]{1,8}|\S")  # Near enough to the embedder's own.
_COST_OF_A_RUN = 5  # In tokens.
_HOPELESS = -3.0  # Below this score by wording, the embedder would not change the outcome.
_UNREAD = -2.0  # Wording alone is the weaker witness.


@dataclass(frozen=True, slots=True, kw_only=True)
class Thresholds:
    sure: float = math.inf
    candidate: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Scorer:
    regression: Regression
    thresholds: Thresholds
    network: Callable[[str], float] | None = None  # Its score of a normalised sentence.

    def scores(self, parses: Sequence[Parse]) -> list[float]:
        """Return the log odds, roughly, that each lasts. One in another language gets none."""
        scores = [
            -math.inf
            if one.passing or languages.is_foreign(one.normal)
            else self.regression.score(one.normal)
            for one in parses
        ]
        if self.network is None:
            return scores
        left = _BUDGET
        for index in sorted(range(len(scores)), key=lambda index: -scores[index]):
            text = opening(parses[index].normal)
            cost = _COST_OF_A_RUN + len(_TOKEN.findall(text))
            if scores[index] > _HOPELESS and cost <= left:
                left -= cost
                scores[index] += _NETWORK_SHARE * (self.network(text) - scores[index])
            else:
                scores[index] += _UNREAD
        return scores


def opening(normal: str) -> str:
    """Return as much of a sentence as the embedder is given."""
    ends = [token.end() for token in islice(_TOKEN.finditer(normal), _MOST_TOKENS)]
    return normal[: max(ends, default=0)]


def scorer_for(embedder: Embedder | None) -> Scorer:
    """Return the scorer to use. The network fits only the default embedder, and nothing else is ever sure."""
    if embedder is not None:
        from sayonce.embed.onnx import OnnxEmbedder

        if isinstance(embedder, OnnxEmbedder) and embedder.shows_inner_layers:
            network, read = _network(), embedder.read
            return Scorer(
                regression=_regression(),
                thresholds=_thresholds("model"),
                network=lambda text: network.score(read(text)),
            )
    return Scorer(regression=_regression(), thresholds=_thresholds("words"))


@cache
def _regression() -> Regression:
    return Regression.load(WEIGHTS / "words.json")


@cache
def _network() -> Network:
    from sayonce.language.detect.network import Network

    return Network.load(WEIGHTS / "network.npz")


@cache
def _thresholds(name: str) -> Thresholds:
    return Thresholds(**json.loads((WEIGHTS / "thresholds.json").read_text(encoding="utf-8"))[name])
