"""The keyword index. FTS5 keeps the postings and stems the words; scoring them is left to the caller.

No query is ever handed to MATCH, so no text can be a syntax error.
"""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from sayonce.store.database import Database, among, as_json

# A place is one occurrence of a term: its entry times FIELDS, plus its field.
FIELDS = 4
BODY, TITLE, LABELS = range(3)
_PLACES = f"group_concat(doc * {FIELDS} + CASE col WHEN 'body' THEN {BODY} WHEN 'title' THEN {TITLE} ELSE {LABELS} END)"  # noqa: E501
_INSERT = "INSERT INTO keywords (rowid, title, body, labels) VALUES (?, ?, ?, ?)"


class Keywords:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._lock = threading.Lock()
        self._twin: sqlite3.Connection | None = None

    def add(self, entry: int, title: Sequence[str], body: Sequence[str], labels: Sequence[str]) -> None:
        self._db.defer(_INSERT, [entry, *map(" ".join, (title, body, labels))])

    def remove(self, entries: Sequence[int]) -> None:
        self._db.run_deferred()
        self._db.run_many("DELETE FROM keywords WHERE rowid = ?", [[entry] for entry in entries])

    def clear(self) -> None:
        """Made anew, since a damaged index cannot even be emptied."""
        definition = self._db.value("SELECT sql FROM sqlite_master WHERE name = 'keywords'")
        self._db.run_deferred()
        self._db.run("DROP TABLE keywords")
        self._db.run(definition)

    def purge(self) -> None:
        """A deleted row's words stay in the index's older segments until these are written again."""
        self._db.run("INSERT INTO keywords (keywords) VALUES ('rebuild')")

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM keywords"))

    def places(self, stems: Sequence[str]) -> dict[str, str]:
        """Every place of each stem, by rising entry, with commas."""
        sql = f"SELECT value, (SELECT {_PLACES} FROM keyword_places WHERE term = value) FROM json_each(?)"
        rows = self._db.committed_rows(sql, [as_json(list(stems))]) if stems else []
        return {stem: places or "" for stem, places in rows}

    def places_in(self, entries: Sequence[int]) -> dict[str, str]:
        """The same for every stem of a few entries."""
        sql = f"SELECT rowid, title, body, labels FROM keywords WHERE {among('rowid')}"
        with self._alone(self._db.committed_rows(sql, [as_json(list(entries))])) as twin:
            return dict(twin.execute(f"SELECT term, {_PLACES} FROM keyword_places GROUP BY term"))

    def stems(self, terms: Sequence[str]) -> list[str]:
        with self._alone([(1, "", " ".join(terms), "")]) as twin:
            return [stem for (stem,) in twin.execute("SELECT term FROM keyword_places ORDER BY offset")]

    def close(self) -> None:
        with self._lock:
            if self._twin:
                self._twin.close()

    @contextmanager
    def _alone(self, rows: Iterable[Sequence[object]]) -> Iterator[sqlite3.Connection]:
        """An index in memory, defined as the real one is, that holds only these rows for a moment."""
        with self._lock:
            if self._twin is None:
                twin = sqlite3.connect(":memory:", check_same_thread=False)
                for name in ("keywords", "keyword_places"):
                    twin.execute(self._db.value("SELECT sql FROM sqlite_master WHERE name = ?", [name]))
                self._twin = twin
            try:
                self._twin.executemany(_INSERT, rows)
                yield self._twin
            finally:
                self._twin.rollback()
