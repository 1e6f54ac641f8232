"""The memories table."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from sayonce.model import Filter, Json, Kind, Memory, Origin, Status
from sayonce.store.database import Database, among, as_json, containing
from sayonce.store.journal import Journal

_JSON_COLUMNS = ("tags", "files", "replaces", "details")
_FEW_PROJECTS = 50  # SQLite limits the depth of an expression.
_COLUMNS = tuple(
    f.name for f in fields(Memory) if f.name not in ("id", "project", "sources", "score", "found_by")
)
_SELECT = """
    SELECT m.*, (SELECT name FROM projects WHERE id = m.project_id) AS project,
        (SELECT group_concat(event_id) FROM memory_sources WHERE memory_id = m.id) AS sources
    FROM memories m"""


@dataclass(frozen=True, slots=True)
class Change:
    """An entry of the outbox. `memory` is None once it is gone."""

    seq: int
    memory_id: int
    uid: str
    project_id: str | None
    memory: Memory | None


class Memories:
    def __init__(self, db: Database, journal: Journal) -> None:
        self._db = db
        self._journal = journal

    def add(self, memory: Memory) -> Memory:
        """Store it, under its own id if it has one."""
        with self._db.write():
            memory = replace(memory, id=self._db.insert("memories", {"id": memory.id or None} | _row(memory)))
            self._link(memory)
            self._journal.note_memory(None, memory)
        return memory

    def update(self, memory: Memory) -> None:
        assignments = ", ".join(f"{column} = :{column}" for column in _COLUMNS)
        with self._db.write():
            if self._journal.is_recording:
                self._journal.note_memory(self.get(memory.id), memory)
            self._db.run(
                f"UPDATE memories SET {assignments} WHERE id = :id", _row(memory) | {"id": memory.id}
            )
            self._link(memory)

    def mark_used(self, ids: Iterable[int], now: float) -> None:
        """Use is no change: it stays out of the outbox."""
        self._db.run(f"UPDATE memories SET used_at = ? WHERE {among('id')}", [now, as_json(list(ids))])

    def set_importance(self, importance_by_id: dict[int, float]) -> None:
        self._db.run_many(
            "UPDATE memories SET importance = ? WHERE id = ?",
            [(importance, memory_id) for memory_id, importance in importance_by_id.items()],
        )

    def remove(self, ids: Iterable[int]) -> None:
        self._db.run(f"DELETE FROM memories WHERE {among('id')}", [as_json(list(ids))])

    def get(self, memory_id: int) -> Memory | None:
        return next(iter(self.get_many([memory_id])), None)

    def get_many(self, ids: Sequence[int]) -> list[Memory]:
        """Return those that exist, in the order asked for."""
        found = {memory.id: memory for memory in self.select(among("m.id"), [as_json(list(ids))])}
        return [found[memory_id] for memory_id in ids if memory_id in found]

    def by_uid(self, uid: str) -> Memory | None:
        return next(iter(self.select("m.uid = ?", [uid])), None)

    def by_ref(self, project_id: str | None, ref: str) -> Memory | None:
        return next(iter(self.select("m.ref = ? AND +m.project_id IS ?", [ref, project_id])), None)

    def refs_among(self, project_id: str, refs: Sequence[str]) -> set[str]:
        sql = f"SELECT ref FROM memories WHERE {among('ref')} AND +project_id = ?"
        return set(self._db.values(sql, [as_json(list(refs)), project_id]))

    def from_events(self, event_ids: Sequence[int]) -> list[Memory]:
        linked = f"m.id IN (SELECT memory_id FROM memory_sources WHERE {among('event_id')})"
        return self.select(linked, [as_json(list(event_ids))])

    def pinned(self) -> list[Memory]:
        return self.select("m.id IN (SELECT id FROM memories INDEXED BY memories_pinned WHERE pinned)", [])

    def shared(self, project_id: str) -> list[Memory]:
        return self.select("m.project_id = ? AND m.shared ORDER BY m.time DESC", [project_id])

    def replacing(self, uid: str) -> list[Memory]:
        return self.replacing_any([uid])

    def replacing_any(self, uids: Sequence[str]) -> list[Memory]:
        listed = f"EXISTS (SELECT 1 FROM json_each(m.replaces) old WHERE {among('old.value')})"
        index = "SELECT id FROM memories INDEXED BY memories_replacing WHERE replaces != '[]'"
        return self.select(f"m.id IN ({index}) AND {listed}", [as_json(list(uids))])

    def find(
        self, where: Filter, limit: int = 0, offset: int = 0, *, oldest_first: bool = False
    ) -> list[Memory]:
        """Newest first. A limit of 0 is none."""
        return self.get_many(self.ids(where, limit, offset, oldest_first=oldest_first))

    def ids(self, where: Filter, limit: int = 0, offset: int = 0, *, oldest_first: bool = False) -> list[int]:
        condition, parameters = conditions(where)
        order = "m.time, m.id" if oldest_first else "m.time DESC, m.id DESC"
        return self._db.values(
            f"SELECT m.id FROM {_table(where)} WHERE {condition} ORDER BY {order} LIMIT ? OFFSET ?",
            [*parameters, limit or -1, offset],
        )

    def texts(self, where: Filter, held_after: float, limit: int) -> dict[int, str]:
        """The newest, by id: cheaper than `find`. Leaves out what had ended by that time."""
        condition, parameters = conditions(where)
        sql = f"""SELECT m.id, m.text FROM {_table(where)}
            WHERE {condition} AND (m.valid_until IS NULL OR m.valid_until > max(m.time, ?))
            ORDER BY m.time DESC, m.id DESC LIMIT ?"""
        return {row["id"]: row["text"] for row in self._db.rows(sql, [*parameters, held_after, limit])}

    def texts_of(self, ids: Sequence[int]) -> dict[int, str]:
        return self._db.pairs(f"SELECT id, text FROM memories WHERE {among('id')}", [as_json(list(ids))])

    def texts_holding(self, part: str, where: Filter, limit: int) -> list[str]:
        """Return the newest titles and texts in which these characters occur."""
        condition, parameters = conditions(where)
        sql = f"""SELECT m.title || ' ' || m.text AS words FROM {_table(where)}
            WHERE {condition} AND words LIKE ? ESCAPE '!' ORDER BY m.time DESC LIMIT ?"""
        return self._db.values(sql, [*parameters, containing(part), limit])

    def each(self, where: Filter) -> Iterator[Memory]:
        """Oldest first, a few at a time, so that a store of any size can be walked."""
        ids = self.ids(where, oldest_first=True)
        for start in range(0, len(ids), 500):
            yield from self.get_many(ids[start : start + 500])

    def around(self, anchor: Memory, where: Filter, before: int, after: int) -> list[Memory]:
        condition, parameters = conditions(where)
        sql = f"SELECT m.id FROM memories m WHERE {condition} AND (m.time, m.id) "
        place = [*parameters, anchor.time, anchor.id]
        earlier = self._db.values(sql + "< (?, ?) ORDER BY m.time DESC, m.id DESC LIMIT ?", [*place, before])
        later = self._db.values(sql + "> (?, ?) ORDER BY m.time, m.id LIMIT ?", [*place, after])
        return self.get_many([*reversed(earlier), anchor.id, *later])

    def count(self, where: Filter) -> int:
        condition, parameters = conditions(where)
        return int(self._db.value(f"SELECT count(*) FROM {_table(where)} WHERE {condition}", parameters))

    def counts_by_kind(self, where: Filter) -> dict[str, int]:
        condition, parameters = conditions(where)
        sql = f"SELECT m.kind, count(*) FROM memories m WHERE {condition} GROUP BY m.kind"
        return self._db.pairs(sql, parameters)

    def last_change(self) -> int:
        """Grows whenever any memory is added, changed or removed."""
        return int(self._db.value("SELECT max(seq) FROM changes") or 0)

    def count_changes(self, after: int) -> int:
        return int(self._db.value("SELECT count(*) FROM changes WHERE seq > ?", [after]))

    def changes(self, after: int, limit: int) -> list[Change]:
        rows = self._db.rows("SELECT * FROM changes WHERE seq > ? ORDER BY seq LIMIT ?", [after, limit])
        found = {memory.id: memory for memory in self.get_many([row["memory_id"] for row in rows])}
        return [Change(**dict(row), memory=found.get(row["memory_id"])) for row in rows]

    def select(self, condition: str, parameters: Sequence[Any]) -> list[Memory]:
        """Select by an SQL condition, for the store's other modules. The table is `m`."""
        return [_memory(row) for row in self._db.rows(f"{_SELECT} WHERE {condition}", parameters)]

    def _link(self, memory: Memory) -> None:
        if memory.sources:
            self._db.run(
                f"INSERT OR IGNORE INTO memory_sources SELECT ?, id FROM events WHERE {among('id')}",
                [memory.id, as_json(memory.sources)],
            )


