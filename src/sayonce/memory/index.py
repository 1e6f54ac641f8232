"""Keep what search reads in step with the memories."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sayonce.model import Filter, Json, Memory
from sayonce.store.keywords import Keywords

if TYPE_CHECKING:
    from sayonce.embed.base import Embedder
    from sayonce.memory.core import Core


class Index:
    def __init__(self, core: Core) -> None:
        self._core = core
        self.keywords = Keywords(core.store.db)
        self.embedder: Embedder | None = None
        self.embedder_name = "off"
        self.loading = False

    def add(self, memory: Memory) -> None:
        self.keywords.add(memory.id, " ".join([memory.full_text, *memory.tags, *memory.files]))

    def remove(self, memories: Sequence[Memory]) -> None:
        self.keywords.remove([memory.id for memory in memories])

    def purge(self) -> None:
        self.keywords.purge()

    def rebuild(self) -> None:
        with self._core.store.write():
            self.keywords.clear()
            for memory in self._core.store.memories.each(Filter(statuses=())):
                self.add(memory)

    def cosines(self, text: str, others: Sequence[Memory]) -> dict[int, float]:
        return {}

    def diagnosis(self) -> list[Json]:
        return []
