"""BM25 over the postings of FTS5.

FTS5's own ranking counts words over the whole store, and spends microseconds on every row that holds
any of them. Here a word is as rare as it is in the project, and its postings are read once and kept.
"""

from __future__ import annotations

import math
from collections import Counter, OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayonce.embed.arrays import Scores, numbers
from sayonce.memory.search.index.catalog import Catalog, Selection
from sayonce.store.keywords import BODY, FIELDS, LABELS, TITLE, Keywords

_SATURATION = 1.4  # BM25's k1.
_LENGTH_SHARE = 0.9  # Its b.
_TITLE_WEIGHT = 0.7
_LABEL_WEIGHT = 0.5
_USUAL_LABELS = 10
_RARITY_POWER = 1.1
_FADING = 0.03  # A long query states its subject first, and its details after.
_MOST_TERMS = 48  # Of a longer query, the rarest.
_KEPT_FROM = 32  # Shorter postings are read each time.
_KEPT_PER_ENTRY = 20
_KEPT_AT_LEAST = 200_000
_EXTEND_UP_TO = 200  # With more new entries than this, reading again is cheaper.


@dataclass(frozen=True, slots=True)
class Postings:
    entries: NDArray[np.int32]  # Rising.
    weights: NDArray[np.float16]


@dataclass(frozen=True, slots=True)
class Term:
    postings: Postings
    rarity: float
    weight: float


class Bm25:
    def __init__(self, keywords: Keywords, catalog: Catalog) -> None:
        self._keywords = keywords
        self._catalog = catalog
        self._kept: OrderedDict[str, Postings] = OrderedDict()
        self._kept_size = 0
        self._covered = 1
        self._usual_length = 1.0
        self._measured_at = 0
        self.has_common_words = False

    def follow(self) -> None:
        """Extend the cached postings with the catalog's new entries."""
        catalog, fresh = self._catalog, range(self._covered, self._catalog.size)
        self._covered = catalog.size
        if not fresh:
            return
        if catalog.size > 1.1 * self._measured_at or len(fresh) > _EXTEND_UP_TO:
            lengths = catalog.length[catalog.alive]
            self._usual_length = max(1.0, float(lengths.sum()) / max(1, len(lengths)))
            self._measured_at, self._kept_size = catalog.size, 0
            self._kept.clear()
            self.has_common_words = False
        elif self._kept:
            places = self._keywords.places_in(fresh)
            for stem, new in self._weighed(
                {stem: places[stem] for stem in places if stem in self._kept}
            ).items():
                old = self._kept[stem]
                self._kept[stem] = Postings(
                    np.append(old.entries, new.entries), np.append(old.weights, new.weights)
                )
                self._kept_size += len(new.entries)

    def terms(self, words: Sequence[str], scope: Selection) -> list[Term]:
        found = []
        stems = Counter(self._keywords.stems(words))
        for place, (postings, repeats) in enumerate(
            zip(self.postings(list(stems)), stems.values(), strict=True)
        ):
            frequency = int(np.count_nonzero(scope.mask.take(postings.entries)))
            found.append(Term(postings, *rarity_and_weight(frequency, scope.count, repeats, place)))
        return found

    def scores(self, terms: Sequence[Term]) -> Scores:
        """Return the score of every entry."""
        scores = np.zeros(self._catalog.size, np.float32)
        present = [term for term in terms if len(term.postings.entries)]
        for term in sorted(present, key=lambda term: -term.weight)[:_MOST_TERMS]:
            np.add.at(scores, term.postings.entries, term.postings.weights * np.float32(term.weight))
        return scores

    def postings(self, stems: Sequence[str]) -> list[Postings]:
        read = self._weighed(self._keywords.places([stem for stem in stems if stem not in self._kept]))
        for stem in filter(self._kept.__contains__, stems):
            self._kept.move_to_end(stem)
        found = [read.get(stem) or self._kept[stem] for stem in stems]
        for stem, postings in read.items():
            if len(postings.entries) >= _KEPT_FROM:
                self._kept[stem] = postings
                self._kept_size += len(postings.entries)
        while self._kept_size > max(_KEPT_AT_LEAST, _KEPT_PER_ENTRY * self._catalog.size):
            self._kept_size -= len(self._kept.popitem(last=False)[1].entries)
        return found

    def _weighed(self, joined: Mapping[str, str]) -> dict[str, Postings]:
        """Turn each stem's places into postings. All at once, since each call of numpy is slow."""
        if not joined:
            return {}
        lists = [numbers(places) for places in joined.values()]
        places, stems = np.concatenate(lists), np.repeat(np.arange(len(lists)), list(map(len, lists)))
        known = places < self._covered * FIELDS  # The store may be ahead of the catalog.
        (owners, fields), stems = np.divmod(places[known], FIELDS), stems[known]
        firsts = np.diff(stems * self._covered + owners, prepend=-1) != 0
        entries = owners[firsts]
        flat = np.bincount((np.cumsum(firsts) - 1) * FIELDS + fields, minlength=len(entries) * FIELDS)
        length, labels = self._catalog.length[entries], self._catalog.labels[entries]
        weights = saturated(flat.reshape(-1, FIELDS), length / self._usual_length, labels)
        bounds = np.searchsorted(stems[firsts], np.arange(len(lists) + 1)).tolist()
        return {
            stem: Postings(entries[start:end].astype(np.int32), weights[start:end].astype(np.float16))
            for stem, (start, end) in zip(joined, pairwise(bounds), strict=True)
        }


def rarity_and_weight(frequency: int, among: int, repeats: int, place: int) -> tuple[float, float]:
    """Weigh a word that the query has `repeats` times, first at this `place` among its words."""
    rarity = math.log(1 + (among - frequency + 0.5) / (frequency + 0.5))
    return rarity, rarity**_RARITY_POWER * math.sqrt(repeats) / min(2, 1 + _FADING * place)


def saturated(counts: NDArray[Any], relative_length: NDArray[Any], labels: NDArray[Any]) -> Scores:
    """From 0 to 1, how much each text is about a word. The last axis of `counts` is the field."""
    frequency = (
        counts[..., BODY] / (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative_length)
        + _TITLE_WEIGHT * (counts[..., TITLE] > 0)
        + _LABEL_WEIGHT * (counts[..., LABELS] > 0) / (0.25 + 0.75 * labels / _USUAL_LABELS)
    )
    return np.asarray(frequency / (frequency + _SATURATION), np.float32)
