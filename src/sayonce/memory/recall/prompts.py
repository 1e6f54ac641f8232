"""Recall at a prompt. Nobody asked, so a memory must clear a bar of its own: being the best is not enough."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass

import numpy as np

from sayonce.embed.arrays import Keys, Scores, best
from sayonce.memory.core import Core
from sayonce.memory.recall.local import LocalSource, memories_of, source_for
from sayonce.memory.recall.ranking import Hit
from sayonce.model import Filter, Kind, Memory, text_digest

_KINDS = tuple(kind for kind in Kind if kind is not Kind.PROMPT)  # An old request tells the agent nothing.
_READ = 400  # Characters that the model reads: the hook waits for it.
_DEPTH = 30
_WAIT_FOR_CHANGES = 2_000  # With the mirror further behind than this, the prompt goes without.


@dataclass(frozen=True, slots=True)
class Evidence:
    keys: Keys
    closeness: Scores  # NaN without a model of meaning.
    centred: Scores
    shared: Scores  # How many of the prompt's words the memory has.
    rarity: Scores  # The sum of their rarities.
    coverage: Scores  # Their share of the rarity of all the prompt's words.


def bearing_on(
    core: Core, prompt: str, scope: tuple[str | None, ...], *, session: str, exclude: Set[int], limit: int
) -> list[Memory]:
    mirror, model = core.index.mirror, core.index.embedding.model
    if core.store.memories.last_change() - mirror.catalog.cursor > _WAIT_FOR_CHANGES:
        return []
    usable = model and model.in_process and model.understands and mirror.table(model)
    where = Filter(projects=scope, kinds=_KINDS)
    with source_for(core, prompt, where, model=model if usable else None, read=_READ) as source:
        found = evidence(source)
        margins = _margins(found)
        hits = [Hit(int(found.keys[place]), float(margins[place]), ()) for place in best(margins, _DEPTH)]
        by_id = {key: hit for key, hit in source.memory_ids(hits).items() if key not in exclude}
    distinct: dict[str, Memory] = {}
    for memory in memories_of(core, by_id):
        if memory.session != session:
            distinct.setdefault(text_digest(memory.text), memory)
    return list(distinct.values())[:limit]


def evidence(source: LocalSource) -> Evidence:
    keys = np.union1d(source.by_keyword(source.allowed, _DEPTH), source.by_vector(source.allowed, _DEPTH))
    words = source.words_in(keys)
    shared, rarity = np.count_nonzero(words, axis=1).astype(np.float32), words.sum(axis=1)
    coverage = rarity / max(1e-9, sum(term.rarity for term in source.terms))
    return Evidence(keys, *source.closeness(keys), shared, rarity, coverage)


def _margins(found: Evidence) -> Scores:
    by_words = (found.coverage - 0.4) * (found.shared >= 2)
    return np.asarray(
        np.where(np.isnan(found.closeness), by_words, found.closeness + 0.5 * found.coverage - 0.6)
    )
