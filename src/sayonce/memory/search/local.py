"""Candidates for one query from this machine's store."""

from __future__ import annotations

import functools
import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from sayonce.embed.arrays import Keys, Mask, Scores, best
from sayonce.embed.base import Vectors
from sayonce.embed.calibrated import Calibrated
from sayonce.language.periods import Period
from sayonce.language.terms import telling, terms
from sayonce.language.text.references import without_references
from sayonce.memory.search.embedding import Embedding
from sayonce.memory.search.hop import walk
from sayonce.memory.search.index.cache import IndexCache
from sayonce.memory.search.index.catalog import Selection
from sayonce.memory.search.ranking import Candidates, Hit, Hop
from sayonce.model import Filter, Memory
from sayonce.store import Store

_EMPTY_PROMPT = 2  # Words.
_MOST_WORDS = 256
_READ = 1_000  # Characters of a query that the model reads.
_LEAST_NEAREST = 100
RELATED = 0.22


@contextmanager
def source_for(
    store: Store,
    cache: IndexCache,
    embedding: Embedding,
    query: str,
    where: Filter,
    *,
    model: Calibrated | None,
    read: int = _READ,
) -> Iterator[LocalSource]:
    """The cache is held still meanwhile. The model reads the first `read` characters."""
    vector = functools.cache(lambda: _vector_of(embedding, query, model, read))
    # The cache is not held for a wait that has no bound.
    if model and not (model.in_process and cache.table(model)) and vector() is not None:
        cache.load(model, lambda: None)
    with cache.current():
        yield LocalSource(store, cache, _words_of(query), where, model, vector)


def read_ahead(embedding: Embedding, query: str, model: Calibrated | None, read: int = _READ) -> None:
    """Start the model on a query. It runs outside the interpreter's lock, while words are looked up."""
    if model and model.in_process:
        threading.Thread(target=_vector_of, args=[embedding, query, model, read], daemon=True).start()


def read_query(
    embedding: Embedding, query: str, model: Calibrated | None, read: int = _READ
) -> tuple[list[str], Vectors | None]:
    return _words_of(query), _vector_of(embedding, query, model, read)


def _words_of(query: str) -> list[str]:
    return telling(terms(query[:20_000], query=True))[:_MOST_WORDS]


def _vector_of(embedding: Embedding, query: str, model: Calibrated | None, read: int) -> Vectors | None:
    if model and any(map(str.isalnum, query)):
        return embedding.vector(model, (without_references(query).strip() or query)[:read])
    return None