def conditions(where: Filter) -> tuple[str, list[Any]]:
    """A filter as SQL on the table `m`, with its parameters."""
    parts: list[str] = []
    parameters: list[Any] = []

    def require(condition: str, *values: Any) -> None:
        parts.append(condition)
        parameters.extend(values)

    def one_of(column: str, values: Sequence[Any]) -> None:
        if values:
            require(f"{column} IN ({', '.join('?' * len(values))})", *values)

    if len(where.projects) > _FEW_PROJECTS:
        listed = among("coalesce(m.project_id, '')")
        require(listed, as_json([project_id or "" for project_id in where.projects]))
    elif where.projects:
        require(f"({' OR '.join(['m.project_id IS ?'] * len(where.projects))})", *where.projects)
    one_of("m.kind", where.kinds)
    one_of("m.origin", where.origins)
    if where.as_of is None:
        one_of("m.status", where.statuses)
        if where.statuses and Status.ACTIVE not in where.statuses:
            require("m.status != 'active'")  # Spelled out, so that the partial index applies.
    else:
        held = "m.time <= ? AND (m.status = 'active' OR m.status = 'superseded' AND m.valid_until > ?)"
        require(held, where.as_of, where.as_of)
    if where.in_instruction_file is not None:
        is_line = "(m.origin = 'import' AND json_extract(m.details, '$.file') IS NOT NULL)"
        require(f"{is_line} = ?", where.in_instruction_file)
    if where.without_ids:
        require(f"NOT {among('m.id')}", as_json(where.without_ids))
    if where.tag:
        require("EXISTS (SELECT 1 FROM json_each(m.tags) WHERE value = ? COLLATE NOCASE)", where.tag)
    if where.file:
        path = where.file.removeprefix("./").rstrip("/")
        require("EXISTS (SELECT 1 FROM json_each(m.files) WHERE instr(value || '/', ?) = 1)", f"{path}/")
    for condition, value in (
        ("m.agent = ?", where.agent),
        ("m.session = ?", where.session),
        ("m.time >= ?", where.since),
        ("m.time <= ?", where.until),
    ):
        if value is not None:
            require(condition, value)
    return " AND ".join(parts) or "1", parameters


def _table(where: Filter) -> str:
    # With no statistics, SQLite would walk a whole project in order of time to find a few rules.
    if where.session is not None:
        return f"memories m INDEXED BY memories_by_session{'_and_kind' if where.kinds else ''}"
    return "memories m INDEXED BY memories_by_kind" if where.kinds and where.projects else "memories m"


def _row(memory: Memory) -> Json:
    row = {column: getattr(memory, column) for column in _COLUMNS}
    return row | {column: as_json(row[column]) for column in _JSON_COLUMNS}


def _memory(row: sqlite3.Row) -> Memory:
    values = dict(zip(row.keys(), row, strict=True))
    for column in ("tags", "files", "replaces"):
        values[column] = () if values[column] == "[]" else tuple(json.loads(values[column]))
    values.update(
        details={} if row["details"] == "{}" else json.loads(row["details"]),
        sources=tuple(sorted(map(int, row["sources"].split(",")))) if row["sources"] else (),
        kind=Kind(row["kind"]),
        origin=Origin(row["origin"]),
        status=Status(row["status"]),
        pinned=bool(row["pinned"]),
        enforced=bool(row["enforced"]),
        shared=bool(row["shared"]),
    )
    return Memory(**values)
