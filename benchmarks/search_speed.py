"""How fast is search against the plain way, how does it grow, and what does the shortlist by signs miss?

    python benchmarks/search_speed.py FOLDER [--sizes 50000 500000]

FOLDER holds a corpus.jsonl of one project and a queries.jsonl. The corpus is imported and embedded, then
copied to each size with its vectors disturbed. The plain way is every word joined by OR in FTS5 plus a
float32 scan. Both embed the query and fetch 20 memories. Times are of the processor; no query is repeated.
"""

from __future__ import annotations

import argparse
import re
import sqlite3
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from searching import scratch_core

from sayonce.embed.arrays import best
from sayonce.embed.base import quantised, unit
from sayonce.memory.context import LocalContext
from sayonce.memory.queries import search
from sayonce.memory.search.searchable import passages_of
from sayonce.model import Filter
from sayonce.rows import read_all

LIMIT = 20
RATE_SAMPLE = 600


def milliseconds(jobs: dict[str, Callable[[str], object]], queries: Sequence[str]) -> dict[str, np.ndarray]:
    """The median and the 95th percentile of each, taken in turns."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for query in queries:
        for name, job in jobs.items():
            start = time.thread_time()
            job(query)
            times[name].append(1000 * (time.thread_time() - start))
    return {name: np.percentile(values, [50, 95]) for name, values in times.items()}


def embedding_ratio(core: LocalContext) -> float:
    """The rate at which memories are embedded and stored, over the model's own for the same passages."""
    embedding, ours, bare = core.index.embedding, 0.0, 0.0
    embedding.open()
    timed = 0
    while len(waiting := core.index.cache.unembedded(embedding.model)):
        start = time.thread_time()
        embedding.step()
        spent = time.thread_time() - start
        if timed < RATE_SAMPLE:
            done = np.setdiff1d(waiting, core.index.cache.unembedded(embedding.model)).tolist()
            texts = {text for one in core.store.entries.memories(done).values() for text in passages_of(one)}
            start = time.thread_time()
            embedding.model.embedder.embed(list(texts))
            ours, bare, timed = ours + spent, bare + time.thread_time() - start, timed + len(done)
    return bare / ours


