"""Find and rewrite the places that may quote a memory, for `forget`."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from sayonce.model import Event, Memory
from sayonce.store import Store
from sayonce.store.database import as_json

Opening = Sequence[str]  # The first words of a phrase. A match is only a reason to look closer.
_QUOTING_COLUMNS = (("reviews", "evidence"), ("reviews", "reason"), ("deliveries", "trigger"))
_LIKE = "EXISTS (SELECT 1 FROM json_each(?1) pattern WHERE {} LIKE pattern.value)"


def events_quoting(store: Store, openings: Sequence[Opening]) -> list[Event]:
    return store.events.select(_LIKE.format("data || text"), [_patterns(openings)])


def memories_quoting(store: Store, openings: Sequence[Opening]) -> list[Memory]:
    return store.memories.select(_LIKE.format("m.title || m.details || m.text"), [_patterns(openings)])


def rewrite_the_rest(store: Store, openings: Sequence[Opening], blank: Callable[[Any], Any]) -> None:
    """Apply `blank` to reviews, deliveries and saved state. A journal entry that may quote is dropped."""
    db, patterns = store.db, [_patterns(openings)]
    quoting = f"SELECT entry FROM journal WHERE {_LIKE.format('change')}"
    db.run(f"DELETE FROM journal WHERE entry IN ({quoting})", patterns)
    for table, column in _QUOTING_COLUMNS:
        for rowid, text in db.rows(
            f"SELECT rowid, {column} FROM {table} WHERE {_LIKE.format(column)}", patterns
        ):
            db.run(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", [blank(text), rowid])
    for key, value in db.rows(f"SELECT key, value FROM state WHERE {_LIKE.format('state.value')}", patterns):
        store.state.set(key, blank(json.loads(value)))


def rewrite_quotations(store: Store, change: Callable[[str], str]) -> None:
    """Apply `change` to the words in every review and delivery."""
    for table, column in _QUOTING_COLUMNS:
        for rowid, text in store.db.rows(f"SELECT rowid, {column} FROM {table} WHERE {column} != ''"):
            if (changed := change(text)) != text:
                store.db.run(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", [changed, rowid])


def _patterns(openings: Sequence[Opening]) -> str:
    # LIKE folds the case of ASCII only, so any other letter stands for any character.
    return as_json(sorted({"%".join(["", *map(_loosened, words), ""]) for words in openings}))


def _loosened(word: str) -> str:
    return "".join(letter if letter.isascii() or letter.upper() == letter.lower() else "_" for letter in word)
