"""The in-memory copy of the search index: catalog, postings and signs, kept in step under one lock."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from sayonce.embed.arrays import Keys, numbers
from sayonce.embed.base import Vectors
from sayonce.embed.calibrated import Calibrated
from sayonce.embed.exact import ExactVectors
from sayonce.embed.signs import SignTable
from sayonce.memory.search.index.bm25 import Bm25
from sayonce.memory.search.index.catalog import Catalog, Selection
from sayonce.model import Filter
from sayonce.store import Store

_CENTRE_SAMPLE = 1_024
_LONG_POSTINGS, _SEEN = 400, 4  # A word with that many is expected that often in the sample.
_SAMPLE, _COMMON_WORDS = 1_000, 300


class IndexCache:
    """Whoever holds the lock must not write to the store: a writer may be waiting for the lock."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.RLock()
        self.catalog = Catalog(store.entries)
        self.words = Bm25(store.keywords, self.catalog)
        self._model: Calibrated | None = None
        self._table: SignTable | None = None
        self._loading = threading.Lock()

    @contextmanager
    def current(self) -> Iterator[None]:
        """Lock the cache, after bringing it up to the last commit."""
        with self._lock:
            while self.catalog.advance():
                pass
            self.words.follow()
            if self._table:
                self._table.cover(self.catalog.size)
            yield

    def warm(self, scopes: Sequence[Filter], pause: Callable[[], None]) -> None:
        """Catch up with the store and select these scopes, calling `pause` between small steps."""
        behind = True
        while behind:
            with self._lock:
                behind = self.catalog.advance()
            pause()
        for scope in scopes:
            with self.current():
                selection = self.catalog.select(scope)
                if self._model and self._table and not scope.kinds:
                    self.centre(self._model, self._table, selection)
            pause()

    def read_common_words(self, pause: Callable[[], None]) -> None:
        """Cache the longest postings, which a prompt would otherwise wait milliseconds for."""
        with self.current():
            if self.words.has_common_words:
                return
            self.words.has_common_words = True
            sample = np.flatnonzero(self.catalog.alive)[:: _LONG_POSTINGS // _SEEN][-_SAMPLE:]
        seen: Counter[str] = Counter()
        for part in np.array_split(sample, len(sample) // 25 + 1):
            places = self._store.keywords.places_in(part.tolist())
            seen.update({stem: joined.count(",") + 1 for stem, joined in places.items()})
            pause()
        for stem in [stem for stem, count in seen.most_common(_COMMON_WORDS) if count >= _SEEN]:
            with self.current():
                self.words.postings([stem])
            pause()

    def table(self, model: Calibrated | None) -> SignTable | None:
        """Return the signs of this model's vectors, or None until they are loaded."""
        return self._table if model is self._model else None

    def load(self, model: Calibrated, pause: Callable[[], None]) -> None:
        with self._loading:
            if model is not self._model:
                table = SignTable(model.origin)
                for page in self._store.vectors.pages(model.name, model.width):
                    table.add(page)
                    pause()
                with self._lock:
                    self._model, self._table = model, table
                    self.catalog.forget_centres()

    def add_vectors(self, model: Calibrated, rows: Sequence[tuple[int, bytes]]) -> None:
        with self.current():
            if table := self.table(model):
                table.add(rows)

    def unembedded(self, model: Calibrated, but_projects: tuple[str, ...] = ()) -> Keys:
        with self.current():
            missing = self.catalog.alive[: self.catalog.size]
            if table := self.table(model):
                missing = missing & ~table.held(len(missing))
            if but_projects:
                missing = missing & ~self.catalog.select(Filter(projects=but_projects, statuses=())).mask
            return np.flatnonzero(missing)

    def dead_share(self, at_least: int) -> float:
        """The share of vectors whose entry is gone, or 0 while there are fewer of those than `at_least`."""
        with self.current():
            table = self._table
            dead = table.size - table.rows_of(self.catalog.alive[: self.catalog.size]) if table else 0
            return dead / table.size if table and dead >= at_least else 0.0

    def exact(self, model: Calibrated, entries: Keys) -> tuple[Keys, ExactVectors]:
        """Read the vectors of those entries that have any."""
        found, counts, data = self._store.vectors.of_entries(model.name, model.width, entries.tolist())
        return np.array(found, np.int64), ExactVectors(data, counts, model.width)

    def centre(self, model: Calibrated, table: SignTable, scope: Selection) -> Vectors:
        """Return the mean of a scope's vectors. It is worked out again once their number has moved."""
        held = scope.mask & table.held(len(scope.mask))
        count = int(np.count_nonzero(held))
        if scope.centre is None or abs(count - scope.centre[0]) > 0.05 * count:
            sample = np.flatnonzero(held)[:: count // _CENTRE_SAMPLE + 1]
            scope.centre = count, self.exact(model, sample)[1].centre()
        return scope.centre[1]

    def refresh_importance(self) -> None:
        """Read every importance again: it fades without passing through the outbox."""
        entries, importances = self._store.entries.importances()
        with self._lock:
            self.catalog.set_importance(numbers(entries), importances)
