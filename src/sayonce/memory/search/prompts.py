"""Recall at a prompt. Nobody asked, so a memory must clear a bar of its own: being the best is not enough."""

from __future__ import annotations

import math
from collections.abc import Set
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sayonce.embed.arrays import Keys, Mask, Scores, best
from sayonce.embed.calibrated import Calibrated
from sayonce.language.subjects import is_correction
from sayonce.memory.search import local
from sayonce.memory.search.index.catalog import Selection
from sayonce.memory.search.indexer import Index
from sayonce.memory.search.local import LocalSource
from sayonce.memory.search.ranking import Hit
from sayonce.model import STANDING, UNREACHABLE_TAG, Filter, Kind, Memory
from sayonce.store import Store
from sayonce.strings import text_digest

_KINDS = tuple(kind for kind in Kind if kind is not Kind.PROMPT)  # An old request tells the agent nothing.
_SAID = (Kind.PROMPT, Kind.NOTE, *STANDING)
_READ = 400  # Characters that the model reads: the hook waits for it.
_DEPTH = 30
_NOMINATED = 15  # By each way of finding. As many are read in the end, and at most three told.
_WAIT_FOR_CHANGES = 2_000  # With the cache further behind than this, the prompt goes without.

_BAR = 0.54  # For closeness plus credit for shared words, among a few memories.
_BAR_RISE = 0.075  # For each tenfold of them: in a crowd, something always looks related.
_FEW = 20
_WORD_CREDIT = 0.2
_WORDS_ALONE = 0.75  # The bar for shared words where there is no model.
_LEAST_COVERAGE = 0.25  # There, a long prompt shares a few words with anything.
_WORDS_RISE = 0.4
_SPECIFIC = (0.6, 1.45)  # What history must share with a prompt: for each tenfold of it, and at most.


class Recall(NamedTuple):
    matches: list[Memory]  # They clear the bar. The best first.
    corrections: list[Memory]  # Those in the prompt's words, whether or not they do.


def filters(scope: tuple[str | None, ...]) -> list[Filter]:
    """Return the filters that a prompt will ask for."""
    return [Filter(projects=scope, kinds=kinds) for kinds in ((), _KINDS, STANDING, _SAID)]


def read_ahead(index: Index, prompt: str) -> None:
    """Start the model on a prompt that `bearing_on` will be asked about."""
    local.read_ahead(index.embedding, prompt, _usable_model(index), _READ)


def _usable_model(index: Index) -> Calibrated | None:
    model = index.embedding.model
    return model if model and model.in_process and model.understands and index.cache.table(model) else None


def bearing_on(
    store: Store,
    index: Index,
    prompt: str,
    scope: tuple[str | None, ...],
    *,
    session: str,
    exclude: Set[int],
    bystanders: int,  # Standing memories that are never recalled, and so must not raise the bar.
    agent: str,
) -> Recall:
    cache = index.cache
    if store.memories.last_change() - cache.catalog.cursor > _WAIT_FOR_CHANGES:
        return Recall([], [])
    where = Filter(projects=scope, kinds=_KINDS)
    with local.source_for(
        store, cache, index.embedding, prompt, where, model=_usable_model(index), read=_READ
    ) as source:
        standing = source.select(Filter(projects=scope, kinds=STANDING))
        said = source.by_keyword(source.select(Filter(projects=scope, kinds=_SAID)).mask, _NOMINATED)
        corrections = _corrections(store, source, said)
        history = source.allowed & _specific(source, bystanders)
        found = [
            find(among, _NOMINATED)
            for find in (source.by_keyword, source.by_vector)
            for among in (history, standing.mask)
        ]
        keys = np.unique(np.concatenate(found))
        margins = _margins(source, keys, standing, bystanders)
        hits = [Hit(int(keys[place]), float(margins[place]), ()) for place in best(margins, _DEPTH)]
        by_id = {key: hit for key, hit in source.memory_ids(hits).items() if key not in exclude}
    distinct: dict[str, Memory] = {}
    for memory in local.with_scores(store.memories.get_many(list(by_id)[:_NOMINATED]), by_id):
        discarded = memory.kind is Kind.COMMIT and UNREACHABLE_TAG in memory.tags
        if memory.session != session and not (discarded or memory.is_kept_by(agent)):
            distinct.setdefault(text_digest(memory.text), memory)
    return Recall(list(distinct.values()), corrections)


def _corrections(store: Store, source: LocalSource, keys: Keys) -> list[Memory]:
    ids = list(source.memory_ids([Hit(int(key), 0.0, ()) for key in keys]))
    texts = store.memories.texts_of(ids)
    return store.memories.get_many([one for one in ids if is_correction(texts.get(one, ""))])


def _specific(source: LocalSource, bystanders: int) -> Mask:
    """Return which share enough words. No earlier "Remove the unused imports" would help."""
    total = source.scope.count
    least = min(_SPECIFIC[0] * float(_crowd(total - bystanders)), _SPECIFIC[1])
    return source.shared_rarity() >= least * math.log(2 + total)


def _crowd(count: ArrayLike) -> Scores:
    return np.asarray(np.log10(np.maximum(1, np.divide(count, _FEW))))


def _margins(source: LocalSource, keys: Keys, standing: Selection, bystanders: int) -> Scores:
    """Return by how much each clears its bar. A shared word that is unique in the project counts 1."""
    words, total = source.words_in(keys), source.scope.count
    shared = words.sum(axis=1) / math.log(2 + total)
    coverage = words.sum(axis=1) / max(1e-9, sum(term.rarity for term in source.terms))
    by_words = shared * np.sqrt(coverage)
    # Rules compete with rules, so that a long history does not silence them.
    crowd = _crowd(np.where(standing.mask[keys], standing.count, total) - bystanders)
    closeness = source.closeness(keys)[0]
    terse = 0.1 * (max(0, 3 - len(source.terms)) + np.maximum(0, 4 - source.lengths(keys)))
    margins = np.where(
        np.isnan(closeness),
        (by_words - _WORDS_ALONE - _WORDS_RISE * crowd)
        * ((np.count_nonzero(words, axis=1) >= 2) & (coverage >= _LEAST_COVERAGE)),
        closeness + _WORD_CREDIT * by_words - _BAR - _BAR_RISE * crowd,
    )
    return np.asarray(margins - terse, np.float32)
