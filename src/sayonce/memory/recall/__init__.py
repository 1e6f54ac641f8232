"""The one way out: every search, by whatever door it came, is ranked here."""

import re
from collections.abc import Set
from dataclasses import replace

from sayonce.memory.core import Core
from sayonce.model import Filter, Memory


def search(core: Core, query: str, where: Filter, limit: int) -> list[Memory]:
    words = re.findall(r"[^\W_]+", query)[:64]
    scores = core.index.keywords.match(words, where, limit) if words else {}
    return [replace(memory, score=scores[memory.id]) for memory in core.store.memories.get_many(list(scores))]


def similar(core: Core, text: str, where: Filter, limit: int) -> list[Memory]:
    return search(core, text, where, limit)


def bearing_on(
    core: Core, prompt: str, scope: tuple[str | None, ...], *, session: str, exclude: Set[int], limit: int = 3
) -> list[Memory]:
    return []