class LocalSource:
    """A key is an entry."""

    def __init__(
        self,
        store: Store,
        cache: IndexCache,
        words: list[str],
        where: Filter,
        model: Calibrated | None,
        vector: Callable[[], Vectors | None],
    ) -> None:
        """`vector` waits for the model, so what needs only words is best asked first."""
        self._store, self._cache, self._catalog = store, cache, cache.catalog
        self._words, self._model, self._await_vector = words, model, vector
        # What is rare, and what is usual in meaning, is judged on the whole project.
        self.scope = self._catalog.select(Filter(projects=where.projects))
        self.allowed: Mask = self._catalog.select(where).mask
        self.terms = cache.words.terms(words, self.scope)
        self._keyword = cache.words.scores(self.terms)
        self._table = cache.table(model)
        self._centre = cache.centre(model, self._table, self.scope) if model and self._table else None

    @property
    def _vector(self) -> Vectors | None:
        return self._await_vector()

    def nominate(self, count: int, period: Period | None) -> Keys:
        found = [self.by_keyword(self.allowed, count), self.by_vector(self.allowed, count)]
        if period:
            times = self._catalog.time[: len(self.allowed)]
            then = self.allowed & np.any([(times >= start) & (times < end) for start, end in period], axis=0)
            found += [
                self.by_keyword(then, count // 2),
                self.by_vector(then, count // 2),
                best(times * then, count),
            ]
        return np.concatenate(found)

    def by_keyword(self, allowed: Mask, count: int) -> Keys:
        return best(self._keyword * allowed, count)

    def by_vector(self, allowed: Mask, count: int, *, centred: bool = True) -> Keys:
        """Return a shortlist, in no exact order, that is long enough to hold the nearest `count`."""
        if self._model is None or self._table is None or self._centre is None or self._vector is None:
            return np.zeros(0, np.int64)
        direction = self._vector - (self._centre if centred else self._model.origin)
        return self._table.shortlist(direction, allowed, count)

    def nearest(self, count: int) -> Keys:
        return self.by_vector(self.allowed, max(count, _LEAST_NEAREST), centred=False)

    def words_in(self, keys: Keys) -> Scores:
        held = np.zeros((len(keys), len(self.terms)), np.float32)
        narrow = keys.astype(np.int32)  # Else each list of postings would be widened to match.
        for column, term in enumerate(self.terms):
            if len(entries := term.postings.entries):
                held[entries.take(entries.searchsorted(narrow), mode="clip") == narrow, column] = term.rarity
        return held

    def shared_rarity(self) -> Scores:
        """Return, for every entry, the summed rarity of the query's words that it has."""
        shared = np.zeros(len(self.allowed), np.float32)
        for term in self.terms:
            np.add.at(shared, term.postings.entries, np.float32(term.rarity))
        return shared

    def select(self, where: Filter) -> Selection:
        return self._catalog.select(where)

    def lengths(self, keys: Keys) -> Scores:
        return self._catalog.length[keys]

    def closeness(self, keys: Keys) -> tuple[Scores, Scores]:
        """Return the calibrated closeness, and the cosine from the project's centre. NaN for no vector."""
        plain, centred = np.full((2, len(keys)), np.nan, np.float32)
        if self._model is None or self._centre is None or self._vector is None:
            return plain, centred
        found, exact = self._cache.exact(self._model, keys)
        order = np.argsort(keys)
        places = order[np.searchsorted(keys, found, sorter=order)]
        plain[places] = exact.cosines(self._vector)
        centred[places] = exact.centred_cosines(self._vector, self._centre)
        # "Thanks" and "go on" are near to everything and about nothing.
        empty = self._catalog.asks[keys] & (self._catalog.length[keys] <= _EMPTY_PROMPT)
        return self._model.closeness(plain) * ~empty, centred

    def measure(self, keys: Keys) -> Candidates:
        catalog = self._catalog
        closeness, centred = self.closeness(keys)
        close, related = nearness(closeness, self._model, self._vector, self.scope.count)
        return Candidates(
            keys=keys,
            keyword=self._keyword[keys],
            words=self.words_in(keys),
            vector=centred,
            close=close,
            related=related,
            time=catalog.time[keys],
            importance=catalog.importance[keys],
            session=catalog.session[keys],
            before=catalog.before[keys].astype(np.int64),
            asks=catalog.asks[keys],
            length=self.lengths(keys),
        )

    def around(self, keys: Keys) -> Keys:
        before, after = self._catalog.before, self._catalog.after
        near = np.concatenate([before[keys], before[before[keys]], after[keys], after[after[keys]]])
        return np.asarray(near[self.allowed[near]], np.int64)

    def hop(self, seeds: Mapping[int, float], count: int) -> Hop:
        size = len(self.allowed)
        return walk(
            self._store.graph,
            seeds,
            self._words,
            count,
            size=self._catalog.size,
            in_scope=lambda entry: entry < size and bool(self.scope.mask[entry]),
            allowed=lambda keys: self.allowed[keys.clip(max=size - 1)] & (keys < size),
        )

    def memory_ids(self, hits: Sequence[Hit]) -> dict[int, Hit]:
        return {int(self._catalog.memory_id[hit.key]): hit for hit in hits}


def nearness(
    closeness: Scores, model: Calibrated | None, vector: Vectors | None, among: int
) -> tuple[Mask, Mask]:
    """Which are `close` and which `related`, as ranking means it. Among many, chance comes closer."""
    floor, by_chance = math.inf, 0.22 + 0.03 * math.log10(1 + among)
    if model and vector is not None:
        floor = max(by_chance, 0.1 + model.noise(vector)) if model.understands else 0.15 + by_chance
    return closeness >= floor, closeness >= (RELATED if model and model.understands else floor)


def with_scores(memories: Sequence[Memory], hits: Mapping[int, Hit]) -> list[Memory]:
    return [
        replace(one, score=round(hits[one.id].score, 4), found_by=hits[one.id].found_by) for one in memories
    ]