def grow(core: LocalContext, originals: int, size: int) -> None:
    """By SQL, since importing and embedding half a million rows would take an hour."""
    db, model = core.store.db, core.index.embedding.model
    stored = db.rows("SELECT entry, data FROM vectors WHERE entry <= ?", [originals])
    rows = unit(
        np.frombuffer(b"".join(data for _, data in stored), np.int8).reshape(-1, model.width).astype("f4")
    )
    ends = np.cumsum([len(data) // model.width for _, data in stored])[:-1]
    while (shift := core.store.entries.count()) < size:
        chance = np.random.default_rng(shift)
        shifted = {"id": f"id + {shift}", "uid": f"uid || '-{shift}'", "session": f"session || '-{shift}'"}
        shifted |= {name: f"{name} + {shift}" for name in ("memory_id", "entry", "rowid")}
        noise = unit(chance.standard_normal(rows.shape, np.float32))
        moved = np.split(quantised(rows + 0.5 * chance.permutation(rows) + 0.3 * noise), ends)
        with db.write():
            for table, key in (
                ("memories", "id"),
                ("entries", "id"),
                ("keywords", "rowid"),
                ("mentions", "entry"),
                ("edges", "entry"),
            ):
                columns = list(
                    dict.fromkeys([key, *db.values("SELECT name FROM pragma_table_info(?)", [table])])
                )
                values = ", ".join(shifted.get(column, column) for column in columns)
                copied = f"SELECT {values} FROM {table} WHERE {key} <= {originals}"
                db.run(f"INSERT INTO {table} ({', '.join(columns)}) {copied}")
            copies = [(entry + shift, part.tobytes()) for (entry, _), part in zip(stored, moved, strict=True)]
            core.store.vectors.put(model.name, model.width, copies, {entry: "" for entry, _ in copies})
        core.index.cache.add_vectors(model, copies)


def plain_search(core: LocalContext) -> Callable[[str], object]:
    db, model = core.store.db, core.index.embedding.model
    words = sqlite3.connect(":memory:")
    words.execute("CREATE VIRTUAL TABLE plain USING fts5 (title, text, tokenize = 'porter unicode61')")
    words.executemany(
        "INSERT INTO plain VALUES (?, ?)", db.rows("SELECT title, text FROM memories ORDER BY id")
    )
    firsts = b"".join(db.values("SELECT substr(data, 1, ?) FROM vectors ORDER BY entry", [model.width]))
    matrix = unit(np.frombuffer(firsts, np.int8).reshape(-1, model.width).astype("f4"))

    def search(query: str) -> object:
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        found = words.execute(
            "SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT ?", [match, LIMIT // 2]
        )
        nearest = np.argpartition(matrix @ model.embed([query])[0], -LIMIT)[-LIMIT // 2 :] + 1
        return core.store.memories.get_many([*(rowid for (rowid,) in found), *nearest.tolist()])

    return search


def compare_shortlist(core: LocalContext, where: Filter, queries: Sequence[str]) -> float:
    """Print the time of a search's shortlist, and return the share of the exact top 20 that it holds."""
    cache, model = core.index.cache, core.index.embedding.model
    table, scope = cache.table(model), cache.catalog.select(where)
    centre, vectors = cache.centre(model, table, scope), dict(zip(queries, model.embed(queries), strict=True))
    cosines = np.full((len(queries), len(scope.mask)), -1, np.float32)
    for part in np.array_split(np.flatnonzero(scope.mask), scope.count // 2_000 + 1):
        entries, exact = cache.exact(model, part)
        cosines[:, entries] = [exact.centred_cosines(vectors[query], centre) for query in queries]

    def shortlist(query: str) -> np.ndarray:
        return table.shortlist(vectors[query] - centre, scope.mask, 100)

    taken = milliseconds({"signs": shortlist}, queries)["signs"][0]
    held = np.array([np.isin(best(row, 20), shortlist(q)) for q, row in zip(queries, cosines, strict=True)])
    print(f"  shortlist: {taken:.1f} ms, {held.mean():.3f} of the top 20, {held[:, :5].mean():.3f} of 5")
    return float(held.mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[50_000, 500_000])
    options = parser.parse_args()
    rows = [row for _, row in read_all(options.folder / "queries.jsonl")]
    queries = list(dict.fromkeys(row["query"] for row in rows))
    with scratch_core(options.folder / "corpus.jsonl") as core:
        checks = {"embedding at 0.8 of the bare rate": (rate := embedding_ratio(core)) >= 0.8}
        print(f"{core.index.embedder_name} embeds at {rate:.2f} of its bare rate")
        core.index.catch_up()
        where = Filter(projects=core.projects.scope(core.projects.named(rows[0]["project"])))
        originals, first = core.store.entries.count(), None
        for size in options.sizes:
            grow(core, originals, size)
            core.index.cache.warm([where], lambda: None)
            core.index.cache.read_common_words(lambda: None)
            jobs = {"ours": lambda query: search.search(core, query, where, LIMIT)}
            times = milliseconds(jobs | ({"plain": plain_search(core)} if first is None else {}), queries)
            ours = times["ours"]
            ratio = ours / (times["plain"] if first is None else first)
            against = "the plain way" if first is None else "the first size"
            print(
                f"{core.store.entries.count():,} memories: median {ours[0]:.1f} ms, "
                f"95th percentile {ours[1]:.1f} ms; {ratio[0]:.2f} and {ratio[1]:.2f} times {against}"
            )
            checks[f"{size:,} against {against}"] = max(ratio) <= (0.5 if first is None else 3)
            first = ours if first is None else first
            checks[f"the shortlist at {size:,}"] = compare_shortlist(core, where, queries[:100]) >= 0.97
    missed = [name for name, held in checks.items() if not held]
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
