"""Keep the configured embedder open, and give every memory its vectors. Search works without either."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from sayonce.backoff import Backoff
from sayonce.config import Config
from sayonce.errors import UnavailableError
from sayonce.health import Health
from sayonce.memory.search.searchable import passages_of
from sayonce.scheduling import Scheduler
from sayonce.store import Store
from sayonce.strings import digest

if TYPE_CHECKING:
    from sayonce.config import EmbedderSettings
    from sayonce.embed.arrays import Keys
    from sayonce.embed.base import Vectors
    from sayonce.embed.calibrated import Calibrated
    from sayonce.memory.search.index.cache import IndexCache

_PART = "embedder"
_BATCH = 64
_GROUP_CHARACTERS = 1_500  # What the model reads between two chances to give way.
_REMOTE_PASSAGES = 64
_DOWNLOAD_RETRY_SECONDS = 60.0


class Embedding:
    def __init__(
        self, settings: Callable[[], Config], scheduler: Scheduler, health: Health, *, opens_soon: bool
    ) -> None:
        self._settings, self._scheduler, self._health = settings, scheduler, health
        self._opens_soon = opens_soon
        self._lock = threading.Lock()
        self.model: Calibrated | None = None
        self._opened_with: EmbedderSettings | None = None
        self.fallback_reason = ""  # Why another embedder stands in for the first choice.
        self._failing = False
        self._backoff = Backoff(2.0, 3_600.0)
        self._tidy = False

    @property
    def loading(self) -> bool:
        """Whether a job has yet to finish its first try at opening the embedder."""
        return self._opens_soon and self._opened_with is None

    @property
    def name(self) -> str:
        return self.model.name if self.model else "loading" if self.loading else "off"

    @property
    def unsettled(self) -> bool:
        """Whether the settings have changed since an embedder was last opened."""
        return self._opened_with != self._settings().embedder

    def open(self) -> None:
        """Follow the settings, and after a failure try again, ever more rarely. May download a model."""
        with self._lock:
            settings = self._settings().embedder
            if settings != self._opened_with:
                self._backoff.reset()
            elif not (self._failing or self.fallback_reason) or self._backoff.remaining:
                return
            try:
                self._open(settings)
            finally:
                self._opened_with = settings
                self._scheduler.notify()

    def vector(self, model: Calibrated, text: str) -> Vectors | None:
        """A query's vector, or None while the embedder is down."""
        try:
            return None if self._failing else model.vector(text)
        except UnavailableError as error:
            self._fail(error)
            return None

    def _open(self, settings: EmbedderSettings) -> None:
        model, failure = None, None
        if settings.provider != "off":
            from sayonce.embed import providers

            try:
                model = providers.open_embedder(settings)
            except UnavailableError as error:
                failure = error
                if settings.provider == "auto":
                    model = providers.stand_in()
        same = model and self.model and (model.name, model.width) == (self.model.name, self.model.width)
        if not (failure and same):
            self.model, self._tidy = model, False
        self._failing, self.fallback_reason = False, ""
        if model or not failure:
            self._health.clear(_PART)
        if failure and model:  # Everything works, so no agent need be told.
            self.fallback_reason = f"{failure} Until then, search works with {model.name}."
            self._backoff.fail(at_least=_DOWNLOAD_RETRY_SECONDS)
        elif failure:
            self._fail(failure)

    def _fail(self, error: UnavailableError) -> None:
        self._failing = True
        self._health.report(_PART, f"{error} Until then, search works by keyword only.")
        self._backoff.fail()

    def _embedded(self, model: Calibrated, texts: dict[int, list[str]]) -> list[tuple[int, bytes]]:
        """Embed each distinct passage once, in groups of like length, which waste no padding."""
        distinct = sorted({passage for passages in texts.values() for passage in passages}, key=len)
        packed: dict[str, bytes] = {}
        group: list[str] = []
        most = self._scheduler.batch_size(_GROUP_CHARACTERS)
        for passage in distinct:
            group.append(passage)
            size = len(group) * len(passage)
            full = size >= most if model.in_process else len(group) >= _REMOTE_PASSAGES
            if full or passage is distinct[-1]:
                self._scheduler.yield_to_foreground()
                if self._scheduler.stopping:
                    return []
                packed.update(zip(group, model.packed(group), strict=True))
                group = []
        return [(entry, b"".join(map(packed.__getitem__, passages))) for entry, passages in texts.items()]


class LocalEmbedding(Embedding):
    """Gives the memories of the local store their vectors."""

    def __init__(
        self,
        store: Store,
        cache: Callable[[], IndexCache],
        settings: Callable[[], Config],
        scheduler: Scheduler,
        health: Health,
        *,
        opens_soon: bool,
    ) -> None:
        super().__init__(settings, scheduler, health, opens_soon=opens_soon)
        self._store = store
        self._cache = cache

    def _unembedded(self, model: Calibrated) -> Keys:
        """Return the entries that wait for vectors. A remote model is sent none of an excluded project."""
        withheld = () if model.in_process else tuple(p.id for p in self._store.projects.all() if p.excluded)
        return self._cache().unembedded(model, withheld)

    def pending(self) -> int:
        if self.model is None or self._failing:
            return 0
        return len(self._unembedded(self.model))

    def step(self) -> bool:
        """Embed a few memories, the newest first. False when none is waiting, or the embedder is down."""
        with self._lock:
            model, cache, store = self.model, self._cache(), self._store
            if model is None or self._failing:
                return False
            cache.load(model, self._scheduler.yield_to_foreground)
            waiting = self._unembedded(model)[-_BATCH:].tolist()
            if not waiting:
                if not self._tidy and not self.fallback_reason:  # A stand-in leaves the real model's alone.
                    store.vectors.keep_only(model.name)
                    self._tidy = True
                return False
            texts = {entry: passages_of(memory) for entry, memory in store.entries.memories(waiting).items()}
            digests = {entry: digest(*passages) for entry, passages in texts.items()}
            known = store.vectors.by_digest(model.name, model.width, list(digests.values()))
            rows = [(entry, known[digests[entry]]) for entry in texts if digests[entry] in known]
            try:
                rows += self._embedded(
                    model, {e: text for e, text in texts.items() if digests[e] not in known}
                )
            except UnavailableError as error:
                self._fail(error)
                return False
            store.vectors.put(model.name, model.width, rows, digests)
            cache.add_vectors(model, rows)
            if not self.fallback_reason:
                self._backoff.reset()
            return True
