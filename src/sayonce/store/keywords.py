"""The keyword index."""

from collections.abc import Sequence

from sayonce.model import Filter
from sayonce.store.database import Database, among, as_json
from sayonce.store.memories import conditions


class Keywords:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, memory_id: int, text: str) -> None:
        self._db.run("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", [memory_id, text])

    def remove(self, ids: Sequence[int]) -> None:
        self._db.run(f"DELETE FROM keywords WHERE {among('rowid')}", [as_json(list(ids))])

    def clear(self) -> None:
        self._db.run("DELETE FROM keywords")

    def purge(self) -> None:
        self._db.run("INSERT INTO keywords (keywords) VALUES ('rebuild')")

    def match(self, words: Sequence[str], where: Filter, limit: int) -> dict[int, float]:
        condition, parameters = conditions(where)
        rows = self._db.rows(
            "SELECT m.id, -bm25(keywords) FROM keywords CROSS JOIN memories m ON m.id = keywords.rowid "
            f"WHERE keywords MATCH ? AND {condition} ORDER BY 2 DESC LIMIT ?",
            [" OR ".join(f'"{word}"' for word in words), *parameters, limit],
        )
        return {memory_id: score for memory_id, score in rows}
