"""After years of rewording and expiry, search is as light as in a new store, and finds the same."""

import sqlite3
from contextlib import closing

import pytest

from sayonce.memory import ingest
from sayonce.memory.queries import search
from sayonce.memory.search import indexer
from sayonce.model import Filter, Memory

NOTES = ("The queue lives in Redis.", "Invoices are stored in PostgreSQL.", "Use SQLite instead of Redis.")


def in_database(home, sql):
    home.stop()
    with closing(sqlite3.connect(home.store / "memory.db")) as db, db:
        return db.execute(sql).fetchall()


def age(home):
    in_database(
        home, f"UPDATE sqlite_sequence SET seq = seq + {indexer.MOST_GAPS // 2} WHERE name = 'entries'"
    )


@pytest.mark.long
def test_a_start_closes_the_gaps_in_the_index_and_changes_no_answer(home):
    def answers():
        home.settle()
        found = [[(m["id"], m["found_by"]) for m in home.results("search", note)] for note in NOTES]
        return found, home.json("graph", "Redis")["edges"], home.json("similar", "stored invoices")["results"]

    home.run("save", NOTES[0], "-T", "note")
    for note in NOTES[1:]:
        age(home)
        home.run("save", note, "-T", "note")
    before = answers()
    assert all(before) and in_database(home, "SELECT max(id) FROM entries")[0][0] > indexer.MOST_GAPS
    age(home)

    assert answers() == before
    home.run("save", "The docs are built with Sphinx.", "-T", "note")
    assert home.json("graph", "Sphinx")["found"]
    assert in_database(home, "SELECT id FROM entries ORDER BY id") == [(1,), (2,), (3,), (4,)]


def test_the_graph_is_whole_again_after_the_database_was_salvaged(home):
    home.run("save", NOTES[0])
    home.settle()
    home.stop()
    with (home.store / "memory.db").open("rb+") as file:
        [(page,)] = in_database(home, "SELECT rootpage FROM sqlite_master WHERE name = 'mentions'")
        file.seek((page - 1) * 4096)
        file.write(b"\xa5" * 4096)

    assert "Salvaged" in home.run("doctor", "--repair", check=False).stdout
    assert home.json("graph", "Redis")["found"]


def test_the_vectors_of_old_wordings_do_not_pile_up_in_memory(core, monkeypatch):
    monkeypatch.setattr(indexer, "MOST_DEAD_VECTORS", 10)
    (core.home / "config.toml").write_text('embedder.provider = "simhash"')
    for version in range(40):
        ingest.refresh(core, Memory(uid="summary", text=f"The cart has {version} open bugs."))
        core.index.shed_dead_vectors()
        core.index.catch_up()
        assert core.index.cache.table(core.index.embedding.model).size <= 11

    assert [hit.text for hit in search.similar(core, "cart bugs", Filter(), 5)] == [
        "The cart has 39 open bugs."
    ]


def test_reading_common_words_ahead_spares_a_prompt_their_postings_and_changes_no_answer(core, monkeypatch):
    (core.home / "config.toml").write_text('embedder.provider = "off"')
    with core.store.write():
        for number in range(900):
            ingest.remember(core, Memory(text=f"Parcel {number} {'left late' * (number % 3)}"), compare=False)
    expected = [(hit.id, hit.score) for hit in search.search(core, "parcel left 7", Filter(), 20)]
    core.index.purge()
    core.index.cache.read_common_words(lambda: None)
    read, places = [], core.store.keywords.places
    monkeypatch.setattr(core.store.keywords, "places", lambda stems: read.extend(stems) or places(stems))

    assert [(hit.id, hit.score) for hit in search.search(core, "parcel left 7", Filter(), 20)] == expected
    assert read == ["7"]
