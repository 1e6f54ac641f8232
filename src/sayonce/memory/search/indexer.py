"""Keep what search reads in step with the memories.

Keywords are written in the memory's own transaction. Vectors and the graph follow in the background.
Nothing heavy is imported here until it is used: a cold start must answer its first hook without it.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from sayonce.config import Config
from sayonce.errors import UnavailableError
from sayonce.health import Health
from sayonce.language import terms
from sayonce.language.text.references import without_references
from sayonce.memory.search.embedding import LocalEmbedding
from sayonce.memory.search.linking import Linker
from sayonce.memory.search.searchable import fields_of, passages_of
from sayonce.model import Filter, Json, Memory
from sayonce.scheduling import Scheduler
from sayonce.store import Store

if TYPE_CHECKING:
    from sayonce.embed.base import Embedder
    from sayonce.memory.search.index.cache import IndexCache
    from sayonce.memory.search.local import LocalSource

_EMBEDDED_AT_ONCE = 6  # Of the memories that `cosines` is asked about before the background got to them.
MOST_GAPS, MOST_DEAD_VECTORS = 500_000, 50_000  # Fewer cost up to 30 and 3 MB.
_REPAIR = "Run `sayonce doctor --repair`."


class Index:
    def __init__(
        self,
        store: Store,
        settings: Callable[[], Config],
        scheduler: Scheduler,
        health: Health,
        *,
        opens_soon: bool,
    ) -> None:
        self._store = store
        self._scheduler = scheduler
        self._lock = threading.Lock()
        self._cache: IndexCache | None = None
        self.embedding = LocalEmbedding(
            store, lambda: self.cache, settings, scheduler, health, opens_soon=opens_soon
        )
        self.linker = Linker(store, scheduler)

    @property
    def loading(self) -> bool:
        return self.embedding.loading

    @property
    def embedder(self) -> Embedder | None:
        """The embedder, if a hook can afford to wait for it."""
        model = self.embedding.model
        return model.embedder if model and model.in_process else None

    @property
    def embedder_name(self) -> str:
        return self.embedding.name

    @property
    def cache(self) -> IndexCache:
        from sayonce.memory.search.index.cache import IndexCache

        with self._lock:
            if self._cache is None:
                self._cache = IndexCache(self._store)
            return self._cache

    @property
    def has_cache(self) -> bool:
        return self._cache is not None

    def source(self, query: str, where: Filter) -> AbstractContextManager[LocalSource]:
        from sayonce.memory.search.local import read_ahead, source_for

        model = self.embedding.model
        read_ahead(self.embedding, query, model)
        return source_for(self._store, self.cache, self.embedding, query, where, model=model)

    def add(self, memory: Memory) -> None:
        fields = fields_of(memory)
        with self._store.write():
            entry = self._store.entries.add(
                memory.id, length=fields.length, labels=len(fields.labels), asks=fields.asks
            )
            self._store.keywords.add(entry, fields.title, fields.body, fields.labels)

    def update(self, before: Memory, after: Memory) -> None:
        """Index a changed memory again, if its searchable fields differ."""
        if any(
            getattr(before, name) != getattr(after, name)
            for name in ("title", "text", "tags", "files", "kind")
        ):
            self.remove([before])
            self.add(after)

    def remove(self, memories: Sequence[Memory]) -> None:
        with self._store.write():
            self._store.keywords.remove(self._store.entries.remove([memory.id for memory in memories]))

    def refresh_graph(self) -> None:
        self.linker.step(hurry=True)

    def catch_up(self) -> None:
        """Do now what the daemon's jobs do in the background."""
        self.embedding.open()
        while self.embedding.step() | self.linker.step():
            pass

    def purge(self) -> None:
        """Leave no trace of what was removed, in the keyword index or in any cache."""
        self._store.keywords.purge()
        self._drop_caches()

    def rebuild(self) -> None:
        """Index every memory again. Call it only while no job runs."""
        with self._store.write():
            self._store.keywords.clear()
            self._store.entries.clear()
            self.linker.start_after(0)
            for memory in self._store.memories.each(Filter(statuses=())):
                self.add(memory)
        self._drop_caches()

    def close_gaps(self) -> None:
        """Rebuild the index if most entry numbers are unused, since search keeps arrays by entry."""
        if self._store.entries.gaps() > max(MOST_GAPS, self._store.entries.count()):
            self.rebuild()

    def shed_dead_vectors(self) -> None:
        """Drop the cache once many of its vectors are of reworded or expired memories."""
        if self.cache.dead_share(at_least=MOST_DEAD_VECTORS) > 0.25:
            self._drop_caches()

    def cosines(self, text: str, others: Sequence[Memory]) -> dict[int, float]:
        """Return the closeness to `text` by memory id, where a model of meaning can tell it at once."""
        model = self.embedding.model
        if not (model and model.in_process and model.understands and others):
            return {}
        packed = self._store.vectors.of_memories(model.name, model.width, [other.id for other in others])
        for other in [other for other in others if other.id not in packed][:_EMBEDDED_AT_ONCE]:
            packed[other.id] = model.packed(passages_of(other)[:1])[0]
        cosines = model.cosines(model.vector(without_references(text).strip()), list(packed.values()))
        return dict(zip(packed, cosines, strict=True))

    def diagnosis(self) -> list[Json]:
        store = self._store
        with store.write():  # Only so that the counts are of one moment.
            stored, entries = store.memories.count(Filter(statuses=())), store.entries.count()
            indexed = store.keywords.count()
        whole = stored == entries == indexed
        detail = "whole" if whole else f"It holds {min(entries, indexed):,} of {stored:,} memories. {_REPAIR}"
        return [{"name": "keyword index", "ok": whole, "detail": detail}, *self._vector_diagnosis()]

    def _vector_diagnosis(self) -> list[Json]:
        model = self.embedding.model
        if model is None:
            return []
        try:
            model.embed(["Keep prices in integer cents."])
        except UnavailableError as error:
            return [{"name": "vectors", "ok": False, "detail": str(error)}]
        # In this order, a memory that arrives or is embedded meanwhile is never taken for a lost one.
        entries, waiting = self._store.entries.count(), self.embedding.pending()
        held = self._store.vectors.count(model.name, model.width)
        lost = min(entries, self._store.entries.count()) - waiting - held
        detail = (
            f"{model.name}, for {held:,} of {entries:,} memories. {self.embedding.fallback_reason}".rstrip(
                ". "
            )
        )
        if lost > 0:
            detail = f"Those of {lost:,} memories are missing or damaged. {_REPAIR}"
        return [{"name": "vectors", "ok": lost <= 0, "detail": detail}]

    def _drop_caches(self) -> None:
        with self._lock:
            self._cache = None
        if model := self.embedding.model:
            model.forget_queries()
        terms.forget_words()
        self._scheduler.notify()
