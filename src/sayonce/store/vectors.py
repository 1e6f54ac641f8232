"""The vectors table. Each row names its model, so two models can never be mixed."""

import json
from collections.abc import Iterator, Mapping, Sequence

from sayonce.store.database import Database, among, as_json

Stored = tuple[int, bytes]  # An id, and the vectors of its passages end to end.

# A row of the wrong size is damaged, or another model went by this name. It counts as missing.
_SOUND = "model = ? AND typeof(data) = 'blob' AND passages > 0 AND length(data) = passages * ?"
_PAGE = 500


class Vectors:
    def __init__(self, db: Database) -> None:
        self._db = db

    def put(self, model: str, width: int, rows: Sequence[Stored], digests: Mapping[int, str]) -> None:
        """Store vectors by entry. One that was removed in the meantime is passed over."""
        self._db.run_many(
            "INSERT OR REPLACE INTO vectors SELECT id, ?, ?, ?, ? FROM entries WHERE id = ?",
            [(model, digests[entry], len(data) // width, data, entry) for entry, data in rows],
        )

    def pages(self, model: str, width: int) -> Iterator[list[Stored]]:
        """Yield all vectors, by entry."""
        sql = f"SELECT rowid, entry, data FROM vectors WHERE rowid > ? AND {_SOUND} ORDER BY rowid LIMIT ?"
        last = 0
        while rows := self._db.committed_rows(sql, [last, model, width, _PAGE]):
            last = rows[-1][0]
            yield [(entry, data) for _, entry, data in rows]

    def of_entries(
        self, model: str, width: int, entries: Sequence[int]
    ) -> tuple[list[int], list[int], bytes]:
        """Return those entries that have vectors, how many each has, and the vectors end to end."""
        # As one row: after each, the thread would wait for the interpreter again. SQLite joins only text.
        [(found, counts, data)] = self._db.committed_rows(
            "SELECT json_group_array(entry), json_group_array(passages), group_concat(hex(data), '') "
            f"FROM vectors WHERE {among('entry')} AND {_SOUND}",
            [as_json(list(entries)), model, width],
        )
        return json.loads(found), json.loads(counts), bytes.fromhex(data or "")

    def by_digest(self, model: str, width: int, digests: Sequence[str]) -> dict[str, bytes]:
        one = f"SELECT data FROM vectors WHERE digest = asked.value AND {_SOUND} LIMIT 1"
        rows = self._db.rows(
            f"SELECT value, ({one}) FROM json_each(?) asked", [model, width, as_json(list(digests))]
        )
        return {digest: data for digest, data in rows if data}

    def of_memories(self, model: str, width: int, memory_ids: Sequence[int]) -> dict[int, bytes]:
        rows = self._db.rows(
            f"SELECT memory_id, data FROM entries e CROSS JOIN vectors ON entry = e.id "
            f"WHERE {among('memory_id')} AND {_SOUND}",
            [as_json(list(memory_ids)), model, width],
        )
        return {row["memory_id"]: row["data"] for row in rows}

    def count(self, model: str, width: int) -> int:
        return int(self._db.value(f"SELECT count(*) FROM vectors WHERE {_SOUND}", [model, width]))

    def keep_only(self, model: str) -> None:
        # Found by a reader, so that hooks do not wait for the scan.
        others = self._db.values("SELECT rowid FROM vectors WHERE model != ?", [model])
        for start in range(0, len(others), _PAGE):
            self._db.run(f"DELETE FROM vectors WHERE {among('rowid')}", [as_json(others[start:][:_PAGE])])
